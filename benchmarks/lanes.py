"""Graph lanes: the host-side parts, which need no GPU, and replay as planned."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ._harness.batches import BATCHES, replay
from ._harness.case import case
from ._harness.data import GIB, KIB
from ._harness.needs import library, verify
from ._harness.timing import Sampler, repeated


class Host:
    @case("Lanes: planning", version=1, pull_request=True)
    def track_plan(self) -> Iterator[Sampler]:
        cudaops = library("plan_lanes")
        buffers = [cudaops.LaneBuffer(KIB, cudaops.Role.INOUT)]
        plan = partial(cudaops.plan_lanes, 64, buffers, 16, cudaops.DeviceLimits(170, 32 * GIB))
        yield repeated(plan)
        verify(plan() == 22, "22 lanes")

    @case("Lanes: pipeline key", version=1, pull_request=True)
    def track_key(self) -> Iterator[Sampler]:
        key = partial(library("pipeline_key").pipeline_key, b"p" * 32, b"m" * 32, 65_536, 256)
        yield repeated(partial(key, 256))
        verify(key(256) == key(256) != key(255), "a key that follows the grid")

    @case(
        "Lanes: reusing four output slots",
        version=1,
        params={"bytes": [KIB, 64 * KIB]},
        bytes_moved=lambda size: 4 * size,
        cache_resident=True,
        pull_request=lambda size: size == KIB,
    )
    def track_slot_reuse(self, size: int) -> Iterator[Sampler]:
        slots = library("OutputSlots").OutputSlots()

        def addresses() -> list[int]:
            return [np.frombuffer(slot, np.uint8).ctypes.data for slot in slots]

        slots.store([bytes(size)] * 4)
        before = addresses()
        outputs = [np.random.default_rng(seed).bytes(size) for seed in range(4)]
        yield repeated(partial(slots.store, outputs))
        verify(list(map(bytes, slots)) == outputs, "the slots to hold the outputs")
        verify(addresses() == before, "the slots to stay where they were")


class Replay:
    @case("Lanes: 64 batches on the planned lanes", version=1, items=BATCHES, pull_request=True)
    def track_planned(self) -> Iterator[Sampler]:
        """Each batch is 1 KiB in, a one-block kernel of 120 us, and 1 KiB out."""
        yield from replay(None)
