"""pyperf scripts, unmodified. Their timer is a clock that only the package moves."""

import subprocess
import sys

import pyperf
import pytest

from asvgate import api
from asvgate.store.folder import read_folder
from tests.asvgate.runners.test_pytest_suite import LIBRARY

SCRIPT = """
import pathlib, sys, types
sys.path.insert(0, str(pathlib.Path(__file__).parents[1]))
import pyperf, pyperf._runner, pyperf._timeit, toy

pyperf._runner.time = pyperf._timeit.time = types.SimpleNamespace(perf_counter=toy.clock)

def own_timing(loops, size):
    toy.spend(100)
    return loops * size / 64

runner = pyperf.Runner()
runner.bench_func("func", toy.work, 2)
runner.bench_func("inner loops", toy.work, 8, inner_loops=2)
runner.bench_time_func("time/func", own_timing, 8, inner_loops=4)
runner.timeit("timeit", "toy.work(n)", "n = 16; toy.spend(100)", duplicate=2, globals=globals())
runner.bench_time_func("bytes", lambda loops: 512 * loops, metadata={"unit": "byte"})
"""


@pytest.fixture
def project(toy):
    toy.git("clean", "-qfd", "benchmarks")
    toy.write("asvgate.toml", 'runner = "pyperf"')
    toy.write("benchmarks/all.py", SCRIPT)
    toy.write("benchmarks/helper.py", "raise SystemExit('no script of pyperf')")
    toy.commit(library=LIBRARY.format(cost=1))
    toy.enter()
    return toy


def test_every_kind_gets_the_value_that_pyperf_gives_it(project):
    project.write("benchmarks/broken.py", "import pyperf\npyperf.Runner().timeit('a', '1 / 0')")
    project.write("benchmarks/early.py", "import pyperf, absent\npyperf.Runner()")
    own = project.scratch / "own.json"
    worker = ["--worker", "--loops", "4", "--warmups", "0", "--values", "1", "--output", own]
    subprocess.run([sys.executable, "benchmarks/all.py", *worker], check=True, capture_output=True)
    suite = pyperf.BenchmarkSuite.load(str(own))

    api.run(rounds=1)

    (result,) = read_folder(project.path / "results")
    values = {name: each.value for name, each in result.readings.items()}
    expected = {f"all.{each.get_name()}": pytest.approx(each.mean()) for each in suite}
    assert values == expected | {"broken.a": None, "early": None}
    assert (len(expected), values["all.inner loops"]) == (5, pytest.approx(4 / 1024))
    reasons = "".join(path.read_text() for path in project.path.glob("results/*/*.jsonl"))
    assert "ZeroDivisionError" in reasons
    assert "No module named 'absent'" in reasons


def test_a_slow_setup_does_not_cut_a_sample_down_to_one_loop(project):
    script = """
        import pyperf, time
        def timed(loops):
            time.sleep(0.03)
            return 1e-6 + 1e-7 * loops  # Reading the timer takes ten loops' time.
        pyperf.Runner().bench_time_func("it", timed)
    """
    project.write("benchmarks/all.py", script)
    api.run(rounds=1)
    (result,) = read_folder(project.path / "results")
    assert result.readings["all.it"].value == pytest.approx(1e-7, rel=0.06)


def test_an_option_that_would_be_ignored_is_refused(project):
    project.write("asvgate.toml", 'runner = "pyperf"\nrunner_args = ["--track-memory"]')
    project.commit()

    (case,) = api.compare("main~1", bench="timeit", quick=True).cases

    assert case.verdict == "failed"
    assert "--track-memory would be ignored: only times are taken" in case.note


@pytest.mark.lengthy
def test_a_slowdown_is_explained_though_the_script_reaches_for_the_checkout(project):
    project.commit(
        library=LIBRARY.format(cost=1).replace("    return size", "    spend(size / 1024)")
    )

    (case,) = api.compare("main~1", bench="timeit").cases

    assert (case.verdict, case.ratio) == ("slower", pytest.approx(2))
    assert "toy.spend" in [each.name for each in case.explanation.functions]
