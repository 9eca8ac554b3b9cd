"""Scripts for `triton.testing`, unmodified. The real Triton drives a device of the package's,
whose clock only the package moves."""

import json
import subprocess
import sys

import pytest

from asvgate import api
from asvgate.runners.protocol import Place
from asvgate.runners.suite_files import SuiteFiles
from asvgate.store.folder import read_folder
from tests.support import selection
from tests.support.driver import build_driver

pytest.importorskip("triton")

DEVICE = """
import contextlib, os, triton

class Device:
    now, is_cold, captured = 0.0, False, None
    get_device_interface = get_empty_cache_for_benchmark = synchronize = Stream = lambda self: self
    stream = contextlib.nullcontext

    class Event:
        def __init__(self, enable_timing): pass
        def record(self): self.at = DEVICE.now
        def elapsed_time(self, end): return end.at - self.at

    class CUDAGraph(list):
        def replay(self): DEVICE.now += sum(self)

    @contextlib.contextmanager
    def graph(self, graph):
        self.captured = graph
        yield
        self.captured = None

    def clear_cache(self, cache):
        self.now, self.is_cold = self.now + 0.125, True

DEVICE = Device()
triton.runtime.driver.set_active(DEVICE)

def launch(ms):
    "It takes twice as long after a flush."
    if DEVICE.captured is not None:
        return DEVICE.captured.append(ms)
    DEVICE.now, DEVICE.is_cold = DEVICE.now + ms * (1 + DEVICE.is_cold), False

def log(text):
    with open(LOG, "a") as file: print(text, file=file)
"""
LIBRARY = """
from toy.device import launch, log
CALLS = 0
def add(size):
    launch(size / 4)
def scale(size):
    launch(size / 8)
"""
HEAD = """
import functools, triton, toy
from triton.testing import Benchmark, do_bench, do_bench_cudagraph, perf_report
do_bench = functools.partial(do_bench, warmup=1, rep=2)
def plot(label, name="", xs=(1,), lines=("add",), **args):
    return Benchmark(["size"], list(xs), "op", list(lines), list(lines), name, args, ylabel=label)
"""
BANDWIDTH = """
@perf_report(plot("GB/s", "copy", xs=[2], lines=["add", "scale"]))
def bench(size, op):
    ms, low, high = do_bench(lambda: getattr(toy, op)(size), quantiles=[0.5, 0.2, 0.8])
    return size * 3 / ms, size * 3 / high, size * 3 / low
bench.run(print_data=True, show_plots=True, save_path="plots")
"""


@pytest.fixture
def project(toy):
    toy.git("clean", "-qfd", "benchmarks")
    toy.log = toy.scratch / "log"
    toy.log.touch()
    toy.write("asvgate.toml", 'runner = "do_bench"')
    toy.write("toy/device.py", f"{DEVICE}\nLOG = {str(toy.log)!r}")
    toy.write("toy/__init__.py", LIBRARY)
    toy.enter()
    return toy


def start(project, script):
    project.write("benchmarks/b.py", HEAD + script)
    return project.commit()


def stored(project):
    api.run(rounds=1)
    (result,) = read_folder(project.path / "results")
    listing = json.loads((project.path / "results/benchmarks.json").read_text())
    return {
        name: (each.value, listing[name.partition("(")[0]]["unit"])
        for name, each in result.readings.items()
    }


def test_each_point_has_the_value_that_triton_gives_it_in_the_unit_of_its_label(project):
    script = """
import json, sys
def value(size, op, kind, offset=0):
    run = lambda: toy.add(size + offset)
    if kind == "rate": return 12 / do_bench(run, quantiles=[0.2, 0.5])[1], 0, 0
    if kind == "all": return 1000 * min(do_bench(run, return_mode="all"))
    if kind == "last": return [do_bench(lambda: toy.scale(size)), do_bench(run)][1]
    if kind == "ratio": return do_bench(run) / do_bench(lambda: toy.scale(size))
    return 7
PLOTS = [
    plot("TFLOPs", "rate", xs=[1, 2], kind="rate"),
    plot("Execution time (us)", "all", kind="all"),
    plot("", "last", kind="last"),
    plot("Speedup", "ratio", kind="ratio"),
    plot("ms", "mislabelled", kind="rate"),
    plot("MB (peak)", kind="memory"),
]
if sys.argv[1:]:
    print(json.dumps([value(x, "add", offset=1, **p.args) for p in PLOTS for x in p.x_vals]))
else:
    perf_report(PLOTS)(value).run(offset=1, save_precision=3)
"""
    start(project, script)
    command = [sys.executable, "-m", "benchmarks.b", "own"]
    own = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    own = [pytest.approx(each[0] if isinstance(each, list) else each) for each in own]

    assert stored(project) == {
        "b.rate(1, 'add')": (own[0], "TFLOPs (higher is better)"),
        "b.rate(2, 'add')": (own[1], "TFLOPs (higher is better)"),
        "b.all(1, 'add')": (own[2], "us"),
        "b.last(1, 'add')": (own[3], "unit"),
        "b.ratio(1, 'add')": (own[4], "Speedup (higher is better)"),
        "b.mislabelled(1, 'add')": (own[5], "ms (higher is better)"),
        "b.value(1, 'add')": (own[6], "MB (peak)"),
    }
    assert own[:4] == [12, 8, 1000, 1]


