"""How arguments are told apart, as far as that needs no GPU."""

import warnings
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("cuda.core")

from cudaops import PerformanceWarning
from cudaops.arguments import sort_arguments
from cudaops.host_arrays import as_host_array
from cudaops.round_trip import report
from cudaops.streams import stream_handle


def _sort(argument, size=8):
    return sort_arguments([0, argument], [4, size], "k", 0)


def test_host_memory_is_viewed_in_place(torch):
    records = np.zeros(2, [("a", "i4"), ("b", "f4")])
    tensor, raw = torch.zeros(4, dtype=torch.bfloat16), bytearray(2)
    _sort(records[1]).host_arrays[1]["a"] = 7
    _sort(tensor).host_arrays[1][2] = 0x3F80
    _sort(raw).host_arrays[1][0] = 9
    assert (records["a"].tolist(), tensor.tolist(), raw) == ([0, 7], [0, 0, 1, 0], b"\x09\x00")


def test_any_dlpack_host_array_is_viewed():
    array = np.arange(3)
    wrapped = SimpleNamespace(
        __dlpack__=array.__dlpack__, __dlpack_device__=array.__dlpack_device__
    )
    assert as_host_array(wrapped).ctypes.data == array.ctypes.data


def test_none_is_a_null_pointer():
    found = _sort(None)
    assert (found.values[1], found.host_arrays, found.device_arrays) == (bytes(8), {}, [])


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
    ],
)
def test_a_wrong_argument_is_named(argument, size, error, message):
    with pytest.raises(error, match=f"argument 1 of k: {message}"):
        _sort(argument, size)


def test_a_wrong_count_is_named():
    with pytest.raises(TypeError, match="k takes 2 arguments, not 1"):
        sort_arguments([0], [4, 4], "k", 0)


def test_streams_are_recognised_by_protocol():
    assert stream_handle(SimpleNamespace(__cuda_stream__=lambda: (0, 4096))) == 4096
    assert stream_handle(1) == stream_handle(0)
    with pytest.raises(TypeError, match="must be a CUDA stream"):
        stream_handle("default")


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
