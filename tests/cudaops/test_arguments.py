"""How arguments are told apart, as far as that needs no GPU."""

import ctypes
import warnings
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("cuda.core")

from cudaops import PerformanceWarning
from cudaops.arguments import Function, sort_arguments
from cudaops.host_arrays import as_host_array
from cudaops.lanes.pipeline import as_bytes
from cudaops.round_trip import report
from cudaops.scalars import Kind
from cudaops.streams import stream_handle
from tests.support.arrays import dlpack_only, not_plain


def _function(*sizes):
    kinds = tuple(Kind.POINTER if size == 8 else Kind.SIGNED for size in sizes)
    return Function(1, "k", 0, sizes, tuple(range(0, 8 * len(sizes), 8)), kinds, 0, None)


def _sort(argument, size=8):
    return sort_arguments([0, argument], _function(4, size))


def test_host_memory_is_viewed_in_place(torch):
    records = np.zeros(2, [("a", "i4"), ("b", "f4")])
    tensor, raw = torch.zeros(4, dtype=torch.bfloat16), bytearray(2)
    _sort(records[1]).host_arrays[1]["a"] = 7
    _sort(tensor).host_arrays[1][2] = 0x3F80
    _sort(raw).host_arrays[1][0] = 9
    assert (records["a"].tolist(), tensor.tolist(), raw) == ([0, 7], [0, 0, 1, 0], b"\x09\x00")


def test_any_dlpack_host_array_is_viewed():
    array = np.arange(3)
    assert as_host_array(dlpack_only(array)).ctypes.data == array.ctypes.data


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2", "bfloat16", "complex128"])
@pytest.mark.parametrize("wrap", [lambda tensor: tensor, dlpack_only], ids=["tensor", "DLPack"])
def test_only_the_bytes_of_a_host_tensor_matter(torch, dtype, wrap):
    raw = torch.arange(64, dtype=torch.uint8).view(2, 32)
    view = as_host_array(wrap(raw.view(getattr(torch, dtype))[:, 1:]))
    assert view.tobytes() == raw[:, view.itemsize :].numpy().tobytes()
    assert view.flags.writeable


def test_dlpack_lends_memory_for_as_long_as_it_is_viewed_and_no_longer():
    array = np.arange(3)
    array.flags.writeable = False
    view, alive = as_host_array(dlpack_only(array)), weakref.ref(array)
    del array
    assert (view.tolist(), view.flags.writeable, alive() is None) == ([0, 1, 2], False, False)
    del view
    assert alive() is None


def test_a_producer_older_than_dlpack_1_is_read_and_not_written(torch):
    tensor = torch.arange(3)
    old = SimpleNamespace(__dlpack__=lambda: tensor.__dlpack__(), __dlpack_device__=lambda: (1, 0))
    assert (as_host_array(old).tolist(), as_host_array(old).flags.writeable) == ([0, 1, 2], False)


@pytest.mark.filterwarnings("ignore")
def test_a_tensor_whose_bytes_are_not_its_values_is_refused(torch):
    for tensor in not_plain(torch, "cpu"):
        with pytest.raises(TypeError, match=r"argument 1 of k: .*(; pass|no memory)"):
            _sort(tensor)
    assert _sort(torch.nn.Parameter(torch.zeros(1))).host_arrays


def test_a_pipeline_takes_the_host_inputs_that_upload_takes(torch):
    for value, expected in [
        (torch.tensor([1.0], dtype=torch.bfloat16), b"\x80\x3f"),
        (torch.tensor([1.0]).to(torch.float8_e4m3fn), b"\x38"),
        (torch.tensor([1j]).conj(), np.complex64([complex(0, -1)]).tobytes()),
        (np.array([[1.0]], np.float16), b"\x00\x3c"),
        (np.array(7, np.uint8), b"\x07"),
        (np.array([(1, 2)], "u1,u1")[0], b"\x01\x02"),
        (np.array([1], "datetime64[s]"), b"\x01" + bytes(7)),
        (dlpack_only(np.uint8([3, 4])), b"\x03\x04"),
        ((ctypes.c_uint8 * 1)(5), b"\x05"),
    ]:
        assert bytes(as_bytes(value)) == expected
    for value in ([1], np.zeros(4)[::2], torch.zeros(4)[::2], np.zeros(1, ">f4")):
        with pytest.raises(TypeError):
            as_bytes(value)


