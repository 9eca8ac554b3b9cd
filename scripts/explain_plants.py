"""Plants slowdowns with known causes in a scratch project, and checks what `explain` says of each.

With --identical N it also explains a commit that only adds a comment, N times over. The plants for
CUDA need torch, CuPy, Triton, Warp and cuda.core.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from asvgate import api
from asvgate.output.explanations import in_full
from asvgate.project.git import ANONYMOUS, Git


class Plant(NamedTuple):
    module: str
    """Defines `run()`. It has «before|after» where the two commits differ."""
    cause: str
    """What the summary must match."""
    kind: str = "time"


_RECORDS = "RECORDS = [{'id': n, 'tags': ['a', 'b']} for n in range(200)]\n"
CPU = {
    "deepcopy": Plant(
        f"import copy\n{_RECORDS}def run():\n    return [«dict|copy.deepcopy»(r) for r in RECORDS]",
        r"200 more calls of copy\.deepcopy",
    ),
    "lost_cache": Plant(
        "import functools\n«@functools.cache|»\ndef table(n):\n"
        "    return [i * i for i in range(n)]\ndef run():\n"
        "    return sum(table(100)[i] for i in range(50))",
        r"50 more calls of \S+\.table",
    ),
    "linear_search": Plant(
        "def known(keys):\n    seen = «set|list»(keys)\n    found = 0\n    for key in keys:\n"
        "        found += key in seen\n    return found\ndef run():\n    return known(range(400))",
        r"more in \S+\.known .*changed",
    ),
    "slower_library_call": Plant(
        f"import json\n{_RECORDS}def run():\n    return json.dumps(RECORDS«|, indent=1»)",
        r"more in json\.dumps",
    ),
    "twice": Plant(
        "def work():\n    return sorted(range(2000), key=abs)\ndef run():\n    «pass|work()»\n"
        "    return work()",
        r"1 more call of \S+\.work",
    ),
    "array_copy": Plant(
        "import numpy as np\nX = np.ones(1 << 18)\ndef run():\n"
        "    return np.«asarray|array»(X)[::64].sum()",
        r"1 more call of numpy\.array",
    ),
    "small_among_large": Plant(
        f"import json, os\n{_RECORDS}def run():\n    for n in range(«0|40»):\n"
        "        os.stat('.')\n    return json.loads(json.dumps(RECORDS))",
        r"40 more calls of os\.stat",
    ),
    "compiled": Plant(
        "import ctypes, pathlib\n"
        "LIBRARY = ctypes.CDLL(str(pathlib.Path(__file__).with_name('libwork.so')))\n"
        "def run():\n    return LIBRARY.work()",
        r"compiled code of checksum",
    ),
    "peak": Plant(
        "def run():\n    small = b'x' * (8 << 20)\n    return len(b'y' * («1|64» << 20) + small)",
        r"allocates .* more, from \S+ \(\S+:3\)",
        "peakmem",
    ),
    "object": Plant(
        "def run():\n    scratch = [0] * 500_000\n    return [None] * «1_000|90_000»",
        r"allocates .* more, from \S+ \(\S+:3\)",
        "mem",
    ),
}
_NATIVE = """
static volatile unsigned sink;
__attribute__((noinline)) void scale(void) { for (int i = 0; i < 200000; i++) sink *= 3; }
__attribute__((noinline)) void checksum(void) {
    for (int i = 0; i < «50000|600000»; i++) sink ^= i;
}
int work(void) { scale(); checksum(); return sink; }
"""

_TORCH = "import torch\nX = torch.rand(1 << 20, device='cuda')\n"
_WAIT = "\n    torch.cuda.synchronize()"
_SPIN = (
    'SOURCE = \'extern "C" __global__ void relax(float* x, int n) { int i = blockIdx.x * '
    "blockDim.x + threadIdx.x; for (; i < 1 << 20; i += gridDim.x * blockDim.x) "
    "for (int k = 0; k < n; k++) x[i] = sinf(x[i]); }'\n"
)
_CUPY = f"import cupy, numpy\n{_SPIN}X = cupy.ones(1 << 20, 'f4')\n"
GPU = {
    "item": Plant(
        f"{_TORCH}def run():\n    for _ in range(20):\n"
        f"        «pass|X[0].item()»\n        X * 2{_WAIT}",
        r"waits for the GPU 20 more times, from \S+ \(\S+:5\)",
    ),
    "clone": Plant(
        f"{_TORCH}def run():\n    for _ in range(20):\n        torch.relu(X«|.clone()»){_WAIT}",
        r"20 more copies from device to device",
    ),
    "pageable": Plant(
        f"{_TORCH}HOST = torch.rand(1 << 20)«.pin_memory()|»\ndef run():\n"
        f"    X.copy_(HOST, non_blocking=True){_WAIT}",
        r"pageable host to device, where it used pinned",
    ),
    "allocation": Plant(
        f"{_TORCH}def run():\n    «pass|torch.cuda.empty_cache()»\n    X.repeat(16){_WAIT}",
        r"allocates GPU memory 1 more time",
    ),
    "unfused": Plant(
        f"{_TORCH}def run():\n    for _ in range(20):\n"
        f"        «torch.addcmul(X, X, X)|X + X * X»{_WAIT}",
        r"launches 20 more kernels",
    ),
    "recompilation": Plant(
        f"import functools\nfrom cuda.core import *\n{_SPIN}D = Device()\nD.set_current()\n"
        "S = D.create_stream()\nX = D.allocate(4 << 20, stream=S)\n«@functools.cache|»\n"
        "def kernel():\n    program = Program(SOURCE, 'c++', ProgramOptions(arch=f'sm_{D.arch}'))\n"
        "    return program.compile('cubin').get_kernel('relax')\ndef run():\n"
        "    launch(S, LaunchConfig(grid=64, block=256), kernel(), int(X.handle), 0)\n    S.sync()",
        r"compiles or loads GPU code 1 more time",
    ),
    "slower_kernel": Plant(
        "import triton, triton.language as tl\n"
        f"{_TORCH}@triton.jit\ndef smooth(x):\n"
        "    at = x + tl.program_id(0) * 1024 + tl.arange(0, 1024)\n    value = tl.load(at)\n"
        "    for _ in range(«50|200»):\n        value = tl.sin(value)\n    tl.store(at, value)\n"
        f"def run():\n    smooth[(1024,)](X){_WAIT}",
        r"more on the GPU in the kernel smooth.*machine code changed(?!.*spill)",
    ),
    "spills": Plant(
        "import torch, triton, triton.language as tl\nX = torch.rand(1 << 24, device='cuda')\n"
        "@triton.jit\ndef normalise(x):\n    STEP: tl.constexpr = «1024|16384»\n"
        "    row, total = x + tl.program_id(0) * 16384 + tl.arange(0, STEP), 0.0\n"
        "    for at in range(0, 16384, STEP):\n        total += tl.sum(tl.load(row + at))\n"
        "    for at in range(0, 16384, STEP):\n"
        "        tl.store(row + at, tl.load(row + at) / total)\n"
        f"def run():\n    normalise[(1024,)](X, num_warps=1){_WAIT}",
        r"kernel normalise.*now spills registers",
    ),
    "memset": Plant(
        "import cupy\nX = cupy.ones(1 << 26, 'f4')\ndef run():\n"
        "    «pass|X.data.memset_async(0, X.nbytes)»\n    cupy.cuda.Device().synchronize()",
        r"1 more memset \(\+256 MiB\)",
    ),
    "launch_shape": Plant(
        f"{_CUPY}K = cupy.RawKernel(SOURCE, 'relax')\n"
        f"def run():\n    K((«1024|16»,), (256,), (X, numpy.int32(10)))\n"
        "    cupy.cuda.Device().synchronize()",
        r"kernel relax, launched as <<<16, 256>>> in place of <<<1024, 256>>>.*code is the same",
    ),
    "read_back": Plant(
        "import warp as wp\nX = wp.zeros(1 << 18, dtype=float, device='cuda')\n@wp.kernel\n"
        "def grow(x: wp.array(dtype=float)):\n    x[wp.tid()] += 1.0\ndef run():\n"
        "    wp.launch(grow, len(X), [X])\n    «pass|X.numpy()»\n    wp.synchronize()",
        r"device to pageable host.*\(\S+:8\)",
    ),
}
_BENCHMARK = """
class {name}:
    def setup(self):
        from plants import {name}
        self.run = {name}.run

    def {kind}_run(self):
        return self.run()
