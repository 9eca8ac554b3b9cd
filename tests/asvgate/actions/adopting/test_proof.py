"""`asvgate init` builds and runs before it writes. Nothing builds these projects, to be quick."""

import json
import re

import pytest

from asvgate import api
from tests.support.wheels import write_wheel

SUITE = "import widget\ndef time_it(): widget.work()\n"


@pytest.fixture
def toy(toy):
    """It has no commit yet."""
    toy.git("clean", "-qfdx")
    toy.write("widget/__init__.py", "def work(): pass")
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    toy.env["ASVGATE_WHEELS"] = str(toy.scratch / "wheels")
    toy.enter()
    return toy


def files(toy):
    return sorted(p.name for p in toy.path.rglob("*") if p.is_file() and ".git" not in p.parts)


def test_the_working_tree_is_proved_and_a_case_that_fails_is_told(toy):
    toy.write("benchmarks/a.py", SUITE + "def time_broken(): 1 / 0")

    told = api.init().summary

    assert "Found 2 cases for asv in benchmarks/, and ran 1 of them." in told
    assert "takes under a minute" in told
    assert "a.time_broken fails: ZeroDivisionError" in told
    toy.write("asvgate.toml", told.partition("leave it out in asvgate.toml: ")[2].splitlines()[0])
    toy.commit()
    result = api.compare("main", quick=True)
    assert (result.status, [case.name for case in result.cases]) == (0, ["a.time_it"])
    assert "asvgate.toml excludes a.time_broken." in result.notices


def test_a_suite_that_does_not_import_is_named_with_the_line_to_add_and_nothing_is_left(toy):
    toy.write("benchmarks/a.py", "import absent\n" + SUITE)
    before = files(toy)
    with pytest.raises(api.CannotMeasure, match=r'(?s)does not import.*benchmark = \["absent"\]'):
        api.init()
    assert files(toy) == before


def test_a_need_that_only_running_shows_is_taken_from_what_the_project_declares(toy):
    for version in ("1", "2"):
        write_wheel(toy.scratch / "wheels", "gadget", version, "")
    toy.write("requirements-dev.txt", "gadget\nunobtainable")
    toy.write("benchmarks/a.py", SUITE + "def time_late(): import gadget")
    assert "ran all of them" in api.init().summary
    assert '"gadget"' in (toy.path / "asv.conf.json").read_text()


@pytest.mark.lengthy
def test_what_only_looks_like_a_suite_gives_way_to_what_pytest_finds(toy):
    toy.write("bench/helpers.py", "def bench_all(benchmark): pass\ndef time_it(f): pass")
    toy.write("tests/test_a.py", "def test_it(benchmark): benchmark(int)")
    assert "Found 1 case for pytest-benchmark in tests/" in api.init().summary


@pytest.mark.lengthy
def test_a_test_that_does_not_end_is_excluded_in_plain_sight(toy, monkeypatch):
    monkeypatch.setattr("asvgate.actions.adopting.proof._limit", lambda draft: 15)
    monkeypatch.setattr("asvgate.actions.adopting.proof._SAMPLING_SECONDS", 0)
    tests = "import time\ndef test_{}(benchmark): benchmark.pedantic(time.sleep, [{}])\n"
    toy.write("tests/test_a.py", tests.format("short", 0) + tests.format("long", 600))

    assert "Excluded test_a.test_long," in api.init().summary

    toy.commit()
    assert [case.name for case in api.compare("main", quick=True).cases] == ["test_a.test_short"]


def test_a_suite_that_this_machine_skips_is_written_and_called_unproved(toy):
    toy.write("benchmarks/a.py", SUITE + "def setup(): raise NotImplementedError('needs a GPU')")
    assert re.search("unproved: those tried are skipped .*needs a GPU", api.init().summary)
    assert (toy.path / "asv.conf.json").exists()


@pytest.mark.lengthy
def test_options_of_the_usual_tests_that_keep_the_benchmarks_from_running_are_dropped(toy):
    toy.write("pytest.ini", "[pytest]\naddopts = --an-option-of-the-other-tests")
    toy.write("microbenchmarks.py", "def test_it(benchmark): benchmark.pedantic(int)")
    assert "Found 1 case for pytest-benchmark in ./" in api.init().summary
    assert 'runner_args = ["-o", "addopts="]' in (toy.path / "asvgate.toml").read_text()


def test_a_suite_may_import_its_helpers_from_the_root_as_after_an_editable_install(toy):
    toy.write("tests/helpers.py", "")
    test = "import tests.helpers\ndef test_it(benchmark): benchmark.pedantic(int)"
    toy.write("tests/speed/test_a.py", test)
    assert "in tests/speed/, and ran 1 of them" in api.init().summary


def test_a_virtualenv_proves_a_conda_project_where_there_is_no_conda(toy, monkeypatch):
    monkeypatch.setenv("CONDA_EXE", "absent-conda")
    monkeypatch.setattr("asvgate.project.backends.find_spec", lambda name: None)
    commands = {f"{step}_command": [] for step in ("build", "install", "uninstall")}
    config = {"version": 1, "project": "widget", "repo": ".", "environment_type": "conda"}
    toy.write("asv.conf.json", json.dumps(config | commands | {"branches": ["main"]}))
    toy.write("environment.yml", "")
    toy.write("benchmarks/a.py", "import absent\ndef time_it(): pass")
    with pytest.raises(api.CannotMeasure, match=r"(?s)holds absent.*Install Miniforge"):
        api.init()

    toy.write("benchmarks/a.py", "def time_it(): pass")
    told = api.init().summary
    assert "ran 1 of them" in told
    assert re.search("(?s)unproved for conda.*compare main -E virtualenv:3", told)


@pytest.mark.lengthy
def test_if_no_case_runs_the_version_of_pytest_that_the_project_names_is_tried(toy):
    toy.write("requirements-bench.txt", "pytest-benchmark")
    toy.write("requirements-dev.txt", f"pytest=={pytest.__version__}")
    toy.write("tests/test_a.py", "def test_it(benchmark): 1 / 0")
    assert "Trying again with pytest\n" in toy.asvgate("init").stderr
