"""Whether a case's peak GPU memory grew. It is counted, not timed, so a process or two tell."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean

from asvgate.judge.criterion import judge_values
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Estimate, Verdict

_LEAST_FLOOR = 1 << 20
"""torch hands out a cached block whole if it is no more than this too large."""


def judge_peaks(
    criteria: Sequence[Criterion],
    before: Sequence[Mapping[str, int]],
    after: Sequence[Mapping[str, int]],
) -> tuple[Verdict, Estimate, Criterion]:
    """Each process has its bytes by allocator. The criterion with the worst verdict decides."""
    totals = [[sum(peaks.values()) for peaks in side] for side in (before, after)]
    old, new = map(fmean, totals)

    def verdict(criterion: Criterion) -> Verdict:
        found = {judge_values(criterion, one, other) for one, other in product(*totals)}
        if len(found) == 1:
            return found.pop()
        return Verdict.UNDECIDED if Verdict.SLOWER in found else Verdict.SAME

    floored = [replace(each, floor=max(each.floor, _LEAST_FLOOR)) for each in criteria]
    worst = min(floored, key=lambda each: list(Verdict).index(verdict(each)))
    return verdict(worst), Estimate(old, new, new / old if old else None, pairs=len(after)), worst
