"""The cases being measured: what each side runs, what is known, and what a failure leads to."""

from collections import Counter
from collections.abc import Sequence

from asvgate.measure.builds import Build
from asvgate.measure.parents import Source
from asvgate.measure.plans import Crowding, Pace, Plan, Task
from asvgate.measure.seats import Seat
from asvgate.measure.session import Session, Suite
from asvgate.measure.waves import Waves
from asvgate.model.cases import Case
from asvgate.model.samples import UNKNOWN_PARAMETERS, Evidence, Failure, Fidelity, Wish
from asvgate.runners.protocol import Choice

_MOST_REDOS = 2
_TRIES = 8
"""Before a side is believed to fail every time; a quarter of that if it hangs."""
_MOST_LAPSES = 40


class Roster:
    def __init__(
        self,
        session: Session,
        builds: Sequence[Build],
        suite: Suite,
        waves: Waves,
        *,
        patient: bool,
        whole: bool,
    ) -> None:
        self._session, self._builds, self._suite, self._waves = session, builds, suite, waves
        self._patient, self._whole = patient, whole or session.options.quick
        self._tried_without_parents: set[Source] = set()
        self.plans: dict[Case, Plan] = {}
        self.evidence: dict[Case, Evidence] = {}

    def enrol(self, case: Case) -> None:
        if case in self.evidence:
            return
        session, gpu = self._session, self._session.hardware.gpu
        alone = session.project.settings.workers == 1 or bool(gpu and gpu.is_exclusive())
        found = session.found(self._suite, case)
        self.plans[case] = Plan(
            Crowding.ALONE if alone else Crowding.ALL,
            fresh=found.whole_process and session.parents.launch_method != "forkserver",
            is_tidy=found.tidy,
            hostable=found.tidy,
        )
        known = {
            side: session.known_failure(b, self._suite, case) for side, b in enumerate(self._builds)
        }
        failures = {side: failure for side, failure in known.items() if failure}
        self.evidence[case] = Evidence(failures=failures)

    def tasks(self, case: Case) -> dict[int, Task]:
        """For the sides that have not failed."""
        sides = (s for s in range(len(self._builds)) if s not in self.evidence[case].failures)
        return {side: self._task(case, side) for side in sides}

    def sources(self, case: Case) -> dict[int, Source]:
        """For all sides that build. Cases with the same ones can share parents and workers."""
        sides = (side for side, build in enumerate(self._builds) if build.error is None)
        return {side: self._task(case, side).source for side in sides}

    def _task(self, case: Case, side: int) -> Task:
        session, build, plan = self._session, self._builds[side], self.plans[case]
        own = session.own_case(build, case) if side in plan.own_suite else None
        suite, case = own or (self._suite, case)
        found = session.found(suite, case)
        position = case.index if plan.by_position else None
        choice = Choice(case.benchmark["name"], list(case.params), position, self._whole)
        source = session.source(build, suite, found.module)
        return Task(case, source, found, choice, session.timeout(found))

    def keep(self, seat: Seat, is_fresh: bool) -> bool:
        """Add a round without failures to the evidence, unless it has to be taken again."""
        plan, evidence = seat.plan, self.evidence[seat.case]
        shared = (self._waves.draws.contested.get(t.found.shared) for t in seat.tasks.values())
        if (path := next(filter(None, shared), None)) and not seat.was_alone:
            plan.crowding, plan.pace = Crowding.ALONE, Pace()
            self._note(seat.case, f"one process at a time, as several draws of data write {path}")
            return False
        if seat.disturbance and plan.redos < _MOST_REDOS:
            plan.redos += 1
            return False
        launch = self._session.parents.launch_method
        times_first_calls = not seat.is_repeatable and any(t.repeatable for t in seat.traits)
        if times_first_calls and launch != "forkserver" and not is_fresh:
            plan.fresh = True  # A fork's first calls also pay for copying its parent's pages.
            return False
        plan.hostable |= seat.has_context and seat.is_repeatable
        if any((found := seat.round(len(self._builds))).sides):
            evidence.rounds.append(found)
        evidence.disturbance = evidence.disturbance or seat.disturbance
        return True

    def recover(self, seat: Seat) -> None:
        """Tell a case's own faults from those of its circumstances. No worker may be alive."""
        case, evidence = seat.case, self.evidence[seat.case]
        failures = {s: each for s, each in seat.failures.items() if s not in evidence.failures}
        if seat.has_stalled:
            seat.plan.stalls = True
            self._note(case, "a round outlasted the timeout, and was taken again")
            return
        if self.adapt(case, failures):
            return
        for side, failure in failures.items():
            is_patient = self._patient and side == 0 and len(failures) < len(self._builds)
            has_worked = bool(evidence.readings(side) or seat.plan.lapses)
            is_plain = self._is_plain_skip(seat, side)
            can_thin = seat.plan.crowding is not Crowding.ALONE
            if not is_plain and can_thin and self._try_alone(case, side, fresh=True) is None:
                self._thin_out(case, failure)
                return
            if failure.at_import and self._works_without_parents(case, side, failure):
                seat.plan.crowding, seat.plan.pace = Crowding.ALONE, Pace()
                self._note(case, f"does not import beside another process ({failure.reason})")
                return
            if is_patient and (
                has_worked or (not is_plain and self._works_at_times(case, side, failure))
            ):
                seat.plan.lapses += 1
                self._note(case, f"BASE fails now and then ({failure.reason})")
                if seat.plan.lapses < _MOST_LAPSES:
                    continue
                evidence.is_abandoned = True
                return
            evidence.failures[side] = failure
            self._session.remember_failure(self._builds[side], self._suite, case, failure)
        self.keep(seat, is_fresh=True)

    def adapt(self, case: Case, failures: dict[int, Failure]) -> bool:
        """Whether there is another way to ask for the case, which is then tried next."""
        return self._match_by_position(case, failures) or self._fall_back(case, failures)

    def _try_alone(self, case: Case, side: int, fresh: bool, origin: int = 0) -> Failure | None:
        task, plan = self._task(case, side), Plan(Crowding.ALONE, fresh=fresh)
        seat = Seat(case, plan, Wish(1), {side: task}, 0, origin, origin)
        with self._waves.teams([seat], [{side: task.source}]) as (team,):
            self._waves.run([(team, seat)])
        return seat.failures.get(side)

    def _is_plain_skip(self, seat: Seat, side: int) -> bool:
        """A suite may also skip because a port is taken, or the GPU's memory."""
        failure, build = seat.failures[side], self._builds[side]
        if not failure.skipped or seat.fidelity is Fidelity.HOSTED:
            return False
        is_shared = (
            seat.failures.keys() == seat.tasks.keys() and not self.evidence[seat.case].rounds
        )
        if is_shared and seat.had_company:
            return self._try_alone(seat.case, side, False, seat.origin) is not None
        return (
            is_shared
            or not self._patient
            or failure.reason == UNKNOWN_PARAMETERS
            or (
                self._session.has_other_suite(build, self._suite)
                and seat.case.name not in self._session.own_cases(build)
            )
        )

    def _works_at_times(self, case: Case, side: int, failure: Failure) -> bool:
        tries = 0 if failure.is_timeout or failure.lacks_a_module else _TRIES - 2
        for attempt in range(tries):
            self._waves.draws.try_again(self._task(case, side), tries)
            if self._try_alone(case, side, False, attempt % 4) is None:
                return True
        return False

    def _works_without_parents(self, case: Case, side: int, failure: Failure) -> bool:
        """What an import takes, such as a port, stays taken for as long as a parent lives."""
        parents, source = self._session.parents, self._task(case, side).source
        if failure.lacks_a_module or source in self._tried_without_parents:
            return False
        self._tried_without_parents.add(source)
        parents.close()
        self._waves.draws.try_again(self._task(case, side), _TRIES)
        works = self._try_alone(case, side, fresh=True) is None
        parents.may_linger &= not works
        return works

    def _thin_out(self, case: Case, failure: Failure) -> None:
        """Two workers may not fit on the GPU or may want one port, or a fork may not do."""
        plan = self.plans[case]
        plan.crowding, plan.pace = Crowding(plan.crowding + 1), Pace()
        plan.fresh = (
            self._session.parents.launch_method != "forkserver" or plan.crowding is Crowding.ALONE
        )
        self._note(case, f"failed beside other workers and not alone ({failure.reason})")

    def _match_by_position(self, case: Case, failures: dict[int, Failure]) -> bool:
        """As asv does, where even the side that listed a parameter spells it otherwise now."""
        plan, last = self.plans[case], len(self._builds) - 1
        if plan.by_position or all(each.reason != UNKNOWN_PARAMETERS for each in failures.values()):
            return False
        lost = Counter(each.reason for each in failures.values())[UNKNOWN_PARAMETERS]
        if lost == len(self.tasks(case)) and lost > 1:
            plan.by_position = True
        elif self._builds[last].error is None and (last == 0 or self._patient):
            again = self._try_alone(case, last, fresh=True, origin=_MOST_LAPSES)
            plan.by_position = again is not None and again.reason == UNKNOWN_PARAMETERS
        return plan.by_position

    def _fall_back(self, case: Case, failures: dict[int, Failure]) -> bool:
        """Give a side that cannot run the case as it is written now its own copy, if it has one."""
        session, plan = self._session, self.plans[case]
        if len(failures) == len(self._builds) > 1 and all(
            each.skipped for each in failures.values()
        ):
            return False
        able = {
            side
            for side in failures.keys() - plan.own_suite
            if not self.evidence[case].readings(side)
            and session.has_other_suite(self._builds[side], self._suite)
            and session.own_case(self._builds[side], case)
        }
        for side in able:
            plan.own_suite, plan.pace = plan.own_suite | {side}, Pace()
            self._note(case, f"{self._builds[side].commit[:8]} ran its own copy of the benchmark")
        return bool(able)

    def _note(self, case: Case, note: str) -> None:
        if note not in (notes := self.evidence[case].notes):
            notes.append(note)
