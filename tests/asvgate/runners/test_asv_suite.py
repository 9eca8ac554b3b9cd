"""Our workers and plain asv must read one suite alike. An upgrade of either shows here."""

import json

import pytest

from asvgate import api
from asvgate.runners.parameters import stable
from asvgate.runners.protocol import Place
from asvgate.store.folder import read_folder

SUITE = """
import itertools, os, pathlib, random, sys, time
from asv_runner.benchmarks.mark import SkipNotImplemented, skip_benchmark, skip_for_params

ticks, calls = itertools.count(), itertools.count()
random.seed(1)

class Kinds:
    params = [[1, 2], ["a"]]

    def setup_cache(self):
        pathlib.Path("beside").write_text("7")
        return 10

    @skip_for_params([(2, "a")])
    def track_listed(self, cache, size, kind):
        return cache * size + int(pathlib.Path("beside").read_text())

    def track_body(self, cache, size, kind):
        if size == 1:
            raise SkipNotImplemented
        return {"samples": [1.0, 2.0, 9.0], "number": 1}

class Scripted:
    now, rounds = 0, 1
    def timer(self): return self.now

class SetupBeforeEveryCall(Scripted):
    number, warmup_time = 3, 0.01
    def setup(self): self.cost = 1
    def teardown(self): self.cost = 50
    def time_it(self): self.now, self.cost = self.now + self.cost, 9

class ColdBySetup(Scripted):
    def setup(self): self.number, self.repeat, self.warmup_time = 1, 1, 0
    def time_it(self): self.now += 1 if next(calls) else 40

class ColdByTuple(Scripted):
    number, repeat, warmup_time = 1, (3, 3, 10.0), 0
    def time_it(self): self.now += 10 * (next(calls) + 1)

class AsksForWarmUp(Scripted):
    number, warmup_time = 1, 0.05
    def time_it(self):
        self.began = getattr(self, "began", time.perf_counter())
        self.now += 2 if time.perf_counter() > self.began + 0.02 else 99

class SkippedInSetup:
    def setup(self): raise NotImplementedError("not here")
    def track_it(self): return 1

class FailsInTeardown:
    def teardown(self): raise OSError
    def track_it(self): return 1

class FailsInCache:
    def setup_cache(self): raise NotImplementedError
    def track_it(self): return 1

class LongestTimeoutOfTheCache:
    def setup_cache(self): time.sleep(0.3)
    def track_slow(self): return 3
    def track_hasty(self): time.sleep(60)
    track_hasty.timeout = 0.2

def time_counted(): next(ticks)
vars(time_counted).update(number=4, timer=lambda: next(ticks), rounds=1, warmup_time=0.01)

def track_first_in_its_process(): return next(ticks)
def track_not_a_skip(): raise NotImplementedError
def track_nothing(): pass
def track_exits(): sys.exit(0)
def track_in_an_empty_folder(): return len(os.listdir())
def track_variables(): return len([name for name in os.environ if name.startswith("ASV_")])

def track_no_seconds(): return float("nan")
track_no_seconds.unit = "seconds"

def renamed(): return 5
renamed.benchmark_name = "other.track_renamed"

@skip_benchmark
def track_unlisted(): return 1

def track_objects(value): return 8
track_objects.params = [object(), object()]
"""
FAILED, SKIPPED = "None", "nan"


def stored(toy):
    (result,) = read_folder(toy.path / "results")
    values = {name: repr(reading.value) for name, reading in result.readings.items()}
    catalogue = json.loads((toy.path / "results" / "benchmarks.json").read_text())
    return values, result.env, result.params, catalogue


def test_a_benchmark_means_what_it_means_to_asv(toy):
    toy.commit(suite=SUITE)
    toy.asv("run", "main")
    theirs = stored(toy)
    (toy.path / "results").rename(toy.scratch / "theirs")
    toy.enter()

    api.run("main", rounds=1)

    assert stored(toy) == theirs
    values = {name.removeprefix("suite."): value for name, value in theirs[0].items()}
    assert [values[f"{name}.time_it"] for name in ("ColdBySetup", "ColdByTuple")] == [
        "40.0",
        "20.0",
    ]
    assert values["SetupBeforeEveryCall.time_it"] == "1.0"
    assert (values["time_counted"], values["Kinds.track_listed(1, 'a')"]) == ("1.25", "17.0")
    assert [list(values.values()).count(kind) for kind in (FAILED, SKIPPED)] == [6, 4]


@pytest.mark.parametrize(
    ("first", "second", "spelling"),
    [
        ("{'b', 'a, }'}", "{'a, }', 'b'}", "{'a, }', 'b'}"),
        (
            "F(x=[{(2, 'b'), (1, 'a')}])",
            "F(x=[{(1, 'a'), (2, 'b')}])",
            "F(x=[{(1, 'a'), (2, 'b')}])",
        ),
        ("p(<function f at 0x1f>)", "p(<function f at 0x2e>)", "p(<function f>)"),
        ("Path('/suite/data')", "Path('/suite/data')", "Path('$SUITE/data')"),
        *[(text, text, text) for text in ("{8, 1}", "{'b': 1, 'a': 2}", "'{b, a}'", "{b, (a")],
    ],
)
def test_a_parameter_is_spelt_alike_in_every_process_and_as_asv_does_if_it_can_be(
    first, second, spelling
):
    assert stable([[first], [second]], Place("/tree", "/suite", "/temporary")) == [[spelling]] * 2


def test_an_installed_plugin_of_asv_runner_adds_its_kind_of_benchmark(toy):
    files = {
        "asv_bench_odd-1.0.dist-info/METADATA": "Name: asv_bench_odd\nVersion: 1.0\n",
        "asv_bench_odd/__init__.py": "",
        "asv_bench_odd/benchmarks/odd.py": """
            import re
            from asv_runner.benchmarks.track import TrackBenchmark

            class Odd(TrackBenchmark):
                name_regex = re.compile("^odd_")

            export_as_benchmark = [Odd]
        """,
    }
    for name, text in files.items():
        toy.write(toy.scratch / "without-pympler" / name, text)
    toy.commit(library="", suite="def odd_one(): return 7")

    assert toy.asvgate("run", "HEAD^!", "--rounds", "1").status == 0
    assert stored(toy)[0] == {"suite.odd_one": "7.0"}


def test_a_coroutine_or_generator_that_nobody_runs_is_refused_and_a_forks_exit_is_not(toy):
    suite = """
    import asyncio, os, sys
    async def work(): pass
    async def time_itself(): pass
    def time_dropped(): work()
    def time_yields(): yield
    async def time_streams(): yield
    def time_run(): asyncio.run(work())
    def track_forks():
        if not (pid := os.fork()):
            sys.exit(4)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    """
    toy.commit(library="", suite=suite)
    toy.enter()

    api.run(rounds=1)

    values = stored(toy)[0]
    assert {name for name in values if values[name] == FAILED} == {
        "suite.time_itself",
        "suite.time_dropped",
        "suite.time_yields",
        "suite.time_streams",
    }
    assert values["suite.track_forks"] == "4.0"
    assert "never awaited" in next(toy.path.glob("results/*/*.jsonl")).read_text()
