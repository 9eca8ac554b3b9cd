"""Gives both processes of a pair the same memory layout, and each pair a different one.

The addresses that the kernel picks for the stack, the heap and the libraries can make one
interpreter a few percent faster than another, for its whole life and in all its forks. That effect
cancels if both sides have the same addresses. `runners/launch.py` turns the kernel's randomisation
off, and this module picks the addresses instead. Containers often forbid turning it off, and
verdicts then take more pairs.

The interpreter's own libraries are loaded before anything can be shifted. With no randomisation the
kernel would put them just below the stack, where a Xeon runs Python 20% slower and less steadily
than at a random address. So `launch.py` also asks for the layout that starts far lower.
"""

import random

_PAGE = 4096


def shifts(seed: int) -> dict[str, str]:
    """Return an environment variable that shifts a process's addresses according to `seed`.

    Its length moves the stack. Its numbers tell `start.py` how much memory to set aside, which
    moves the rest.
    """
    generator = random.Random(seed)
    pages, heap, stack = (generator.randrange(1, most) for most in (1 << 14, 16 * _PAGE, _PAGE))
    return {"ASVGATE_SHIFT": f"{pages * _PAGE} {heap}" + " " * stack}
