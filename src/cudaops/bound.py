"""A launch that is checked and packed once, and queued many times."""

import dataclasses
import functools
import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

from cuda.core import Buffer

from .arguments import Function, sort_arguments
from .context import driver_function, on_device
from .device_arrays import DeviceArray, Library
from .lifetimes import hold, lend_tensors, make_regular
from .native.libraries import load_for_arrays, storage_words
from .ordering import Turn, follow_torch
from .packet import Packet, Shape
from .streams import DEFAULT_STREAM, capture_on, cupy_stream, stream_handle, torch_stream
from .tensors import is_tensor, why_not_plain


class Operands:
    """Arguments that are kept, with the memory that they have now.

    A tensor is kept as a view, so giving it other storage changes nothing here. Resizing its
    storage may move the memory under every view, which `refresh` notices. So does asking for its
    address once it has a lazy clone, since torch then gives it a copy of its own.
    """

    def __init__(self, function: Function, arguments: Sequence[Any]) -> None:
        self._function = function
        self.arguments = [
            value.detach() if is_tensor(value) and not why_not_plain(value) else value
            for value in arguments
        ]
        self._sort()
        self._foreign = any(array.library > Library.CORE for array in self.arrays)
        self.buffers = [value for value in self.arguments if isinstance(value, Buffer)]

    def _sort(self) -> None:
        found = sort_arguments(self.arguments, self._function)
        if found.host_arrays:
            raise TypeError(
                f"argument {min(found.host_arrays)} of {self._function.name} is in host memory, "
                "which cannot be bound; upload it, or use launch"
            )
        self.values, self.arrays = found.values, list(found.device_arrays.values())
        tensors = [array.owner for array in self.arrays if array.library is Library.TORCH]
        self.storages = list({id(s): s for s in (t.untyped_storage() for t in tensors)}.values())
        self._extents = self._measure()

    def _measure(self) -> list[tuple[int, int]]:
        return [(storage.data_ptr(), storage.nbytes()) for storage in self.storages]

    def refresh(self) -> list[DeviceArray]:
        """The arrays as they are now. If one has moved, `values` is new; if it is gone, raise."""
        # Other libraries order their work, or name their stream, only when asked for the array.
        if (
            self._foreign
            or self._measure() != self._extents
            or any(buffer.is_closed for buffer in self.buffers)
        ):
            self._sort()
            return self.arrays
        return [_on_current_stream(array, self._function.device) for array in self.arrays]


def _on_current_stream(array: DeviceArray, device: int) -> DeviceArray:
    if array.library is Library.CORE:
        return array
    stream = torch_stream(device) if array.library is Library.TORCH else cupy_stream(device)
    return array if stream == array.stream else dataclasses.replace(array, stream=stream)


class _Bound:
    """The whole of a bound launch. bound.c does the same in the common cases."""

    def __init__(self, function: Function, shape: Shape, operands: Operands, stream: Any) -> None:
        self._function, self._operands, self._stream = function, operands, stream
        self._values = operands.values
        self._packet = Packet(function, shape, operands.values)
        self._handle = None if stream is None else stream_handle(stream)
        # Bound under one of torch's side streams, it stays in step with that stream too.
        home = torch_stream(function.device) if stream is None and operands.storages else 0
        self._home = home if home != DEFAULT_STREAM and capture_on(home) is None else None

    def __call__(self) -> None:
        self.send()

    def send(self) -> bool:
        """Queue the launch, and return whether its arrays had moved."""
        device = self._function.device
        with on_device(device):
            arrays, values = self._operands.refresh(), self._operands.values
            if moved := values is not self._values:
                self._packet = Packet(self._function, self._packet.shape, values)
                self._values = values
            turn = Turn(self._stream, arrays, device, home=self._home)
            self._packet.send(turn.stream)
            turn.end()
        return moved

    def send_and_replan(self) -> tuple[object, ...] | None:
        return self.plan() if self.send() else None

    def plan(self) -> tuple[object, ...] | None:
        """What bound.c needs, in the order of its enum and its struct; None if it cannot help."""
        operands, packet, function = self._operands, self._packet, self._function
        libraries = functools.reduce(operator.or_, (a.library.value for a in operands.arrays), 0)
        watched = storage_words(operands.storages)
        if libraries >= Library.INTERFACE or watched is None:
            return None
        record = struct.pack(
            f"=3Q2q10I{len(watched)}Q",
            *(driver_function("cuLaunchKernelEx"), function.handle, packet.extra),
            *(-1 if stream is None else stream for stream in (self._handle, self._home)),
            *(*packet.shape, function.device, libraries, len(watched) // 2),
            *watched,
        )
        held = [array.owner for array in operands.arrays if array.library is Library.CORE]
        after = functools.partial(hold, self._handle, held) if held and self._handle else None
        if not self._handle:
            for buffer in operands.buffers:
                make_regular(buffer)
        tensors = [array.owner for array in operands.arrays if array.library is Library.TORCH]
        aside = functools.partial(
            lend_tensors, tensors, self._handle or DEFAULT_STREAM, self._stream, function.device
        )
        return record, tuple(operands.buffers), after, follow_torch, aside, packet


def bind(
    function: Function, shape: Shape, arguments: Sequence[Any], stream: Any
) -> Callable[[], None]:
    with on_device(function.device):
        bound = _Bound(function, shape, Operands(function, arguments), stream)
        if (extension := load_for_arrays("bound")) is None or (plan := bound.plan()) is None:
            return bound
    quick: Callable[[], None] = extension.bind(plan, bound.send_and_replan)
    return quick
