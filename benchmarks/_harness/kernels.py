"""The kernels that the cases launch and compile."""

import secrets

import numpy as np

from .gpu import Gpu
from .needs import verify

WORD = 4


def mark_source(arguments: int) -> str:
    """`mark` takes that many pointers and stores their count through the last. With none: empty."""
    parameters = ", ".join(f"int* p{index}" for index in range(arguments))
    body = f"*p{arguments - 1} = {arguments};" if arguments else ""
    return f'extern "C" __global__ void mark({parameters}) {{ {body} }}'


def mark_pointers(gpu: Gpu, arguments: int) -> list[int]:
    """Addresses of zeroed words on the device, for `mark`."""
    first = int(gpu.allocate(WORD * max(1, arguments)).handle)
    return [first + WORD * index for index in range(arguments)]


def verify_marked(gpu: Gpu, pointers: list[int]) -> None:
    """An empty kernel leaves nothing to check, except that the driver reports no fault."""
    gpu.sync_device()
    if pointers:
        (found,) = gpu.read(pointers[-1], WORD).view(np.int32)
        verify(found == len(pointers), f"the kernel to store {len(pointers)}, not {found}")


def scale_source(factor: int) -> str:
    return f"""
    extern "C" __global__ void scale(const unsigned* x, unsigned* y, size_t count) {{
        size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
        if (i < count) y[i] = x[i] * {factor}u;
    }}"""


def unseen_source() -> str:
    """A kernel that misses NVRTC's disk cache, which outlives the process."""
    return scale_source(secrets.randbits(32) | 0x8000_0001)
