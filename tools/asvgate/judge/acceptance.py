"""Finds the accepted slowdown that applies to a change, and checks the change against it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from asvgate.judge.criterion import is_worse
from asvgate.model.samples import Clock
from asvgate.model.settings import Acceptance, Criterion
from asvgate.model.verdicts import CaseResult, Decision, Doubt, Verdict

Placed = tuple[Acceptance, Collection[str]]
"""An entry, with the commits whose slowdown it accepts."""
_HOST_SHARE = 0.05
"""The share of a slowdown's log ratio that is added to its uncertainty. A slowdown's size depends
on the host's state, which all pairs of one run share, so their variance understates the error."""


def uncertainty_of(ratio: float, in_one_run: float) -> float | None:
    """The ratio's relative uncertainty for later runs, or None if the values have no noise."""
    if round(in_one_run, 3) <= 0:
        return None
    return round(math.hypot(in_one_run, _HOST_SHARE * math.log(ratio)), 3)


def accepted_among(entries: Sequence[Placed], commits: Collection[str]) -> Acceptance | None:
    """Combines those of a case's entries that cover any of `commits` into one entry.

    Slowdowns of separate commits multiply. If two entries share a commit, the later one is used.
    """
    standing: list[Acceptance] = []
    claimed: set[str] = set()
    for entry, span in reversed(entries):
        covered = set(span).intersection(commits)
        if covered and claimed.isdisjoint(covered):
            standing.append(entry)
            claimed |= covered
    if not any(each.ratio for each in standing):
        return standing[0] if standing else None
    return replace(
        standing[0],
        ratio=math.prod(each.ratio or 1 for each in standing),
        host_ratio=math.prod(each.ratio_on("host") or 1 for each in standing),
        complete_ratio=math.prod(each.ratio_on("complete") or 1 for each in standing),
        value=None,
        uncertainty=math.hypot(*(each.uncertainty or 0.0 for each in standing)),
    )


def expected(
    entry: Acceptance, criterion: Criterion, before: float, clock: Clock = "host"
) -> float:
    """The worst value that the entry accepts. The threshold counts from there."""
    if (ratio := entry.ratio_on(clock)) is None:
        return entry.value or 0.0
    value, leeway = before * ratio, 1 + (entry.uncertainty or 0.0)
    return value / leeway if criterion.higher_is_better == (value > 0) else value * leeway


def excuses(
    entry: Acceptance, criterion: Criterion, before: float, after: float, clock: Clock = "host"
) -> bool:
    return not is_worse(criterion, expected(entry, criterion, before, clock), after)


def ruling(
    slower: CaseResult, entry: Acceptance, criterion: Criterion, excess: Decision | None = None
) -> CaseResult:
    """The verdict of a slower case that has an entry. Without `excess`, its estimate decides."""
    clocks = excess.clocks if excess else slower.clocks
    clock = clocks.worse if clocks else "host"
    size = replace(entry, ratio=entry.ratio_on(clock)).size
    where = "" if size == entry.size else f" for the `{clock}` clock"
    past = f"past the {size} that was accepted{where} ({entry.reason})"
    accepted = replace(slower, verdict=Verdict.ACCEPTED, note=entry.reason)
    if excess is None:
        before, after = slower.estimate.values
        is_within = excuses(entry, criterion, before, after, clock)
        return accepted if is_within else replace(slower, note=past)
    if excess.verdict is Verdict.SLOWER:
        return replace(slower, note=past)
    if excess.verdict is not Verdict.UNDECIDED:
        return accepted
    if excess.tolerable:
        return replace(accepted, note=f"{entry.reason}; too noisy to rule out a little more")
    note = f"too noisy to tell whether it is {past}"
    return replace(slower, verdict=Verdict.UNDECIDED, note=note, doubt=Doubt.NOISY)
