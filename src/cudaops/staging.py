"""Large transfers of pageable memory, through pinned slots that several threads fill.

The driver stages pageable memory too, but on one thread, and one core's memcpy is several times
slower than the link. The threads are in native/staging.c: Python's would queue for the GIL.
"""

import functools
import math
import os
import threading
import time
from types import ModuleType
from typing import NamedTuple

import numpy as np
from cuda.bindings import driver

from . import native
from .context import check, driver_function
from .host_arrays import pinned_empty
from .streams import capture_on, new_event, synchronize

_KIB, _MIB = 2**10, 2**20
THRESHOLD = _MIB  # below this, the driver's one thread is as quick
_WORTH_WAKING = 2 * _MIB  # a shorter upload is over before a sleeping thread can help
_RUN_SECONDS = 300e-6  # such an upload, and the time for which staging.c's threads then stay up
_LONG = 8 * _MIB
# Streaming stores bypass the cache, so they run at the memory's pace. Ordinary ones are slow until
# they have drawn the ring into the cache and faster from then on, which pays in a long upload.
_MOST_STREAMED = 128 * _MIB
_RING_BYTES = 32 * _MIB
_MEMORY_TYPE = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE


class _Layout(NamedTuple):
    """How a transfer uses the ring."""

    slots: int
    slot_bytes: int
    gathered: int  # the most slots that go as one transfer
    helpers: int
    streaming: bool  # whether slots are filled past the cache
    assist: bool  # whether the calling thread copies too, which delays its queueing


class _Ring:
    """Pinned memory and the threads that fill it. It is kept: pinning is slow."""

    def __init__(self, extension: ModuleType) -> None:
        self._memory = pinned_empty(_RING_BYTES, np.uint8)
        self.parts = (
            extension.new_pool(),
            self._memory.ctypes.data,
            *(int(new_event()) for _ in range(2)),
            *map(driver_function, ("cuMemcpyAsync", "cuEventRecord", "cuEventQuery")),
        )
        self.lock = threading.Lock()


class _Pace(threading.local):
    """The first transfer counts as part of a run, so that it is the one to pay for the ring."""

    _last = math.inf

    def is_in_a_run(self) -> bool:
        """Whether this thread last asked, or ended a staged transfer, a moment ago."""
        previous = self._last
        self.mark()
        return self._last - previous < _RUN_SECONDS

    def mark(self) -> None:
        self._last = time.monotonic()


_pace = _Pace()


@functools.cache
def _ring(context: int, extension: ModuleType) -> _Ring:
    return _Ring(extension)


def try_staged(
    host: int, device: int, nbytes: int, stream: int, upload: bool, blocking: bool
) -> bool:
    """Transfer from or to pageable memory and wait, or return False if staging cannot help."""
    if upload and nbytes < _WORTH_WAKING and not _pace.is_in_a_run():
        return False
    long, cores = nbytes >= _LONG, _cores()
    if not (long or blocking) or cores < 3 or capture_on(stream) is not None:
        return False
    if (extension := native.load("staging")) is None:
        return False
    synchronize(stream)  # or every thread would spin behind earlier work
    ring = _ring(int(driver.cuCtxGetCurrent()[1]), extension)
    if not ring.lock.acquire(blocking=long):  # a short one does not queue behind another thread's
        return False
    try:
        layout = _layout(nbytes, upload, cores - 1)
        status = extension.transfer(ring.parts, layout, upload, host, device, nbytes, stream)
    finally:
        ring.lock.release()
    _pace.mark()
    if status:
        check((driver.CUresult(status),))
    return True


def _layout(nbytes: int, upload: bool, spare_cores: int) -> _Layout:
    if nbytes < _LONG:
        return _Layout(128, 64 * _KIB, 16, min(4, spare_cores), streaming=True, assist=True)
    helpers = min(12, spare_cores)
    if upload and nbytes <= _MOST_STREAMED:
        return _Layout(128, 128 * _KIB, 32, helpers, streaming=True, assist=False)
    return _Layout(256, 128 * _KIB, 64 if upload else 32, helpers, streaming=False, assist=False)


def is_pageable(address: int) -> bool:
    # The plural call gives 0 for memory that the driver does not know, where the singular fails.
    return not check(driver.cuPointerGetAttributes(1, [_MEMORY_TYPE], address))[0]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
