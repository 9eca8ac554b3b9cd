"""A loaded kernel, and launching it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from cuda.core import LaunchConfig, Stream, launch

from .arguments import POINTER_BYTES, sort_arguments
from .context import on_device
from .geometry import Extent, dimensions
from .round_trip import report, round_trip
from .scalars import encode
from .streams import choose_stream

# cuda.core passes NumPy scalars by their bytes, so any type of the right size will carry them.
_CARRIERS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.complex128}


class Kernel:
    """A kernel loaded on one device. `compile_kernel` makes them."""

    def __init__(
        self, loaded: Any, *, name: str, device: int, source_key: bytes, module_key: bytes
    ) -> None:
        self.name = name
        self.device = device
        self.source_key = source_key
        self.module_key = module_key
        self.parameter_sizes: tuple[int, ...] = tuple(info.size for info in loaded.arguments_info)
        self._loaded = loaded

    def __repr__(self) -> str:
        return f"<Kernel {self.name} on device {self.device}>"

    def launch(
        self,
        grid: Extent,
        block: Extent,
        *arguments: Any,
        stream: Any = None,
        shared_bytes: int = 0,
    ) -> None:
        """Queue the kernel on `stream`, by default the current stream of its arrays' library.

        Arguments are numbers, None for a null pointer, and contiguous arrays. A host array is
        copied in and back, with a `PerformanceWarning`, and the call then waits for the kernel.
        """
        shape = _shape(grid, block, shared_bytes)
        with on_device(self.device):
            found = sort_arguments(arguments, self.parameter_sizes, self.name, self.device)
            handle = choose_stream(stream, [array.stream for array in found.device_arrays])
            if not found.host_arrays:
                self._prepare(shape, handle, found.values)()
                return
            report(self.name, found.host_arrays, stacklevel=2)
            with round_trip(found.host_arrays, self.device, handle) as pointers:
                for position, pointer in pointers.items():
                    found.values[position] = encode(pointer, POINTER_BYTES)
                self._prepare(shape, handle, found.values)()

    def bind(
        self,
        grid: Extent,
        block: Extent,
        *arguments: Any,
        stream: Any = None,
        shared_bytes: int = 0,
    ) -> Callable[[], None]:
        """Check and pack a launch once, and return a function that queues it.

        The stream and the arrays' addresses are fixed now. The function keeps both alive.
        """
        shape = _shape(grid, block, shared_bytes)
        with on_device(self.device):
            found = sort_arguments(arguments, self.parameter_sizes, self.name, self.device)
            if found.host_arrays:
                raise TypeError(
                    f"argument {min(found.host_arrays)} of {self.name} is in host memory, which "
                    "cannot be bound; upload it, or use launch"
                )
            handle = choose_stream(stream, [array.stream for array in found.device_arrays])
            queue = self._prepare(shape, handle, found.values)

        def bound(_alive: object = (stream, found)) -> None:
            with on_device(self.device):
                queue()

        return bound

    def _prepare(
        self, shape: tuple[int, ...], stream: int, values: Sequence[bytes]
    ) -> Callable[[], None]:
        config = LaunchConfig(grid=shape[:3], block=shape[3:6], shmem_size=shape[6])
        queue = Stream.from_handle(stream)
        carried = [np.frombuffer(value, _CARRIERS[len(value)])[0] for value in values]
        return lambda: launch(queue, config, self._loaded, *carried)


def _shape(grid: Extent, block: Extent, shared_bytes: int) -> tuple[int, ...]:
    if not 0 <= shared_bytes < 2**32:
        raise ValueError(f"shared_bytes must be from 0 to 2**32 - 1, not {shared_bytes}")
    return (*dimensions(grid, "grid"), *dimensions(block, "block"), shared_bytes)
