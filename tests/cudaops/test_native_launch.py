"""launch.c against the Python path, with CPU tensors and a function that records the launch."""

import itertools
import math
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cudaops.scalars import Kind, encode, encode_address
from tests.support.arrays import RecordingDriver, StandInBuffer, StandInCupy, not_plain


@pytest.fixture
def launch(with_cpu_as_gpu):
    """What the driver was given, or None if the call was handed to Python. `held` has the holds."""
    launcher = with_cpu_as_gpu("launch").launcher

    from cudaops.kernel import parameter_types

    def run(
        *arguments,
        sizes=(8,),
        grid=1,
        block=1,
        status=0,
        regulars=(),
        aside=False,
        kind=Kind.UNSIGNED,
        **keywords,
    ):
        driver, handed, run.held = RecordingDriver(sizes, status), [], []
        record = struct.pack("=5Q", driver.address, 1, 0, 1000, len(sizes))
        record += parameter_types([kind] * len(sizes), sizes)
        call = launcher(
            record,
            lambda *given, **named: handed.append((len(given), list(named))),
            lambda stream: stream.cuda_stream,
            lambda *loan: run.held.append(loan),
            set(map(id, regulars)),
            lambda *streams: aside and not run.held.append(streams),
            lambda *loan: run.held.append(loan),
        )
        assert call(grid, block, *arguments, **keywords) is None
        assert handed in ([], [(2 + len(arguments), list(keywords))])
        assert len(driver.launches) == (not handed or bool(status))
        return None if handed else driver.launches[0]

    return run


EDGES = [
    sign * 2**bits + step
    for sign in (1, -1)
    for bits in (7, 8, 15, 16, 31, 32, 63)
    for step in (-1, 0)
]


TYPES = [
    *itertools.product((Kind.SIGNED, Kind.UNSIGNED, Kind.STRUCT), (1, 2, 4, 8)),
    *itertools.product((Kind.POINTER, Kind.CONST_POINTER), (8,)),
    *itertools.product((Kind.FLOAT,), (2, 4, 8)),
    (Kind.BOOL, 1),
    (Kind.BFLOAT16, 2),
]


def _check_against_python(launch, value, kind, size):
    """Returns whether C launched it."""
    try:
        expected = [encode(value, kind, size)]
    except (TypeError, ValueError):
        expected = None
    found = launch(value, sizes=(size,), kind=kind)
    if found is None and expected is not None:
        assert size <= 2 or not -(2**63) <= value < 2**63, (value, kind, size)
    else:
        assert (found and found.values) == expected, (value, kind, size)
    return found is not None


def test_edge_cases_are_packed_as_python_packs_them_or_left_to_python(launch):
    scalars = [np.dtype(code).type(3) for code in "bBhHiIlLqQefdF"]
    for value in (*EDGES, *scalars, -1, 0, 1, 2, True, 2**24 + 1, 2.0, 1e300, math.inf):
        for kind, size in TYPES:
            _check_against_python(launch, value, kind, size)
    for value, kind in [(True, Kind.BOOL), (-128, Kind.SIGNED), (np.uint8(3), Kind.UNSIGNED)]:
        assert _check_against_python(launch, value, kind, 1)


