"""Finds the changes for the worse among the levels of a series, and sees which were fixed."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asvgate.judge.criterion import is_worse, margin
from asvgate.judge.history.levels import BRIEF, Account, Level
from asvgate.model.records import Confirmation
from asvgate.model.settings import Criterion

CERTAIN = math.log(99)
"""The log odds of 99 to 1. A change with lower odds is only pending."""
_UNLIKELY = -2.0
"""The log odds below which a change at the end of a series is taken for noise."""
_LASTING = 8
"""A level that holds for more values than this is not a run of bad luck."""


@dataclass(frozen=True)
class Rise:
    """A change for the worse. `good`, `bad` and `fixed_at` are indices of the series' values."""

    stretch: int
    """The stretch whose later levels show whether it was fixed."""
    good: int
    bad: int
    before: float
    after: float
    odds: float
    is_drift: bool = False
    answer: Confirmation | None = None
    fixed_at: int | None = None
    now: float | None = None
    left: float | None = None
    """`now` and `left` mean the same as in `Finding`."""


def rises(account: Account, stretch: int, criterion: Criterion) -> Iterator[Rise]:
    """Yield each abrupt rise past the threshold as a step, and the gradual ones as drift."""
    levels = account.stretches[stretch]
    climb = levels[:1]
    for at, (old, new) in enumerate(itertools.pairwise(levels)):
        is_rise = is_worse(criterion, old.value, new.value)
        is_slope = any(_is_staircase(levels[max(at - back, 0) : at - back + 3]) for back in (0, 1))
        is_step = is_rise and not is_slope and not account.is_gradual(old, new)
        if is_step or is_worse(criterion, new.value, old.value):
            yield from _drift(account, stretch, climb, criterion)
            climb = []
        if is_step:
            yield _step(account, stretch, at, criterion)
        climb.append(new)
    yield from _drift(account, stretch, climb, criterion)


def _is_staircase(levels: Sequence[Level]) -> bool:
    """Say whether these are three brief levels that all move the same way."""
    values = [each.value for each in levels if len(each.members) <= BRIEF]
    return len(values) == 3 and (values[1] - values[0]) * (values[2] - values[1]) > 0


def _step(account: Account, stretch: int, at: int, criterion: Criterion) -> Rise:
    """Describe the step from level `at` to the next. The levels around it adjust its odds."""
    levels = account.stretches[stretch]
    old, new = levels[at : at + 2]
    step = Rise(stretch, new.good, new.bad, old.value, new.value, new.odds)

    def is_rise(first: int, last: int) -> bool:
        return is_worse(criterion, levels[first].value, levels[last].value)

    def is_brief(each: int) -> bool:
        return 0 < each < len(levels) - 1 and len(levels[each].members) <= BRIEF

    # The loss of a recent gain is only as certain as the gain.
    is_gain = at and len(levels[at - 1].members) > BRIEF and not is_rise(at - 1, at + 1)
    if is_gain and len(old.members) <= _LASTING:
        return replace(step, odds=min(old.odds, new.odds))
    # If a level is brief because another change follows, the level beyond it is evidence too.
    first, last = at, at + 1
    while is_brief(first) and is_rise(first - 1, at + 1):
        first -= 1
    while is_brief(last) and is_rise(at, last + 1):
        last += 1
    if last - first > 1 and new.odds < CERTAIN:
        step = replace(step, odds=max(new.odds, account.odds_between(levels[first], levels[last])))
        # One value that overshoots may be a spike, just before the step or just after it.
        if len(new.members) == 1 and is_rise(last, at + 1):
            step = replace(step, bad=levels[last].bad, after=levels[last].value)
    return step


