"""Operands and callers for the copy cases."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from .needs import library, skip, torch_on, verify
from .timing import Call, Sampler, queued, repeated

TORCH_ITSELF = "Tensor.copy_"
ITEMSIZE = {"float32": 4, "float16": 2, "bfloat16": 2}
_MADE_ON_THE_HOST = 2**20


def copy_peer(backend: str, *_: object) -> str | None:
    return "torch" if backend == TORCH_ITSELF else None


@contextmanager
def copying(backend: str, dtype: str, elements: int, device: str) -> Iterator[Call]:
    """A call that copies random numbers with a cudaops backend, "auto", or torch by itself."""
    cudaops = None if backend == TORCH_ITSELF else library("copy", "BACKENDS")
    if cudaops and backend != "auto":
        if backend not in cudaops.BACKENDS:
            skip(f"this commit's cudaops has no {backend} backend")
        if reason := cudaops.why_unavailable(backend, device):
            skip(reason)
    torch = torch_on(device)
    # Otherwise torch spreads large CPU tensors over threads, which spin on after the work is done.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        x, y = _operands(torch, getattr(torch, dtype), elements, device)
        if cudaops is None:
            yield partial(y.copy_, x)
        else:
            yield partial(cudaops.copy, x, y, None if backend == "auto" else backend)
        if elements <= _MADE_ON_THE_HOST:
            x, y = x.cpu(), y.cpu()
        verify(torch.equal(x, y), "y to equal x")
    finally:
        torch.set_num_threads(threads)


def small_copy(backend: str, dtype: str, elements: int, device: str) -> Iterator[Sampler]:
    """The body of a case: the mean time of a copy, with 100 to a sync on a GPU."""
    with copying(backend, dtype, elements, device) as call:
        if device == "cpu":
            yield repeated(call)
        else:
            yield queued(call, getattr(torch_on(device), device).synchronize, depth=100)


def _operands(torch: Any, dtype: Any, elements: int, device: str) -> tuple[Any, Any]:
    if elements <= _MADE_ON_THE_HOST:  # loading torch's kernels would take longer than the case
        values = np.random.default_rng(0).standard_normal(elements, np.float32)
        x = torch.from_numpy(values).to(dtype)
        return x.to(device), torch.zeros_like(x).to(device)
    needed, total = 3 * elements * dtype.itemsize, torch.cuda.mem_get_info()[1]
    if needed > total / 2:
        skip(f"two of these processes need {2 * needed} bytes, and the GPU has {total}")
    generator = torch.Generator(device).manual_seed(0)
    x = torch.randn(elements, dtype=dtype, device=device, generator=generator)
    return x, torch.zeros_like(x)
