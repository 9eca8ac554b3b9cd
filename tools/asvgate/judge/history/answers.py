"""Matches what pairs have settled with what the values show.

The model takes a slowdown that lasted one commit for a spike, and cannot see across an edit of the
benchmark. Once pairs have shown a slowdown, it is a finding all the same.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from asvgate.judge.history.changes import Rise
from asvgate.judge.history.levels import Level
from asvgate.model.history import Series
from asvgate.model.records import Confirmation

_NEARBY = 2
"""New values can move the model's estimate of a step by this many measured commits."""


def with_answers(
    series: Series,
    stretches: Sequence[Sequence[Level]],
    changes: Sequence[Rise],
    answers: Iterable[Confirmation],
    index: Mapping[str, int],
) -> list[Rise]:
    """Attach the stored answers to the changes, oldest first. Each confirmed step appears once."""

    def ends(commits: Sequence[str]) -> tuple[int, int]:
        """Return the indices of the values on either side of a range of commits."""
        good, bad = (index.get(commit, -1) for commit in commits)
        at = np.searchsorted(series.positions, [good + 1, bad])
        return int(at[0]) - 1, int(at[1])

    usable = [
        each for each in answers if each.version == series.version and len(each.measured) == 2
    ]
    rest, confirmed = list(changes), {}
    for answer in usable:
        asked, (good, bad) = ends([answer.good, answer.bad]), ends(answer.measured)
        if not answer.slower:
            rest = [
                replace(each, answer=answer)
                if _covers(*asked, each) and _still_refutes(series, answer, each, index)
                else each
                for each in rest
            ]
        elif 0 <= good < bad < len(series.values):
            own = [each for each in changes if _covers(*asked, each) or _covers(good, bad, each)]
            near = [each for each in changes if _covers(good - _NEARBY, bad + _NEARBY, each)]
            own = own or [each for each in near if _explains(answer, good, bad, each)][:1]
            rest = [each for each in rest if replace(each, answer=None) not in own]
            if found := _confirmed(series, stretches, good, bad, own, answer):
                confirmed[tuple(answer.measured)] = found
    return sorted([*rest, *confirmed.values()], key=lambda each: each.bad)


def _covers(good: int, bad: int, change: Rise) -> bool:
    """Say whether this range holds at least half of the change's range."""
    return 2 * (min(bad, change.bad) - max(good, change.good)) >= change.bad - change.good


def _explains(answer: Confirmation, good: int, bad: int, change: Rise) -> bool:
    """Say whether a confirmed step is about as large as a change, or is larger and inside it."""
    seen, confirmed = change.after - change.before, change.before * ((answer.ratio or 1) - 1)
    is_inside = change.good <= good and bad <= change.bad and not change.is_drift
    is_larger = is_inside and abs(confirmed) >= abs(seen)
    return is_larger or abs(seen - confirmed) <= abs(confirmed) / 2


def _still_refutes(
    series: Series, answer: Confirmation, change: Rise, index: Mapping[str, int]
) -> bool:
    # Ruling out 5% says nothing about 2%.
    if answer.threshold > series.criterion.threshold:
        return False
    # Refuting a spike at the newest commit does not clear commits that were added afterwards.
    near, reached = slice(change.bad, change.bad + _NEARBY + 1), index.get(answer.measured[1], -1)
    return not ((series.started_at[near] > answer.at) & (series.positions[near] > reached)).any()


def _confirmed(
    series: Series,
    stretches: Sequence[Sequence[Level]],
    good: int,
    bad: int,
    seen: Sequence[Rise],
    answer: Confirmation,
) -> Rise | None:
    """Describe a confirmed step, or return None if a break lies inside it.

    `seen` are the model's changes that the answer is about.
    """
    first, last, present = series.stretches[[good, bad, -1]].tolist()
    # Pairs run one copy of the benchmark on both commits, so its edits are no break for them.
    is_bridged = {first, last} <= {*series.reworded, present}
    if first != last and not is_bridged:
        return None
    stretch = present if is_bridged else last
    # The model's levels describe this step only if the pairs did not move it far back.
    if seen and seen[0].stretch == stretch and seen[0].good <= bad + _NEARBY:
        is_drift = seen[0].is_drift and bad > good + 1
        return replace(seen[0], good=good, bad=bad, is_drift=is_drift, answer=answer)
    levels = stretches[stretch]
    level = next((each for each in levels if each.members[-1] >= bad), levels[-1]).value
    before, after = series.corrected[[good, bad]].tolist()
    ratio = answer.ratio or 1
    # If the values never showed the step, it is taken to end at their level.
    if answer.ratio and (first != stretch or abs(after - before * ratio) >= abs(after - before)):
        before, after = level / ratio, level
    return Rise(stretch, good, bad, before, after, -math.inf, answer=answer)
