"""Sorts a launch's arguments into numbers, device arrays and host arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .device_arrays import DeviceArray, as_device_array
from .host_arrays import as_host_array
from .scalars import Scalar, encode

POINTER_BYTES = 8


@dataclass(frozen=True)
class Arguments:
    """A launch's arguments, checked against the kernel's parameters."""

    values: list[bytes]  # one per parameter; a host array's is null until it has a device copy
    device_arrays: list[DeviceArray]
    host_arrays: dict[int, NDArray[Any]]  # by position


def sort_arguments(
    arguments: Sequence[object], sizes: Sequence[int], kernel: str, device: int
) -> Arguments:
    """Check `arguments` against parameters of `sizes` bytes. Errors name the argument at fault."""
    if len(arguments) != len(sizes):
        raise TypeError(f"{kernel} takes {len(sizes)} arguments, not {len(arguments)}")
    found = Arguments([], [], {})
    for position, (argument, size) in enumerate(zip(arguments, sizes, strict=True)):
        try:
            found.values.append(_place(argument, position, size, device, found))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"argument {position} of {kernel}: {error}") from None
    return found


def _place(argument: object, position: int, size: int, device: int, found: Arguments) -> bytes:
    if isinstance(argument, Scalar):
        return encode(argument, size)
    pointer = 0
    if (array := as_device_array(argument)) is not None:
        if array.device not in (None, device):
            raise ValueError(f"it is on device {array.device} and the kernel on device {device}")
        found.device_arrays.append(array)
        pointer = array.pointer
    elif (host := as_host_array(argument)) is not None:
        found.host_arrays[position] = host
    elif argument is not None:
        raise TypeError(f"a {type(argument).__name__} is neither a number nor an array")
    if size != POINTER_BYTES:
        raise TypeError(f"an array is passed as a pointer, but the parameter has {size} bytes")
    return encode(pointer, size)
