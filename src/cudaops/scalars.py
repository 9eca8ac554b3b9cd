"""Numbers as kernel parameters.

A Python number is converted to its parameter's type, unless that would drop a fraction or the
number is out of range. A NumPy scalar has a type of its own, which must match the parameter's.
"""

import enum
import math
import struct
from types import MappingProxyType
from typing import TypeGuard

import numpy as np

Scalar = int | float | np.generic

FLOAT_CODES = MappingProxyType({2: "e", 4: "f", 8: "d"})


class Kind(enum.Enum):
    """A parameter's type, apart from its size. signature.py and launch.c use these letters."""

    BOOL = "?"
    SIGNED = "i"
    UNSIGNED = "u"
    POINTER = "p"
    CONST_POINTER = "c"
    FLOAT = "f"  # a half, a float or a double
    BFLOAT16 = "b"
    STRUCT = "s"  # such as float2 or an 8-bit float

    @property
    def is_floating(self) -> bool:
        return self in (Kind.FLOAT, Kind.BFLOAT16)


def is_scalar(value: object) -> TypeGuard[Scalar]:
    """NumPy's scalars include those that ml_dtypes adds, but not records or strings."""
    return isinstance(value, Scalar) and not isinstance(value, np.flexible)


def encode(value: Scalar, kind: Kind, size: int) -> bytes:
    """The bytes of `value` as a parameter of that kind and of `size` bytes."""
    if isinstance(value, np.generic):
        if value.itemsize != size:
            raise TypeError(f"a {value.dtype} has {value.itemsize} bytes, the parameter {size}")
        if not _matches(value, kind):
            raise TypeError(f"the parameter is {describe(kind, size)}, not a NumPy {value.dtype}")
        return value.tobytes()
    try:
        if kind is Kind.BFLOAT16:
            return _bfloat16(float(value))
        if kind is Kind.FLOAT and size in FLOAT_CODES:
            return struct.pack(f"<{FLOAT_CODES[size]}", float(value))
        if kind in (Kind.FLOAT, Kind.STRUCT):
            raise TypeError(
                f"the parameter is {describe(kind, size)}, which a Python number cannot fill; "
                "pass a NumPy or ml_dtypes scalar of its type"
            )
        if not isinstance(value, int):
            raise TypeError(
                f"the parameter is {describe(kind, size)}, and {value!r} is a float; pass an int"
            )
        if kind is Kind.BOOL and value > 1:
            raise OverflowError
        return value.to_bytes(size, "little", signed=kind is Kind.SIGNED)
    except OverflowError:
        raise ValueError(
            f"{value!r} does not fit the parameter, which is {describe(kind, size)}"
        ) from None


def encode_address(address: int) -> bytes:
    return struct.pack("<Q", address)


def describe(kind: Kind, size: int) -> str:
    """The parameter's type, for an error message."""
    return {
        Kind.BOOL: "a bool",
        Kind.SIGNED: f"a signed {8 * size}-bit integer",
        Kind.UNSIGNED: f"an unsigned {8 * size}-bit integer",
        Kind.FLOAT: f"a {8 * size}-bit float",
        Kind.BFLOAT16: "a bfloat16",
        Kind.STRUCT: f"a {size}-byte struct",
    }.get(kind, "a pointer")


def _matches(value: np.generic, kind: Kind) -> bool:
    """Whether a NumPy scalar of the right size has a type that the parameter takes.

    Floats of 8 and 16 bits are often handled as their bits, because few libraries have their
    types. So they may fill an integer, and a uint16 may fill a half or a bfloat16.
    """
    if kind is Kind.BFLOAT16:
        return type(value).__name__ in ("bfloat16", "uint16")
    if kind is Kind.FLOAT:
        return isinstance(value, np.floating | np.uint16)
    return kind is Kind.STRUCT or value.itemsize <= 2 or not isinstance(value, np.inexact)


def _bfloat16(value: float) -> bytes:
    """A bfloat16 is the upper half of a float32. Round to its 8 significant bits, ties to even."""
    if math.isfinite(value):
        last_bit = max(math.frexp(value)[1] - 8, -133)  # subnormal numbers have fewer bits
        rounded = math.ldexp(round(math.ldexp(value, -last_bit)), last_bit)
        value = math.copysign(rounded, value)
    return struct.pack("<f", value)[2:]
