"""Source that a compiler reads, and Python may never run, reaches the cases that launch it."""

import os
import shutil
from importlib.util import find_spec

import pytest

from asvgate import api
from tests.support.selection import edit, reached, start
from tests.support.tools import require_tool

# Each has a module of helpers, a module of kernels, and what each case calls. The edit replaces
# every 2 by 3.
NUMBA = (
    """
    import numba.extending
    SCALE = 2
    def generic(x): pass
    @numba.extending.overload(generic)
    def callee(x): return lambda x: x * 2
    """,
    """
    import numba
    from . import helpers
    @numba.njit(cache=True)
    def body(x): return x * 2
    @numba.njit(cache=True)
    def calling(x): return helpers.generic(x)
    @numba.njit(cache=True)
    def constant(x): return x * helpers.SCALE
    """,
    "{}(1)",
)
WARP = (
    "import warp as wp\nSCALE = wp.constant(2)\n@wp.func\ndef callee(x: int): return x * 2",
    """
    import warp as wp
    from . import helpers
    @wp.kernel
    def body(a: wp.array(dtype=int)): a[0] = 2
    @wp.kernel
    def calling(a: wp.array(dtype=int)): a[0] = helpers.callee(1)
    @wp.kernel
    def constant(a: wp.array(dtype=int)): a[0] = helpers.SCALE
    def launch(kernel):
        wp.launch(kernel, 1, [a := wp.zeros(1, dtype=int, device="cpu")], device="cpu")
        return int(a.numpy()[0])
    """,
    "kernels.launch({})",
)
TRITON = (
    "import triton, triton.language as tl\nSCALE = tl.constexpr(2)\n"
    "@triton.jit\ndef callee(x): return x * 2",
    """
    import triton, triton.language as tl
    from .helpers import SCALE, callee
    @triton.jit
    def body(p): tl.store(p, 2)
    @triton.jit
    def calling(p): tl.store(p, callee(tl.load(p)))
    @triton.jit
    def constant(p): tl.store(p, SCALE)
    """,
    "len({}.cache_key)",  # Triton launches nothing without a GPU.
)
PLAIN = """
from . import helpers
def body(x): return x * 2
def calling(x): return helpers.callee(x)
def constant(x): return x * helpers.SCALE
"""
HELPERS = "import {}\nSCALE = 2\ndef callee(x): return x * 2"
JAX = HELPERS.format("jax"), PLAIN, "float(helpers.jax.jit({})(1))"
COMPILE = (
    HELPERS.format("torch"),
    PLAIN,
    "float(helpers.torch.compile({}, backend='eager', fullgraph=True)(helpers.torch.ones(1)))",
)
SCRIPT = (
    HELPERS.format("torch"),
    """
    import torch
    from . import helpers
    class Doubling(torch.nn.Module):
        def forward(self, x): return self.inner(x)
        def inner(self, x): return x * 2
    body = Doubling()
    def calling(x): return helpers.callee(x)
    def constant(x): return x * helpers.SCALE
    """,
    "float(helpers.torch.jit.script({})(helpers.torch.ones(1)))",
)
LIBRARIES = {
    "triton": ("triton", TRITON),
    "numba": ("numba", NUMBA),
    "warp": ("warp", WARP),
    "jax": ("jax", JAX),
    "torch.compile": ("torch", COMPILE),
    "TorchScript": ("torch", SCRIPT),
}
KEEP_WHAT_THEY_COMPILE = ("numba", "warp")


@pytest.mark.parametrize(
    "title", ["triton", *(pytest.param(n, marks=pytest.mark.lengthy) for n in [*LIBRARIES][1:])]
)
def test_a_kernel_its_callee_and_its_constant_reach_the_cases_that_use_them(toy, title):
    library, (helpers, kernels, call) = LIBRARIES[title]
    if not find_spec(library):
        assert not os.environ.get("ASVGATE_REQUIRE_TOOLS")
        pytest.skip(f"needs {library}")
    names = ("body", "calling", "constant")
    suite = "from toy import helpers, kernels\ndef track_bystander(): return 1\n" + "".join(
        f"def track_{name}(): return {call.format(f'kernels.{name}')}\n" for name in names
    )
    files = {"toy/helpers.py": helpers, "toy/kernels.py": kernels}
    base = start(toy, files | {"toy/__init__.py": "", "benchmarks/suite.py": suite})
    start(toy, {name: text.replace("2", "3") for name, text in files.items()})

    for _ in range(1 + (library in KEEP_WHAT_THEY_COMPILE)):
        shutil.rmtree(toy.path / ".asv/env/footprints", ignore_errors=True)
        cases = api.compare(base, dry_run=True).cases
        found = {case.name.rpartition("_")[2]: case.reached_by for case in cases}
        body = "Doubling.inner" if title == "TorchScript" else "body"
        assert f"toy/kernels.py: {body}" in found["body"]
        assert "toy/helpers.py: callee" in found["calling"]
        assert "toy/helpers.py: SCALE" in found["constant"]
        assert found["bystander"] == ()


