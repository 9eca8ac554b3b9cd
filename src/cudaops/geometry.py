"""Grid and block sizes."""

import operator
from collections.abc import Sequence

Extent = int | Sequence[int]


def dimensions(extent: Extent, what: str) -> tuple[int, int, int]:
    """Spell out `extent` as (x, y, z). `what` names it in errors."""
    try:
        sizes = [operator.index(n) for n in (extent if isinstance(extent, Sequence) else [extent])]
    except TypeError:
        raise TypeError(f"{what} must be an integer or up to three, not {extent!r}") from None
    if not 1 <= len(sizes) <= 3 or not all(0 < n < 2**32 for n in sizes):
        raise ValueError(f"{what} needs one to three sizes from 1 to 2**32 - 1, not {extent!r}")
    x, y, z = (*sizes, 1, 1)[:3]
    return x, y, z


def ceil_div(count: int, step: int) -> int:
    """How many steps it takes to cover `count`."""
    return -(-count // step)
