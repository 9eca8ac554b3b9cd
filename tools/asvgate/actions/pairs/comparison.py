"""Measures two commits in pairs and gives each case its verdict."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from asvgate.judge.acceptance import ruling
from asvgate.judge.sequential import MOST_PAIRS, fewest_to_blame, step_down
from asvgate.judge.weighing import (
    CONFIRMING_PAIRS,
    Weighed,
    most_urgent,
    one_round,
    time_budget,
    weigh,
    weigh_excess,
)
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import Build, Session, Suite
from asvgate.measure.state_machine import CaseState
from asvgate.model.cases import Case
from asvgate.model.errors import CannotMeasure
from asvgate.model.footprints import ANYTHING, Change
from asvgate.model.samples import Evidence, Fault, Need, Priority
from asvgate.model.settings import Acceptance, Criterion
from asvgate.model.verdicts import CaseResult, Doubt, Estimate, Verdict
from asvgate.model.versions import may_stand_in
from asvgate.project.asv_api.environments import Environment

BASE, HEAD = 0, 1
_CHANGES = (Verdict.SLOWER, Verdict.FASTER)
CUT_SHORT = {
    Priority.REQUIRED: "the run was stopped before it had been measured in full",
    Priority.REDUNDANT: "not measured in full, since the same change already fails the run "
    "(--strict would go on)",
}


def build_both(
    session: Session, environment: Environment, base: str, head: str, checkout: str = "HEAD"
) -> list[Build]:
    """Raises CannotMeasure, saying which side is at fault."""
    builds = session.build(environment, [base, head], own_settings=True, checkout=checkout)
    if (error := builds[HEAD].error) is not None:
        raise CannotMeasure(f"HEAD ({head[:8]}) does not build in {environment.name}.\n{error}")
    if (error := builds[BASE].error) is not None:
        raise CannotMeasure(
            f"BASE ({base[:8]}) does not build in {environment.name}. HEAD builds and is not at "
            f"fault; compare it with a commit that builds.\n{error}"
        )
    return builds


@dataclass(frozen=True)
class Terms:
    """What the cases are held to."""

    criteria: Mapping[Case, Sequence[Criterion]]
    """A case fails if it fails under any of its own."""
    family: int
    """The number of cases over which the error rate is held."""
    budget: float | None
    fewest: int = 0
    yardsticks: frozenset[Case] = frozenset()
    """Cases that cannot fail the run. They get only the pairs needed to show a plain change."""
    accepted: Callable[[Case], Acceptance | None] = field(default=lambda _: None)
    """Such a slowdown is measured until it is known whether it has grown."""
    sizing: bool = False
    """Every slowdown is measured until its size is known."""
    is_gate: bool = False
    """Only the exit status has to be settled, and not every case."""
    reached_by: Mapping[Case, frozenset[Change]] = field(default_factory=dict)
    """The changes that can affect each case, where those are known."""


def compare_builds(
    session: Session,
    builds: Sequence[Build],
    cases: Sequence[Case],
    adjust: Callable[[Criterion], Criterion] = lambda criterion: criterion,
) -> list[CaseResult]:
    """Compare two builds, using the checkout's suite and settings."""
    settings = session.project.settings
    criteria = {case: adjust(settings.criterion(case.name, case.unit)).directions for case in cases}
    terms = Terms(criteria, len(cases), settings.time_budget)
    pairing = Pairing(session, builds, session.suite, terms)
    pairing.measure()
    return pairing.results()


