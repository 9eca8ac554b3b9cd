"""Numbers as kernel parameters.

The driver reports each parameter's size but not its type. So a Python number takes the width of
its parameter, and its own kind: an int fills an integer or a pointer, a float a floating type.
"""

import struct
from types import MappingProxyType

import numpy as np

Scalar = int | float | np.number | np.bool_

FLOAT_CODES = MappingProxyType({2: "e", 4: "f", 8: "d"})


def encode(value: Scalar, size: int) -> bytes:
    """The bytes of `value` as a parameter of `size` bytes."""
    if isinstance(value, np.generic):
        if value.itemsize != size:
            raise TypeError(f"a {value.dtype} has {value.itemsize} bytes, the parameter {size}")
        return value.tobytes()
    try:
        if isinstance(value, int):
            return value.to_bytes(size, "little", signed=value < 0)
        if size not in FLOAT_CODES:
            raise TypeError(f"no floating type has the parameter's {size} bytes")
        return struct.pack(f"<{FLOAT_CODES[size]}", value)
    except OverflowError:
        raise ValueError(f"{value!r} does not fit the parameter's {size} bytes") from None
