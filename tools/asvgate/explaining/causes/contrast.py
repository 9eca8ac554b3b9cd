"""One thing's cost on both commits, round by round, and whether that is more than noise."""

import statistics
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from asvgate.explaining.traces import Cost

K = TypeVar("K", bound=Hashable)

ENOUGH_ROUNDS = 5
"""To judge scatter by."""
_ROUNDING = 1e-6
_CLEAR_PART = 0.25


@dataclass(frozen=True)
class Contrast:
    """Each side's quickest rounds come first."""

    before: Sequence[Cost]
    after: Sequence[Cost]
    by_mean: bool = False
    """Some rounds do work that others do not, which the quickest would miss."""

    @cached_property
    def calls(self) -> tuple[float, float]:
        return _mean([c.calls for c in self.before]), _mean([c.calls for c in self.after])

    @cached_property
    def bytes(self) -> tuple[float, float]:
        return _mean([c.bytes for c in self.before]), _mean([c.bytes for c in self.after])

    @cached_property
    def seconds(self) -> tuple[float, float]:
        before, after = ([cost.seconds for cost in side] for side in (self.before, self.after))
        return typical(before, self.by_mean), typical(after, self.by_mean)

    @property
    def added_calls(self) -> float:
        return self.calls[1] - self.calls[0]

    @property
    def added_seconds(self) -> float:
        return self.seconds[1] - self.seconds[0]

    @cached_property
    def calls_differ(self) -> bool:
        return _differ([c.calls for c in self.before], [c.calls for c in self.after])

    @property
    def bytes_differ(self) -> bool:
        return _differ([c.bytes for c in self.before], [c.bytes for c in self.after])

    @property
    def is_one_sided(self) -> bool:
        return min(self.calls) == 0 < max(self.calls)

    @property
    def scatter(self) -> float:
        """Of the seconds: the two sides' interquartile ranges together."""
        sides = (
            _undisturbed([cost.seconds for cost in side]) for side in (self.before, self.after)
        )
        quartiles = (statistics.quantiles(s, method="inclusive") for s in sides if len(s) > 1)
        return sum(high - low for low, _, high in quartiles)


def contrasts(
    before: Sequence[Mapping[K, Cost]], after: Sequence[Mapping[K, Cost]], by_mean: bool = False
) -> dict[K, Contrast]:
    """For each key that any round has."""
    keys = dict.fromkeys(key for each in (*after, *before) for key in each)
    none = Cost()
    return {
        key: Contrast(
            [r.get(key, none) for r in before], [r.get(key, none) for r in after], by_mean
        )
        for key in keys
    }


def typical(seconds: Sequence[float], by_mean: bool) -> float:
    return statistics.fmean(seconds) if by_mean else statistics.median(_undisturbed(seconds))


def _undisturbed(seconds: Sequence[float]) -> Sequence[float]:
    """On a busy host most rounds are interrupted, in whichever function happens to be running."""
    return seconds[: max(3, len(seconds) // 5) if len(seconds) >= ENOUGH_ROUNDS else 1]


def _mean(values: Sequence[float]) -> float:
    """A whole number stays one."""
    mean = round(statistics.fmean(values), 6)
    return int(mean) if mean.is_integer() else mean


def _differ(before: Sequence[float], after: Sequence[float]) -> bool:
    """A count that repeats is exact. One that varies, as a poll's does, has to stand well clear."""
    gap = max(min(after) - max(before), min(before) - max(after))
    spread = max(before) - min(before) + max(after) - min(after)
    is_clear = gap > _ROUNDING and gap >= _CLEAR_PART * max(*before, *after)
    if spread < _ROUNDING:
        # Something that happens on every tenth call reads a little off in a round of 25.
        return is_clear or gap >= 1 - _ROUNDING
    return is_clear and gap > 2 * spread and min(len(before), len(after)) >= ENOUGH_ROUNDS
