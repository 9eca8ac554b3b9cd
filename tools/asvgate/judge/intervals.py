"""Where the centre of a set of paired differences lies."""

import math
import statistics
from collections.abc import Sequence
from functools import lru_cache

from scipy.special import stdtrit

_FEWEST_TO_TRIM = 6
_EXPLAINED = math.sqrt(3)
_POOLED = 3
"""Degrees of freedom for each value: its own, and two of those that its samples have."""


def centre(values: Sequence[float]) -> float:
    """The Hodges-Lehmann estimate: nearly as sharp as the mean, and unmoved by a wild pair."""
    return statistics.median((a + b) / 2 for i, a in enumerate(values) for b in values[i:])


def interval(values: Sequence[float], risk: float) -> tuple[float, float]:
    """Bounds that each miss the centre with probability at most `risk`. Needs two values.

    Student's interval is tight after a few well-behaved pairs, but one outlier holds it open for
    good. The sign test's needs more pairs and ignores outliers. Each gets half the risk, and the
    tighter bound stands.
    """
    ordered = sorted(values)
    bounds = [_trimmed(ordered, 0, risk / 2)]
    if rank := _rank(len(ordered), risk / 2):
        bounds.append((ordered[rank - 1], ordered[-rank]))
    return _tightest(bounds)


def clearing_interval(
    values: Sequence[float], risk: float, noise: float = 0.0
) -> tuple[float, float]:
    """As `interval`, with the trimmed mean's in place of the sign test's, which is sooner rid of
    a wild pair. It trusts that runs of equal luck are short, so no change is blamed by it.

    `noise` is the standard deviation that a value's own samples give it. If that explains the
    values' scatter, the scatter is known far better than a few values could tell.
    """
    ordered, count = sorted(values), len(values)
    trims = [count // 4] if count >= _FEWEST_TO_TRIM else []
    risk /= 1 + len(trims)
    if noise and (scatter := statistics.stdev(values)) < _EXPLAINED * noise:
        error = max(scatter, noise) / math.sqrt(count)
        whole = _around(statistics.fmean(values), error, _POOLED * (count - 1), risk)
    else:
        whole = _trimmed(ordered, 0, risk)
    return _tightest([whole, *(_trimmed(ordered, trim, risk) for trim in trims)])


def trimmed_error(ordered: Sequence[float], trim: int) -> float:
    """Yuen's standard error of the mean without `trim` values at each end."""
    kept = ordered[trim : len(ordered) - trim]
    clipped = [*[kept[0]] * trim, *kept, *[kept[-1]] * trim]
    middle, count = statistics.fmean(clipped), len(kept)
    return math.sqrt(math.fsum((each - middle) ** 2 for each in clipped) / (count - 1) / count)


def _tightest(bounds: Sequence[tuple[float, float]]) -> tuple[float, float]:
    low, high = max(low for low, _ in bounds), min(high for _, high in bounds)
    return min(low, high), max(low, high)


def _trimmed(ordered: Sequence[float], trim: int, risk: float) -> tuple[float, float]:
    """Yuen's interval for the mean without `trim` values at each end; with none, Student's."""
    kept = ordered[trim : len(ordered) - trim]
    return _around(statistics.fmean(kept), trimmed_error(ordered, trim), len(kept) - 1, risk)


def _around(mean: float, error: float, freedom: int, risk: float) -> tuple[float, float]:
    reach = -float(stdtrit(freedom, risk)) * error
    return mean - reach, mean + reach


@lru_cache(maxsize=4096)
def _rank(count: int, risk: float) -> int:
    """How far in from each end the sign test's bound lies; 0 if there are too few values."""
    rank, tail = 0, 1
    while tail / 2**count <= risk:
        rank += 1
        tail += math.comb(count, rank)
    return rank
