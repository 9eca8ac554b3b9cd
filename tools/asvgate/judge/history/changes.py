"""Finds the changes for the worse among the levels of a series, and sees which were fixed."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asvgate.judge.criterion import is_worse, judge_values, margin, tripled
from asvgate.judge.history.levels import BRIEF, Account, Level
from asvgate.judge.history.readings import median
from asvgate.model.records import Confirmation
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Verdict

CERTAIN = math.log(99)
"""The log odds of 99 to 1. A change with lower odds is only pending."""
_STRONG = math.log(20)
"""The evidence that is enough for the fix of a large slowdown, which is seldom left to stand."""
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
    since: tuple[float, ...] = ()
    """The levels that the series has had since. The last is today's."""

    @property
    def is_confirmed(self) -> bool:
        return bool(self.answer and self.answer.slower)

    @property
    def height(self) -> float:
        """The level after it, going by the pairs if they confirmed it."""
        ratio = self.answer.ratio if self.answer and self.answer.slower else None
        return self.before * ratio if ratio else self.after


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


def followed_up(
    account: Account, stretch: int, changes: Sequence[Rise], criterion: Criterion
) -> list[Rise]:
    """Mark each change of a stretch as fixed, or note the levels that have followed it.

    A change is fixed when the series returns to where it was, or falls by just as much. A later
    level is believed if the change at either of its ends is certain, or if it has lasted. The
    newest is believed on less evidence, but that cannot undo what pairs have confirmed.
    """
    levels = account.stretches[stretch]
    found = [each for each in changes if each.stretch == stretch]
    for at, (old, new) in enumerate(itertools.pairwise(levels), 1):
        is_sure = len(new.members) > _LASTING or max(e.odds for e in levels[at : at + 2]) >= CERTAIN
        is_newest = new is levels[-1] and new.odds > _UNLIKELY
        if not (is_sure or (is_newest and is_worse(criterion, new.value, old.value))):
            continue
        start, scale = int(new.members[0]), new.value / old.value if old.value else 1
        standing = [n for n, each in enumerate(found) if each.bad < start and not each.fixed_at]
        undone = [n for n in standing if _is_back(found[n], new.value, criterion)]
        undone = undone or [n for n in standing if _is_revert(found[n], scale, criterion)][-1:]
        for n in standing:
            if n not in undone:
                partly = _partial_fix(found[n], old, new, criterion)
                found[n] = replace(found[n], since=(*found[n].since, *partly, new.value))
            elif is_sure or not found[n].is_confirmed:
                found[n] = replace(found[n], fixed_at=start)
    return [each if each.fixed_at else _returned(account, each, found, criterion) for each in found]


def _partial_fix(change: Rise, old: Level, new: Level, criterion: Criterion) -> list[float]:
    """Return the dip between two levels, if it shows that a part of the change was undone.

    A dip that ends where it began may be luck. One that ends at another level was cut short by a
    later change. It is too brief to show that all of the change was undone.
    """
    if new.dip is None or change.bad > old.members[-1]:
        return []
    has_moved = judge_values(criterion, old.value, new.value) is not Verdict.SAME
    return [new.dip] if has_moved and is_worse(criterion, change.before, new.dip) else []


def _returned(account: Account, change: Rise, others: Sequence[Rise], criterion: Criterion) -> Rise:
    """Look for a fix that the levels do not show, and that lasts until today or a sure rise.

    The levels need strong evidence, since a change may have any size. A fix has a known size, so
    fewer values can show it. They must still clearly favour it, which one noisy value does not.
    """
    series, later = account.series, [each for each in others if each.good >= change.bad]
    own, values = np.flatnonzero(series.stretches == change.stretch), series.corrected
    first = max((each.bad for each in others if each.bad <= change.good), default=0)
    before, old, new = own[(first <= own) & (own <= change.good)], change.before, change.height
    needed = _STRONG if is_worse(tripled(criterion), old, new) else CERTAIN
    for last in [*[e.good for e in later if e.odds >= CERTAIN or e.is_confirmed][:1], own[-1]]:
        run = own[(change.bad <= own) & (own <= last)]
        votes = np.sign(np.abs(values[run] - new) - np.abs(values[run] - old))
        if len(run) > 1:
            slow, back = np.split(run, [1 + votes[:0:-1].cumsum()[::-1].argmax()])
            is_near = not is_worse(criterion, old, median(values[back]))
            if is_near and account.evidence_of_return(before, slow, back, old, new) >= needed:
                return replace(change, fixed_at=int(back[0]))
    # The model may have missed a later step that pairs found, and with it the level before that.
    missed = [e.before for e in later if e.is_confirmed and is_worse(criterion, old, e.before)]
    return replace(change, since=(*missed, *(change.since or [change.after])))


def _is_back(change: Rise, value: float, criterion: Criterion) -> bool:
    """Say whether a value is within the threshold of the old level, and nearer it than the new."""
    is_nearer = abs(value - change.before) < abs(value - change.after)
    return is_nearer and not is_worse(criterion, change.before, value)


def _is_revert(change: Rise, scale: float, criterion: Criterion) -> bool:
    """Say whether a fall by this factor undoes the change while a later slowdown remains."""
    rest = abs(change.after * scale - change.before)
    return rest <= min(margin(criterion, change.before) / 2, abs(change.after - change.before) / 4)
