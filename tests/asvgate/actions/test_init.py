"""`asvgate init` on the layouts that projects have, before any proof."""

import json
import subprocess
from importlib import metadata

import pytest

from asvgate import api
from asvgate.project.project import Project
from asvgate.project.pythons import RUNNING, find_python
from tests.support.tools import require_tool
from tests.support.toy import Toy
from tests.workflows.rehearsal import ROOT

ASV = "class Suite:\n    def time_it(self): pass"
PYTEST = "def test_it(\n    sizes: dict[str, int],\n    benchmark,\n): pass"
PYPERF = "import pyperf\ndef time_it(loops): pass\npyperf.Runner().bench_time_func('a', time_it)"
DO_BENCH = "import triton\ndef time_it(): pass\ntriton.testing.do_bench(time_it)"
MARKED = "import pytest\npytestmark = pytest.mark.benchmark\ndef test_it(): pass"
NAMED = '[project]\nname = "widget"\n'


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    toy = Toy(tmp_path)
    toy.git("clean", "-qfdx")

    def write(files, start="."):
        for name, text in files.items():
            toy.write(name, text)
        toy.commit()
        monkeypatch.chdir(toy.path / start)
        return toy

    return write


@pytest.mark.parametrize(
    ("files", "runner", "folder"),
    [
        ({"perf/cases/a.py": ASV}, "asv", "perf/cases"),
        ({"tests/a/test_a.py": PYTEST, "tests/b/test_b.py": PYTEST}, "pytest-benchmark", "tests"),
        ({"bench/io/test_a.py": MARKED}, "pytest-codspeed", "bench"),
        ({"bench/timing.py": ASV, "bench/test_a.py": PYTEST}, "pytest-benchmark", "bench"),
        ({"scripts/perf/a.py": ASV, "tests/test_a.py": PYTEST}, "pytest-benchmark", "tests"),
        ({"benchmarks/run.py": PYPERF}, "pyperf", "benchmarks"),
        (
            {"tutorials/a.py": DO_BENCH, "widget/tune.py": DO_BENCH, "widget/__init__.py": ""},
            "do_bench",
            "tutorials",
        ),
        ({"benchmarks/a.py": ASV, "tests/test_a.py": PYTEST}, "asv", "benchmarks"),
    ],
)
def test_the_suite_is_found_and_a_second_call_writes_nothing(lay_out, files, runner, folder):
    others = {"widget/clock.py": "def time_of_day(): pass", "tests/test_c.py": "def test(a): pass"}
    toy = lay_out({"pyproject.toml": NAMED, **others, **files}, "widget")

    told = api.init(proof=False).summary

    project = Project.load()
    assert (project.settings.runner, project.benchmark_dir) == (runner, toy.path / folder)
    assert (project.config["project"], project.branch) == ("widget", "main")
    assert (project.benchmark_dir / "__init__.py").exists() is (runner == "asv")
    assert told.endswith("asvgate compare main")
    assert ("Left out" in told) is bool(files.keys() & {"scripts/perf/a.py", "benchmarks/a.py"})
    toy.commit()
    api.init(proof=False)
    assert toy.git("status", "--porcelain") == ""


EXTRAS, GROUPS = "[project.optional-dependencies]\n", "[dependency-groups]\n"


@pytest.mark.parametrize(
    ("files", "installed"),
    [
        ({}, " pytest-benchmark"),
        (
            {
                "+": EXTRAS
                + 'dev = ["a", "pytest_benchmark"]\ntest = ["pytest-benchmark", "b", "c"]'
            },
            "[test]",
        ),
        (
            {"+": GROUPS + 'bench = ["a>=2", {include-group = "b"}]\nb = ["pytest-benchmark"]'},
            " 'a>=2' pytest-benchmark",
        ),
        (
            {"+": EXTRAS + 'fast = ["b"]\n' + GROUPS + 'bench = ["Widget[fast]"]'},
            " pytest-benchmark b",
        ),
        (
            {
                "+": GROUPS + 'dev = ["huge", "pytest", "pytest-mock", "PyYAML<9", "gizmo"]',
                "tests/conftest.py": "import yaml, gizmo.part, widget, helper, os, undeclared",
                "tests/helper.py": "",
                "widget.py": "",
            },
            " pytest-benchmark pytest-mock 'PyYAML<9' gizmo",
        ),
        (
            {
                "pytest.ini": "\ufeff[pytest]\r\naddopts = -n 2 --cov -p no:sugar\r\ntrio_mode = 1",
                "+": GROUPS + 'a = ["pytest-trio", "pytest-sugar", "pytest-cov==7"]',
            },
            " pytest-benchmark pytest-cov==7 pytest-xdist pytest-trio",
        ),
        (
            {"requirements/test.txt": "-r a.txt # More.", "requirements/a.txt": "pytest-benchmark"},
            " -r {conf_dir}/requirements/test.txt",
        ),
        (
            {"tests/requirements.txt": "-e .\npytest-benchmark==5 \\\n  --hash=sha256:00"},
            " pytest-benchmark==5",
        ),
        ({"setup.cfg": "[options.extras_require]\ntests =\n  pytest-benchmark"}, "[tests]"),
        ({"setup.py": "E = {'bench': ['pytest-benchmark']}\nsetup(extras_require=E)"}, "[bench]"),
        (
            {"+": '[tool.poetry.group.test.dependencies]\npytest-benchmark = "^4"\nb = "*"'},
            " pytest-benchmark b",
        ),
    ],
)
def test_what_the_benchmarks_need_is_installed_too(lay_out, files, installed):
    others = {name: text for name, text in files.items() if name != "+"}
    pyproject = "\ufeff" + NAMED + files.get("+", "")
    lay_out({"pyproject.toml": pyproject, "tests/test_a.py": PYTEST, **others})
    api.init(proof=False)
    assert Project.load().config["install_command"][-1].partition("{wheel_file}")[2] == installed


