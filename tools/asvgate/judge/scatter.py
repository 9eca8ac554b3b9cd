"""Finds the steps between neighbouring stored values that are large for their series' noise."""

import numpy as np
from numpy.typing import NDArray

from asvgate.model.history import Floats

_FEWEST = 20
_WINDOW = 64
# About 3.7 standard deviations of a step, where noise is normal.
_USUAL_STEPS = 5.5


def leaps(values: Floats) -> NDArray[np.bool_]:
    """Marks each value after the first whose step is large. In a short series every step counts.

    Each window is compared with the previous window's median, so new values change no old answer.
    """
    sizes = np.abs(values[1:]) + np.abs(values[:-1])
    steps = np.abs(np.diff(values)) / np.where(sizes > 0, sizes, 1)
    if len(values) < _FEWEST:
        return steps > 0
    whole = steps[: len(steps) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    usual = np.r_[np.median(steps[:_WINDOW]), np.median(whole, axis=1)]
    return np.asarray(steps > _USUAL_STEPS * usual.repeat(_WINDOW)[: len(steps)])
