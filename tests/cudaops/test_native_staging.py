"""staging.c against a device that does each copy as late as it may."""

import ctypes
from collections import deque

import numpy as np
import pytest

from tests.support.arrays import address_of

NOT_READY, FAULT = 600, 700


def _function(body, count):
    return ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * count)(body)


@pytest.fixture(scope="module")
def transfer(extension):
    pool = extension("staging").new_pool()

    def run(upload, host, device, *, slots=4, slot=100, helpers=3, streaming=True, fault_at=None):
        stream, queries, run.sizes = deque(), [], []

        def memcpy(target, source, size, _):
            stream.append((target, source, size))
            run.sizes.append(size)
            return 0

        def query(event):
            queries.append(event)
            if len(queries) == fault_at:
                return FAULT
            if event in stream and isinstance(work := stream.popleft(), tuple):
                ctypes.memmove(*work)
            return NOT_READY if event in stream else 0

        functions = [
            _function(memcpy, 4),
            _function(lambda event, _: stream.append(event) or 0, 2),
            _function(query, 1),
        ]
        ring = np.zeros((slots, slot), np.uint8)
        status = extension("staging").transfer(
            (pool, ring.ctypes.data, 1, 2, *map(address_of, functions)),
            (slots, slot, 4, helpers, streaming, helpers == 3),
            *(upload, host.ctypes.data, device.ctypes.data, host.nbytes, 0),
        )
        assert status or not stream, "nothing is left in flight"
        return status

    return run


@pytest.mark.parametrize(("upload", "streaming"), [(True, True), (True, False), (False, False)])
@pytest.mark.parametrize("size", [1, 100, 399, 401, 10_007])
@pytest.mark.parametrize(("slots", "helpers"), [(4, 0), (1, 1), (4, 3), (8, 8), (32, 12)])
def test_every_byte_arrives_and_no_more(transfer, upload, streaming, size, slots, helpers):
    source = np.random.default_rng(0).integers(1, 256, size, np.uint8)
    target = np.zeros(size + 1, np.uint8)
    host, device = (source, target) if upload else (target[:-1], source)
    assert transfer(upload, host, device, slots=slots, helpers=helpers, streaming=streaming) == 0
    assert target.tolist() == [*source.tolist(), 0]


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("slot", [16_384, 40_000, 40_001])
def test_slots_of_several_pages_are_filled_whole(transfer, offset, slot):
    source = np.random.default_rng(0).integers(1, 256, 200_000 + offset, np.uint8)[offset:]
    target = np.zeros_like(source)
    assert transfer(True, source, target, slot=slot) == 0
    assert np.array_equal(target, source)


def test_neighbouring_slots_that_are_ready_go_as_one_transfer(transfer):
    host, device = np.zeros((2, 1_150), np.uint8)
    assert transfer(False, host, device, slots=32) == 0  # a download's slots are free at once
    assert transfer.sizes == [400, 400, 350]


@pytest.mark.parametrize("upload", [True, False])
def test_a_fault_stops_the_threads_and_is_returned(transfer, upload):
    host, device = np.zeros((2, 10_000), np.uint8)
    assert transfer(upload, host, device, fault_at=9) == FAULT