@pytest.mark.parametrize(("needed", "borrows"), [("triton", True), ("cupy-absent", False)])
def test_a_gpu_stack_that_is_installed_is_borrowed_and_built_against(lay_out, needed, borrows):
    if not any(metadata.distributions(name="triton")):
        pytest.skip("needs a GPU library in this Python")
    declared = f'dependencies = ["{needed}"]\n[build-system]\nrequires = ["{needed}"]'
    lay_out({"pyproject.toml": NAMED + declared, "bench/a.py": ASV})
    api.init(proof=False)
    project = Project.load()
    assert project.settings.borrow is borrows
    assert ("--no-build-isolation" in project.config["build_command"][0]) is borrows


@pytest.mark.parametrize(
    ("allowed", "versions"), [(">=3.28.1", "3.28"), ("==3.8.*", f"3.8\n{RUNNING}")]
)
def test_the_workflow_has_the_projects_python_and_one_for_asvgate(
    lay_out, monkeypatch, allowed, versions
):
    monkeypatch.setattr("asvgate.project.pythons.get_interpreter", lambda *_, **__: None)
    find_python.cache_clear()
    toy = lay_out({"pyproject.toml": NAMED + f'requires-python = "{allowed}"', "bench/a.py": ASV})

    told = api.init(workflow=True).summary

    find_python.cache_clear()
    assert f"unproved: it needs Python {versions.split()[0]}" in told
    workflow = (toy.path / ".github/workflows/asvgate.yml").read_text()
    assert f"python-version: {json.dumps(versions)}" in workflow


@pytest.mark.parametrize("start", [".", "core"])
def test_a_suite_beside_the_projects_of_a_repository_finds_its_own(lay_out, start):
    files = {"core/setup.py": "", "more/setup.py": "", "benchmarks/core/run.py": PYPERF}
    toy = lay_out({"pyproject.toml": "[tool.ruff]", **files}, start)
    api.init(proof=False)
    project = Project.load()
    assert project.config["repo_subdir"] == "core"
    assert project.benchmark_dir == toy.path / "benchmarks/core"


def test_one_package_of_several_and_code_that_nothing_builds(lay_out, monkeypatch):
    toy = lay_out(
        {"a/setup.py": "", "a/bench/x.py": ASV, "b/__init__.py": "", "go.py": PYPERF}, "a"
    )
    api.init(proof=False)
    assert Project.load().config.items() >= {"repo": "..", "repo_subdir": "a"}.items()

    monkeypatch.chdir(toy.path)
    api.init(runner="pyperf", proof=False)
    assert json.loads((toy.path / "asv.conf.json").read_text())["thin"] == {
        "packages": ["b", "go.py"]
    }


@pytest.mark.parametrize("shards", [1, 3])
def test_what_is_there_stays_and_the_workflow_is_valid(lay_out, shards):
    conf = '// Ours.\n{"version": 1, "repo": "..", "benchmark_dir": "cases"}'
    kept = {"asv/asv.conf.json": conf, "asv/cases/__init__.py": ASV, ".gitignore": "env\r\n*.so"}
    toy = lay_out(kept)

    told = api.init(workflow=True, shards=shards, proof=False).summary

    assert toy.git("status", "--porcelain", "-uall").split("\n") == [
        "M .gitignore",
        "?? .github/workflows/asvgate.yml",
        "?? asv/asvgate.toml",
    ]
    assert (toy.path / ".gitignore").read_bytes() == b"env\r\n*.so\n/asv/html/\n"
    assert "git submodule add" in told
    (toy.path / ".github/asvgate").symlink_to(ROOT)
    done = subprocess.run([require_tool("actionlint")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("files", "options", "complaint"),
    [
        ({"pyproject.toml": NAMED}, {}, "Found no benchmarks"),
        ({"pyproject.toml": "[project", "bench/a.py": ASV}, {}, "Cannot read .*pyproject.toml"),
        ({"pyproject.toml": "project = 1", "bench/a.py": ASV}, {}, r"Cannot read .*\$.project"),
        ({"bench/a.py": ASV}, {}, "no pyproject.toml, setup.py, package or module"),
        ({"bench/a.py": ASV}, {"runner": "nose"}, "one of asv, pytest-benchmark, pytest-cod"),
        ({"bench/a.py": ASV}, {"shards": 2}, "goes with --workflow"),
        ({"pyproject.toml": NAMED + 'requires-python = "<3"', "bench/a.py": ASV}, {}, "Python <3"),
        ({"bench/a.py": ASV}, {"benchmarks": "absent"}, "no folder"),
    ],
)
def test_a_dead_end_is_named_and_nothing_is_written(lay_out, files, options, complaint):
    toy = lay_out(files)
    with pytest.raises(api.UsageError, match=complaint):
        api.init(**options)
    assert toy.git("status", "--porcelain") == ""
