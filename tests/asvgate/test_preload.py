"""The fork server's imports, in an image that has no bytecode and may write none."""

import json
import os
from pathlib import Path

PRELOAD = Path(__file__).parents[2] / "benchmarks" / "_preload.py"
SUITE = """
import sys

def track_release():
    return sys.modules["torch"].RELEASE

def track_is_as_usual():
    return int(sys.pycache_prefix is None and sys.dont_write_bytecode)
"""


def test_bytecode_is_kept_for_the_stack_alone_and_does_not_hide_an_upgrade(toy):
    site = toy.scratch / "site"
    for name in ("torch", "triton", "cupy", "cuda"):
        (site / name).mkdir(parents=True)
        (site / name / "__init__.py").touch()
    toy.write("benchmarks/_preload.py", PRELOAD.read_text())

    for release in (1, 2):
        (site / f"torch-{release}.dist-info").mkdir()
        (site / "torch/__init__.py").write_text(f"RELEASE = {release}")
        os.utime(site / "torch/__init__.py", (1, 1))
        env = {"ASV_PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        commit = toy.commit(library=f"# {release}", suite=SUITE)
        assert toy.asvgate("run", "main^!", env=env).status == 0

        (path,) = toy.path.glob(f"results/*/{commit[:8]}-*.json")
        results = json.loads(path.read_text())["results"]
        assert results["suite.track_release"][0] == [release]
        assert results["suite.track_is_as_usual"][0] == [1]
        kept = toy.path.glob(".asv/env/sides/00/*/bytecode/**/torch/*.pyc")
        assert len([*kept]) == release
    assert not [*site.rglob("*.pyc")]