"""


def write_project(root: Path, plants: dict[str, Plant]) -> None:
    """With the tags `base`, `same` and `planted`."""
    config = {
        "version": 1,
        "project": "plants",
        "repo": ".",
        "branches": ["main"],
        "plugins": [".asvgate.plugin"],
        "environment_type": "thin",
        "thin": {"packages": ["plants"]},
        "launch_method": "forkserver",
    }
    suite = "".join(_BENCHMARK.format(name=name, kind=each.kind) for name, each in plants.items())
    # As in most suites, heavy libraries are imported once, before any case is forked.
    imports = "import torch\n" * any("torch" in each.module for each in plants.values())
    files = {
        ".gitignore": "env\n__pycache__\n",
        "asv.conf.json": json.dumps(config),
        "benchmarks/__init__.py": "",
        "benchmarks/b.py": imports + suite,
        "plants/__init__.py": "",
        "plants/work.c": _NATIVE,
        **{f"plants/{name}.py": each.module + "\n" for name, each in plants.items()},
    }
    git = Git(root)
    for tag, side in (("base", 1), ("same", 1), ("planted", 2)):
        for name, text in files.items():
            comment = "# A comment.\n" * (
                tag == "same" and name.endswith(".py") and "plants" in name
            )
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(comment + re.sub(r"«(.*?)\|(.*?)»", rf"\{side}", text))
        compiler = ["cc", "-O1", "-shared", "-fPIC", "work.c", "-o", "libwork.so"]
        subprocess.run(compiler, cwd=root / "plants", check=True)
        git.run("init", "-qb", "main")
        git.run("add", ".")
        git.run("commit", "-qm", tag, env=ANONYMOUS)
        git.run("tag", tag)


def main(plants: dict[str, Plant], identical: int, time_budget: float) -> int:
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), plants)
        config = Path(folder, "asv.conf.json")
        found = named = 0
        started = time.monotonic()
        result = api.explain("base", "planted", config=config, bench=".", time_budget=time_budget)
        for case in result.cases:
            summary = case.explanation.summary if case.explanation else ""
            is_found = bool(re.search(plants[case.name.split(".")[1]].cause, summary))
            found += is_found
            print(f"{'found' if is_found else 'MISSED'}: {case.name} is {case.verdict}", case.note)
            print(in_full(case.explanation), end="\n\n", flush=True)
        print(f"{found} of {len(plants)} causes found, in {time.monotonic() - started:.0f} s.")
        for _ in range(identical):
            result = api.explain("base", "same", config=config, bench=".", time_budget=time_budget)
            for case in result.cases:
                each = case.explanation
                if each is None or each.missing or each.cause or in_full(each) != each.summary:
                    named += 1
                    print(f"NOT EMPTY: {case.name} is {case.verdict}", in_full(each), flush=True)
        print(
            f"{named} of {identical * len(plants)} explanations of identical code were not empty."
        )
    return int(found < len(plants) or named > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("where", choices=["cpu", "gpu"])
    parser.add_argument("-b", "--bench", default="", metavar="REGEX", help="only these plants")
    parser.add_argument("--identical", type=int, default=0, metavar="N")
    parser.add_argument("--time-budget", type=float, default=20, metavar="SECONDS")
    arguments = parser.parse_args()
    every = CPU if arguments.where == "cpu" else GPU
    chosen = {name: each for name, each in every.items() if re.search(arguments.bench, name)}
    sys.exit(main(chosen, arguments.identical, arguments.time_budget))
