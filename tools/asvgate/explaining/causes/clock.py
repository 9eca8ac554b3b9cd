"""Turns traced seconds into the verdict's.

Two processes can differ in speed by more than the commits do, and profiling slows both. So a
function's time is its share of the trace, times what the verdict measured. Where that is not the
body's time, as for a tracked value, the traced seconds stand, and must be large to count.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from asvgate.explaining.causes.contrast import ENOUGH_ROUNDS, Contrast, contrasts, typical
from asvgate.explaining.traces import Cost, Profile

K = TypeVar("K")

_LIKE_THE_VERDICT = (1 / 4, 40)
"""Traced over measured time. A tiny body is mostly the tracer's entry and exit."""
_LUCK, _LUCK_OF_FEW_ROUNDS = 0.03, 0.15
"""How far a function's time can be off in one process, whatever its rounds say."""
_LEAST_UNMATCHED_SECONDS = 1e-3
_NOTABLE = 0.1


class Clock:
    def __init__(
        self,
        before: Sequence[Profile],
        after: Sequence[Profile],
        measured: tuple[float, float] | None,
        sign: int,
    ) -> None:
        """`sign` is 1 if the case got slower, -1 if faster, and 0 if neither is known."""
        self._sides = [sorted(side, key=lambda each: each.seconds) for side in (before, after)]
        self._by_mean = any(map(_is_uneven, self._sides))
        old, new = (typical([each.seconds for each in side], self._by_mean) for side in self._sides)
        low, high = _LIKE_THE_VERDICT
        is_matched = measured is not None and low <= max(old, new) / max(measured) <= high
        self._traced, self._whole = (old, new), measured if measured and is_matched else (old, new)
        is_ample = min(len(before), len(after)) >= ENOUGH_ROUNDS
        self._luck = _LUCK if is_ample else _LUCK_OF_FEW_ROUNDS
        difference = self._whole[1] - self._whole[0]
        least = 0.0
        if not is_matched:
            least = max(_LEAST_UNMATCHED_SECONDS, _LUCK_OF_FEW_ROUNDS * min(old, new))
            least = max(least, _NOTABLE * abs(measured[1] - measured[0]) if measured else 0)
        self.difference = difference if sign * difference > least else 0.0
        """The seconds to account for. Without any, only counts can differ."""
        shown, wanted = sign * (new - old) * self._whole[0], abs(self.difference) * old
        self.is_in_doubt = bool(self.difference) and shown < wanted / 2
        """The traces show under half of it: the host's speed moved, or the cause is rare."""

    def contrasts(self, costs: Callable[[Profile], Mapping[K, Cost]]) -> dict[K, Contrast]:
        def scaled(profile: Profile, side: int) -> dict[K, Cost]:
            traced = self._traced[side] if self._by_mean else profile.seconds
            scale = self._whole[side] / (traced or math.inf)
            return {key: Cost(c.calls, c.seconds * scale) for key, c in costs(profile).items()}

        before, after = ([scaled(each, side) for each in self._sides[side]] for side in (0, 1))
        return contrasts(before, after, self._by_mean)

    def time_differs(self, contrast: Contrast) -> bool:
        if not self.difference or contrast.is_one_sided:
            return bool(self.difference)
        (before, after), (whole_before, whole_after) = contrast.seconds, self._whole
        if self.is_in_doubt:
            # Scaling alone must not make a difference, so the share itself has to have moved.
            grown = math.copysign(1, self.difference) * (
                after - before * whole_after / whole_before
            )
            return grown > contrast.scatter + self._luck * before
        # A function that takes all of the time has no share to be wrong about.
        unsure = min(before, max(0.0, whole_before - before))
        return abs(after - before) > contrast.scatter + self._luck * unsure


def _is_uneven(rounds: Sequence[Profile]) -> bool:
    """Whether a notable part of the time is in functions that some rounds call more than others."""
    names = {name for each in rounds for name in each.functions}
    uneven = [
        n for n in names if len({round(p.functions.get(n, Cost()).calls, 6) for p in rounds}) > 1
    ]
    spent = sum(each.own_seconds.get(name, 0.0) for name in uneven for each in rounds)
    return spent > _NOTABLE * sum(each.seconds for each in rounds)
