"""A launch as the driver reads it: configuration and parameters in one block of memory."""

import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from .context import driver_function

_CONFIG = "=7I4xQ16x"  # CUlaunchConfig: grid, block, shared bytes, stream, and no attributes


class Packet:
    """`write(*grid, *block, shared_bytes, stream, *parameters)`, then `send()`.

    Both are C functions with their constant arguments already converted. `send` returns the
    driver's status. The driver copies what it needs, so a packet can be rewritten at once, but
    only one thread may be writing it.
    """

    def __init__(self, function: int, codes: Sequence[str]) -> None:
        """`function` is a `CUfunction`, and `codes` has a `struct` code for each parameter."""
        layout, offsets = _layout(tuple(codes))
        memory = bytearray(layout.size)
        config = ctypes.c_char.from_buffer(memory)
        start = ctypes.addressof(config)
        table = (ctypes.c_void_p * len(offsets))(*[start + offset for offset in offsets])
        self.write: Callable[..., None] = functools.partial(layout.pack_into, memory, 0)
        self.send: Callable[[], int] = functools.partial(
            _launch_kernel(),
            ctypes.byref(config),
            ctypes.c_void_p.from_param(function),
            ctypes.byref(table) if offsets else None,
            None,
        )


@functools.lru_cache(maxsize=256)
def _layout(codes: tuple[str, ...]) -> tuple[struct.Struct, list[int]]:
    spelling, end, offsets = _CONFIG, struct.calcsize(_CONFIG), []
    for code in codes:
        size = struct.calcsize(f"={code}")
        offsets.append(end)
        spelling += f"{code}{-size % 8}x"
        end += size + -size % 8
    return struct.Struct(spelling), offsets


@functools.cache
def _launch_kernel() -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int)(driver_function("cuLaunchKernelEx"))
