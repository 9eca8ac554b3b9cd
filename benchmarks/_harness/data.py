"""Sizes, and random bytes that are cheap to make and to check at any size."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .needs import verify

KIB, MIB, GIB = 2**10, 2**20, 2**30

_PERIOD = 1_000_003  # a prime, so that a chunk copied to the wrong place does not match
_WINDOW = 4 * KIB
_WINDOWS = 128


def fill_random(target: NDArray[np.uint8]) -> None:
    block = np.frombuffer(np.random.default_rng(0).bytes(min(len(target), _PERIOD)), np.uint8)
    for start in range(0, len(target), len(block)):
        target[start : start + len(block)] = block[: len(target) - start]


def verify_equal(host: NDArray[np.uint8], read: Callable[[int, int], NDArray[np.uint8]]) -> None:
    """Compare `host` with `read(offset, size)`: whole up to 1 MiB, then in windows end to end."""
    size = len(host)
    windows = [(0, size)]
    if size > MIB:
        windows = [(int(at), _WINDOW) for at in np.linspace(0, size - _WINDOW, _WINDOWS)]
    for offset, length in windows:
        same = np.array_equal(host[offset : offset + length], read(offset, length))
        verify(same, f"host and device to hold the same {length} bytes at {offset}")
