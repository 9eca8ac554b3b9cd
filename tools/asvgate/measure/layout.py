"""Gives the processes of a pair the same addresses, and each pair others.

Where the kernel happens to put the stack, the heap and the libraries makes one interpreter a few
percent quicker than the next, for all of its life and in all of its forks. That luck cancels if
both sides have the same. Containers often forbid it, and the verdicts then take more pairs.
`runners/launch.py` turns the kernel's choice off, and this module makes one in its place.
"""

import random

_PAGE = 4096


def shifts(seed: int) -> dict[str, str]:
    """Variables that move the stack by their length, and all else by what `start.py` sets aside."""
    generator = random.Random(seed)
    pages, heap, stack = (generator.randrange(1, most) for most in (1 << 14, 16 * _PAGE, _PAGE))
    return {"ASVGATE_SHIFT": f"{pages * _PAGE} {heap}" + " " * stack}
