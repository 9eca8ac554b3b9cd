"""Waits for the GPU. A launch returns before its kernel has run, and many suites never wait.

It calls the CUDA driver that the process has already loaded, so it works with any GPU library.
"""

from __future__ import annotations

import contextlib
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

from .protocol import Body, Sample


def driver() -> Any:
    """The CUDA driver if it has been initialised. Asking neither loads nor initialises it."""
    with contextlib.suppress(OSError, ImportError):
        import ctypes

        library = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
        if library.cuCtxGetCurrent(ctypes.byref(ctypes.c_void_p())) == 0:
            return library
    return None


def synchronize(cuda: Any) -> None:
    """Waits for this thread's context, and for the primary contexts that other threads may use."""
    from ctypes import byref, c_int, c_void_p

    current, primary, count, active = c_void_p(), c_void_p(), c_int(), c_int()
    cuda.cuCtxGetCurrent(byref(current))
    if current:
        cuda.cuCtxSynchronize()
    cuda.cuDeviceGetCount(byref(count))
    for device in range(count.value):
        cuda.cuDevicePrimaryCtxGetState(device, byref(c_int()), byref(active))
        if active and not cuda.cuDevicePrimaryCtxRetain(byref(primary), device):
            if primary.value != current.value:
                cuda.cuCtxSetCurrent(primary)
                cuda.cuCtxSynchronize()
                cuda.cuCtxSetCurrent(current)
            cuda.cuDevicePrimaryCtxRelease_v2(device)


class Awaited(Body):
    """Wraps a body so that each sample begins and ends with an idle GPU, and reports the wait."""

    def __init__(self, body: Body) -> None:
        self._body, self.traits = body, body.traits
        self._cuda, self._is_first = driver(), True

    def sample(self, count: int) -> Sample:
        if self.traits.kind == "device":  # A body that is timed on the device waits by itself.
            return self._body.sample(count)
        if self.traits.looped or not self._cuda:
            return self._timing(count)
        # Each timing has its own setup, whose GPU work must not be counted as the case's.
        timings = [self._timing(1) for _ in range(count)]
        return Sample(
            [statistics.median(each.values[0] for each in timings)],
            timings[0].number,
            sum(each.calls for each in timings),
            sum(each.seconds or 0.0 for each in timings),
            sum(each.tail for each in timings),
        )

    def prepare(self) -> None:
        self._body.prepare()
        self.wait()

    def call(self, around: Callable[[], Any], number: int = 1) -> Any:
        result = self._body.call(around, number)
        self.wait()
        return result

    def wait(self) -> float:
        """Waits until the GPU is idle, and returns the seconds that this took."""
        started = time.perf_counter()
        if self._cuda:
            synchronize(self._cuda)
        return time.perf_counter() - started

    def _timing(self, count: int) -> Sample:
        if self._cuda and self.traits.kind != "hook":  # A hook's setup cannot be done early.
            self._body.prepare()
        self.wait()
        sample = self._body.sample(count)
        if self._is_first:  # The first call may be what starts CUDA.
            self._cuda, self._is_first = self._cuda or driver(), False
        if not self._cuda:
            return sample
        tail = self.wait() - self.wait()  # The second wait measures the cost of the call itself.
        return sample._replace(tail=max(tail, 0.0)) if sample.seconds else sample