def test_none_is_a_null_pointer():
    found = _sort(None)
    assert (found.values[1], found.host_arrays, found.device_arrays) == (bytes(8), {}, {})


def _interface(**changes):
    layout = {"version": 3, "shape": (4, 2), "typestr": "<f4", "data": (256, False)}
    return SimpleNamespace(__cuda_array_interface__=layout | changes)


@pytest.mark.parametrize(
    ("argument", "size", "error", "message"),
    [
        ("text", 8, TypeError, "a str is neither"),
        ([1, 2], 8, TypeError, "a list is neither"),
        (np.array([None]), 8, TypeError, "an array of Python objects"),
        (np.zeros(1), 4, TypeError, "an array is passed as a pointer"),
        (2**40, 4, ValueError, "1099511627776 does not fit"),
        (_interface(strides=(4, 16)), 8, ValueError, "a device array .* not C-contiguous"),
        (_interface(mask=_interface()), 8, TypeError, "a masked array"),
        (_interface(typestr=">f4"), 8, TypeError, "a GPU would misread the byte order"),
        (_interface(shape=(0,), data=(0, True)), 8, ValueError, "it is read-only"),
        (np.zeros(2, ">f4"), 8, TypeError, "a GPU would misread the byte order"),
        (np.ma.masked_array([1, 2], [0, 1]), 8, TypeError, "a masked array"),
    ],
)
def test_a_wrong_argument_is_named(argument, size, error, message):
    with pytest.raises(error, match=f"argument 1 of k: {message}"):
        _sort(argument, size)


def test_a_read_only_array_fills_a_pointer_to_const():
    function = Function(1, "k", 0, (8,), (0,), (Kind.CONST_POINTER,), 0, None)
    assert sort_arguments([_interface(shape=(0,), data=(0, True))], function).device_arrays


def test_a_wrong_count_is_named():
    with pytest.raises(TypeError, match="k takes 2 arguments, not 1"):
        sort_arguments([0], _function(4, 4))


def test_streams_are_recognised_by_protocol():
    assert stream_handle(SimpleNamespace(__cuda_stream__=lambda: (0, 4096))) == 4096
    assert stream_handle(1) == stream_handle(0)
    with pytest.raises(TypeError, match="must be a CUDA stream"):
        stream_handle("default")


def test_a_stream_of_another_kind_of_device_is_refused(torch):
    with pytest.raises(TypeError, match="must be a CUDA stream"):
        stream_handle(torch.Stream(device="cpu"))


def test_the_environment_decides_what_a_host_array_costs(monkeypatch):
    arrays = {2: np.zeros(1)}
    monkeypatch.delenv("CUDAOPS_HOST_ARRAYS", raising=False)
    with pytest.warns(PerformanceWarning, match="argument 2"):
        report("k", arrays, stacklevel=1)
    monkeypatch.setenv("CUDAOPS_HOST_ARRAYS", "ignore")
    with warnings.catch_warnings(action="error"):
        report("k", arrays, stacklevel=1)
    monkeypatch.setenv("CUDAOPS_HOST_ARRAYS", "error")
    with pytest.raises(PerformanceWarning):
        report("k", arrays, stacklevel=1)
    monkeypatch.setenv("CUDAOPS_HOST_ARRAYS", "0")
    with pytest.raises(ValueError, match="warn, ignore or error"):
        report("k", arrays, stacklevel=1)