def _drift(
    account: Account, stretch: int, climb: Sequence[Level], criterion: Criterion
) -> Iterator[Rise]:
    """Yield the largest net rise among these levels, if it is past the threshold."""
    heights = np.array([each.value for each in climb]) * (-1 if criterion.higher_is_better else 1)
    last = int((heights - np.minimum.accumulate(heights)).argmax())
    first = int(heights[: last + 1].argmin())
    # Levels are paired from both ends inwards, and each pair adds its evidence.
    twos = ((climb[first + at], climb[last - at]) for at in range((last - first + 1) // 2))
    worse = itertools.takewhile(lambda two: is_worse(criterion, two[0].value, two[1].value), twos)
    if evidence := [account.odds_between(*two) - account.prior for two in worse]:
        odds = account.prior + max(itertools.accumulate(evidence))
        ends, values = (
            (climb[first + 1].good, climb[last].bad),
            (climb[first].value, climb[last].value),
        )
        yield Rise(stretch, *ends, *values, odds, is_drift=last > first + 1)


def gains(levels: Sequence[Level], criterion: Criterion) -> Iterator[tuple[int, int, float, float]]:
    """Yield the certain steps for the better, in the form of `Series.improvements`."""
    for old, new in itertools.pairwise(levels):
        if new.odds >= CERTAIN and is_worse(criterion, new.value, old.value):
            yield int(old.members[-1]), int(new.members[0]), old.value, new.value


def followed_up(
    changes: Sequence[Rise], levels: Sequence[Level], criterion: Criterion
) -> list[Rise]:
    """Mark each change as fixed, or note how much of it is left.

    A change is fixed when the series returns to where it was, or falls by just as much. A later
    level is believed if the change at either of its ends is certain, or if it has lasted. A level
    that holds to the newest value is believed on less evidence, so that a fix shows at once.
    """
    found = list(changes)
    for at, (old, new) in enumerate(itertools.pairwise(levels), 1):
        held = _held(old, levels[at : at + _LASTING + 1], criterion)
        is_newest = held[-1] is levels[-1] and (new.odds > _UNLIKELY or len(old.members) <= BRIEF)
        is_certain = any(each.odds >= CERTAIN for each in levels[at : at + 2])
        if not (is_newest or is_certain or sum(len(each.members) for each in held) > _LASTING):
            continue
        start, scale = int(new.members[0]), new.value / old.value if old.value else 1
        standing = [n for n, each in enumerate(found) if each.bad < start and not each.fixed_at]
        undone = [n for n in standing if is_back(found[n], new.value, criterion)]
        undone = undone or [n for n in standing if _is_revert(found[n], scale, criterion)][-1:]
        for n in standing:
            fixed = replace(found[n], fixed_at=start, now=None, left=None)
            found[n] = fixed if n in undone else _moved(found[n], new, criterion)
    return found


def _held(old: Level, later: Sequence[Level], criterion: Criterion) -> Sequence[Level]:
    """Return the level after `old`. If that is a gain, add the next levels that keep the gain."""
    new = later[0]
    if not is_worse(criterion, new.value, old.value):
        return [new]
    return list(
        itertools.takewhile(lambda e: abs(e.value - new.value) < abs(e.value - old.value), later)
    )


def _moved(change: Rise, level: Level, criterion: Criterion) -> Rise:
    """Update `now` and `left` for a later level that does not undo the change."""
    if is_worse(criterion, level.value, change.after):
        is_best = change.left is None or is_worse(criterion, level.value, change.left)
        return replace(change, now=level.value, left=level.value if is_best else change.left)
    if is_worse(criterion, change.after, level.value):
        is_lasting = level.odds >= CERTAIN or len(level.members) > _LASTING
        return replace(change, now=level.value) if is_lasting else change
    return replace(change, now=None)


def is_back(change: Rise, value: float, criterion: Criterion) -> bool:
    """Say whether a value is within the threshold of the old level, and nearer it than the new."""
    is_nearer = abs(value - change.before) < abs(value - change.after)
    return is_nearer and not is_worse(criterion, change.before, value)


def _is_revert(change: Rise, scale: float, criterion: Criterion) -> bool:
    """Say whether a fall by this factor undoes the change while a later slowdown remains."""
    rest = abs(change.after * scale - change.before)
    return rest <= min(margin(criterion, change.before) / 2, abs(change.after - change.before) / 4)
