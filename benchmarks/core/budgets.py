"""The calls that have published budgets for an A100 on PCIe 4, measured as those are worded."""

from collections.abc import Iterator
from functools import partial

from .._harness.data import KIB, MIB, fill_random, verify_equal
from .._harness.gpu import Gpu
from .._harness.kernels import mark_source
from .._harness.timing import Sampler, queued
from . import core_case


class Budget:
    @core_case("cuda.core: empty launch, 1,000 to a sync", version=1, pull_request=True)
    def track_empty_launch(self) -> Iterator[Sampler]:
        """The mean over 1,000 launches of an empty kernel, with one final sync."""
        with Gpu() as gpu:
            kernel = gpu.kernel(mark_source(0), "mark")
            config = gpu.core.LaunchConfig(grid=1, block=1)
            call = partial(gpu.core.launch, gpu.stream, config, kernel)
            yield queued(call, gpu.stream.sync, depth=1000)

    @core_case(
        "cuda.core: pinned upload, up to 100 to a sync",
        version=1,
        params={"bytes": [KIB, MIB, 64 * MIB]},
        bytes_moved=lambda size: size,
        pull_request=lambda size: size == KIB,
    )
    def track_pinned_upload(self, size: int) -> Iterator[Sampler]:
        """The mean over 100 copies queued before one sync, or as many as make 256 MiB."""
        with Gpu() as gpu:
            (source, host), target = gpu.pinned(size), gpu.allocate(size)
            fill_random(host)
            call = partial(target.copy_from, source, stream=gpu.stream)
            yield queued(call, gpu.stream.sync, depth=min(100, 256 * MIB // size))
            verify_equal(host, lambda offset, n: gpu.read(int(target.handle) + offset, n))
