"""Which accepted slowdown stands for a change, and how much it excuses."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from asvgate.judge.criterion import is_worse
from asvgate.model.samples import Measurement, Round
from asvgate.model.settings import Acceptance, Criterion
from asvgate.model.verdicts import CaseResult, Decision, Doubt, Verdict

if TYPE_CHECKING:
    from asvgate.judge.weighing import Weighed

Placed = tuple[Acceptance, Collection[str]]
"""An entry, with the commits whose slowdown it accepts."""
_HOST_SHARE = 0.05
"""Of a slowdown's log ratio. Its size moves with the host's state, which one run's pairs may all
share: on a shared host, runs that were sure to 3% read one slowdown as 2.16x and as 2.33x."""


def uncertainty_of(ratio: float, in_one_run: float) -> float | None:
    """How far off the ratio may be for later runs; None for values that do not scatter."""
    if round(in_one_run, 3) <= 0:
        return None
    return round(math.hypot(in_one_run, _HOST_SHARE * math.log(ratio)), 3)


def accepted_among(entries: Sequence[Placed], commits: Collection[str]) -> Acceptance | None:
    """What one case's entries accept of these commits, as one entry.

    Slowdowns of separate commits multiply; of two entries for the same ones, the later stands.
    """
    standing: list[Acceptance] = []
    claimed: set[str] = set()
    for entry, span in reversed(entries):
        covered = set(span).intersection(commits)
        if covered and claimed.isdisjoint(covered):
            standing.append(entry)
            claimed |= covered
    if ratios := [each.ratio for each in standing if each.ratio is not None]:
        doubt = math.hypot(*(each.uncertainty or 0.0 for each in standing))
        return replace(standing[0], ratio=math.prod(ratios), value=None, uncertainty=doubt)
    return standing[0] if standing else None


def expected(entry: Acceptance, criterion: Criterion, before: float) -> float:
    """The worst value that the entry accepts. The threshold counts from there."""
    if entry.ratio is None:
        return entry.value or 0.0
    value, leeway = before * entry.ratio, 1 + (entry.uncertainty or 0.0)
    return value / leeway if criterion.higher_is_better == (value > 0) else value * leeway


def excuses(entry: Acceptance, criterion: Criterion, before: float, after: float) -> bool:
    return not is_worse(criterion, expected(entry, criterion, before), after)


def weigh_excess(
    rounds: Sequence[Round], entry: Acceptance, criterion: Criterion, family: int
) -> "Weighed":
    """Holds the second side against a first one that has been slowed as the entry accepts."""
    from asvgate.judge.weighing import weigh  # It loads SciPy, which `check` does without.

    slow = partial(expected, entry, criterion)

    def slowed(found: Measurement) -> Measurement:
        mean, complete = found.mean and slow(found.mean), found.complete and slowed(found.complete)
        return Measurement(tuple(map(slow, found.samples)), found.number, mean, complete)

    held = [replace(r, sides=(r.sides[0] and slowed(r.sides[0]), r.sides[1])) for r in rounds]
    found = weigh(held, (0, 1), criterion, family)
    # Whether it is even less than was accepted is worth no pairs.
    return replace(found, need=None) if found.decision.verdict is Verdict.SAME else found


def ruling(
    slower: CaseResult, entry: Acceptance, criterion: Criterion, excess: Decision | None = None
) -> CaseResult:
    """A slower case's verdict under its entry. With no `excess` weighed, its estimate decides."""
    estimate, past = slower.estimate, f"past the {entry.size} that was accepted ({entry.reason})"
    accepted = replace(slower, verdict=Verdict.ACCEPTED, note=entry.reason)
    if excess is None:
        is_within = excuses(entry, criterion, estimate.before or 0.0, estimate.after or 0.0)
        return accepted if is_within else replace(slower, note=past)
    if excess.verdict is Verdict.SLOWER:
        return replace(slower, note=past)
    if excess.verdict is not Verdict.UNDECIDED:
        return accepted
    if excess.tolerable:
        return replace(accepted, note=f"{entry.reason}; too noisy to rule out a little more")
    note = f"too noisy to tell whether it is {past}"
    return replace(slower, verdict=Verdict.UNDECIDED, note=note, doubt=Doubt.NOISY)
