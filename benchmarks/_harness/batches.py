"""Batches of a slow, small kernel, for the lane cases."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from .gpu import Gpu
from .needs import library, verify
from .timing import Sampler, blocking

BATCHES = 64
_WORDS = 256
_KERNEL_NANOSECONDS = 120_000

# One block that takes a set time on any GPU, so lanes gain only by running side by side.
_SOURCE = """
extern "C" __global__ void linger(unsigned* words, unsigned long long nanoseconds) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
    words[threadIdx.x] = 3 * words[threadIdx.x] + 1;
}
"""


def replay(lanes: int | None) -> Iterator[Sampler]:
    """The body of a case: all batches from host to host. No two runs in a row have equal inputs."""
    cudaops = library("Pipeline")
    with Gpu():
        kernel = cudaops.compile_kernel(_SOURCE, "linger")
        arguments = [cudaops.LaneBuffer(4 * _WORDS, cudaops.Role.INOUT), _KERNEL_NANOSECONDS]
        data = np.random.default_rng(0).integers(2**32, size=(3, BATCHES, _WORDS), dtype=np.uint32)
        rounds = itertools.cycle([[[batch] for batch in inputs] for inputs in data])
        results: list[Any] = []
        with cudaops.Pipeline(kernel, arguments, elements=_WORDS, lanes=lanes) as pipeline:
            yield blocking(lambda: pipeline.run(next(rounds), results))
            last = next(rounds)
            pipeline.run(last, results)
        for (batch,), (output,) in zip(last, results, strict=True):
            found = np.frombuffer(output, np.uint32)
            verify(np.array_equal(found, 3 * batch + 1), "each batch's own result, in order")
