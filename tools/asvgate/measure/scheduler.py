"""Gathers rounds of evidence: wave after wave of workers, until no case wishes for more."""

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from asvgate.measure.builds import Build
from asvgate.measure.parents import Source
from asvgate.measure.plans import Crowding
from asvgate.measure.roster import Roster
from asvgate.measure.seating import FEWEST_ORIGINS, Seating
from asvgate.measure.seats import Seat
from asvgate.measure.session import Session, Suite
from asvgate.measure.waves import Team, Waves
from asvgate.model.cases import Case
from asvgate.model.samples import LONG_RUN_SECONDS, Evidence, Failure, Fidelity, Wish
from asvgate.runners.messages import Probe, Probed

SAMPLES = 8

Wishes = Callable[[Case, Evidence], Wish | None]


class Scheduler:
    """Measures cases of `suite`, by default the checkout's, on builds of one environment.

    If `patient`, the first side may fail now and then. With `whole`, each process takes a whole
    measurement as the suite's runner would, and only the processes take turns.
    """

    def __init__(
        self,
        session: Session,
        builds: Sequence[Build],
        suite: Suite | None = None,
        samples: int = SAMPLES,
        *,
        patient: bool = False,
        whole: bool = False,
        probing: bool = False,
    ) -> None:
        if not probing:  # A probe is no evidence, so the parents of the last measuring will do.
            session.begin_measuring()
        self._session, self.sides = session, len(builds)
        self.rounds_at_once = session.teams(self.sides)
        self._waves = Waves(session, samples)
        suite = suite or session.suite
        self._roster = Roster(session, builds, suite, self._waves, patient=patient, whole=whole)
        self.evidence = self._roster.evidence
        self._wishes: Wishes = lambda case, evidence: None
        self._advance: Callable[[Case], None] = lambda case: None
        self._failed: dict[Case, Seat] = {}
        self._seating = Seating(session.parents, self._roster, self._wish)

    def measure(
        self, cases: Sequence[Case], rounds: int, advance: Callable[[], None] = lambda: None
    ) -> dict[Case, Evidence]:
        """Add `rounds` rounds to each case. A side that skips or fails is noted; the rest go on.

        `advance` is called once a case for every `rounds_at_once` rounds.
        """
        goals = {c: rounds + len(self.evidence.get(c, Evidence()).rounds) for c in cases}
        told: Counter[Case] = Counter()

        def wishes(case: Case, evidence: Evidence) -> Wish | None:
            left, is_late = goals[case] - len(evidence.rounds), goals[case] > FEWEST_ORIGINS
            seconds = 0.0 if self._roster.plans[case].is_tidy else LONG_RUN_SECONDS
            return Wish(left, seconds, is_late, Fidelity.FIRST) if left > 0 else None

        def tell(case: Case) -> None:
            done = rounds - wish.rounds if (wish := self._wish(case)) else rounds
            for _ in range(told[case], -(-done // self.rounds_at_once)):
                told[case] += 1
                advance()

        return self.gather(cases, wishes, tell, min(rounds, self.rounds_at_once))

    def gather(
        self,
        cases: Sequence[Case],
        wishes: Wishes,
        advance: Callable[[Case], None],
        width: int,
    ) -> dict[Case, Evidence]:
        """Measure until nothing more is wished for, with up to `width` teams alive."""
        self._wishes, self._advance = wishes, advance
        for case in cases:
            self._roster.enrol(case)
        pending = list(cases)
        with self._session.spending("starting"):
            while pending := [case for case in pending if self._wish(case)]:
                groups: dict[tuple[Source, ...], list[Case]] = {}
                for case in pending:
                    groups.setdefault(tuple(self._roster.sources(case).values()), []).append(case)
                for members in groups.values():
                    self._pass(members, width)
            self._session.parents.see_off()
        return {case: self.evidence[case] for case in cases}

    def probe(
        self,
        case: Case,
        side: int,
        script: Path,
        arguments: Mapping[str, Any],
        timeout: float | None = None,
    ) -> Any:
        """What the script's `probe(body, **arguments)` returns in a new worker, or a Failure."""
        self._roster.enrol(case)
        answers: list[Any] = []

        def use(seats: Sequence[Seat]) -> None:
            for worker in seats[0].workers.values():
                request = Probe(str(script), dict(arguments))
                answer = worker.ask(request, Probed, timeout or seats[0].tasks[side].timeout)
                answers.append(answer if isinstance(answer, Failure) else answer.result)
            if answers and isinstance(answers[0], Failure):
                seats[0].workers.clear()

        for _ in range(3):
            if side not in (tasks := self._roster.tasks(case)):
                return self.evidence[case].failures[side]
            seat = Seat(case, self._roster.plans[case], Wish(1), {side: tasks[side]}, 0, 0, 0)
            with self._waves.teams([seat], [{side: tasks[side].source}]) as (team,):
                self._waves.run([(team, seat)], use)
            self._session.parents.see_off()
            if answers or not self._roster.adapt(case, seat.failures):
                break
        return answers[0] if answers else seat.failures[side]

    def _wish(self, case: Case) -> Wish | None:
        evidence = self.evidence[case]
        if case in self._failed or evidence.is_abandoned or len(evidence.failures) == self.sides:
            return None
        return self._wishes(case, evidence)

    def _pass(self, members: Sequence[Case], width: int) -> None:
        """Each case gets a turn. Coming back later spreads its rounds over time."""
        queue, guests = deque(members), list(members)
        sources = self._roster.sources(members[0])
        while queue:
            if not (seats := self._seating.first(queue, width, sources)):
                continue
            if seats[0].plan.crowding is Crowding.ALONE:
                self._one_at_a_time(seats[0])
            else:
                served = self._wave(seats, guests, sources)
                queue = deque(case for case in queue if case not in served) if served else queue
            while self._failed:
                case, seat = self._failed.popitem()
                self._roster.recover(seat)
                self._advance(case)
                if self._roster.sources(case) != sources:
                    guests.remove(case)
                    queue = deque(each for each in queue if each != case)

    def _wave(
        self, seats: Sequence[Seat], guests: Sequence[Case], sources: dict[int, Source]
    ) -> set[Case]:
        """Returns the guests that its teams went on to host."""
        needs = [
            sources if seat.plan.is_tidy else {side: sources[side] for side in seat.tasks}
            for seat in seats
        ]
        served = set()
        with self._waves.teams(seats, needs) as teams:
            self._run(list(zip(teams, seats, strict=True)))
            if len(guests) > len(teams) >= FEWEST_ORIGINS and any(s.has_context for s in seats):
                # The driver makes contexts one at a time, which leaves the cores free for this.
                self._session.parents.keep_in_reserve(sources, range(2 * len(teams)))
            if seats[0].plan.crowding is Crowding.ALL:
                for case in guests if any(team.can_host for team in teams) else ():
                    while places := self._seating.as_guest(case, teams):
                        self._run(places)
                        served.add(case)
        return served

    def _run(self, places: Sequence[tuple[Team, Seat]]) -> None:
        self._waves.run(places)
        for team, seat in places:
            self._note(seat, team.is_fresh)

    def _one_at_a_time(self, seat: Seat) -> None:
        """Whole processes take turns, for a case of which two cannot be open at once."""
        is_fresh = seat.was_alone = True
        for side in seat.order():
            part = seat.of_one_side(side)
            with self._waves.teams([part], [{side: part.tasks[side].source}]) as (team,):
                self._waves.run([(team, part)])
            seat.opened |= part.opened
            seat.taken |= part.taken
            seat.failures |= part.failures
            seat.draw, seat.fidelity, is_fresh = part.draw, part.fidelity, team.is_fresh
            seat.disturbance = seat.disturbance or part.disturbance
        self._note(seat, is_fresh)

    def _note(self, seat: Seat, is_fresh: bool) -> None:
        if seat.failures:
            self._failed.setdefault(seat.case, seat)
        elif self._roster.keep(seat, is_fresh):
            self._advance(seat.case)
