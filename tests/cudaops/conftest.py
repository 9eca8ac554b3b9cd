import subprocess
import sys

import pytest

_SAXPY = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def saxpy():
    import cudaops

    return cudaops.compile_kernel(_SAXPY, "saxpy")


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
