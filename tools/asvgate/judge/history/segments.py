"""Cuts a series into flat segments: the best fit, at a penalty for each cut."""

import numpy as np

from asvgate.judge.history.likelihood import Noise, mixture
from asvgate.model.history import Floats

_PENALTY, _PER_VALUE = 3.5, 0.8
"""The penalty for a cut, in units of log likelihood. It is low, because each cut is tested
afterwards. It is lowest near the ends of the series, where a change has few values to show it."""
_ROWS, _MOST_LEVELS = 256, 300


def segment(logs: Floats, unsteadiness: Floats, noise: Noise) -> dict[int, float]:
    """Return each segment's level, keyed by the index of its first value.

    This is optimal partitioning, over candidate levels that lie one scale of the noise apart. It
    works on a block of values at once, and takes one pass for each cut in the block.
    """
    scale = noise.reading
    while len(levels := np.unique(np.round(logs / scale)) * scale) > _MOST_LEVELS:
        scale *= 2
    totals = np.zeros((len(levels), len(logs) + 1))
    own = noise.reading**2 + unsteadiness, noise.spikes, noise.second
    losses = -np.log(mixture(logs - levels[:, None], *own).density)
    np.cumsum(losses, axis=1, out=totals[:, 1:])
    best, last = np.zeros(len(logs) + 1), np.zeros(len(logs) + 1, dtype=int)
    at = np.arange(len(logs) + 1)
    penalty = _PENALTY + _PER_VALUE * np.log(np.minimum(at, at[::-1]).clip(1))
    entry = np.full((len(levels), 1), _PENALTY)
    for start in range(0, len(logs), _ROWS):
        rows = slice(start + 1, start + 1 + _ROWS)
        costs = (sums := totals[:, rows]) + entry
        while True:
            best[rows] = costs.min(axis=0)
            entries = np.minimum.accumulate(best[rows] + penalty[rows] - sums, axis=1)
            entries = np.minimum(entries, entry)
            costs = sums + entries
            if (costs.min(axis=0) > best[rows] - 1e-9).all():
                break
        last[rows], entry = costs.argmin(axis=0), entries[:, -1:]
    found, stop = {}, len(logs)
    while stop:
        level = last[stop]
        stop = int((best[:stop] + penalty[:stop] - totals[level, :stop]).argmin())
        found[stop] = float(levels[level])
    return dict(reversed(found.items()))
