"""launch.c against the Python path, with CPU tensors and a function that records the launch."""

import ctypes
import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cudaops.scalars import encode

DLPACK_CPU = 1
LaunchKernel = ctypes.CFUNCTYPE(
    ctypes.c_int,
    ctypes.c_size_t,
    *[ctypes.c_uint] * 7,
    ctypes.c_size_t,
    ctypes.POINTER(ctypes.c_void_p),
    ctypes.c_void_p,
)


@dataclass
class Buffer:
    handle: int
    device_id: int


@pytest.fixture(scope="module")
def launch(extension):
    """What the driver was given, as (grid, block and shared bytes; stream; parameters), or None."""
    try_launch = extension("launch").try_launch

    def run(*arguments, sizes=(8,), grid=1, block=1, stream=None, shared=0, status=0):
        seen = []

        @LaunchKernel
        def record(function, *rest):
            values = [ctypes.string_at(rest[8][at], size) for at, size in enumerate(sizes)]
            seen.append((rest[:7], rest[7], values))
            return status

        address = ctypes.cast(record, ctypes.c_void_p).value
        kernel = (address, 1, DLPACK_CPU, 0, sizes, Buffer, np.number)
        launched = try_launch(kernel, grid, block, arguments, stream, shared)
        assert len(seen) == (launched or bool(status))
        return seen[0] if launched else None

    return run


EDGES = [
    sign * 2**bits + step
    for sign in (1, -1)
    for bits in (7, 8, 15, 16, 31, 32, 63)
    for step in (-1, 0)
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    value=st.sampled_from(EDGES)
    | st.integers()
    | st.floats(allow_nan=False)
    | st.sampled_from(
        [True, math.inf, np.int8(-1), np.float16(2), np.float64(3), np.complex64(1j)]
    ),
    size=st.sampled_from([1, 2, 4, 8]),
)
def test_a_number_is_packed_as_python_packs_it_or_left_to_python(launch, value, size):
    try:
        expected = [encode(value, size)]
    except (TypeError, ValueError):
        expected = None
    found = launch(value, sizes=(size,))
    if found is None and expected is not None:
        assert (type(value), size) == (float, 2) or value >= 2**63
    else:
        assert (found and found[2]) == expected


def test_shape_stream_and_pointers_reach_the_driver(launch):
    found = launch(Buffer(64, 0), None, sizes=(8, 8), grid=(2, 3), block=4, stream=9, shared=5)
    assert found == ((2, 3, 1, 4, 1, 1, 5), 9, [encode(64, 8), bytes(8)])


def test_a_contiguous_view_is_passed_by_its_address(launch, torch):
    for view in (torch.zeros(4, 4)[1:], torch.zeros(4, 4)[2:3, 1:], torch.zeros(())):
        assert launch(view)[2] == [encode(view.data_ptr(), 8)]


def test_anything_unusual_is_left_to_python(launch, torch):
    tensor = torch.zeros(4, 4)
    for argument in (
        tensor.T,
        tensor[::2],
        tensor.to_sparse(),
        tensor.to("meta"),
        Buffer(8, 1),
        "",
        np.zeros(1),
    ):
        assert launch(argument) is None
    for options in [
        {"stream": 9},
        {"sizes": (4,)},
        {"sizes": (8, 8)},
        {"sizes": (16,)},
        {"grid": 0},
        {"grid": 2**32},
        {"grid": (1, 1, 1, 1)},
        {"block": 1.0},
        {"shared": -1},
        {"status": 201},
    ]:
        assert launch(tensor, **options) is None, options
