"""One step of a bisect: a range's ends and its middle, measured in turns."""

from collections.abc import Sequence

from asvgate.judge.criterion import scaled
from asvgate.judge.search import Split
from asvgate.judge.weighing import Weighed, most_urgent, one_round, time_budget, weigh, worst
from asvgate.measure.builds import Build
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import Session
from asvgate.model.cases import Case
from asvgate.model.samples import Evidence, Need
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Verdict

_GOOD, _MIDDLE, _BAD = range(3)
_HALVES = {Split.EARLIER: (_GOOD, _MIDDLE), Split.LATER: (_MIDDLE, _BAD)}


def halved(criterion: Criterion) -> Criterion:
    """A slowdown may be made of steps that are each too small to fail."""
    return scaled(criterion, 0.5)


def split(session: Session, builds: Sequence[Build], cases: Sequence[Case]) -> dict[Case, Split]:
    """Both halves are judged, so that a second culprit is not missed."""
    settings = session.project.settings
    scheduler = Scheduler(session, builds, comparing=True)
    criteria = {case: settings.criterion(case.name, case.unit) for case in cases}

    def decisions(case: Case, evidence: Evidence) -> dict[Split, Weighed]:
        rounds, ways = evidence.rounds, criteria[case].directions
        return {
            half: worst(weigh(rounds, ends, each, len(cases)) for each in ways)
            for half, ends in _HALVES.items()
            if evidence.failures.keys().isdisjoint(ends)
        }

    def need(case: Case, evidence: Evidence) -> Need | None:
        found = decisions(case, evidence)
        return most_urgent(found.values()) if found else one_round(evidence.rounds)

    def measure(chosen: Sequence[Case]) -> dict[Case, Split]:
        found = scheduler.settle(chosen, need, lambda _, s: time_budget(settings.time_budget, s))
        return {case: _read(found[case], decisions(case, found[case])) for case in chosen}

    splits = measure(cases)
    unexplained = [case for case in cases if not splits[case]]
    criteria |= {case: halved(criteria[case]) for case in unexplained}
    splits |= measure(unexplained) if unexplained else {}
    for case in (case for case in unexplained if not splits[case]):
        # The whole is known to be slower, so follow what is in doubt; the answer gets confirmed.
        for half, found in decisions(case, scheduler.states[case].evidence).items():
            if found.decision.verdict is Verdict.UNDECIDED:
                splits[case] |= half
    return splits


def _read(evidence: Evidence, decisions: dict[Split, Weighed]) -> Split:
    middle, bad = evidence.failures.get(_MIDDLE), evidence.failures.get(_BAD)
    if middle:
        # Another kind of failure is another breakage, perhaps long repaired.
        fails_alike = bad and not middle.skipped and middle.kind == bad.kind
        return Split.EARLIER if fails_alike else Split.UNTESTABLE
    found = Split.LATER if bad else Split.NEITHER
    for half, weighed in decisions.items():
        if weighed.decision.verdict is Verdict.SLOWER:
            found |= half
    return found