def test_a_bare_call_is_a_case_named_by_its_loops_but_a_tuners_is_none(project):
    script = """
import autotuner, other
def main(mode):
    for size in (1, 2):
        assert autotuner.best() == 1
        do_bench(lambda: toy.add(size))
main("forward")
do_bench_cudagraph(functools.partial(toy.scale, 4), rep=2)
written = []
def work(): written.append(toy.scale(1))
for _ in [object(), object()]:
    do_bench(work)
assert written
"""
    tuner = (
        "import toy, triton\n"
        "def best(): return min([3, 1], key=lambda n: triton.testing.do_bench(lambda: toy.add(n)))"
    )
    project.write("benchmarks/autotuner.py", tuner)
    project.write("benchmarks/other.py", HEAD + "do_bench(lambda: toy.add(1))")
    project.write("benchmarks/broken.py", HEAD + "import absent")
    start(project, script)

    assert stored(project) == {
        "b.toy.add(mode='forward', size=1)": (pytest.approx(0.5e-3), "seconds"),
        "b.toy.add(mode='forward', size=2)": (pytest.approx(1e-3), "seconds"),
        "b.scale": (pytest.approx(0.5e-3), "seconds"),
        "b.work(#1)": (pytest.approx(0.25e-3), "seconds"),
        "b.work(#2)": (pytest.approx(0.25e-3), "seconds"),
        "broken": (None, "seconds"),
    }
    reasons = "".join(path.read_text() for path in project.path.glob("results/*/*.jsonl"))
    assert "No module named 'absent'" in reasons


@pytest.mark.lengthy
def test_a_case_runs_no_other_timed_function_and_writes_nothing(project):
    script = """
import contextlib
do_bench(lambda: toy.log("bare call"))
@perf_report(plot("ms", "p", xs=[1, 2, 3]))
def bench(size, op):
    toy.log(f"set up {size}")
    return do_bench(lambda: toy.add(size) if size == 3 and INSIDE else toy.log("timed"))
@contextlib.contextmanager
def inside():
    global INSIDE
    INSIDE = True
    try: yield
    finally: INSIDE = False
with inside():
    bench.run(save_path=".", show_plots=True)
open("table.csv", "w").close()
"""
    start(project, script)
    project.commit()

    (case,) = api.compare("main~1", bench=r"p\(3", all=True, pairs=8).cases

    assert (case.verdict, case.before) == ("same", pytest.approx(1.5))
    assert set(project.log.read_text().splitlines()) == {"set up 1", "set up 3"}
    assert project.git("status", "--porcelain") == ""


def test_a_lower_rate_is_slower_and_only_the_line_that_it_reaches_is_timed(project):
    base = start(project, BANDWIDTH)
    selection.edit(project, base, "toy/__init__.py", "size / 4)", "size / 4); launch(size / 2)")

    slower, other = api.compare(base).cases

    assert (slower.name, slower.verdict, slower.unit) == ("b.copy(2, 'add')", "slower", "GB/s")
    assert (slower.before, slower.after) == (pytest.approx(6), pytest.approx(3))
    assert "toy.device.launch" in [each.name for each in slower.explanation.functions]
    assert (other.name, other.verdict) == ("b.copy(2, 'scale')", "unaffected")


@pytest.mark.lengthy
def test_a_rare_slow_call_lowers_the_rate(project):
    # The calls are so short that a full pair needs a thousand, however quick the host is.
    base = start(project, BANDWIDTH.replace("xs=[2]", "xs=[0.05]"))
    rare = "global CALLS; CALLS += 1; launch(size / 4 * (200 if CALLS % 100 == 0 else 1))"
    selection.edit(project, base, "toy/__init__.py", "launch(size / 4)", rare)

    (case,) = api.compare(base, bench="add", all=True, explain=False).cases

    assert case.verdict == "slower"
    assert case.after < case.before / 2


def test_a_slow_call_that_comes_once_a_turn_cannot_hide_in_the_lead_in(project):
    script = """
import itertools, toy
from asvgate.runners.do_bench_timing import Call, timed
for phase in range(5):
    costs = itertools.cycle([100 if at == phase else 1 for at in range(5)])
    with timed(Call(lambda: toy.launch(next(costs)), 100, None, None, "mean", 25)) as body:
        print(sum(body.sample(4).seconds for _ in range(100)) / 400)
"""
    means = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout

    assert list(map(float, means.split())) == pytest.approx([2e-3 * 104 / 5] * 5, rel=0.2)


def test_a_turn_is_not_broken_up_by_waits_for_the_device(project):
    script = f"""
import ctypes
cuda = ctypes.CDLL({str(build_driver(project.scratch))!r})
def work():
    toy.launch(2 if cuda.queued_us() else 1)
    cuda.launch(0 if cuda.queued_us() else 5000)
do_bench(work, quantiles=[1])
"""
    start(project, script)

    assert stored(project)["b.work"] == (pytest.approx(4e-3), "seconds")


