"""Which stream a call runs on. Inside the library a stream is its handle, an integer."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

from cuda.bindings import driver

from .context import check

DEFAULT_STREAM = 0
LEGACY_STREAM = 1  # the name that DLPack and the CUDA array interface give the default stream

# Given an integer, cuda.bindings builds one of these on every call.
driver_stream = functools.lru_cache(maxsize=64)(driver.CUstream)


def stream_handle(stream: Any) -> int:
    """The handle of a cuda.core, torch or CuPy stream, or of one given as an integer."""
    if hasattr(stream, "__cuda_stream__"):
        handle = int(stream.__cuda_stream__()[1])
    elif hasattr(stream, "cuda_stream"):
        handle = int(stream.cuda_stream)
    elif type(stream) is int and stream >= 0:
        handle = stream
    else:
        raise TypeError(f"stream must be a CUDA stream or its integer handle, not {stream!r}")
    return DEFAULT_STREAM if handle == LEGACY_STREAM else handle


def torch_stream(device: int) -> int:
    """torch's current stream on `device`."""
    torch = sys.modules["torch"]
    # What Triton and torch's own compiler call, since the public way builds a Stream object.
    if raw := getattr(torch._C, "_cuda_getCurrentRawStream", None):
        return int(raw(device))
    return int(torch.cuda.current_stream(device).cuda_stream)


def choose_stream(requested: Any, producers: Sequence[int | None]) -> int:
    """The requested stream, else the first producer's, else the default stream.

    `producers` are the streams on which the operands' libraries queue their work, where known.
    The chosen stream is made to wait for the others, so it never reads an unfinished array.
    """
    known = [stream for stream in producers if stream is not None]
    if requested is not None:
        chosen = stream_handle(requested)
    else:
        chosen = known[0] if known else DEFAULT_STREAM
    for producer in set(known) - {chosen}:
        _wait(chosen, producer)
    return chosen


def _wait(stream: int, producer: int) -> None:
    event = check(driver.cuEventCreate(driver.CUevent_flags.CU_EVENT_DISABLE_TIMING))
    try:
        check(driver.cuEventRecord(event, producer))
        check(driver.cuStreamWaitEvent(stream, event, 0))
    finally:
        check(driver.cuEventDestroy(event))
