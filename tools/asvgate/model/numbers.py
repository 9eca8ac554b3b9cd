"""Figures as people read them."""

import math
import sys
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
"""A float that must be neither NaN nor infinite when it is read from a file."""

_SCALES = {
    "seconds": ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "bytes": ((2.0**30, "GiB"), (2.0**20, "MiB"), (2.0**10, "KiB"), (1.0, "B")),
}


def quantity(value: float | None, unit: str, *, signed: bool = False) -> str:
    """Three significant digits in a fitting unit: `4.41 µs`."""
    if value is None:
        return ""
    scales = _SCALES.get(unit, ((1.0, "" if unit == "unit" else unit),))
    size, suffix = next((scale for scale in scales if abs(value) >= 0.9995 * scale[0]), scales[-1])
    scaled, sign = value / size, "+" if signed else ""
    digits = f"{scaled:{sign},.0f}" if 999.5 <= abs(scaled) < 1e12 else f"{scaled:{sign}.3g}"
    return f"{digits} {suffix}".rstrip()


def change(ratio: float | None) -> str:
    """`+5.2%`, or a factor once percentages stop being easy to read."""
    if ratio is None:
        return ""
    return f"{ratio:.3g}x" if ratio >= 3 or 0 < ratio <= 1 / 3 else f"{ratio - 1:+.1%}"


def magnitude(ratio: float | None) -> float:
    """Return a change's size for ranking. A halving equals a doubling, and no ratio is largest."""
    return abs(math.log(ratio)) if ratio and ratio > 0 else math.inf


def rate(bytes_moved: float | None, seconds: float | None) -> str:
    return quantity(bytes_moved / seconds / 1e9, "GB/s") if bytes_moved and seconds else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def a_few(things: Sequence[object], most: int = 4) -> str:
    more = f", and {len(things) - most:,} more" * (len(things) > most)
    return ", ".join(map(str, things[:most])) + more


def some_of(cases: Sequence[str]) -> str:
    return cases[0] if len(cases) == 1 else f"{count(len(cases), 'case')}, such as {cases[0]}"
