"""A project that depends on others in its repository is measured with each commit's own."""

import os
from pathlib import Path

import pytest

from asvgate import api
from asvgate.project.project import Project
from tests.support import wheels

BACKEND = f"""
import pathlib, runpy, tomllib
def build_wheel(folder, *_, **__):
    project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
    name, needs = project["name"], project["dependencies"]
    write = runpy.run_path({wheels.__file__!r})["write_wheel"]
    return write(pathlib.Path(folder), name, "1", open(name + ".py").read(), needs).name
"""
PYPROJECT = """
[build-system]
requires = ["packaging"]
build-backend = "backend"
backend-path = ["."]
[project]
name = "{}"
dependencies = {}
"""
WORKSPACE = """
[tool.uv]
workspace.members = [".", "packages/*"]
sources = {middle.workspace = true, Core.workspace = true, unused.workspace = true}
"""


@pytest.fixture
def toy(toy):
    """The project in packages/app needs `middle`, which needs `core`."""
    toy.git("clean", "-qfdx")
    index = wheels.repack_installed(toy.scratch / "wheels", ["asv-runner", "build", "wheel"])
    wheels.write_wheel(index, "pympler", "1", "raise ImportError")
    wheels.write_wheel(index, "middle", "2", "VALUE = 7")
    toy.env = {name: value for name, value in toy.env.items() if not name.startswith("PIP_")}
    toy.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(index), "PIP_CONFIG_FILE": os.devnull}
    for name, need in {"app": "middle", "middle": "core", "core": "", "unused": ""}.items():
        toy.write(f"packages/{name}/backend.py", BACKEND)
        toy.write(f"packages/{name}/pyproject.toml", PYPROJECT.format(name, need.split()))
        toy.write(f"packages/{name}/{name}.py", f"from {need} import *" if need else "VALUE = 1")
    toy.write("pyproject.toml", WORKSPACE)
    toy.write("packages/app/benchmarks/a.py", "import app\ndef track_it(): return app.VALUE")
    toy.commit()
    toy.enter()
    os.chdir("packages/app")
    return toy


@pytest.mark.lengthy
def test_a_slowdown_in_a_member_of_the_workspace_fails(toy):
    assert "also builds its own middle, core." in api.init().summary
    quick = toy.commit()
    toy.write("packages/core/core.py", "VALUE = 3")
    slow = toy.commit()

    assert api.compare(quick, slow, explain=False).status == 1
    (case,) = api.compare(slow, toy.commit(), explain=False).cases
    assert case.verdict == "unaffected"
    (case,) = api.compare(slow, quick, explain=False).cases
    assert (case.before, case.after) == (3, 1)


@pytest.mark.lengthy
def test_a_member_that_does_not_build_comes_from_the_index_in_plain_sight(toy):
    toy.write("packages/core/backend.py", "raise SystemExit('needs a compiler')")
    told = api.init().summary
    assert "ran 1 of them" in told
    assert "Changes to middle, core are not measured" in told


@pytest.mark.parametrize(
    ("declared", "is_built"),
    [
        ('[tool.uv.sources]\nmiddle = {path = "../middle", editable = true}', True),
        ('[tool.poetry.dependencies]\nmiddle = {path = "../middle", develop = true}', True),
        ('[tool.uv.sources]\nmiddle = {path = "../../../outside"}', False),
        ('[tool.uv.sources]\nmiddle = [{index = "other"}]', False),
    ],
)
def test_a_path_in_the_repository_is_a_source_too(toy, declared, is_built):
    toy.write("pyproject.toml", "")
    (toy.path.parent / "outside").mkdir()
    (toy.path.parent / "outside/setup.py").touch()
    Path("pyproject.toml").write_text(PYPROJECT.format("app", ["middle"]) + declared)
    api.init(proof=False)
    added = Project.load().config["install_command"][0].partition("{wheel_file}")[2]
    assert added == " {build_dir}/../middle" * is_built