def test_a_script_that_defines_its_kernel_is_each_commits_own(project):
    script = "@triton.jit\ndef kernel(): pass\nMS = 1\ndef own(): toy.launch(MS)\ndo_bench(own)"
    base = start(project, script)
    selection.edit(project, base, "benchmarks/b.py", "MS = 1", "MS = 2")

    (case,) = api.compare(base, explain=False).cases

    assert (case.name, case.verdict, case.ratio) == ("b.own", "slower", pytest.approx(2))


@pytest.mark.lengthy
def test_a_change_that_breaks_a_script_fails(project):
    project.write("benchmarks/sound.py", HEAD + "do_bench(lambda: toy.scale(1))")
    base = start(project, "toy.add(1)\ndo_bench(lambda: toy.scale(1))")
    selection.edit(project, base, "toy/__init__.py", "size / 4", "size / 0")

    done = project.judge("compare", base, "--no-explain")

    assert (done.status, done.verdicts["b"]) == (3, "failed")
    assert "ZeroDivisionError" in done.text


@pytest.mark.lengthy
def test_init_sets_up_a_repository_that_holds_only_scripts(toy):
    toy.git("clean", "-qfdx")
    toy.write("tutorials/01-add.py", f"{DEVICE}\ntriton.testing.do_bench(lambda: launch(1))")
    toy.commit()

    done = toy.asvgate("init")

    assert done.status == 0, done.text
    assert "Found 1 case for do_bench in tutorials/" in done.text


def test_scripts_are_told_from_their_helpers_and_from_tests(tmp_path):
    from asvgate.runners.do_bench_suite import scripts  # It imports Triton.

    files = {
        "timing.py": "from triton.testing import do_bench",
        "common.py": "import timing",
        "through_helpers.py": "from common import run\nrun()",
        "imported_too.py": "import timing\nif __name__ == '__main__': pass",
        "second.py": "import imported_too",
        "plot.py": "import matplotlib",
        "test_speed.py": "import timing",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    place = Place(str(tmp_path), str(tmp_path), "")

    found = scripts(SuiteFiles(place, {"depth": 0, "arguments": [], "files": []}))

    assert [each.stem for each in found] == ["imported_too", "second", "through_helpers"]


KERNELS = """
import torch, triton, triton.language as tl

@triton.autotune([triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 2048})], key=["n"])
@triton.jit
def double(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)
    for _ in range(1):
        value = tl.sin(value)
    tl.store(y + at, value)

def run(x):
    y = torch.empty_like(x)
    double[lambda meta: (x.numel() // meta["BLOCK"],)](x, y, x.numel())
"""
ON_THE_GPU = """
import json, sys, torch, toy
from triton.testing import Benchmark, do_bench, do_bench_cudagraph, perf_report
x = torch.rand(1 << 22, device="cuda")
toy.run(x)

LINES = ["flushed", "graph"]
@perf_report(Benchmark(["n"], [1 << 22], "how", LINES, LINES, "sine", {}, ylabel="GB/s"))
def bench(n, how):
    return 8e-6 * n / (do_bench if how == "flushed" else do_bench_cudagraph)(lambda: toy.run(x))

if sys.argv[1:]:
    print(json.dumps([bench.fn(1 << 22, how) for how in LINES]))
else:
    bench.run()
"""


@pytest.mark.gpu
def test_on_a_gpu_the_values_are_tritons_and_a_slower_kernel_is_named(project):
    del project.env["CUDA_VISIBLE_DEVICES"]
    project.write("benchmarks/b.py", ON_THE_GPU)
    base = project.commit(library=KERNELS)
    own = json.loads(project.execute(sys.executable, "-m", "benchmarks.b", "own").stdout)
    project.commit(library=KERNELS.replace("range(1)", "range(20)"))

    done = project.judge("compare", base)

    cases = sorted(done.json["cases"], key=lambda case: case["name"])
    assert [case["verdict"] for case in cases] == ["slower", "slower"], done.text
    assert [case["before"] for case in cases] == pytest.approx(own, rel=0.15)
    assert all("kernel double" in case["explanation"]["summary"] for case in cases), done.text


RATIO = """
@perf_report(plot("relative", "ratio"))
def bench(size, op):
    return do_bench(lambda: toy.scale(size)) / do_bench(lambda: toy.add(size))
bench.run()
"""


def test_a_ratio_of_unknown_direction_may_move_neither_way_until_a_rule_says(project):
    start(project, RATIO)
    project.commit(library=LIBRARY.replace("size / 4", "size / 2"))

    def judged(*commits):
        (case,) = api.compare(*commits, all=True, explain=False).cases
        return case.verdict, case.ratio, "`better`" in case.note

    assert judged("main~1") == ("slower", pytest.approx(0.5), True)
    project.write("asvgate.toml", 'runner = "do_bench"\n[[rule]]\nbench = "."\nbetter = "lower"')
    assert judged("main~1") == ("faster", pytest.approx(0.5), False)
