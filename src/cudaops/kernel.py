"""A loaded kernel, and launching it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from cuda.bindings import driver
from cuda.core import Buffer

from . import native
from .arguments import POINTER_BYTES, sort_arguments
from .context import check, driver_function, on_device
from .device_arrays import DLPACK_CUDA
from .geometry import Extent, dimensions
from .packet import Packet
from .round_trip import report, round_trip
from .scalars import encode
from .streams import choose_stream, stream_handle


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
        # A function belongs to one context, and the driver refuses to launch it from another or
        # from none. So a launch can be tried first, and the context looked at only if it fails.
        self._function = int(check(driver.cuKernelGetFunction(loaded.handle)))
        extension = native.load("launch")
        self._try_launch = extension.try_launch if extension else lambda *_: False
        self._record = (  # in the order of the enum in launch.c
            driver_function("cuLaunchKernel"),
            self._function,
            DLPACK_CUDA,
            device,
            self.parameter_sizes,
            Buffer,
            np.number,
        )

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
        if stream is not None and type(stream) is not int:
            stream = stream_handle(stream)
        if self._try_launch(self._record, grid, block, arguments, stream, shared_bytes):
            return
        shape = _shape(grid, block, shared_bytes)
        with on_device(self.device):
            found = sort_arguments(arguments, self.parameter_sizes, self.name, self.device)
            handle = choose_stream(stream, [array.stream for array in found.device_arrays])
            if not found.host_arrays:
                _send(self._pack(shape, handle, found.values))
                return
            report(self.name, found.host_arrays, stacklevel=2)
            with round_trip(found.host_arrays, self.device, handle) as pointers:
                for position, pointer in pointers.items():
                    found.values[position] = encode(pointer, POINTER_BYTES)
                _send(self._pack(shape, handle, found.values))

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
            packet = self._pack(shape, handle, found.values)
        send = packet.send

        def bound(_alive: object = (stream, found)) -> None:
            if send():
                with on_device(self.device):
                    _send(packet)

        return bound

    def _pack(self, shape: tuple[int, ...], stream: int, values: Sequence[bytes]) -> Packet:
        packet = Packet(self._function, [f"{size}s" for size in self.parameter_sizes])
        packet.write(*shape, stream, *values)
        return packet


def _send(packet: Packet) -> None:
    if status := packet.send():
        check((driver.CUresult(status),))


def _shape(grid: Extent, block: Extent, shared_bytes: int) -> tuple[int, ...]:
    if not 0 <= shared_bytes < 2**32:
        raise ValueError(f"shared_bytes must be from 0 to 2**32 - 1, not {shared_bytes}")
    return (*dimensions(grid, "grid"), *dimensions(block, "block"), shared_bytes)
