"""Measures two commits in pairs and gives each case its verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from asvgate.actions.pairs.sequential import settle
from asvgate.judge.acceptance import expected, ruling, weigh_excess
from asvgate.judge.criterion import judge_values, scaled
from asvgate.judge.rule import FEWEST_PAIRS, MOST_PAIRS, pairs_to_blame
from asvgate.judge.weighing import CONFIRMING_PAIRS, Weighed, weigh
from asvgate.measure.builds import Build
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import Session, Suite
from asvgate.model.cases import Case
from asvgate.model.errors import CannotMeasure
from asvgate.model.numbers import change
from asvgate.model.samples import Evidence
from asvgate.model.settings import Acceptance, Criterion
from asvgate.model.verdicts import CaseResult, Decision, Estimate, Verdict
from asvgate.project.asv_api.environments import Environment

BASE, HEAD = 0, 1
_PASSING = (Verdict.SAME, Verdict.FASTER, Verdict.UNDECIDED, Verdict.ACCEPTED)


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


def compare_builds(
    session: Session,
    builds: Sequence[Build],
    cases: Sequence[Case],
    *,
    suite: Suite | None = None,
    family: int | None = None,
    seconds: float | None = None,
    fewest: int = 0,
    yardsticks: frozenset[Case] = frozenset(),
    adjust: Callable[[Criterion], Criterion] = lambda criterion: criterion,
    first_look: Mapping[Case, Estimate] | None = None,
    accepted: Callable[[Case], Acceptance | None] = lambda _: None,
    sizing: bool = False,
) -> list[CaseResult]:
    """Paired verdicts on `builds`, BASE then HEAD, for cases that `session.discover` has listed.

    `family` is the number of cases over which the error rate is held, if more than these.
    Yardsticks cannot fail, so they get no more pairs than it takes to show a plain change.
    `first_look` is how the suite's own runner has read them. A slowdown that is `accepted` is
    measured until it is known whether it has grown; with `sizing`, until its size is known.
    """
    settings, size = session.project.settings, family or len(cases)
    budget = settings.time_budget if seconds is None else seconds
    criteria = {case: adjust(settings.criterion(case.name, case.unit)) for case in cases}

    def judge(case: Case, evidence: Evidence) -> list[Weighed]:
        if evidence.failures:
            return []
        found = weigh(evidence.rounds, (BASE, HEAD), criteria[case], size)
        is_plain = _reads(found.decision.estimate, criteria[case]) is not Verdict.SAME
        most = pairs_to_blame(size) + CONFIRMING_PAIRS if is_plain else FEWEST_PAIRS
        if case in yardsticks and len(evidence.rounds) >= most:
            return [found.settled(True)]
        if found.decision.verdict is not Verdict.SLOWER:
            return [found]
        if sizing:
            is_known = (found.decision.estimate.uncertainty or 0) <= criteria[case].threshold
            found = found.settled(is_known or len(evidence.rounds) >= MOST_PAIRS // 2)
        entry = accepted(case)
        excess = [weigh_excess(evidence.rounds, entry, criteria[case], size)] if entry else []
        return [found, *excess]

    def measure(chosen: Sequence[Case], whole: bool) -> dict[Case, CaseResult]:
        scheduler = Scheduler(session, builds, suite, patient=True, whole=whole)
        if session.options.quick:
            found = scheduler.measure(chosen, 1)
        else:
            found = settle(scheduler, chosen, judge, budget, fewest)
        return {case: result_of(case, evidence) for case, evidence in found.items()}

    def result_of(case: Case, evidence: Evidence) -> CaseResult:
        result = CaseResult(case, builds[HEAD].environment.name, Verdict.UNDECIDED)
        if evidence.failures:
            result = _failed(result, evidence, session, builds[BASE], suite or session.suite)
        else:
            decision, *excess = (each.decision for each in judge(case, evidence))
            result = _decided(result, evidence, decision)
            if result.verdict is Verdict.SLOWER and (entry := accepted(case)):
                # What may have outgrown its entry can be accepted anew.
                known = [d.verdict for d in excess if not sizing or d.verdict != Verdict.UNDECIDED]
                result = ruling(result, entry, criteria[case], *known)
        note = "; ".join(filter(None, [result.note, *evidence.notes]))
        return replace(result, note=note, gates=case not in yardsticks)

    def is_disputed(result: CaseResult, first: Estimate) -> bool:
        """Whether the runner read a large slowdown, which our shorter samples may be blind to."""
        case, criterion = result.case, criteria[result.case]
        if result.verdict is Verdict.ACCEPTED and (entry := accepted(case)):
            first = replace(first, before=expected(entry, criterion, first.before or 0.0))
        is_large = _reads(first, scaled(criterion, 3)) is Verdict.SLOWER
        is_timing = case.benchmark.get("type") == "time"
        return is_large and is_timing and result.gates and result.verdict in _PASSING

    results, first_look = measure(cases, whole=False), first_look or {}
    disputed = [case for case, first in first_look.items() if is_disputed(results[case], first)]
    again = measure(disputed, whole=True) if disputed else {}
    for case, first in first_look.items():
        results[case] = _answered(results[case], first, again.get(case), criteria[case])
    return list(results.values())


def _reads(estimate: Estimate, criterion: Criterion) -> Verdict:
    return judge_values(criterion, estimate.before or 0.0, estimate.after or 0.0)


def _answered(
    result: CaseResult, first: Estimate, again: CaseResult | None, criterion: Criterion
) -> CaseResult:
    read = f"asv read {change(first.ratio) or 'a change'}"
    if again and again.verdict is Verdict.ACCEPTED:
        return again
    if again and again.was_compared and _reads(again.estimate, criterion) is Verdict.SLOWER:
        return replace(again, note=f"{read}, and it shows only when measured asv's way")
    if result.verdict is Verdict.SAME and _reads(first, criterion) is not Verdict.SAME:
        return replace(result, note=f"{read}, which pairs did not bear out")
    return result


def _decided(result: CaseResult, evidence: Evidence, decision: Decision) -> CaseResult:
    verdict, note = decision.verdict, ""
    if evidence.disturbance:
        note = f"{evidence.disturbance}, also when measured again"
        if verdict in (Verdict.SLOWER, Verdict.FASTER):
            verdict, note = Verdict.UNDECIDED, f"{note}, so the change is not put down to the code"
    elif verdict is Verdict.SLOWER and decision.by_mean:
        note = "in the mean of a long run: a few calls got slow, more than the typical one did"
    elif verdict is Verdict.UNDECIDED and not evidence.is_abandoned:
        note = "too noisy to show a slowdown or to rule one out"
    elif decision.promising:
        note = "no slower, and perhaps faster: more pairs (--pairs) would tell"
    elif decision.outlier is not None:
        note = f"one pair read {change(decision.outlier)}, which measuring again did not bear out"
    return replace(result, verdict=verdict, estimate=decision.estimate, note=note)


def _failed(
    result: CaseResult, evidence: Evidence, session: Session, base: Build, suite: Suite
) -> CaseResult:
    before, after = (
        None
        if side in evidence.failures
        else next((r.value for r in evidence.readings(side)), None)
        for side in (BASE, HEAD)
    )
    result = replace(result, estimate=Estimate(before, after))
    if failure := evidence.failures.get(HEAD):
        verdict = Verdict.SKIPPED if failure.skipped else Verdict.FAILED
        where = "on HEAD alone: " if before is not None else ""
        return replace(result, verdict=verdict, note=where + failure.reason, output=failure.output)
    failure = evidence.failures[BASE]
    note = f"on BASE: {failure.reason}"
    if session.suite.commit is None:
        # The suite lives elsewhere, so nothing but the error says that BASE predates the case.
        is_new = failure.lacks_a_module
    elif session.has_other_suite(base, suite) and not session.own_case(base, result.case):
        own = session.own_cases(base)
        is_new = bool(own) or session.suite_of(base.commit) is None
        if result.case.name in own:
            note += "; its own copy is of another `version`, so the two were not compared"
    else:
        is_new = False
    return replace(
        result, verdict=Verdict.NEW if failure.skipped or is_new else Verdict.FIXED, note=note
    )
