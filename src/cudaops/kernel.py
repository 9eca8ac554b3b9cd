"""A loaded kernel, and launching it."""

import copy
import struct
from collections.abc import Callable, Sequence
from typing import Any

from cuda.bindings import driver

from .arguments import Function, sort_arguments
from .bound import bind
from .context import check, driver_function, on_device
from .geometry import Extent
from .lifetimes import REGULARS, lend_buffers, lend_tensors
from .native.libraries import load_for_arrays
from .ordering import Turn, follow_torch
from .packet import Packet, shape_of
from .round_trip import report, round_trip
from .scalars import Kind, encode_address
from .streams import stream_handle


class Kernel:
    """A kernel loaded on one device. `compile_kernel` makes them."""

    def __init__(
        self,
        loaded: Any,
        *,
        name: str,
        device: int,
        source_key: bytes,
        module_key: bytes,
        kinds: tuple[Kind, ...],
    ) -> None:
        self.name = name
        self.device = device
        self.source_key = source_key
        self.module_key = module_key
        parameters = loaded.arguments_info
        self.parameter_sizes: tuple[int, ...] = tuple(info.size for info in parameters)
        offsets = tuple(info.offset for info in parameters)
        # A function belongs to one context, and the driver refuses to launch it from another or
        # from none. So C can try a launch first, and the context be looked at only if that fails.
        handle = int(check(driver.cuKernelGetFunction(loaded.handle)))
        shared_bytes = _allow_all_shared_memory(handle, device)
        self.function = Function(
            handle, name, device, self.parameter_sizes, offsets, kinds, shared_bytes, loaded
        )
        if type(self).launch is Kernel.launch and (extension := load_for_arrays("launch")):
            # C stands in for the method, since a Python frame costs a tenth of a launch. It leaves
            # the rest to a twin: with no cycle, the code is unloaded when the kernel is dropped.
            fields = (driver_function("cuLaunchKernel"), handle, device, shared_bytes)
            types = parameter_types(kinds, self.parameter_sizes)
            record = struct.pack("=4Qq", *fields, len(kinds)) + types  # launch.c's Kernel
            helpers = (stream_handle, lend_buffers, REGULARS, follow_torch, lend_tensors)
            vars(self)["launch"] = extension.launcher(record, copy.copy(self).launch, *helpers)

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
        shape = shape_of(self.function, grid, block, shared_bytes)
        with on_device(self.device):
            found = sort_arguments(arguments, self.function)
            arrays = list(found.device_arrays.values())
            if not found.host_arrays:
                turn = Turn(stream, arrays, self.device)
                Packet(self.function, shape, found.values).send(turn.stream)
                turn.end()
                return
            report(self.name, found.host_arrays, stacklevel=2)
            turn = Turn(stream, arrays, self.device, waits="a launch on host arrays")
            with round_trip(found.host_arrays, self.device, turn.stream) as pointers:
                for position, pointer in pointers.items():
                    found.values[position] = encode_address(pointer)
                Packet(self.function, shape, found.values).send(turn.stream)

    def bind(
        self,
        grid: Extent,
        block: Extent,
        *arguments: Any,
        stream: Any = None,
        shared_bytes: int = 0,
    ) -> Callable[[], None]:
        """Check and pack a launch once, and return a function that queues it as `launch` would.

        The function works on the memory that the arrays have now, and keeps it alive.
        """
        shape = shape_of(self.function, grid, block, shared_bytes)
        return bind(self.function, shape, arguments, stream)


def parameter_types(kinds: Sequence[Kind], sizes: Sequence[int]) -> bytes:
    """An array of launch.c's `Type`: each parameter's kind and size."""
    pairs = zip(kinds, sizes, strict=True)
    return b"".join(kind.value.encode() + bytes([min(size, 255)]) for kind, size in pairs)


def _allow_all_shared_memory(function: int, device: int) -> int:
    """Opt in to more than 48 KiB, and return how much dynamic shared memory a launch may have."""
    of_function, of_device = driver.CUfunction_attribute, driver.CUdevice_attribute
    block = of_device.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
    static = of_function.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
    dynamic = of_function.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    most = int(check(driver.cuDeviceGetAttribute(block, device)))
    most -= int(check(driver.cuFuncGetAttribute(static, function)))
    check(driver.cuFuncSetAttribute(function, dynamic, most))
    return most
