"""Judges whether a case's peak GPU memory grew. Bytes are counted, so few processes are needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean

from asvgate.judge.criterion import judge_values
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Estimate, Verdict

_LEAST_FLOOR = 1 << 20
"""Smaller changes are ignored, because torch may hand out a cached block up to 1 MiB too large."""


def judge_peaks(
    criteria: Sequence[Criterion],
    before: Sequence[Mapping[str, int]],
    after: Sequence[Mapping[str, int]],
) -> tuple[Verdict, Estimate, Criterion]:
    """Compares each process's peak bytes, summed over allocators. The worst verdict is returned."""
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
