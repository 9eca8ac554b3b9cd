"""Kernels that NVRTC compiles for an H100, which takes no GPU."""

import re

import pytest

from asvgate.explaining.tracing.inside.cubins import launched, read_kernel

core = pytest.importorskip("cuda.core")

SOURCE = """
extern "C" __global__ void scale(float* x) { x[threadIdx.x] *= 3; }
extern "C" __global__ void scale_too(float* x) {
    float table[32];
    for (int i = 0; i < 32; i++) table[i] = sinf(x[i]);
    x[threadIdx.x] = table[threadIdx.x];
}
extern "C" __global__ void __launch_bounds__(1024, 2) shift(float* x) {
    float row[60];
    _Pragma("unroll") for (int i = 0; i < 60; i++) row[i] = x[i * 1024 + threadIdx.x];
    __syncthreads();
    _Pragma("unroll") for (int i = 0; i < 60; i++) x[i * 1024 + threadIdx.x + 1] = row[i];
}
"""


def compiled(source, logs=None):
    options = core.ProgramOptions(arch="sm_90", lineinfo=True, ptxas_options=["-v"])
    return bytes(core.Program(source, "c++", options).compile("cubin", logs=logs).code)


@pytest.fixture(scope="module")
def cubin():
    return compiled(SOURCE)


def test_the_figures_are_those_that_ptxas_prints(tmp_path):
    with (tmp_path / "log").open("w") as log:
        cubin = compiled(SOURCE, log)
    figures = r"for (\w+)\D+(\d+) bytes stack\D+(\d+) bytes spill\D+(\d+) bytes spill\D+(\d+) reg"
    printed = re.findall(figures, (tmp_path / "log").read_text())
    found = {name: read_kernel(cubin, name.encode()) for name, *_ in printed}
    for name, *numbers in printed:
        stack, stored, loaded, registers = map(int, numbers)
        assert found[name][1:4] == (registers, stack, (stored + loaded) // 4)
    assert found["shift"].spills > 0
    assert found["scale_too"].local_bytes > found["scale_too"].spills == 0


def test_only_a_change_of_its_own_instructions_changes_a_kernels_digest(cubin):
    digest = read_kernel(cubin, b"scale").digest
    edited = "// A comment.\n" + SOURCE.replace("scale(", "triple(").replace("sinf", "cosf")
    assert read_kernel(compiled(edited), b"triple").digest == digest
    assert read_kernel(compiled(SOURCE.replace("*= 3", "*= 5")), b"scale").digest != digest


def test_of_kernels_with_one_name_a_launch_ran_the_one_with_its_registers(cubin):
    other = compiled(SOURCE.replace("scale(", "old(").replace("shift(", "scale("))
    for one in (cubin, other):
        kernel = read_kernel(one, b"scale")
        assert launched([cubin, other], b"scale", kernel.registers, (32, 1, 1)) == {kernel}


def test_what_is_not_a_whole_cubin_with_that_kernel_tells_nothing(cubin):
    assert read_kernel(cubin, b"scal") is None
    for broken in (b"", b".version 8.0", cubin[:64], cubin[: len(cubin) // 2]):
        assert read_kernel(broken, b"scale") is None
