"""Explicit copies between host and device."""

import functools
from typing import Any

import numpy as np
from cuda.bindings import driver
from cuda.core import Buffer
from numpy.typing import NDArray

from . import native
from .context import check, current_device, driver_function, on_device, primary_context
from .device_arrays import DLPACK_CUDA, DeviceArray, as_device_array
from .host_arrays import as_host_array
from .staging import THRESHOLD, try_staged
from .streams import DEFAULT_STREAM, choose_stream, driver_stream, stream_handle


def upload(host: Any, device: Any, *, stream: Any = None, blocking: bool = True) -> None:
    """Copy a host array's bytes into a device array of the same size.

    With `blocking=False` the copy may still be running on return: keep both arrays alive, and a
    pinned `host` unchanged, until the stream has been synchronised.
    """
    if _try_native(host, device, stream, upload=True, blocking=blocking):
        return
    source, target = _operands(host, device)
    if not source.nbytes:
        return
    with on_device(current_device() if target.device is None else target.device):
        handle = _stream(stream, target)
        if target.nbytes >= THRESHOLD and try_staged(
            source.ctypes.data, target.pointer, target.nbytes, int(handle), upload=True
        ):
            return
        check(driver.cuMemcpyHtoDAsync(target.pointer, source, source.nbytes, handle))
        if blocking:
            check(driver.cuStreamSynchronize(handle))


def download(device: Any, host: Any, *, stream: Any = None, blocking: bool = True) -> None:
    """Copy a device array's bytes into a host array of the same size.

    With `blocking=False`, synchronise the stream before reading `host`.
    """
    if _try_native(host, device, stream, upload=False, blocking=blocking):
        return
    target, source = _operands(host, device)
    if not target.flags.writeable:
        raise ValueError("cannot download into a read-only host array")
    if not target.nbytes:
        return
    with on_device(current_device() if source.device is None else source.device):
        handle = _stream(stream, source)
        if source.nbytes >= THRESHOLD and try_staged(
            target.ctypes.data, source.pointer, source.nbytes, int(handle), upload=False
        ):
            return
        check(driver.cuMemcpyDtoHAsync(target, source.pointer, target.nbytes, handle))
        if blocking:
            check(driver.cuStreamSynchronize(handle))


@functools.cache
def _driver_of(device: int) -> tuple[int, ...]:
    names = ("cuCtxGetCurrent", "cuMemcpyDtoHAsync", "cuMemcpyHtoDAsync", "cuStreamSynchronize")
    return primary_context(device), *map(driver_function, names)


# Both tuples are in the order of the enums in transfer.c.
_CONSTANTS = (np.ndarray, Buffer, DLPACK_CUDA, THRESHOLD, _driver_of)


def _try_native(host: Any, device: Any, stream: Any, *, upload: bool, blocking: bool) -> bool:
    if (extension := native.load("transfer")) is None:
        return False
    handle = None if stream is None else stream_handle(stream)
    if status := extension.try_transfer(_CONSTANTS, host, device, handle, upload, blocking):
        check((driver.CUresult(status),))
    return status is not None


def _stream(requested: Any, array: DeviceArray) -> Any:
    if requested is None:
        return driver_stream(array.stream or DEFAULT_STREAM)
    return driver_stream(choose_stream(requested, [array.stream]))


def _operands(host: Any, device: Any) -> tuple[NDArray[Any], DeviceArray]:
    near, far = as_host_array(host), as_device_array(device)
    if near is None:
        raise TypeError(f"`host` must be an array in host memory, and this {_kind(host)} is not")
    if far is None:
        raise TypeError(f"`device` must be an array on a GPU, and this {_kind(device)} is not")
    if not near.flags.c_contiguous:
        raise ValueError(f"the host array is not C-contiguous: its strides are {near.strides}")
    if near.nbytes != far.nbytes:
        raise ValueError(f"the host array has {near.nbytes} bytes and the device's {far.nbytes}")
    return near, far


def _kind(value: object) -> str:
    return type(value).__name__
