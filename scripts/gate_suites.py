"""Ordinary asv projects on which the gate is timed and its pairs are recorded."""

import json
from pathlib import Path

from asvgate.project.git import Git
from gate_trials import Scratch

_CONFIG = {
    "version": 1,
    "project": "work",
    "repo": ".",
    "branches": ["main"],
    "plugins": [".asvgate.plugin"],
    "environment_type": "thin",
    "thin": {"packages": ["work"]},
    "launch_method": "forkserver",
}
_SPIN = """
import time

def spin(turns):
    for _ in range(turns):
        pass

def busy(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass
"""
_OPERATIONS = {
    "add": "x + 1",
    "softmax": "x.softmax(0)",
    "mean": "x.mean()",
    "top": "x.topk(8)",
    "narrow": "x.bfloat16()",
    "running": "x.cumsum(0)",
    "gelu": "torch.nn.functional.gelu(x)",
    "dot": "x.dot(x)",
}
_TORCH = "import torch\n" + "".join(f"def {n}(x): return {c}\n" for n, c in _OPERATIONS.items())
_ON_THE_GPU = """
class {name}:
    params = {sizes}
    def setup(self, size):
        time.sleep({wait})
        self.x = torch.rand(size, device="cuda")
        work.{name}(self.x)
        torch.cuda.synchronize()
    def time_hundred(self, size):
        for _ in range(100):
            work.{name}(self.x)
        torch.cuda.synchronize()
"""
HARMLESS = "\n# A comment.\nimport fractions\n_SPARE = [bytearray(size) for size in range(3000)]\n"
"""Edits that change no benchmark's work, but do move things in memory."""


def _classes(count: int, methods: int, setup: str, body: str) -> str:
    timed = "".join(f"    def time_{n}(self): {body}\n" for n in range(methods))
    prepared = f"    def setup(self): {setup}\n" if setup else ""
    return "import work\n" + "".join(f"class C{n}:\n{prepared}{timed}" for n in range(count))


def _on_the_gpu(names: list[str], sizes: list[int], wait: float) -> str:
    classes = (_ON_THE_GPU.format(name=name, sizes=sizes, wait=wait) for name in names)
    text = "import time, torch, work\n" + "".join(classes)
    return text.replace("        time.sleep(0)\n", "")


SUITES = {
    "cpu": (f"{_SPIN}busy(0.5)\n", _classes(10, 4, "self.turns = 30_000", "work.spin(self.turns)")),
    "trivial": (_SPIN, _classes(100, 5, "", "work.spin(10)")),
    "slow-setup": (_SPIN, _classes(1, 2, "work.busy(2)", "work.spin(300_000)")),
    "torch": (_TORCH, _on_the_gpu([*_OPERATIONS], [256, 16_384, 1_048_576], 0)),
    "torch-slow-setup": (_TORCH, _on_the_gpu(["softmax"], [1_048_576], 2)),
}
"""The package and the benchmarks of each."""


def many_modules(modules: int = 60, cases: int = 5) -> dict[str, str]:
    """The files of a wide project. Each module of the suite times one module of the package."""
    names = [f"m{number:02}" for number in range(modules)]
    files = {"work/__init__.py": f"from . import {', '.join(names)}\n"}
    for name in names:
        files[f"work/{name}.py"] = "def spin(turns):\n    for _ in range(turns):\n        pass\n"
        timed = (f"def time_{n}(): work.{name}.spin({20_000 + n})\n" for n in range(cases))
        files[f"benchmarks/{name}.py"] = "import work\n" + "".join(timed)
    return files


def make_project(folder: Path, package: str, suite: str) -> Scratch:
    """With one commit."""
    Git(folder).run("init", "-q", "-b", "main", "project")
    project = Scratch(folder / "project")
    files = {"work/__init__.py": package, "benchmarks/suite.py": suite}
    project.commit(files | {"benchmarks/__init__.py": "", "asv.conf.json": json.dumps(_CONFIG)})
    return project
