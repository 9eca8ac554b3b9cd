"""Copy with a kernel in CUTLASS's CuTe DSL. All dtypes are moved as 16-bit units."""

import functools
from typing import Any

import cutlass
from cuda.bindings import driver
from cutlass import cute
from cutlass.cute.runtime import make_ptr

from ..context import on_device
from ..streams import driver_stream
from .alignment import access_width
from .by_address import for_tensors

_BLOCK = 256
_UNIT = 2


@cute.kernel  # type: ignore[untyped-decorator]
def _kernel(x: cute.Pointer, y: cute.Pointer, count: cutlass.Int64, run: cutlass.Constexpr) -> None:
    thread = cutlass.Int64(cute.arch.block_idx()[0]) * _BLOCK + cute.arch.thread_idx()[0]
    first = cute.assume(thread * run, divby=run)
    source = cute.make_tensor(x + first, cute.make_layout(run))
    target = cute.make_tensor(y + first, cute.make_layout(run))
    if first + run <= count:
        target.store(source.load())
    else:
        for unit in cutlass.range_constexpr(run):
            if first + unit < count:
                target[unit] = source[unit]


@cute.jit  # type: ignore[untyped-decorator]
def _launch(
    x: cute.Pointer,
    y: cute.Pointer,
    count: cutlass.Int64,
    stream: driver.CUstream,
    run: cutlass.Constexpr,
) -> None:
    blocks = cutlass.Int32((count - 1) // (run * _BLOCK) + 1)
    _kernel(x, y, count, run).launch(grid=(blocks, 1, 1), block=(_BLOCK, 1, 1), stream=stream)


def _pointer(address: int, width: int) -> Any:
    return make_ptr(cutlass.Int16, address, cute.AddressSpace.gmem, assumed_align=width)


@functools.cache
def compiled(width: int, device: int) -> Any:
    """The launcher for accesses of `width` bytes. CuTe ties it to the device of its first call."""
    null = _pointer(0, width)
    return cute.compile(_launch, null, null, cutlass.Int64(0), driver.CUstream(0), width // _UNIT)


def copy_bytes(source: int, target: int, nbytes: int, device: int, stream: int) -> None:
    width = access_width(source, target)
    with on_device(device):
        compiled(width, device)(
            _pointer(source, width),
            _pointer(target, width),
            cutlass.Int64(nbytes // _UNIT),
            driver_stream(stream),
        )


copy = for_tensors(copy_bytes)
