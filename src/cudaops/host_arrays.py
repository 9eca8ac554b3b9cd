"""Host memory as NumPy arrays: viewing other libraries', and allocating page-locked."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from cuda.core import Buffer, LegacyPinnedMemoryResource
from numpy.typing import DTypeLike, NDArray

from .context import current_device, on_device

_DLPACK_CPU, _DLPACK_PINNED = 1, 3


def as_host_array(value: Any) -> NDArray[Any] | None:
    """A NumPy view of a host array, record, CPU tensor or run of bytes; otherwise None."""
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return value
    torch = sys.modules.get("torch")
    array: NDArray[Any]
    if isinstance(value, np.ndarray | np.void):
        array = np.asarray(value)
    elif torch is not None and isinstance(value, torch.Tensor):
        if not value.is_cpu:
            return None
        # NumPy has no bfloat16, and only the bytes matter.
        array = (
            value.detach()
            .view(torch.int16 if value.dtype is torch.bfloat16 else value.dtype)
            .numpy()
        )
    elif isinstance(value, Buffer):
        return np.asarray(_Exported(value)) if value.is_host_accessible else None
    elif isinstance(value, bytes | bytearray | memoryview):
        array = np.asarray(memoryview(value))
    elif hasattr(value, "__dlpack_device__"):
        if value.__dlpack_device__()[0] not in (_DLPACK_CPU, _DLPACK_PINNED):
            return None
        array = np.from_dlpack(value)
    else:
        return None
    if array.dtype.hasobject:
        raise TypeError("an array of Python objects has no meaning on a GPU")
    return array


def pinned_empty(shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An uninitialised array in page-locked memory, which is copied at the link's full rate."""
    sizes = tuple(shape) if isinstance(shape, Sequence) else (shape,)
    element = np.dtype(dtype)
    if any(size < 0 for size in sizes) or element.hasobject:
        raise ValueError(f"cannot pin an array of shape {sizes} and dtype {element}")
    with on_device(current_device()):
        buffer = LegacyPinnedMemoryResource().allocate(max(1, math.prod(sizes) * element.itemsize))
    return np.ndarray(sizes, element, buffer=np.asarray(_Exported(buffer)))


def mapped_empty(shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> "MappedArray":
    """Like `pinned_empty`, but kernels use the array where it is, across the link."""
    return pinned_empty(shape, dtype).view(MappedArray)


class MappedArray(np.ndarray[Any, Any]):
    """A NumPy array that kernels address directly. Synchronise before reading what they wrote."""

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # NumPy gives this class to copies and results too, and those are in ordinary memory.
        base: Any = self
        while isinstance(base, np.ndarray):
            base = base.base
        if not isinstance(base, _Exported):
            raise AttributeError("this copy of a mapped array is not itself mapped")
        return dict(self.__array_interface__)


class _Exported:
    """Shows a host-accessible buffer to NumPy as bytes, and keeps it alive for NumPy's views."""

    def __init__(self, buffer: Any) -> None:
        self.buffer = buffer
        self.__array_interface__ = {
            "version": 3,
            "shape": (buffer.size,),
            "typestr": "|u1",
            "data": (int(buffer.handle), False),
        }
