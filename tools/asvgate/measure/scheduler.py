"""Samples until no case needs more: chooses which trials run next, and advances their cases."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from asvgate.measure.discovery import Task
from asvgate.measure.parents import Source
from asvgate.measure.pool import Pool
from asvgate.measure.sampler import Assignment
from asvgate.measure.session import Build, Session, Suite
from asvgate.measure.state_machine import CaseState, Outcome, advance
from asvgate.model.cases import Case
from asvgate.model.numbers import count
from asvgate.model.progress import progress
from asvgate.model.samples import Evidence, Failure, Isolation, Need, Priority
from asvgate.model.versions import may_stand_in, measure_alike

Judge = Callable[[Case, Evidence], Need | None]
Budget = Callable[[Priority, float], float]
"""The seconds after which such rounds end, given those that the required ones have taken."""
_Tick = Callable[[], None]
_Rank = tuple[Priority, bool, bool, int, int]

_CASES_A_SLOT = 8
"""So many are finished before others are begun, which brings the first verdicts early."""
_PATIENCE_SECONDS, _MOST_POSTPONED = 10.0, 3
_FIRST_ORIGINS = 4
_TICKS = _FIRST_ORIGINS + 1
"""The progress bar's steps for one case: its first rounds, and its verdict."""


class Scheduler:
    """Measures cases of `suite`, by default the checkout's, on builds of one environment.

    If `comparing`, the first side is a BASE, which may fail now and then, and a side may fall back
    on its own copy of a case even if that is written otherwise. With `whole`, each process takes a
    whole measurement as the suite's runner would, and only the processes take turns.
    """

    def __init__(
        self,
        session: Session,
        builds: Sequence[Build],
        suite: Suite | None = None,
        *,
        comparing: bool = False,
        whole: bool = False,
    ) -> None:
        if session.has_measured:
            session.parents.close()  # So that a second measurement is independent of the first.
        session.has_measured = True
        self._session, self._builds, self._suite = session, builds, suite or session.suite
        self._comparing, self._whole = comparing, whole or session.options.quick
        self._pool = Pool(session, len(builds))
        self.states: dict[Case, CaseState] = {}
        self._numbers: dict[Case, int] = {}
        self._groups: dict[tuple[Source, ...], int] = {}
        self._task = cache(self._find_task)
        self._import_failures: set[tuple[Source, str]] = set()

    def measure(
        self, cases: Sequence[Case], rounds: int, tick: _Tick = lambda: None
    ) -> dict[Case, Evidence]:
        """Add `rounds` full rounds to each case. A side that skips or fails is left out of them.

        `tick` is called `rounds` times for each case.
        """
        goals = {case: rounds + len(self._state(case).evidence.rounds) for case in cases}

        def judge(case: Case, evidence: Evidence) -> Need | None:
            origins = tuple(range(len(evidence.rounds), goals[case]))
            return Need(origins, own_data=goals[case] > _FIRST_ORIGINS) if origins else None

        return self._gather(cases, judge, lambda *_: math.inf, tick, rounds)

    def settle(self, cases: Sequence[Case], judge: Judge, budget: Budget) -> dict[Case, Evidence]:
        """Take the rounds that `judge` asks for. Only the required ones may outlast the budget."""
        with progress(f"Measuring {count(len(cases), 'case')}", len(cases) * _TICKS) as tick:
            return self._gather(cases, judge, budget, tick, _TICKS)

    def _gather(
        self, cases: Sequence[Case], judge: Judge, budget: Budget, tick: _Tick, ticks: int
    ) -> dict[Case, Evidence]:
        left = dict.fromkeys(cases, ticks)
        due: dict[Case, _Rank] = {}

        def step(case: Case, outcomes: Sequence[Outcome]) -> None:
            state = self.states[case] = advance(self._state(case), outcomes, partial(judge, case))
            self._remember(case)
            if state.trials:
                due[case] = self._rank(case)
            else:
                due.pop(case, None)
            for _ in range(min(len(outcomes), left[case] - 1) if state.trials else left[case]):
                left[case] -= 1
                tick()

        began, required = time.monotonic(), 0.0
        for case in cases:
            step(case, ())
        with self._session.spending("starting"):
            while due:
                rank, started = min(due.values()), time.monotonic()
                is_required = rank[0] is Priority.REQUIRED
                end = math.inf if is_required else began + budget(rank[0], required)
                if started >= end:
                    break
                batch = [c for c in due if due[c] == rank][: _CASES_A_SLOT * self._pool.width]
                for case in batch:
                    step(case, ())  # Other cases' verdicts may have changed what it needs.
                wave: list[Assignment] = []
                while time.monotonic() < end and (rest := [c for c in batch if due.get(c) == rank]):
                    wave = self._wave(rest, wave, others_wait=len(due) > 1)
                    for case, outcomes in self._run(wave).items():
                        step(case, outcomes)
                required += (time.monotonic() - started) * is_required
            self._pool.close()
        return {case: self.states[case].evidence for case in cases}

    def _state(self, case: Case) -> CaseState:
        if case not in self.states:
            session, builds = self._session, self._builds
            known = (
                Failure("the commit does not build", output=build.error)
                if build.error is not None
                else session.failures.get((build.environment, build.commit, self._suite, case))
                for build in builds
            )
            # A peak of memory takes in all that the process did since it started.
            is_whole_process = self._task(case, len(builds) - 1, False).found.whole_process
            self._numbers[case] = len(self.states)
            self.states[case] = CaseState(
                tuple(build.commit[:8] for build in builds),
                Evidence(failures={side: each for side, each in enumerate(known) if each}),
                is_patient=self._comparing,
                isolation=Isolation.NEW_INTERPRETER if is_whole_process else Isolation.REUSED,
            )
        return self.states[case]

    def _rank(self, case: Case) -> _Rank:
        """The lowest goes first, and cases of one rank can share their parents.

        A slow case, or one that wants the machine to itself, does not hold the others up. Where
        time is limited, the cases with the fewest rounds get theirs first. Ties keep their order.
        """
        state = self.states[case]
        trial, own = state.trials[0], state.evidence.own_copies
        goal = (len(state.evidence.rounds) + len(state.trials)) * (trial.priority > 0)
        sides = (side for side, build in enumerate(self._builds) if build.error is None)
        sources = tuple(self._task(case, side, side in own).source for side in sides)
        group = self._groups.setdefault(sources, len(self._groups))
        return trial.priority, state.is_slow, trial.is_solitary, goal, group

    def _wave(
        self, cases: Sequence[Case], last: Sequence[Assignment], others_wait: bool
    ) -> list[Assignment]:
        """One job a slot: first those that have workers already, and then origin by origin.

        After new interpreters it goes on to later origins before it starts over. Otherwise one
        noisy case could keep all the others waiting for the pair that confirms them.
        """
        postponed = sum(state.is_slow for state in self.states.values())
        patience = _PATIENCE_SECONDS * (others_wait and postponed < _MOST_POSTPONED)
        counts = {case: len(self.states[case].trials) for case in cases}
        jobs = [self._job(case, at, patience) for case in cases for at in range(counts[case])]
        reached = min((job.trial.origin for job in last if job.is_fresh), default=0)
        slots: dict[int, Assignment] = {}
        warm = list(filter(self._pool.has_workers_for, jobs))
        for job in sorted(warm or jobs, key=lambda j: (j.trial.origin < reached, j.trial.origin)):
            slots.setdefault(job.slot, job)
        first, *others = slots.values()
        if first.trial.takes_turns:  # Its imports need not wait for each other.
            self._session.parents.preload([job.order for job in jobs if job.case == first.case])
        return [first] if first.trial.is_solitary else [first, *others]

    def _job(self, case: Case, at: int, patience: float) -> Assignment:
        state, width = self.states[case], self._pool.width
        trial, evidence = state.trials[at], state.evidence
        listed = self._task(case, len(self._builds) - 1, False).found
        tasks = {side: self._task(case, side, side in evidence.own_copies) for side in trial.sides}
        choices = {
            side: each.choice(listed, state.by_position, self._whole)._replace(waits=state.waits)
            for side, each in tasks.items()
        }
        slot = (trial.origin + self._numbers[case]) % width
        origin = trial.origin - trial.origin % width + slot
        # A project that has chosen asv's fork server gets forks wherever asv would give it those.
        is_served = self._session.parents.is_server and trial.isolation < Isolation.ONE_PROCESS
        fresh = trial.isolation >= Isolation.NEW_INTERPRETER and not is_served
        # By its name too, or the same side would go first in the first round of every case.
        number = len(evidence.rounds) + at + state.lapses + case.shard(2)
        patience *= not (evidence.rounds or state.is_slow or trial.is_retry)
        return Assignment(
            case, trial, tasks, choices, origin, slot, fresh, number, state.is_threaded, patience
        )

    def _find_task(self, case: Case, side: int, is_own_copy: bool) -> Task:
        own = self._own_copy(case, side) if is_own_copy else None
        return own or self._session.discovery.task(self._builds[side], self._suite, case)

    def _own_copy(self, case: Case, side: int) -> Task | None:
        own = self._session.discovery.own_task(self._builds[side], self._suite, case)
        will_do = may_stand_in if self._comparing else measure_alike
        return own if own and will_do(own.case, case) else None

    def _run(self, wave: Sequence[Assignment]) -> dict[Case, list[Outcome]]:
        """The outcomes, with what the state machine needs to know of the sides that failed."""
        found: dict[Case, list[Outcome]] = {job.case: [] for job in wave}
        for job, outcome in self._pool.run(wave).items():
            keys = {s: (job.tasks[s].source, each.reason) for s, each in outcome.failures.items()}
            known = frozenset(side for side, key in keys.items() if key in self._import_failures)
            own = frozenset(side for side in outcome.failures if self._own_copy(job.case, side))
            found[job.case].append(replace(outcome, have_own_copy=own, fail_to_import=known))
        return found

    def _remember(self, case: Case) -> None:
        """What bears on other cases, and on later measurements."""
        evidence = self.states[case].evidence
        for side, failure in evidence.failures.items():
            build = self._builds[side]
            self._session.failures[build.environment, build.commit, self._suite, case] = failure
            if failure.at_import:
                source = self._task(case, side, side in evidence.own_copies).source
                self._import_failures.add((source, failure.reason))
