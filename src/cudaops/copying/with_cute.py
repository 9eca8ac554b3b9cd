"""Copy with a kernel in CUTLASS's CuTe DSL."""

import functools
from typing import Any

import cutlass
from cuda.bindings import driver
from cutlass import cute
from cutlass.cute.runtime import make_ptr

from ..context import on_device
from ..streams import torch_stream
from .backends import Tensor

_BLOCK = 256
_WORDS = {2: cutlass.Int16, 4: cutlass.Int32}


@cute.kernel  # type: ignore[untyped-decorator]
def _kernel(x: cute.Pointer, y: cute.Pointer, count: cutlass.Int64) -> None:
    index = cutlass.Int64(cute.arch.block_idx()[0]) * _BLOCK + cute.arch.thread_idx()[0]
    if index < count:
        one = cute.make_layout(1)
        cute.make_tensor(y + index, one)[0] = cute.make_tensor(x + index, one)[0]


@cute.jit  # type: ignore[untyped-decorator]
def _launch(
    x: cute.Pointer, y: cute.Pointer, count: cutlass.Int64, stream: driver.CUstream
) -> None:
    blocks = cutlass.Int32((count + _BLOCK - 1) // _BLOCK)
    _kernel(x, y, count).launch(grid=(blocks, 1, 1), block=(_BLOCK, 1, 1), stream=stream)


def _pointer(address: int, width: int) -> Any:
    return make_ptr(_WORDS[width], address, cute.AddressSpace.gmem, assumed_align=width)


@functools.cache
def compiled(width: int, device: int) -> Any:
    """The launcher for words of `width` bytes. CuTe ties it to the device of its first call."""
    null = _pointer(0, width)
    return cute.compile(_launch, null, null, cutlass.Int64(0), driver.CUstream(0))


def copy(x: Tensor, y: Tensor) -> None:
    device, width = x.get_device(), x.element_size()
    with on_device(device):
        compiled(width, device)(
            _pointer(x.data_ptr(), width),
            _pointer(y.data_ptr(), width),
            cutlass.Int64(x.numel()),
            driver.CUstream(torch_stream(device)),
        )
