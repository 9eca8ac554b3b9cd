"""A launch as the driver reads it: its shape, and its parameters as one block."""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

from cuda.bindings import driver

from .arguments import Function
from .context import check
from .errors import CudaError
from .geometry import Extent, dimensions
from .streams import driver_stream

_END, _BLOCK, _BLOCK_BYTES = range(3)  # the keys of cuLaunchKernel's `extra`
_driver_function = functools.lru_cache(maxsize=256)(driver.CUfunction)

Shape = tuple[int, ...]  # three sizes of the grid, three of the block, and the shared bytes


def shape_of(function: Function, grid: Extent, block: Extent, shared_bytes: int) -> Shape:
    if not 0 <= shared_bytes < 2**32:
        raise ValueError(f"shared_bytes must be from 0 to 2**32 - 1, not {shared_bytes}")
    if shared_bytes > function.most_shared_bytes:
        raise CudaError(
            f"{function.name} can have {function.most_shared_bytes} bytes of dynamic shared memory "
            f"on this GPU, not {shared_bytes}"
        )
    return (*dimensions(grid, "grid"), *dimensions(block, "block"), shared_bytes)


class Packet:
    """It never changes, so any thread may send it, to any stream."""

    def __init__(self, function: Function, shape: Shape, values: Sequence[bytes]) -> None:
        self.shape = shape
        self._function: Any = _driver_function(function.handle)
        block = bytearray()
        for offset, value in zip(function.offsets, values, strict=True):
            block += bytes(offset - len(block)) + value
        self._block = ctypes.create_string_buffer(bytes(block))
        self._size = ctypes.c_size_t(len(block))
        start, size = map(ctypes.addressof, (self._block, self._size))
        self._extra = (ctypes.c_void_p * 5)(_BLOCK, start, _BLOCK_BYTES, size, _END)
        self.extra = ctypes.addressof(self._extra) if block else 0

    def send(self, stream: int) -> None:
        """Queue the launch. The function's device must be current."""
        queue = driver_stream(stream)
        check(driver.cuLaunchKernel(self._function, *self.shape, queue, 0, self.extra))
