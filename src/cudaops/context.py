"""Driver errors, and which device a call runs on."""

import functools
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from cuda.bindings import driver
from cuda.core import Device

from .errors import CudaError

_ALREADY_THERE = nullcontext()


def check(result: tuple[Any, ...]) -> Any:
    """The value that a cuda.bindings call returned beside its status, or its error raised."""
    if result[0]:
        _, text = driver.cuGetErrorString(result[0])
        raise CudaError(f"{result[0].name}: {(text or b'no description').decode()}")
    return result[-1]


@functools.cache
def require_gpu() -> None:
    """Initialise the driver, or say what this machine lacks."""
    try:
        (status,) = driver.cuInit(0)
    except RuntimeError:  # the loader's
        status = driver.CUresult.CUDA_ERROR_STUB_LIBRARY
    if status == driver.CUresult.CUDA_ERROR_STUB_LIBRARY:
        raise CudaError("this call needs a GPU, and no NVIDIA driver is installed")
    if status == driver.CUresult.CUDA_ERROR_NO_DEVICE:
        raise CudaError(
            "this call needs a GPU, and the NVIDIA driver finds none; see nvidia-smi and "
            "CUDA_VISIBLE_DEVICES"
        )
    check((status,))


@functools.cache
def driver_function(name: str) -> int:
    """The address of a driver function, with the signature that it has in CUDA 12.0."""
    require_gpu()
    return int(check(driver.cuGetProcAddress(name.encode(), 12000, 0)[:2]))


def current_device() -> int:
    """The device of this thread's context, or 0 if it has none yet."""
    try:
        return int(Device().device_id)
    except Exception:
        require_gpu()  # for its plainer words, and only now: a cached compile is mostly this call
        raise


def on_device(index: int) -> AbstractContextManager[None]:
    """Work in a device's primary context, the one that torch and CuPy use.

    Another context that was current is restored. A thread that had none keeps this one, as it
    would after any call to the CUDA runtime.
    """
    wanted = primary_context(index)
    previous = driver.cuCtxGetCurrent()[1]
    return _ALREADY_THERE if int(previous) == wanted else _switched(wanted, previous)


@contextmanager
def _switched(wanted: int, previous: Any) -> Iterator[None]:
    check(driver.cuCtxSetCurrent(wanted))
    try:
        yield
    finally:
        if int(previous):
            check(driver.cuCtxSetCurrent(previous))


@functools.cache
def primary_context(index: int) -> int:
    require_gpu()
    device = Device(index)  # names an index that does not exist
    return int(check(driver.cuDevicePrimaryCtxRetain(device.device_id)))


@contextmanager
def beside_captures() -> Iterator[None]:
    """For calls that belong in no graph, such as pinning memory.

    While any thread captures a graph, the driver refuses them by default and spoils the capture.
    """
    exchange = driver.cuThreadExchangeStreamCaptureMode
    previous = check(exchange(driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED))
    try:
        yield
    finally:
        check(exchange(previous))
