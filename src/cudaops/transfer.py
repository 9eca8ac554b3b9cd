"""Explicit copies between host and device."""

import functools
from collections.abc import Callable
from typing import Any

from cuda.bindings import driver
from numpy.typing import NDArray

from .context import check, current_device, driver_function, on_device, primary_context
from .device_arrays import DeviceArray, as_device_array
from .host_arrays import as_host_array
from .lifetimes import hold
from .native.libraries import load_for_arrays
from .ordering import Turn
from .staging import THRESHOLD, is_pageable, try_staged
from .streams import driver_stream, stream_handle, synchronize
from .tensors import mark_written, resolved


def upload(host: Any, device: Any, *, stream: Any = None, blocking: bool = True) -> None:
    """Copy a host array's bytes into a device array of the same size.

    With `blocking=False` the copy may still be running on return: keep a pinned `host` unchanged
    until the stream has been synchronised.
    """
    if (status := _native()(_CONSTANTS, host, device, stream, True, blocking)) is None:
        source, target = _operands(resolved(host), device)
        if target.read_only:
            raise ValueError("cannot upload into a read-only device array")
        _transfer(source, target, stream, upload=True, blocking=blocking)
    elif status:
        check((driver.CUresult(status),))
    mark_written(device)


def download(device: Any, host: Any, *, stream: Any = None, blocking: bool = True) -> None:
    """Copy a device array's bytes into a host array of the same size.

    With `blocking=False`, synchronise the stream before reading `host`.
    """
    if (status := _native()(_CONSTANTS, host, device, stream, False, blocking)) is None:
        target, source = _operands(host, resolved(device))
        if not target.flags.writeable:
            raise ValueError("cannot download into a read-only host array")
        _transfer(target, source, stream, upload=False, blocking=blocking)
    elif status:
        check((driver.CUresult(status),))
    mark_written(host)


def queue_copy(
    host: NDArray[Any], pointer: int, stream: int, *, upload: bool, blocking: bool
) -> None:
    """Only the copy, of contiguous memory in the current context, with no regard to libraries."""
    address, nbytes = host.ctypes.data, host.nbytes
    if (
        nbytes >= THRESHOLD
        and is_pageable(address)
        and try_staged(address, pointer, nbytes, stream, upload, blocking)
    ):
        return
    if upload:
        check(driver.cuMemcpyHtoDAsync(pointer, address, nbytes, driver_stream(stream)))
    else:
        check(driver.cuMemcpyDtoHAsync(address, pointer, nbytes, driver_stream(stream)))
    if blocking:
        synchronize(stream)


def _transfer(
    near: NDArray[Any], far: DeviceArray, stream: Any, *, upload: bool, blocking: bool
) -> None:
    if not near.nbytes:
        return
    device = current_device() if far.device is None else far.device
    with on_device(device):
        waits = "a transfer that waits; pass blocking=False and pinned memory" if blocking else None
        turn = Turn(stream, [far], device, waits=waits)
        queue_copy(near, far.pointer, turn.stream, upload=upload, blocking=blocking)
        if not blocking:
            turn.end()
            if not is_pageable(near.ctypes.data):  # which the driver has finished with
                hold(turn.stream, [near])


@functools.cache
def _driver_of(device: int) -> tuple[int, ...]:
    names = (
        "cuCtxGetCurrent",
        "cuMemcpyDtoHAsync",
        "cuMemcpyHtoDAsync",
        "cuStreamSynchronize",
        "cuStreamIsCapturing",
        "cuPointerGetAttributes",
    )
    return primary_context(device), *map(driver_function, names)


# Both tuples are in the order of the enums in transfer.c.
_CONSTANTS = (_driver_of, stream_handle, hold, try_staged, THRESHOLD)


@functools.cache
def _native() -> Callable[..., int | None]:
    """transfer.c's try_transfer itself, since each Python frame before it shows in a small copy."""
    extension = load_for_arrays("transfer")
    return extension.try_transfer if extension else lambda *_: None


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
