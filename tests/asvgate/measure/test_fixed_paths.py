"""A path outside the sides' folders is the same for both. BASE has COST = 1, and HEAD 3."""

import textwrap

import pytest

from asvgate import api

HEADER = """
import builtins, io, os, pathlib, subprocess, sys, toy
FILE = pathlib.Path({file!r})
"""


def compared(toy, suite, name="benchmarks/suite.py", quick=True):
    toy.write(name, HEADER.format(file=str(toy.scratch / "data")) + textwrap.dedent(suite))
    for cost in (1, 3):
        toy.commit(library=f"COST = {cost}")
    toy.enter()
    (case,) = api.compare("main~1", all=True, quick=quick, explain=False).cases
    return case


@pytest.mark.parametrize(
    "writing",
    [
        "FILE.write_text(str(toy.COST))",
        "open(f'{FILE}{os.getpid()}', 'w').write(str(toy.COST)); "
        "os.replace(f'{FILE}{os.getpid()}', FILE)",
    ],
    ids=["in place", "by renaming"],
)
def test_setups_that_write_one_file_run_one_process_at_a_time(toy, writing):
    case = compared(toy, f"def setup(): {writing}\ndef track_it(): return int(FILE.read_text())")

    assert (case.before, case.after) == (1, 3)


def test_so_do_fixtures_that_leave_the_writing_to_another_program(toy):
    toy.git("clean", "-qfd", "benchmarks")
    toy.write("asvgate.toml", 'runner = "pytest-benchmark"')
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    tests = """
    import pytest
    NOW = [0]
    @pytest.fixture
    def data(): subprocess.run(["sh", "-c", f"echo {toy.COST} 1<> '{FILE}'"])
    @pytest.mark.benchmark(timer=lambda: NOW[-1])
    def test_it(benchmark, data):
        FILE.read_text()
        benchmark.pedantic(lambda: NOW.append(NOW[-1] + int(FILE.read_text())))
    """
    case = compared(toy, tests, "benchmarks/test_a.py")

    assert (case.before, case.after) == (1, 3)


def test_logs_locks_devices_caches_and_own_files_keep_the_sides_together(toy):
    suite = """
    def setup():
        open(f"{FILE}.log", "a").write(".")
        for path in (f"{FILE}.lock", os.devnull, "own", os.environ["TRITON_CACHE_DIR"] + "/kernel"):
            open(path, "w").write(".")
        open("/proc/meminfo").read(), open(os.__file__).read()
        FILE.exists() or FILE.write_text("a library's cache")
        FILE.read_text()
    def track_it(): return 1
    """
    case = compared(toy, suite, quick=False)

    assert (case.verdict, case.note) == ("same", "")


def test_samples_are_taken_without_the_watch(toy):
    suite = """
    def track_it():
        return 1 + sum(type(each) is not type(len) for each in (open, io.open, os.replace))
    """
    assert compared(toy, suite).after == 1
