"""Gives the processes of a pair the same addresses, and each pair others.

Where the kernel happens to put the stack, the heap and the libraries makes one interpreter a few
percent quicker than the next, for all of its life and in all of its forks. That luck cancels if
both sides have the same. Containers often forbid it, and the verdicts then take more pairs.
"""

import ctypes
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from asvgate.runners.process import ASK_PERSONALITY, NO_RANDOM_ADDRESSES

_PAGE = 4096


@contextmanager
def fixed_addresses() -> Iterator[None]:
    """For the programs that this thread starts during the block."""
    if sys.platform != "linux":
        yield
        return
    personality = ctypes.CDLL(None).personality
    usual = personality(ASK_PERSONALITY)
    personality(usual | NO_RANDOM_ADDRESSES)
    try:
        yield
    finally:
        personality(usual)


def shifts(seed: int) -> dict[str, str]:
    """Variables that move the stack by their length, and all else by what `start.py` sets aside."""
    generator = random.Random(seed)
    pages, heap, stack = (generator.randrange(1, most) for most in (1 << 14, 16 * _PAGE, _PAGE))
    return {"ASVGATE_SHIFT": f"{pages * _PAGE} {heap}" + " " * stack}
