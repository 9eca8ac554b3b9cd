"""Fits flat levels to a series. Larger is worse here: the caller negates a rate.

Cuts are proposed freely, and the pieces then joined by one test of whether two levels differ.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from asvgate.judge.criterion import is_worse, margin
from asvgate.judge.history.cuts import propose_starts
from asvgate.judge.history.noise import median, relative, usual_noise, wide_noise
from asvgate.model.history import Floats
from asvgate.model.settings import Criterion

LASTING = 3
"""The measured commits that a level must hold for before it is believed."""
LONG_RUN = 8
"""Of slow values. A shorter one may be a second level of noise."""

_STANDARD_ERRORS = 3.0
# A step is kept if it is this many standard errors of its two levels' own scatter.
_APART = 4.0
_OFTEN = 0.1
_ROOM_FOR_A_SPIKE = 8


@dataclass(frozen=True)
class Level:
    start: int
    stop: int
    value: float

    def __len__(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True)
class Curve:
    values: Floats
    criterion: Criterion
    scaled: Floats
    noise: float
    """A single value's standard deviation, as a fraction of the value."""
    spread: float
    """The same, counting any second level."""

    @classmethod
    def of(cls, values: Floats, criterion: Criterion) -> "Curve":
        scaled = relative(values)
        noise = usual_noise(scaled)
        return cls(values, criterion, scaled, noise, max(noise, wide_noise(scaled)))

    def level(self, start: int, stop: int) -> Level:
        return Level(start, stop, median(self.values[start:stop]))

    def margin(self, value: float) -> float:
        """How much worse than `value` counts."""
        return margin(self.criterion, value)

    def is_worse(self, before: float, after: float) -> bool:
        return is_worse(self.criterion, before, after)

    def scatter(self, first: Level, second: Level) -> float:
        return self.noise * min(abs(first.value), abs(second.value))

    def differ(self, first: Level, second: Level) -> bool:
        """By more than noise explains, and by enough to matter at least as part of a drift."""
        error = self.scatter(first, second) * math.sqrt(1 / len(first) + 1 / len(second))
        least = self.margin(min(first.value, second.value)) / 4
        return abs(second.value - first.value) > max(least, _STANDARD_ERRORS * error)

    def own_scatter(self, first: Level, second: Level) -> float:
        """Of the two levels' values about them. A spike is left out, and wild ones are capped."""
        strays = [self.values[each.start : each.stop] - each.value for each in (first, second)]
        capped = np.minimum(np.abs(np.concatenate(strays)), abs(second.value - first.value))
        spike = capped.max() if len(capped) >= _ROOM_FOR_A_SPIKE else 0
        return math.sqrt(max(capped @ capped - spike**2, 0) / (len(capped) - bool(spike)))

    def is_familiar(self, level: Level, earlier: Level) -> bool:
        """Whether the earlier level's own values often lay where this level does."""
        step = level.value - earlier.value
        reach = (self.values[earlier.start : earlier.stop] - earlier.value) * np.sign(step)
        visits = np.count_nonzero(reach > 0.75 * abs(step))
        return bool(visits > max(1, _OFTEN * len(earlier)))


def fit_levels(curve: Curve, weights: Floats | None = None) -> list[Level]:
    """The levels cover the series, and neighbours differ."""
    # The newest value has no say in how the rest are read, and the two newest are looked at one
    # by one: a fresh step shows at once, and a spike makes no step out of what came before it.
    size = len(curve.values) - 1
    # Where a value is zero, fractions mean nothing and any difference may count.
    least = curve.criterion.threshold / 8 if curve.values.min() * curve.values.max() > 0 else 1e-9
    weights = None if weights is None else weights[:size]
    starts = propose_starts(curve.scaled[:size], weights, curve.spread, least)
    *earlier, last = (curve.level(*bounds) for bounds in itertools.pairwise([*starts, size]))
    edges = [last.start, *([size - 1] if len(last) > LASTING else []), size, size + 1]
    tip = [curve.level(*bounds) for bounds in itertools.pairwise(edges)]
    return _prune(curve, _sharpen(curve, _join(curve, earlier + tip)))


def _join(curve: Curve, pieces: list[Level]) -> list[Level]:
    levels: list[Level] = []
    for piece in pieces:
        levels.append(piece)
        while len(levels) > 1:
            if not curve.differ(*levels[-2:]):
                levels[-2:] = [curve.level(levels[-2].start, levels[-1].stop)]
            elif len(levels) > 2 and (rest := _without_spike(curve, *levels[-3:])):
                levels[-3:] = rest
            else:
                break
    return levels


def _without_spike(curve: Curve, before: Level, middle: Level, after: Level) -> list[Level]:
    """The levels that remain if the middle one is an excursion; none if it should stay."""
    low, high = sorted((before.value, after.value))
    if len(middle) >= LASTING or low <= middle.value <= high:
        return []
    if len(middle) > 1 and middle.value > high:
        return []  # Slow twice running: a slowdown that was soon fixed.
    if not curve.differ(before, after):
        around = np.r_[before.start : before.stop, after.start : after.stop]
        return [Level(before.start, after.stop, median(curve.values[around]))]
    if len(middle) > 1:
        return []
    nearer_before = abs(middle.value - before.value) < abs(middle.value - after.value)
    cut = middle.stop if nearer_before else middle.start
    return [Level(before.start, cut, before.value), Level(cut, after.stop, after.value)]


def _sharpen(curve: Curve, levels: list[Level]) -> list[Level]:
    """Move each edge to where it best parts its two levels; a window's edge may lie beside it."""
    sharp = levels[:1]
    for after in levels[1:]:
        before = sharp.pop()
        values = curve.values[before.start : after.stop - 1]
        cost = np.cumsum(np.abs(values - before.value) - np.abs(values - after.value))
        cut = before.start + 1 + int(cost.argmin())
        sharp += [Level(before.start, cut, before.value), Level(cut, after.stop, after.value)]
    return sharp


def _prune(curve: Curve, levels: list[Level]) -> list[Level]:
    """Join levels whose values overlap. Real noise often has two modes, and a few values in a
    row from the rarer one are no step."""
    kept: list[Level] = []
    for level in levels:
        kept.append(level)
        while len(kept) > 1 and _overlap(curve, *kept[-2:]):
            kept[-2:] = [curve.level(kept[-2].start, kept[-1].stop)]
    return kept


def _overlap(curve: Curve, first: Level, second: Level) -> bool:
    step = abs(second.value - first.value)
    if second.start > len(curve.values) - LASTING:
        return curve.is_familiar(second, first)  # Too new for statistics.
    error = curve.own_scatter(first, second) * math.sqrt(1 / len(first) + 1 / len(second))
    return step <= _APART * error
