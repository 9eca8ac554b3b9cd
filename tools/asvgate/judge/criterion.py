"""Decides whether one value is worse than another, for every command and for the site."""

from collections.abc import Sequence
from dataclasses import replace

from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Verdict

_ROUNDING = 1e-12
"""Allows for rounding errors, so that 1.05 does not count as more than 5% above 1."""


def margin(criterion: Criterion, before: float) -> float:
    """How much worse than `before` a value may be, in the case's unit, and not count."""
    return max(criterion.threshold * abs(before), criterion.floor) + _ROUNDING * abs(before)


def is_worse(criterion: Criterion, before: float, after: float) -> bool:
    loss = before - after if criterion.higher_is_better else after - before
    return bool(loss > margin(criterion, before))


def judge_values(
    criterion: Criterion,
    before: float,
    after: float,
    intervals: Sequence[tuple[float, float] | None] = (None, None),
) -> Verdict:
    """Judges a change from `before` to `after`. It is faster if reverting it would be slower.

    It is undecided if the two values' `intervals` overlap. One that is None or NaN never overlaps.
    """
    slower = is_worse(criterion, before, after)
    if not slower and not is_worse(criterion, after, before):
        return Verdict.SAME
    first, second = intervals
    if first and second and first[0] <= second[1] and second[0] <= first[1]:
        return Verdict.UNDECIDED
    return Verdict.SLOWER if slower else Verdict.FASTER


def allowing_for_host(stored: Verdict, corrected: Verdict) -> Verdict:
    """Correcting for the host adds noise, so it may clear a case but never blames one by itself."""
    return corrected if corrected in (stored, Verdict.SAME) else Verdict.UNDECIDED


def tripled(criterion: Criterion) -> Criterion:
    """A change past three thresholds is *large*: more than noise or a shortcut usually explains."""
    return scaled(criterion, 3)


def scaled(criterion: Criterion, factor: float) -> Criterion:
    return replace(
        criterion, threshold=criterion.threshold * factor, floor=criterion.floor * factor
    )
