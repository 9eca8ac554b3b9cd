"""From a kernel's source to the bytes that the driver gets, with NVRTC and a stand-in driver."""

import struct
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

pytest.importorskip("cuda.core")

import cudaops
from cudaops import LaneBuffer, Pipeline, Role, bound, compiler, kernel
from cudaops.lanes import pipeline
from tests.support.arrays import RecordingDriver

SOURCE = "__global__ void k(float* out, float a, double b, int n, unsigned u) {}"
SIZES = (8, 4, 8, 4, 4)


@pytest.fixture(params=["launch in C", "launch in Python", "bind", "lanes"])
def send(request, monkeypatch, with_cpu_as_gpu):
    """Gives numbers to SOURCE's kernel by one route, and returns the bytes of its parameters."""
    driver, packed = RecordingDriver(SIZES), []
    extension = with_cpu_as_gpu("launch") if request.param == "launch in C" else None
    layout = [SimpleNamespace(size=size, offset=8 * at) for at, size in enumerate(SIZES)]
    loaded = SimpleNamespace(handle=1, arguments_info=layout)
    code = SimpleNamespace(code=b"", get_kernel=lambda name: loaded)
    compiled = compiler.compile_with_kinds

    def pack(function, shape, values, buffers=None):
        packed.append(values)
        return SimpleNamespace(send=lambda stream: None)

    for module in (compiler, kernel, bound, pipeline):
        monkeypatch.setattr(module, "on_device", lambda device: nullcontext())
    monkeypatch.setattr(compiler, "beside_captures", nullcontext)
    monkeypatch.setattr(compiler, "compile_with_kinds", lambda *given: (code, compiled(*given)[1]))
    monkeypatch.setattr(kernel, "driver", SimpleNamespace(cuKernelGetFunction=lambda at: (0, at)))
    monkeypatch.setattr(kernel, "_allow_all_shared_memory", lambda *_: 0)
    monkeypatch.setattr(kernel, "driver_function", lambda name: driver.address)
    monkeypatch.setattr(kernel, "load_for_arrays", lambda name: extension)
    monkeypatch.setattr(kernel, "Turn", lambda *_: SimpleNamespace(stream=0, end=lambda: None))
    monkeypatch.setattr(bound, "load_for_arrays", lambda name: None)
    for module, name in [(kernel, "Packet"), (bound, "Packet"), (pipeline, "Lane")]:
        monkeypatch.setattr(module, name, pack)
    k = cudaops.compile_kernel(f"{SOURCE} // {request.node.name}", "k", device=0, arch="sm_80")

    def run(*numbers):
        if request.param == "lanes":
            Pipeline(k, [LaneBuffer(4, Role.OUTPUT), *numbers], elements=1, lanes=1)
        else:
            (k.bind if request.param == "bind" else k.launch)(1, 1, None, *numbers)
        return b"".join(driver.launches.pop().values if extension else packed.pop())

    return run


def test_numbers_get_their_parameters_types_or_are_refused(send):
    assert send(2, -3, -4, 5) == send(2.0, -3.0, -4, 5) == struct.pack("<QfdiI", 0, 2, -3, -4, 5)
    for numbers, error, message in [
        ((2, 3, 4.0, 5), TypeError, r"argument 3 of k: .* signed 32-bit integer, and 4.0 is a"),
        ((2, 3, 2**31, 5), ValueError, "argument 3 of k: 2147483648 does not fit"),
        ((2, 3, 4, -1), ValueError, "argument 4 of k: -1 does not fit"),
        ((2, None, 4, 5), TypeError, "argument 2 of k: .* the parameter is a 64-bit float"),
    ]:
        with pytest.raises(error, match=message):
            send(*numbers)
