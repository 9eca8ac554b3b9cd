import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cudaops import DeviceLimits, LaneBuffer, Role, plan_lanes
from cudaops.lanes.plan import bytes_per_lane

KIB, MIB, GIB = 2**10, 2**20, 2**30


@pytest.mark.parametrize(
    ("memory", "size", "lanes"), [(32 * GIB, KIB, 22), (512 * MIB, 64 * MIB, 1)]
)
def test_known_answers(memory, size, lanes):
    assert plan_lanes(64, [LaneBuffer(size, Role.INOUT)], 16, DeviceLimits(170, memory)) == lanes


@pytest.mark.parametrize(
    ("multiprocessors", "lanes"), [(1, 2), (16, 2), (17, 3), (132, 17), (999, 32)]
)
def test_hardware_gives_a_lane_per_eight_multiprocessors(multiprocessors, lanes):
    assert plan_lanes(64, [], 8, DeviceLimits(multiprocessors, GIB)) == lanes


def test_without_concurrent_kernels_there_is_one_lane():
    assert plan_lanes(64, [], 8, DeviceLimits(170, GIB, concurrent_kernels=False)) == 1


def test_lanes_share_a_64th_of_the_memory():
    buffers = [LaneBuffer(MIB, Role.SCRATCH)]
    assert plan_lanes(64, buffers, 0, DeviceLimits(170, 5 * 64 * MIB)) == 5
    assert plan_lanes(64, buffers, 1, DeviceLimits(170, 5 * 64 * MIB)) == 4


@pytest.mark.parametrize(
    ("role", "copies"), [(Role.SCRATCH, 1), (Role.INPUT, 2), (Role.OUTPUT, 2), (Role.INOUT, 3)]
)
def test_sizes_are_rounded_up_and_staging_is_counted(role, copies):
    assert bytes_per_lane([LaneBuffer(1025, role)], 20) == 32 + copies * 2048


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    batches=st.integers(0, 100),
    size=st.integers(1, 2**34),
    device=st.builds(DeviceLimits, st.integers(1, 400), st.integers(1, 2**38), st.booleans()),
)
def test_lanes_stay_in_bounds_and_never_grow_with_the_buffer(batches, size, device):
    small, large = (
        plan_lanes(batches, [LaneBuffer(n, Role.INOUT)], 16, device) for n in (size, 2 * size)
    )
    assert min(batches, 1) <= large <= small <= min(batches, 32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: plan_lanes(-1, [], 0, DeviceLimits(1, 1)), ValueError, "negative"),
        (lambda: LaneBuffer(0, Role.INPUT), ValueError, "at least one byte"),
        (lambda: LaneBuffer(1, "input"), TypeError, "cudaops.Role"),
        (lambda: DeviceLimits(0, GIB), ValueError, "multiprocessors"),
    ],
)
def test_nonsense_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
