import ctypes
import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

import cudaops
from cudaops import native
from tests.support.arrays import StandInBuffer, StandInCupy

_SAXPY = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""
_LATE_ADD = """
extern "C" __global__ void late_add(const int* x, int* y, int n, long long cycles) {
    for (long long begun = clock64(); clock64() - begun < cycles;) {}
    for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] += x[i];
}
"""


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="session")
def extension():
    """One of the C extensions. Where the tools are there, failing to build is an error."""

    def load(name):
        if os.environ.get("CUDAOPS_NATIVE") == "0":
            pytest.skip("CUDAOPS_NATIVE=0")
        headers = Path(sysconfig.get_config_var("INCLUDEPY"), "Python.h")
        if sys.platform != "linux" or not shutil.which("cc") or not headers.exists():
            pytest.skip("needs Linux, a C compiler and Python's headers")
        assert native.load(name) is not None
        return native.load(name)

    return load


@pytest.fixture(params=["native", "python"])
def either_path(request, monkeypatch):
    """Runs a test with the C extensions and without, and gives it `compile_kernel` for each."""
    if request.param == "python":
        monkeypatch.setattr(native, "load", lambda name: None)
        monkeypatch.setattr("cudaops.copying.dispatch._extension", lambda: None)
        monkeypatch.setattr("cudaops.transfer._native", lambda: lambda *given: None)
    return lambda source, name: cudaops.compile_kernel(f"{source} // {request.param}", name)


@pytest.fixture
def saxpy(either_path):
    return either_path(_SAXPY, "saxpy")


@pytest.fixture
def late_add(either_path):
    """`y[:n] += x[:n]` for int32, in one block, after some cycles of doing nothing."""
    return either_path(_LATE_ADD, "late_add")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def core_device():
    from cuda.core import Device

    device = Device(0)
    device.set_current()
    return device


@pytest.fixture
def with_cpu_as_gpu(extension, torch):
    """Loads an extension that takes the CPU for the device, and whose current streams are set."""
    pytest.importorskip("cuda.core")
    from cudaops.native.libraries import describe

    current = SimpleNamespace(torch=0, cupy=0)

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.POINTER(ctypes.c_size_t))
    def torch_stream(kind, device, found):
        found[0] = current.torch
        return 0

    _, host, scalar, _, (tensor, view, _, *layout), _ = describe()
    of_torch = (tensor, view, ctypes.cast(torch_stream, ctypes.c_void_p).value, *layout)
    of_cupy = (StandInCupy, lambda device: SimpleNamespace(ptr=current.cupy))
    with ExitStack() as restore:

        def load(name):
            extension(name).introduce(lambda: (1, host, scalar, StandInBuffer, of_torch, of_cupy))
            restore.callback(extension(name).introduce, describe)
            return extension(name)

        load.current, load.alive = current, torch_stream
        yield load


@pytest.fixture
def keep_busy(torch):
    """Delay torch's current stream, so that work which ignores it runs too early."""
    return lambda: torch.cuda._sleep(50_000_000)


@pytest.fixture
def python():
    """Run a script in a new interpreter in which some modules cannot be imported."""

    def run(script, *, without=(), env=None):
        prelude = f"import sys; sys.modules.update(dict.fromkeys({list(without)}))\n"
        command = [sys.executable, "-c", prelude + script]
        done = subprocess.run(command, text=True, capture_output=True, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
