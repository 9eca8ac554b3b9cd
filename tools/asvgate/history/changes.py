"""Where a series got worse, by a step or by drift, and whether it recovered."""

import dataclasses
import itertools
from dataclasses import dataclass

import numpy as np

from asvgate.history.levels import LASTING, Curve, Level, fit_levels
from asvgate.history.model import Floats
from asvgate.settings import Criterion

_MUCH_BETTER_FIT = 0.8
_LEAST_DRIFT_CORRELATION = 0.7
_INTO_A_LEVEL = 5
# Standard deviations past which a single value is no longer in doubt.
_PLAIN = 8


@dataclass(frozen=True)
class Change:
    """Its positions index the values that it was found in."""

    good: int
    bad: int
    before: float
    after: float
    held: int
    """How many values from `bad` on are nearer to `after` than to `before`."""
    is_drift: bool = False
    fixed_at: int | None = None


def find_changes(values: Floats, weights: Floats | None, criterion: Criterion) -> list[Change]:
    """Every change for the worse past the threshold, oldest first. Values must be finite."""
    if len(values) < 2:
        return []
    sign = -1 if criterion.higher_is_better else 1
    curve = Curve.of(sign * values, criterion)
    levels = fit_levels(curve, weights)
    jumps = [pair for pair in itertools.pairwise(levels) if _is_jump(curve, *pair)]
    found = [
        _change(curve, before.stop - 1, after.start, before, after)
        for before, after in jumps
        if after.value > before.value
    ]
    for start, stop in itertools.pairwise([0, *(after.start for _, after in jumps), len(values)]):
        found += _drift(curve, [level for level in levels if start <= level.start < stop])
    return [
        dataclasses.replace(change, before=sign * change.before, after=sign * change.after)
        for change in _close(curve, sorted(found, key=lambda change: change.bad), levels)
    ]


def _change(curve: Curve, good: int, bad: int, before: Level, after: Level) -> Change:
    held = np.count_nonzero(curve.values[bad:] > (before.value + after.value) / 2)
    step, excess = after.value - before.value, curve.values[-1] - after.value
    if held == LASTING and step < _PLAIN * curve.scatter(before, after) and excess > step:
        held -= 1  # Two doubtful values are not made a step by a spike after them.
    return Change(good, bad, before.value, after.value, int(held), is_drift=bad > good + 1)


def _is_jump(curve: Curve, before: Level, after: Level) -> bool:
    """A step past the threshold, either way, and not two stretches of one slope."""
    if not curve.is_worse(*sorted((before.value, after.value))):
        return False
    edge = curve.level(before.stop - 1, before.stop), curve.level(after.start, after.start + 1)
    if curve.differ(*edge) and curve.is_worse(*sorted(level.value for level in edge)):
        return True
    values = curve.values[before.start : after.stop]
    if len(values) <= LASTING:
        return True
    positions = np.arange(len(values))
    line = np.polyval(np.polyfit(positions, values, 1), positions)
    stairs = np.where(positions < len(before), before.value, after.value)
    return bool(np.abs(values - line).sum() > _MUCH_BETTER_FIT * np.abs(values - stairs).sum())


def _drift(curve: Curve, plateau: list[Level]) -> list[Change]:
    """A climb past the threshold over levels that no single jump parts."""
    blocks, start = [], plateau[0].start
    for level in plateau:
        if level.stop - start >= LASTING:
            blocks.append(level if start == level.start else curve.level(start, level.stop))
            start = level.stop
    if len(blocks) < 2:
        return []
    best = min(block.value for block in blocks)
    near = curve.margin(best) / 4
    before = next(block for block in reversed(blocks) if block.value <= best + near)
    later = [block for block in blocks if block.start >= before.start]
    after = next(block for block in later if block.value >= blocks[-1].value - near)
    if not (curve.is_worse(before.value, after.value) and curve.differ(before, after)):
        return []
    # A level's value is that of its middle, so the commits to name lie some way inside.
    good = before.stop - 1 - min(len(before) // 2, _INTO_A_LEVEL)
    bad = after.start + min((len(after) - 1) // 2, _INTO_A_LEVEL, len(after) - LASTING)
    climb = curve.values[good : bad + 1]
    if not np.ptp(climb) or np.corrcoef(range(len(climb)), climb)[0, 1] < _LEAST_DRIFT_CORRELATION:
        return []
    return [_change(curve, good, bad, before, after)]


def _close(curve: Curve, changes: list[Change], levels: list[Level]) -> list[Change]:
    """A change is fixed when the series returns to where it was, or falls by just as much."""
    fixed_at: dict[Change, int] = {}
    for before, after in itertools.pairwise(levels):
        if after.value > before.value:
            continue
        standing = [each for each in changes if each.bad < after.start and each not in fixed_at]
        undone = [each for each in standing if _is_back(curve, each, after.value)]
        if not undone and before.value:
            scale = after.value / before.value
            undone = [each for each in standing if _mirrors(curve, each, scale)][-1:]
        fixed_at |= dict.fromkeys(undone, after.start)
    return [dataclasses.replace(change, fixed_at=fixed_at.get(change)) for change in changes]


def _is_back(curve: Curve, change: Change, value: float) -> bool:
    return not curve.is_worse(change.before, value) and value < (change.before + change.after) / 2


def _mirrors(curve: Curve, change: Change, scale: float) -> bool:
    """Whether a fall is this change's revert, with a later slowdown still standing."""
    left = abs(change.after * scale - change.before)
    return left <= min(curve.margin(change.before) / 2, (change.after - change.before) / 4)
