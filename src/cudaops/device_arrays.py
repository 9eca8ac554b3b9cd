"""Finds the memory behind any library's device array."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from cuda.bindings import driver
from cuda.core import Buffer
from cuda.core.utils import StridedMemoryView

from .context import check
from .streams import DEFAULT_STREAM, LEGACY_STREAM, stream_handle, torch_stream

DLPACK_CUDA, DLPACK_MANAGED = 2, 13


@dataclass(slots=True)  # a frozen one takes three times as long to make
class DeviceArray:
    """A contiguous run of memory that a GPU can address."""

    pointer: int
    nbytes: int
    device: int | None  # None where any device will do: mapped, managed or empty
    stream: int | None  # where its library queues work on it, if it says
    owner: object


def as_device_array(value: Any) -> DeviceArray | None:
    """Describe device, mapped or managed memory. Anything else gives None."""
    if isinstance(value, Buffer):
        return _from_buffer(value) if value.is_device_accessible else None
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        return _from_tensor(value) if value.is_cuda else None
    if interface := getattr(value, "__cuda_array_interface__", None):
        return _from_interface(value, interface)
    if hasattr(value, "__dlpack_device__"):
        kind, index = value.__dlpack_device__()
        if kind in (DLPACK_CUDA, DLPACK_MANAGED):
            return _from_dlpack(value, index if kind == DLPACK_CUDA else None)
    return None


def _from_tensor(tensor: Any) -> DeviceArray:
    if not tensor.is_contiguous():
        raise _not_contiguous(tensor.shape, tensor.stride())
    device = tensor.get_device()
    return DeviceArray(tensor.data_ptr(), tensor.nbytes, device, torch_stream(device), tensor)


def _from_buffer(buffer: Any) -> DeviceArray:
    device = None if buffer.is_host_accessible else buffer.device_id
    return DeviceArray(int(buffer.handle), buffer.size, device, None, buffer)


def _from_interface(array: Any, interface: dict[str, Any]) -> DeviceArray:
    shape, itemsize = interface["shape"], np.dtype(interface["typestr"]).itemsize
    _require_contiguous(shape, interface.get("strides"), itemsize)
    pointer, nbytes = interface["data"][0], math.prod(shape) * itemsize
    stream = interface.get("stream")
    return DeviceArray(
        pointer,
        nbytes,
        _device_of(pointer) if nbytes else None,
        None if stream is None else stream_handle(stream),
        array,
    )


def _from_dlpack(array: Any, device: int | None) -> DeviceArray:
    # DLPack does not reveal the producer's stream, but orders one of our choice after it.
    view = StridedMemoryView.from_dlpack(array, stream_ptr=LEGACY_STREAM)
    _require_contiguous(view.shape, view.strides, 1)
    return DeviceArray(view.ptr, view.size * view.dtype.itemsize, device, DEFAULT_STREAM, view)


def _device_of(pointer: int) -> int | None:
    def attribute(name: str) -> int:
        key = getattr(driver.CUpointer_attribute, f"CU_POINTER_ATTRIBUTE_{name}")
        return int(check(driver.cuPointerGetAttribute(key, pointer)))

    if attribute("MEMORY_TYPE") == driver.CUmemorytype.CU_MEMORYTYPE_HOST:
        return None
    return None if attribute("IS_MANAGED") else attribute("DEVICE_ORDINAL")


def _require_contiguous(shape: Sequence[int], strides: Sequence[int] | None, step: int) -> None:
    if strides is None or 0 in shape:
        return
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size != 1 and stride != step:
            raise _not_contiguous(shape, strides)
        step *= size


def _not_contiguous(shape: Sequence[int], strides: Sequence[int]) -> ValueError:
    return ValueError(
        f"a device array of shape {tuple(shape)} and strides {tuple(strides)} is not "
        "C-contiguous, and only its address is passed on; make a contiguous copy"
    )
