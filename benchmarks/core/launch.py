"""Launches, one at a time and as a graph."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from .._harness.gpu import Gpu
from .._harness.kernels import mark_pointers, mark_source, verify_marked
from .._harness.timing import Sampler, blocking, completed, enqueued, queued, repeated
from . import core_case

_NODES = 8


class Launch:
    @core_case(
        "cuda.core: launch, time to enqueue",
        version=1,
        params={"arguments": [0, 1, 3, 16, 256, 512]},
        pull_request=lambda count: count == 3,
    )
    def track_enqueue(self, count: int) -> Iterator[Sampler]:
        """The host's time in `launch`, with addresses as arguments."""
        with Gpu() as gpu:
            pointers = mark_pointers(gpu, count)
            yield enqueued(repeated(_launch(gpu, pointers)), gpu.stream.sync)
            verify_marked(gpu, pointers)


class Graph:
    @core_case("cuda.core: building a graph of 8 kernels", version=1)
    def track_build(self) -> Iterator[Sampler]:
        """Capture, instantiate and close."""
        with Gpu() as gpu:
            pointers = mark_pointers(gpu, 3)
            launch = _launch(gpu, pointers)
            yield blocking(lambda: _capture(gpu, launch).close())
            gpu.own(_capture(gpu, launch)).launch(gpu.stream)
            verify_marked(gpu, pointers)

    @core_case(
        "cuda.core: replaying a graph of 8 kernels",
        version=1,
        params={"until": ["enqueued", "completed"]},
        pull_request=lambda until: until == "enqueued",
    )
    def track_replay(self, until: str) -> Iterator[Sampler]:
        with Gpu() as gpu:
            pointers = mark_pointers(gpu, 3)
            call = partial(gpu.own(_capture(gpu, _launch(gpu, pointers))).launch, gpu.stream)
            if until == "enqueued":
                yield enqueued(repeated(call), gpu.stream.sync, burst=32)
            else:
                yield completed(call, gpu.stream.sync)
            verify_marked(gpu, pointers)

    @core_case("cuda.core: replaying a graph of 8 kernels back to back", version=1)
    def track_replay_queued(self) -> Iterator[Sampler]:
        """32 replays to one sync. The GPU sets this pace, which neither latency above shows."""
        with Gpu() as gpu:
            pointers = mark_pointers(gpu, 3)
            graph = gpu.own(_capture(gpu, _launch(gpu, pointers)))
            yield queued(partial(graph.launch, gpu.stream), gpu.stream.sync, depth=32)
            verify_marked(gpu, pointers)


def _launch(gpu: Gpu, pointers: list[int]) -> partial[None]:
    kernel = gpu.kernel(mark_source(len(pointers)), "mark")
    config = gpu.core.LaunchConfig(grid=1, block=1)
    return partial(gpu.core.launch, gpu.stream, config, kernel, *pointers)


def _capture(gpu: Gpu, launch: partial[None]) -> Any:
    builder = gpu.stream.create_graph_builder().begin_building()
    for _ in range(_NODES):
        launch()
    graph = builder.end_building().complete()
    builder.close()
    return graph
