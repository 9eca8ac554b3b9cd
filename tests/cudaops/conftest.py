import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import cudaops
from cudaops import native

_SAXPY = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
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
def saxpy(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(native, "load", lambda name: None)
    return cudaops.compile_kernel(f"{_SAXPY} // {request.param}", "saxpy")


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
