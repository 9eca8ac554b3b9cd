"""Allocation, the smallest copies, and views of other libraries' arrays."""

from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

import numpy as np

from .._harness.core_api import view_function
from .._harness.data import KIB, fill_random
from .._harness.gpu import Gpu
from .._harness.needs import verify
from .._harness.timing import Sampler, blocking, enqueued, repeated
from . import core_case


class Memory:
    @core_case("cuda.core: allocate and free on a stream", version=1, pull_request=True)
    def track_allocate_and_free(self) -> Iterator[Sampler]:
        """1 KiB from the device's pool."""
        with Gpu() as gpu:
            # Early releases let the pool shrink at each sync. A neighbour keeps its block mapped.
            gpu.allocate(KIB)
            allocate, stream = gpu.device.allocate, gpu.stream
            yield enqueued(
                repeated(lambda: allocate(KIB, stream=stream).close(stream)), stream.sync
            )

    @core_case("cuda.core: allocate and free pinned memory", version=1)
    def track_pin_and_free(self) -> Iterator[Sampler]:
        """1 KiB, beside a neighbour that keeps the driver's block mapped."""
        with Gpu() as gpu:
            gpu.pinned(KIB)
            allocate = gpu.core.LegacyPinnedMemoryResource().allocate
            yield blocking(lambda: allocate(KIB).close())

    @core_case(
        "cuda.core: 8-byte copy, time to enqueue",
        version=1,
        params={"direction": ["upload", "download", "on device"]},
    )
    def track_copy(self, direction: str) -> Iterator[Sampler]:
        with Gpu() as gpu:
            source = gpu.pinned(8)[0] if direction == "upload" else gpu.allocate(8)
            target = gpu.pinned(8)[0] if direction == "download" else gpu.allocate(8)
            data = np.empty(8, np.uint8)
            fill_random(data)
            gpu.write(int(source.handle), data)
            gpu.write(int(target.handle), ~data)
            call = partial(target.copy_from, source, stream=gpu.stream)
            yield enqueued(repeated(call), gpu.stream.sync)
            verify(np.array_equal(gpu.read(int(target.handle), 8), data), "the source's bytes")


class View:
    """No case reads a view's `shape`: in cuda-core 0.4.0 that corrupts the heap."""

    @core_case("cuda.core: view of a NumPy array", version=1)
    def track_host(self) -> Iterator[Sampler]:
        """A `StridedMemoryView` through DLPack. Needs no GPU."""
        array = np.zeros((16, 16), np.float32)
        call = partial(view_function(), array, -1)
        yield repeated(call)
        verify(call().ptr == array.ctypes.data, "the array's address")

    @core_case(
        "cuda.core: view of device memory",
        version=1,
        params={"protocol": ["DLPack", "array interface"]},
    )
    def track_device(self, protocol: str) -> Iterator[Sampler]:
        """A `StridedMemoryView`, with no ordering of streams."""
        with Gpu() as gpu:
            array = gpu.allocate(KIB)
            pointer = int(array.handle)
            if protocol == "array interface":
                layout = {"version": 3, "shape": (KIB,), "typestr": "|i1", "data": (pointer, False)}
                array = SimpleNamespace(__cuda_array_interface__=layout)
            call = partial(view_function(), array, -1)
            yield repeated(call)
            verify(call().ptr == pointer, "the buffer's address")
