"""Copy with a Triton kernel."""

import torch
import triton
import triton.language as tl

from ..geometry import ceil_div
from .backends import Tensor

_BLOCK = 1024


@triton.jit  # type: ignore[untyped-decorator]
def kernel(x, y, count, block: tl.constexpr):  # type: ignore[no-untyped-def]
    # In 64 bits: program_id is an int32, and a tensor can have more than 2**31 elements.
    offsets = tl.program_id(0).to(tl.int64) * block + tl.arange(0, block)
    inside = offsets < count
    tl.store(y + offsets, tl.load(x + offsets, mask=inside), mask=inside)


def copy(x: Tensor, y: Tensor) -> None:
    count = x.numel()
    with torch.cuda.device(x.get_device()):
        kernel[(ceil_div(count, _BLOCK),)](x, y, count, _BLOCK)
