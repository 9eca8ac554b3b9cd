"""Gives Triton's autotuner the GPU to itself where it needs that, while workers set up together.

The GPU serves processes in slices of about 2 ms. A tuner whose launches are cut into by another
process picks a configuration by chance, and its worker then runs slower for as long as it lives.
"""

from __future__ import annotations

import contextlib
import fcntl
import math
import os
import sys
from collections.abc import Iterator
from typing import Any

_UNCUT_MILLISECONDS = 0.5
"""A median this short cannot include another process's slice."""


@contextlib.contextmanager
def tuning_in_turns(lock: str) -> Iterator[None]:
    """Tuners work side by side, and repeat each long measurement alone. `lock` is a file's path."""
    if not (lock and (module := sys.modules.get("triton.runtime.autotuner"))):
        yield
        return
    bench = module.Autotuner._bench

    def bench_in_turn(*args: Any, **kwargs: Any) -> Any:
        with _holding(lock, fcntl.LOCK_SH):
            timings = bench(*args, **kwargs)
        median = timings[0] if isinstance(timings, (list, tuple)) else timings
        if not _UNCUT_MILLISECONDS < median < math.inf:
            return timings
        with _holding(lock, fcntl.LOCK_EX):
            return bench(*args, **kwargs)

    module.Autotuner._bench = bench_in_turn
    try:
        yield
    finally:
        module.Autotuner._bench = bench


@contextlib.contextmanager
def _holding(lock: str, kind: int) -> Iterator[None]:
    """Also dates the file, which tells asvgate that the workers who wait for it do not hang."""
    descriptor = os.open(lock, os.O_RDWR)
    try:
        fcntl.flock(descriptor, kind)
        os.utime(descriptor)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A compiler's forks may still have it open.
        os.close(descriptor)
