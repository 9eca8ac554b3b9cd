"""The frames of compiled code that account for a difference, from samples of the stack."""

import math
import re
from collections import Counter
from collections.abc import Mapping

from asvgate.explaining.traces import NativeFrame
from asvgate.model.explanation import NativeChange

Samples = Mapping[tuple[NativeFrame, ...], int]

_STANDARD_ERRORS = 3.5
_FEWEST_SAMPLES = 30
_MOST, _FAR_MORE = 0.4, 2.0
_MOST_LISTED = 5
_SYSTEM = re.compile(r"lib(c|m|gcc_s|pthread|stdc\+\+)\.|ld-linux")


def native_changes(
    before: Samples, after: Samples, measured: tuple[float, float]
) -> tuple[NativeChange, ...]:
    """Those with most of the difference. The first is the deepest that is not the system's."""
    totals = sum(before.values()), sum(after.values())
    difference = measured[1] - measured[0]
    if min(totals) < _FEWEST_SAMPLES or not difference:
        return ()
    counts, side = (_inclusive(before), _inclusive(after)), int(difference > 0)
    depths = {f: at for stack in (before, after)[side] for at, f in enumerate(stack)}
    found = []
    for frame in counts[side]:
        seconds, variance = [], 0.0
        for seen, total, whole in zip(counts, totals, measured, strict=True):
            seconds.append(whole * seen[frame] / total)
            # As if it had been seen and missed twice more, so that no share is taken as certain.
            share = (seen[frame] + 2) / (total + 4)
            variance += whole**2 * share * (1 - share) / total
        added = seconds[1] - seconds[0]
        is_real = abs(added) > _STANDARD_ERRORS * math.sqrt(variance)
        if is_real and _MOST <= added / difference <= _FAR_MORE:
            is_vague = frame.name == frame.file or bool(_SYSTEM.match(frame.file))
            rank = is_vague, counts[side][frame], -depths[frame]
            found.append((rank, NativeChange(frame.name, frame.file, *seconds)))
    return tuple(change for _, change in sorted(found, key=lambda each: each[0])[:_MOST_LISTED])


def _inclusive(samples: Samples) -> Counter[NativeFrame]:
    counts = Counter[NativeFrame]()
    for stack, number in samples.items():
        counts.update(dict.fromkeys(stack, number))
    return counts