@settings(
    derandomize=True,
    max_examples=200,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(value=st.integers() | st.floats(allow_nan=False))
def test_a_number_is_packed_as_python_packs_it_or_left_to_python(launch, value):
    for kind, size in TYPES:
        _check_against_python(launch, value, kind, size)


def test_shape_stream_and_pointers_reach_the_driver(launch):
    buffer, stream = StandInBuffer(64), SimpleNamespace(cuda_stream=9)
    found = launch(buffer, None, sizes=(8, 8), grid=(2, 3), block=4, stream=stream, shared_bytes=5)
    assert (found.shape, found.stream, found.words) == ((2, 3, 1, 4, 1, 1, 5), 9, [64, 0])


def test_tensors_on_a_named_stream_are_waited_for_and_lent(launch, torch):
    x, named = torch.zeros(1), SimpleNamespace(cuda_stream=9)
    assert launch(x, 5, sizes=(8, 4), stream=named, aside=True).stream == 9
    assert launch.held == [(9, 0), ([x], 9, named, 0)]
    assert launch(x, StandInCupy(8), sizes=(8, 8), stream=named, aside=True) is None


def test_buffers_are_lent_unless_they_are_regulars_on_the_default_stream(launch):
    new, regular = StandInBuffer(8), StandInBuffer(16)
    for stream, lent in [(None, (0, (new,))), (9, (9, (new, regular)))]:
        launch(new, regular, sizes=(8, 8), stream=stream, regulars=[regular])
        assert launch.held == [lent]


def test_c_launches_only_where_python_would_find_one_stream(
    launch, with_cpu_as_gpu, torch, monkeypatch
):
    from cudaops import ordering
    from cudaops.device_arrays import DeviceArray, Library

    current = with_cpu_as_gpu.current
    monkeypatch.setattr(ordering, "torch_stream", lambda device: current.torch)
    monkeypatch.setattr(ordering, "cupy_stream", lambda device: current.cupy)
    monkeypatch.setattr(ordering, "capture_on", lambda stream: stream or None)  # the worst case
    arrays = {
        Library.TORCH: torch.zeros(1),
        Library.CUPY: StandInCupy(8),
        Library.CORE: StandInBuffer(8),
        None: 8,
    }
    for *owners, current.torch, current.cupy, stream in itertools.product(
        arrays, arrays, (0, 7), (0, 7, 8), (None, 0, 7, 9)
    ):
        own = {Library.TORCH: current.torch, Library.CUPY: current.cupy}
        described = [DeviceArray(8, 4, 0, it, own.get(it), None) for it in owners if it]
        streams = {*ordering.involved(described, 0, stream is not None), stream} - {None}
        found = launch(*map(arrays.get, owners), sizes=(8, 8), stream=stream)
        assert (found and {found.stream}) == (streams if len(streams) == 1 else None)


def test_a_tensor_is_given_its_own_memory_once_it_has_a_lazy_clone(launch, torch):
    x = torch.zeros(4)
    (shared,) = launch(x).words
    clone = x._lazy_clone()
    assert launch(x).words == [x.data_ptr()]
    assert launch(clone).words == [shared] != [x.data_ptr()]


def test_a_tensor_that_changes_between_launches_is_read_again(launch, torch):
    x = torch.zeros(4, 4)
    for change, launched in [
        (lambda: None, True),
        (x.t_, False),
        (x.t_, True),
        (lambda: x.as_strided_((2,), (1,), 5), True),
        (lambda: x.untyped_storage().resize_(1 << 20), True),
        (lambda: x.untyped_storage().resize_(24), False),
        (lambda: x.set_(torch.zeros(2, 1, 1, 1, 1, 1, 2)), True),
        (lambda: x.transpose_(0, 6), False),
        (lambda: setattr(x, "data", torch.zeros(4, dtype=torch.complex64)), True),
        (lambda: torch._C._set_conj(x, True), False),
    ]:
        change()
        for found in (launch(x), launch(x)):
            assert (found and found.words) == ([x.data_ptr()] if launched else None)


def test_a_contiguous_view_is_passed_by_its_address(launch, torch):
    for view in (torch.zeros(4, 4)[1:], torch.zeros(4, 4)[2:3, 1:], torch.zeros(())):
        assert launch(view).values == [encode_address(view.data_ptr())]


@pytest.mark.filterwarnings("ignore")
def test_anything_unusual_is_left_to_python(launch, torch):
    tensor = torch.zeros(4, 4)
    for argument in (
        tensor.T,
        tensor[::2],
        tensor.to_sparse(),
        tensor.to("meta"),
        StandInBuffer(8, device_id=1),
        StandInBuffer(0),
        StandInCupy(8, contiguous=False),
        *not_plain(torch, "cpu"),
        "",
        np.zeros(1),
    ):
        assert launch(argument) is None
    for options in [
        {"stream": 9},
        {"sizes": (4,)},
        {"kind": Kind.FLOAT},
        {"sizes": (8, 8)},
        {"sizes": (16,)},
        {"grid": 0},
        {"grid": 2**32},
        {"grid": (1, 1, 1, 1)},
        {"block": 1.0},
        {"shared_bytes": -1},
        {"shared_bytes": 1001},
        {"stream": "default"},
        {"streem": 0},
        {"status": 201},
    ]:
        assert launch(tensor, **options) is None, options
