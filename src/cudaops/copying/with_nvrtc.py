"""Copy with a CUDA C++ kernel."""

from ..compiler import compile_kernel
from ..geometry import ceil_div
from .backends import Tensor

_BLOCK = 256
_WORDS = {2: "unsigned short", 4: "unsigned int"}

SOURCE = """
template <typename Word>
__global__ void copy(const Word* __restrict__ x, Word* __restrict__ y, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) y[i] = x[i];
}
"""


def copy(x: Tensor, y: Tensor) -> None:
    kernel = compile_kernel(SOURCE, f"copy<{_WORDS[x.element_size()]}>", device=x.get_device())
    count = x.numel()
    kernel.launch(ceil_div(count, _BLOCK), _BLOCK, x, y, count)
