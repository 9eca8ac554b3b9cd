"""A pytest-codspeed suite, unmodified. Its timer is a clock that only the package moves."""

import pytest

from asvgate import api
from asvgate.store.folder import read_folder
from tests.asvgate.runners.test_pytest_suite import LIBRARY

CONFTEST = """
import sys, toy
sys.modules["_asvgate.codspeed_suite"].perf_counter = toy.clock
"""
FIXTURES = """
import gc, pytest, toy

def test_fixture(benchmark):
    toy.spend(100)
    assert benchmark(toy.work, size=2) == 2

def test_decorator(codspeed_benchmark):
    @codspeed_benchmark
    def run():
        toy.work(64 if gc.isenabled() else 4)

def test_pedantic(benchmark):
    benchmark.pedantic(toy.work, args=(8,), setup=lambda size: toy.spend(size), rounds=2)

@pytest.mark.codspeed_benchmark
@pytest.mark.parametrize("size", [16])
def test_marked(size, tmp_path): toy.work(size)

def test_ordinary(): raise SystemExit
"""
MODULE = """
import pytest, {}
pytestmark = pytest.mark.benchmark()

class TestAll:
    def test_whole(self): toy.work(32)
"""


@pytest.fixture
def toy(toy):
    toy.git("clean", "-qfd", "benchmarks")
    toy.write("asvgate.toml", 'runner = "pytest-codspeed"')
    toy.write("benchmarks/conftest.py", CONFTEST)
    plugins = "pytest_benchmark.plugin,pytest_codspeed.plugin"
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": plugins}
    return toy


def test_fixtures_and_marks_are_timed_and_a_marked_module_that_breaks_is_reported(toy):
    toy.write("pytest.ini", "[pytest]\naddopts = --codspeed --strict-markers")
    toy.write("benchmarks/test_a.py", FIXTURES)
    toy.write("benchmarks/test_b.py", MODULE.format("toy"))
    toy.write("benchmarks/test_c.py", MODULE.format("absent"))
    toy.commit(library=LIBRARY.format(cost=1024))
    toy.enter()

    api.run(rounds=1)

    (result,) = read_folder(toy.path / "results")
    assert {name: each.value for name, each in result.readings.items()} == {
        "test_a.test_fixture": 2,
        "test_a.test_decorator": 4,
        "test_a.test_pedantic": 8,
        "test_a.test_marked(16)": 16,
        "test_b.TestAll.test_whole": 32,
        "test_c.TestAll.test_whole": None,
    }


@pytest.mark.parametrize(("mode", "is_seen"), [("walltime", True), ("simulation", False)])
def test_a_late_slowdown_is_seen_where_the_plugin_would_see_it(toy, mode, is_seen):
    toy.write(
        "asvgate.toml", f'runner = "pytest-codspeed"\nrunner_args = ["--codspeed-mode={mode}"]'
    )
    test = "def test_it(benchmark): benchmark(lambda: toy.spend(0.1 if toy.NOW > 1 else 0.01))"
    toy.write("benchmarks/test_a.py", f"import toy\n{test}")
    toy.commit(library=LIBRARY.format(cost=1))
    toy.enter()

    api.run(rounds=1)

    (result,) = read_folder(toy.path / "results")
    assert (result.readings["test_a.test_it"].value > 0.05) is is_seen