def test_a_kernel_reaches_what_is_registered_for_its_names_but_no_test_with_such_a_parameter(toy):
    library = """
    import pytest
    def overload(name): return lambda function: function
    def kernel(x): return x.size
    @overload("size")
    def registered(x): return 2
    def tested(): return 4
    @pytest.mark.parametrize("size", [1])
    def test_it(size): assert tested()
    """
    suite = "import inspect, toy\ndef track_compiled(): return len(inspect.getsource(toy.kernel))"
    base = start(toy, {"toy/__init__.py": library, "benchmarks/suite.py": suite})

    edit(toy, base, "toy/__init__.py", "2", "3")
    assert reached(base)[0] == {"compiled"}
    edit(toy, base, "toy/__init__.py", "4", "5")
    assert reached(base)[0] == set()


@pytest.mark.lengthy
def test_inductor_neither_widens_a_footprint_nor_hides_a_lowering_in_its_cache(toy):
    pytest.importorskip("torch")
    require_tool("g++")
    require_tool("openssl")
    assert " " in str(toy.path)  # Inductor cannot compile in a cache with such a path.
    lowerings = """
    import torch
    from torch._inductor.lowering import lowerings
    def as_product(x): return lowerings[torch.ops.aten.mul.Tensor](x, -1)
    lowerings[torch.ops.aten.neg.default] = as_product
    """
    suite = """
    import torch
    from toy import kernels, lowerings
    def run(kernel): return float(torch.compile(kernel)(torch.ones(64)).sum())
    def track_doubled(): return run(kernels.doubled)
    def track_first(): return run(kernels.negated)
    def track_second(): return run(kernels.negated)
    def track_third(): return run(kernels.negated)
    """
    files = {
        "toy/__init__.py": "",
        "toy/kernels.py": "def doubled(x): return x * 2\ndef negated(x): return -x",
        "toy/lowerings.py": lowerings,
        "benchmarks/suite.py": suite,
    }
    base = start(toy, files)

    edit(toy, base, "toy/kernels.py", "2", "3")
    assert reached(base)[0] == {"doubled"}
    edit(toy, base, "toy/lowerings.py", "-1", "-2")
    assert reached(base)[0] == {"first", "second", "third"}


def test_cuda_source_in_a_string_a_file_or_a_header_reaches_the_cases_that_compile_it(toy):
    pytest.importorskip("cuda.bindings.nvrtc")
    library = """
    import pathlib
    from cuda.bindings import nvrtc
    HERE = pathlib.Path(__file__).parent
    STRING = "__global__ void k(int *p) { *p = 2; }"
    def compiled(source):
        _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"k.cu", 0, [], [])
        assert not any(nvrtc.nvrtcCompileProgram(program, 1, [f"-I{HERE}".encode()]))
        return nvrtc.nvrtcGetPTXSize(program)[1]
    """
    suite = """
    import toy
    def track_string(): return toy.compiled(toy.STRING)
    def track_file(): return toy.compiled((toy.HERE / "k.cu").read_text())
    def track_header(): return toy.compiled('#include "k.cuh"')
    """
    kernel = "__global__ void k(int *p) { *p = 2; }"
    files = {"toy/__init__.py": library, "toy/k.cu": kernel, "toy/k.cuh": kernel}
    base, found = start(toy, files | {"benchmarks/suite.py": suite}), {}
    for name in files:
        edit(toy, base, name, "= 2", "= 3")
        found[name] = reached(base)[0]
    # NVRTC opens the header unseen, so any case may have.
    assert list(found.values()) == [{"string"}, {"file"}, {"string", "file", "header"}]