class Pairing:
    """Two builds, BASE then HEAD, and the cases of `terms`, which have been discovered."""

    def __init__(
        self, session: Session, builds: Sequence[Build], suite: Suite, terms: Terms
    ) -> None:
        self._session, self._builds, self._suite, self._terms = session, builds, suite, terms
        self._states: Mapping[Case, CaseState] = {}
        self._failing: set[Case] = set()
        self.seconds = 0.0

    def measure(self, whole: bool = False) -> None:
        """With `whole`, each process takes a whole measurement, as the suite's runner would."""
        started = time.monotonic()
        scheduler = Scheduler(self._session, self._builds, self._suite, comparing=True, whole=whole)
        self._states = scheduler.states
        scheduler.settle(list(self._terms.criteria), self._need, self._budget)
        self.seconds = time.monotonic() - started

    @property
    def ends_the_run(self) -> bool:
        """The run has failed, and no time is left for cases that could only fail it again."""
        return bool(self._failing) and self.seconds >= self._budget(Priority.REDUNDANT, 0)

    def results(self) -> list[CaseResult]:
        """What is known so far, even if measuring was stopped."""
        return [self._so_far(case, self._states.get(case)) for case in self._terms.criteria]

    def _budget(self, priority: Priority, required: float) -> float:
        """A gate has less time for rounds that can hardly change its exit status."""
        if self._terms.is_gate and priority is Priority.MARGINAL:
            # A few cases can be settled cheaply, though most of their time goes to starting.
            least = max(15, 60 / len(self._terms.criteria))
            # That is 15 s, and 1.5 times whatever the required rounds took beyond 15 s.
            return time_budget(self._terms.budget, required - 5, least, times=1.5)
        times = 0 if priority is Priority.REDUNDANT else 1.5 if self._failing else 3
        return time_budget(self._terms.budget, required, times=times)

    def _need(self, case: Case, evidence: Evidence) -> Need | None:
        if evidence.failures or self._session.options.quick:
            return one_round(evidence.rounds)
        criteria, terms = self._terms.criteria[case], self._terms
        need = most_urgent(w for each in criteria for w in self._weighed(case, evidence, each))
        if case in terms.yardsticks and need:
            is_worth_it = len(evidence.rounds) < fewest_to_blame(terms.family) + CONFIRMING_PAIRS
            return need if is_worth_it and need.priority is Priority.REQUIRED else None
        may_fail = terms.is_gate and not need and case not in terms.yardsticks
        if may_fail and self._result(case, evidence).verdict is Verdict.SLOWER:
            self._failing.add(case)
        if not (need and self._failing) or need.confirms or len(evidence.rounds) < terms.fewest:
            return need
        why = terms.reached_by.get(case)
        if why and (ANYTHING in why or any(terms.reached_by[c] <= why for c in self._failing)):
            return replace(need, priority=max(need.priority, Priority.REDUNDANT))
        # Pairs beyond these are required only so that the run cannot pass a plain slowdown.
        if len(evidence.rounds) >= fewest_to_blame(terms.family):
            return replace(need, priority=max(need.priority, Priority.IN_DOUBT))
        return need

    def _weighed(self, case: Case, evidence: Evidence, criterion: Criterion) -> list[Weighed]:
        """Judge against BASE. If the case is slower, also judge against its accepted size."""
        terms, rounds = self._terms, evidence.rounds
        family = step_down(terms.family, len(self._failing - {case}))
        found = weigh(rounds, (BASE, HEAD), criterion, family, terms.fewest)
        if found.decision.verdict is not Verdict.SLOWER:
            return [found]
        is_vague = (found.decision.estimate.uncertainty or 0) > criterion.threshold
        if terms.sizing and is_vague and len(rounds) < MOST_PAIRS // 2:
            more = weigh(rounds, (BASE, HEAD), criterion, family, len(rounds) + 1).need
            # Only a new origin adds an observation.
            more = more and replace(more, origins=(len(rounds),), priority=Priority.OPTIONAL)
            found = replace(found, need=more)
        entry = terms.accepted(case)
        return [found, *([weigh_excess(rounds, entry, criterion, family)] if entry else [])]

    def _so_far(self, case: Case, state: CaseState | None) -> CaseResult:
        result = self._result(case, state.evidence if state else Evidence())
        due = [each.priority for each in state.trials] if state else [Priority.REQUIRED]
        if due and due[0] in CUT_SHORT and result.verdict is Verdict.UNDECIDED:
            result = replace(result, note=CUT_SHORT[due[0]], doubt=Doubt.UNMEASURED)
        notes = state.evidence.notes if state else ()
        return replace(result, note="; ".join(filter(None, [result.note, *notes])))

    def _result(self, case: Case, evidence: Evidence) -> CaseResult:
        result = CaseResult(
            case,
            self._builds[HEAD].environment.name,
            Verdict.UNDECIDED,
            gates=case not in self._terms.yardsticks,
            ran_own_copy=BASE in evidence.own_copies and bool(evidence.readings(BASE)),
        )
        if evidence.failures:
            return self._failed(result, evidence)
        each = (self._decided(result, evidence, c) for c in self._terms.criteria[case])
        return min(each, key=lambda found: found.severity)

    def _decided(self, result: CaseResult, evidence: Evidence, criterion: Criterion) -> CaseResult:
        found, *excess = self._weighed(result.case, evidence, criterion)
        decision, note = found.decision, found.note
        verdict, doubt = decision.verdict, None
        if verdict is Verdict.UNDECIDED and evidence.is_abandoned:
            note, doubt = "", Doubt.UNMEASURED
        elif verdict is Verdict.UNDECIDED and not decision.tolerable:
            doubt = Doubt.NOISY
        if evidence.disturbance:
            note = f"{evidence.disturbance}, also when measured again"
            if verdict in _CHANGES:
                doubt = Doubt.NOISY if verdict is Verdict.SLOWER else None
                verdict, note = Verdict.UNDECIDED, f"{note}, so the code is not blamed"
        result = replace(
            result,
            verdict=verdict,
            estimate=decision.estimate,
            note=note,
            doubt=doubt,
            clocks=decision.clocks,
        )
        if verdict is Verdict.SLOWER and (entry := self._terms.accepted(result.case)):
            # What may have outgrown its entry can be accepted anew.
            is_open = self._terms.sizing and excess[0].decision.verdict is Verdict.UNDECIDED
            return ruling(result, entry, criterion, None if is_open else excess[0].decision)
        return result

    def _failed(self, result: CaseResult, evidence: Evidence) -> CaseResult:
        values = (next((r.value for r in evidence.readings(s)), None) for s in (BASE, HEAD))
        before, after = (None if s in evidence.failures else each for s, each in enumerate(values))
        result = replace(result, estimate=Estimate(before, after))
        if failure := evidence.failures.get(HEAD):
            verdict = Verdict.SKIPPED if failure.skipped else Verdict.FAILED
            note = "on HEAD alone: " * (before is not None) + failure.reason
            return replace(result, verdict=verdict, note=note, output=failure.output)
        failure, base = evidence.failures[BASE], self._builds[BASE]
        discovery, note, is_new = self._session.discovery, f"on BASE: {failure.reason}", False
        if failure.cause is Fault.UNMATCHED_PARAMETERS:
            return replace(result, note=note, doubt=Doubt.UNMEASURED)
        if self._suite.commit is None:
            # The suite lives elsewhere, so nothing but the error says that BASE predates the case.
            is_new = failure.cause is Fault.MISSING_MODULE
        elif discovery.has_other_suite(base, self._suite):
            own = discovery.own_cases(base)
            if result.case.name not in own:
                is_new = bool(own) or discovery.suite_of(base.commit) is None
            elif not may_stand_in(own[result.case.name], result.case):
                is_new = True
                note += "; its own copy is of another `version`, so the two were not compared"
        verdict = Verdict.NEW if failure.skipped or is_new else Verdict.FIXED
        return replace(result, verdict=verdict, note=note)
