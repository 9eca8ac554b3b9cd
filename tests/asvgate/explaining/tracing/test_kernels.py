"""What is said of a kernel and of GPU memory, under a scripted driver and on a real GPU."""

import importlib
import textwrap

import pytest

from asvgate.explaining.tracing.inside.cubins import read_kernel
from asvgate.model.explanation import CopyChange, GpuMemory, KernelResources
from tests.asvgate.explaining.tracing.test_tracers import MIB, commit_both, counts

NORMALISE = """\
import triton, triton.language as tl

@triton.jit
def normalise(x, N: tl.constexpr):
    at = x + tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(at)
    tl.store(at, row / tl.sum(row))
"""
SCRIPTED = """\
import ctypes, os, pathlib
folder = pathlib.Path(os.environ["TOY_LIBRARIES"])
cuda = ctypes.CDLL(str(folder / "libcupti.so.13"))
"""
SUITE = "import toy\ndef time_it():\n    toy.run()\n"


def test_a_triton_kernel_that_is_loaded_on_import_is_explained_by_its_spills(
    toy, explain, scripted_gpu, scripted_driver, monkeypatch
):
    triton = pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(toy.scratch / "triton"))
    monkeypatch.syspath_prepend(toy.scratch)
    (toy.scratch / "normalising.py").write_text(NORMALISE)
    function = importlib.import_module("normalising").normalise
    source = triton.compiler.ASTSource(function, {"x": "*fp32", "N": "constexpr"}, {"N": 4096})
    target, kernels = triton.backends.compiler.GPUTarget("cuda", 90, 32), []
    for side, options in enumerate(({}, {"maxnreg": 24})):
        cubin = triton.compile(source, target, options).asm["cubin"]
        scripted_driver.with_name(f"{side}.cubin").write_bytes(cubin)
        kernels.append(read_kernel(cubin, b"normalise"))
    roomy, cramped = kernels
    library = f"""
    cubin = (folder / "«0|1».cubin").read_bytes()
    cuda.load_module(cubin, len(cubin))
    def run():
        cuda.launch_kernel(b"normalise", «{roomy.registers}|24», 8, «1_000_000|2_000_000_000»)
        cuda.fill(«64|4096»)
    """
    commit_both(toy, SCRIPTED + textwrap.dedent(library), SUITE)
    found = explain(time_it=(20, 22))["time_it"]
    assert "2 s more on the GPU in the kernel normalise" in found.summary
    assert f"now spills registers: 0 -> {cramped.spills} spill instructions" in found.summary
    (kernel,) = found.kernels
    assert kernel.resources_before == KernelResources(roomy.registers, 0, 0, 1024)
    assert kernel.resources_after == KernelResources(24, cramped.spills, cramped.local_bytes, 1024)
    assert found.copies == (CopyChange("memset", 1, 1, 64, 4096),)


def test_peak_gpu_memory_is_what_is_held_and_the_most_that_a_call_adds(toy, explain, scripted_gpu):
    library = """
    cuda.release(cuda.allocate(500))
    cuda.allocate(10)
    def run():
        cuda.allocate(90_000)  # More than the card has.
        for _ in range(3):
            cuda.release(cuda.allocate(«2|30»))
    """
    commit_both(toy, SCRIPTED + textwrap.dedent(library), SUITE)
    found = explain(time_it=(20, 22))["time_it"]
    assert found.gpu_memory == (GpuMemory("driver", 12 * MIB, 40 * MIB),)


def test_a_cupti_that_crashes_before_the_setup_does_not_cost_the_python_part(
    toy, explain, scripted_gpu
):
    toy.env["TOY_CUPTI_CRASHES"] = "1"
    commit_both(toy, SCRIPTED + "def run(): «pass|abs(0)»", SUITE)
    found = explain(time_it=(20, 40))["time_it"]
    assert counts(found)["abs"] == (0, 1)
    assert found.missing[0].startswith("CUDA was not traced")


@pytest.fixture
def real_gpu(toy):
    for library in ("torch", "triton", "cupy"):
        pytest.importorskip(library)
    del toy.env["CUDA_VISIBLE_DEVICES"]


@pytest.mark.gpu
def test_a_real_triton_kernel_is_explained_by_its_spills(toy, explain, real_gpu):
    library = """
    import torch
    X = torch.rand(1 << 24, device="cuda")
    normalise[(1,)](X, 128)  # Another kernel of the same name.
    def run():
        normalise[(1024,)](X, 16384, num_warps=«16|1»)
        torch.cuda.synchronize()
    """
    commit_both(toy, NORMALISE + textwrap.dedent(library), SUITE)
    found = explain(time_it=(6e-5, 2e-4))["time_it"]
    assert "now spills registers" in found.summary, found
    before, after = found.kernels[0].resources_before, found.kernels[0].resources_after
    assert before.spills == before.local_bytes == 0 < before.shared_bytes
    assert min(after.spills, after.local_bytes) > 0


@pytest.mark.gpu
def test_torchs_kernel_is_the_same_on_more_data_and_each_allocator_has_its_peak(
    toy, explain, real_gpu
):
    library = """\
    import cupy, torch
    X = torch.rand(«16|64» << 20, device="cuda")
    torch.empty(1 << 30, device="cuda"), cupy.empty(1 << 30, "u1")  # The pools keep these.
    def run():
        X * 2
        cupy.empty(«8|24» << 20, "u1").data.memset_async(0, «1|2» << 10)
        cupy.cuda.runtime.free(cupy.cuda.runtime.malloc(«6|10» << 20))
    """
    commit_both(toy, textwrap.dedent(library), SUITE)
    found = explain(time_it=(3e-4, 5e-4))["time_it"]
    assert "machine code is the same" in found.summary, found
    assert found.copies == (CopyChange("memset", 1, 1, 1024, 2048),)
    assert found.gpu_memory == (
        GpuMemory("torch", 128 * MIB, 512 * MIB),
        GpuMemory("CuPy", 8 * MIB, 24 * MIB),
        GpuMemory("driver", 6 * MIB, 10 * MIB),
    )
