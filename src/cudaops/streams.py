"""Streams of any library. Inside cudaops a stream is its handle, an integer."""

import functools
import sys
from typing import Any

from cuda.bindings import driver

from .context import beside_captures, check

DEFAULT_STREAM = 0
LEGACY_STREAM = 1  # the name that DLPack and the CUDA array interface give the default stream
_UNTIMED = driver.CUevent_flags.CU_EVENT_DISABLE_TIMING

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
    elif _is_accelerator_stream(stream):
        handle = stream.native_handle
    else:
        raise TypeError(f"stream must be a CUDA stream or its integer handle, not {stream!r}")
    return DEFAULT_STREAM if handle == LEGACY_STREAM else handle


def _is_accelerator_stream(stream: Any) -> bool:
    """`torch.accelerator` gives a plain `torch.Stream`, which has neither of CUDA's protocols."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(stream, torch.Stream) and stream.device.type == "cuda"


def torch_stream(device: int) -> int:
    """torch's current stream on `device`: the default stream, if torch is not using CUDA."""
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_initialized():
        return DEFAULT_STREAM
    # What Triton and torch's own compiler call, since the public way builds a Stream object.
    if raw := getattr(torch._C, "_cuda_getCurrentRawStream", None):
        return int(raw(device))
    return int(torch.cuda.current_stream(device).cuda_stream)


def cupy_stream(device: int) -> int:
    """CuPy's current stream on `device`: the default stream, if CuPy is not in use."""
    cupy = sys.modules.get("cupy")
    if cupy is None:
        return DEFAULT_STREAM
    return stream_handle(cupy.cuda.get_current_stream(device).ptr)


def capture_on(stream: int) -> int | None:
    """The number of the graph capture that `stream` is part of, if any."""
    if stream == DEFAULT_STREAM or not check(driver.cuStreamIsCapturing(driver_stream(stream))):
        return None
    return int(check(driver.cuStreamGetCaptureInfo(driver_stream(stream))[:3]))


def follow(stream: int, leader: int) -> None:
    """Make what is queued on `stream` from now on wait for what `leader` has queued so far."""
    event = new_event()
    try:
        check(driver.cuEventRecord(event, driver_stream(leader)))
        check(driver.cuStreamWaitEvent(driver_stream(stream), event, 0))
    finally:
        check(driver.cuEventDestroy(event))


def synchronize(stream: int) -> None:
    check(driver.cuStreamSynchronize(driver_stream(stream)))


def synchronize_beside_captures(stream: int) -> None:
    """Wait for a stream that is not being captured, where that spoils no capture of another."""
    # This fails for the default stream while a blocking stream is captured, and a wait would too.
    if not driver.cuStreamIsCapturing(driver_stream(stream))[0]:
        with beside_captures():
            synchronize(stream)


def new_event() -> Any:
    return check(driver.cuEventCreate(_UNTIMED))
