"""Sorts a launch's arguments into numbers, device arrays and host arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .device_arrays import DeviceArray, as_device_array
from .host_arrays import as_host_array
from .scalars import Kind, describe, encode, encode_address, is_scalar

POINTER_BYTES = 8


@dataclass(frozen=True)
class Function:
    """A kernel as the driver knows it, and what its arguments are checked against."""

    handle: int
    name: str
    device: int
    sizes: tuple[int, ...]  # of its parameters
    offsets: tuple[int, ...]  # of each, in the block of them that the kernel reads
    kinds: tuple[Kind, ...]
    most_shared_bytes: int
    owner: object  # keeps the code loaded


@dataclass(frozen=True)
class Arguments:
    """A launch's arguments, checked against the kernel's parameters."""

    values: list[bytes]  # one per parameter; a host array's is null until it has a device copy
    device_arrays: dict[int, DeviceArray]  # by position
    host_arrays: dict[int, NDArray[Any]]


def sort_arguments(arguments: Sequence[object], function: Function) -> Arguments:
    """Check `arguments` against the function's parameters. Errors name the argument at fault."""
    name, sizes = function.name, function.sizes
    if len(arguments) != len(sizes):
        raise TypeError(f"{name} takes {len(sizes)} arguments, not {len(arguments)}")
    found = Arguments([], {}, {})
    for position, argument in enumerate(arguments):
        try:
            found.values.append(_place(argument, position, function, found))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"argument {position} of {name}: {error}") from None
    return found


def _place(argument: object, position: int, function: Function, found: Arguments) -> bytes:
    size, device, pointer = function.sizes[position], function.device, 0
    kind = function.kinds[position]
    if is_scalar(argument):
        return encode(argument, kind, size)
    if (array := as_device_array(argument)) is not None:
        if array.device not in (None, device):
            raise ValueError(f"it is on device {array.device} and the kernel on device {device}")
        if array.read_only and kind is not Kind.CONST_POINTER:
            raise ValueError("it is read-only, so the parameter must be a pointer to const")
        found.device_arrays[position] = array
        pointer = array.pointer
    elif (host := as_host_array(argument)) is not None:
        found.host_arrays[position] = host
    elif argument is not None:
        raise TypeError(f"a {type(argument).__name__} is neither a number nor an array")
    if size != POINTER_BYTES or kind.is_floating:
        raise TypeError(
            f"an array is passed as a pointer, but the parameter is {describe(kind, size)}"
        )
    return encode_address(pointer)
