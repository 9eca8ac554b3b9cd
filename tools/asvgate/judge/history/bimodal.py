"""Noise with two levels, on which a run of slow values looks just like a step.

Which level a value lands on is a Markov chain. Among hundreds of series one will show its slow
level for the first time in a run at its end, and only the others can tell how likely that is. So
the prior for the chain is what the series of the same machine do (empirical Bayes).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asvgate.judge.history.likelihood import SPIKES
from asvgate.judge.history.readings import median
from asvgate.model.history import Floats

MEMORY = 200
"""Only this many of the newest values are used to describe today's noise."""
_SAME_HEIGHT = 1.6
_LONGEST_RUN = 8
"""A slow run of more values than this is not counted as a visit to the second level."""
_RATES = (0.03, 0.1, 0.3, 0.6)
_UNSEEN = np.array(
    [(0.003, 0.85, 0.3)] + [(a, b, 4e-5) for a in _RATES for b in _RATES if a + b > 0.3]
)
"""Chains that any series may have, each as its chance of going up, its chance of going down, and
its prior. The first describes spikes, which now and then last for a second value."""
_UNSEEN_HEIGHT = 0.4

Flags = NDArray[np.bool_]


class SecondLevel(NamedTuple):
    height: float
    up: float
    down: float
    """`up` and `down` are the chances that a value leaves the level of the one before it."""

    @classmethod
    def of(cls, logs: Floats, least: float) -> "SecondLevel | None":
        """Find a second level from jumps above `least` that were soon undone. It takes two."""
        moves = np.diff(logs[-MEMORY:])
        at = np.flatnonzero(np.abs(moves) > least)
        up, down, lengths = moves[at[:-1]], -moves[at[1:]], np.diff(at)
        undone = (up > 0) & (up < 2 * down) & (down < 2 * up) & (lengths <= _LONGEST_RUN)
        runs, slow = int(undone.sum()), int(lengths[undone].sum())
        if runs < 2:
            return None
        return cls(median(up[undone]), runs / (len(moves) - slow + 1), runs / (slow + 0.5))


class BimodalNoise:
    def __init__(self, levels: Sequence[SecondLevel | None]) -> None:
        """Take the second level of each series of one machine, or None where it has none."""
        self._seen = np.array([(*each, 1 / len(levels)) for each in levels if each]).reshape(-1, 4)

    def evidence(
        self, earlier: Flags, later: Flags, height: float, scale: float, own: SecondLevel | None
    ) -> float:
        """Return the log Bayes factor for a change between two runs, against one chain for both."""
        seen = np.vstack([self._seen, (*own, 1)]) if own else self._seen
        is_alike = np.abs(np.log(seen[:, 0] / height)) < np.log(_SAME_HEIGHT)
        unseen = _UNSEEN * (1, 1, 1 / (1 + (height / _UNSEEN_HEIGHT) ** 6))
        # A series with one level has changes of the code, or values that stray past the middle.
        stray = max(SPIKES, math.erfc(height / scale / math.sqrt(8)) / 2)
        steady = [(SPIKES, SPIKES, 2 / 3), (stray, 1 - stray, 2 / 3), (1 - stray, stray, 2 / 3)]
        chains = np.concatenate([steady, unseen, seen[is_alike, 1:]])
        first, second, both = (
            _likelihood(each, chains) for each in (earlier, later, np.append(earlier, later))
        )
        total = np.logaddexp.reduce
        evidence = float(total(first) + total(second) - total(both[len(steady) :]))
        # If the series itself visits that level, its chances rest on few runs, so trust them less.
        return evidence / 2 if own and is_alike[-1] else evidence


def _likelihood(is_slow: Flags, chains: Floats) -> Floats:
    up, down, prior = chains.T
    moves = np.bincount(2 * is_slow[:-1] + is_slow[1:], minlength=4)
    start = (up if is_slow[0] else down) / (up + down)
    return np.asarray(np.log(prior * start) + moves @ np.log([1 - up, up, down, 1 - down]))
