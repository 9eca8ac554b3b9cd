"""Every case, as asv and asvgate see it."""

import itertools
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from asv_runner.benchmarks.mark import SkipNotImplemented
from asv_runner.discovery import disc_benchmarks

ROOT = Path(__file__).parents[2]
BENCHMARKS = list(disc_benchmarks(str(ROOT / "benchmarks")))
DECLARATIONS = {
    "bytes_moved": int | None,
    "items": int | None,
    "pull_request": bool,
    "peer": str | None,
    "cache_resident": bool,
}
HOST_SIDE = (
    "copies.Copy.track_cpu",
    "copies.Copy.track_mps",
    "core.memory.View.track_host",
    "core.startup.Program.track_compile",
    "core.startup.Startup.track_import",
    "lanes.Host.",
    "startup.Startup.track_compile_cold",
    "startup.Startup.track_import",
)


def _cases():
    for benchmark in BENCHMARKS:
        for index, params in enumerate(itertools.product(*benchmark.func.params)):
            values = {key: getattr(benchmark.func, key) for key in DECLARATIONS}
            declared = {k: v[index] if isinstance(v, list) else v for k, v in values.items()}
            yield benchmark, params, declared


def _run(script):
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _selected(host_side):
    return [
        pytest.param(benchmark.func, params, id=f"{benchmark.name}{params}")
        for benchmark, params, _ in _cases()
        if benchmark.name.startswith(HOST_SIDE) == host_side
    ]


def _measure(func, params, allowed):
    try:
        with func.sampling(func.__self__, *params) as sample:
            seconds = [sample(1), sample(2)]
    except SkipNotImplemented as reason:
        if not any(words in str(reason) for words in allowed):
            raise
        pytest.skip(str(reason))
    assert all(0 < value < math.inf for value in seconds)


@pytest.mark.parametrize(("func", "params"), _selected(host_side=True))
def test_host_side_cases_are_measured_anywhere(func, params):
    _measure(func, params, allowed=["is not installed", "no mps device"])


@pytest.mark.gpu
@pytest.mark.parametrize(("func", "params"), _selected(host_side=False))
def test_gpu_cases_are_measured(func, params):
    allowed = ["is not installed", "pip install", "0 and 3 arguments", "C compiler", "the GPU has"]
    _measure(func, params, allowed)


def test_with_no_gpu_the_other_cases_skip_with_a_reason():
    script = f"""
import itertools, os
os.environ["CUDA_VISIBLE_DEVICES"] = ""
from asv_runner.discovery import disc_benchmarks
for benchmark in list(disc_benchmarks("benchmarks")):
    if not benchmark.name.startswith({HOST_SIDE}):
        for params in itertools.product(*benchmark.func.params):
            try:
                benchmark.func(*params)
            except NotImplementedError:
                pass
"""
    lines = _run(script).splitlines()
    assert len(lines) == len(_selected(host_side=False))
    assert all(line.startswith("skipped: ") and len(line) > 20 for line in lines)


def test_discovery_under_another_name_imports_nothing_heavy(tmp_path):
    (tmp_path / "renamed").symlink_to(ROOT / "benchmarks")
    script = f"""
import io, json, sys
from asv_runner.discovery import list_benchmarks
list_benchmarks({str(tmp_path / "renamed")!r}, listing := io.StringIO())
heavy = {{"asvgate", "benchmarks", "cuda", "cudaops", "cupy", "cutlass", "torch", "triton"}}
print(json.dumps([sorted(heavy & set(sys.modules)), json.loads(listing.getvalue())]))
"""
    imported, listing = json.loads(_run(script))
    assert imported == []
    assert {entry["name"] for entry in listing} == {benchmark.name for benchmark in BENCHMARKS}
    assert {(entry["type"], entry["unit"], entry["rounds"]) for entry in listing} == {
        ("track", "seconds", 1)
    }


def test_the_plain_asv_entry_point_returns_samples():
    (plan,) = (b.func for b in BENCHMARKS if b.name == "lanes.Host.track_plan")
    result = plan()
    assert result["number"] >= 1
    assert len(result["samples"]) >= 3


def test_declarations_have_their_types():
    for benchmark, params, declared in _cases():
        for key, kind in DECLARATIONS.items():
            assert isinstance(declared[key], kind), (benchmark.name, params, key)


def test_charts_name_real_parameters():
    for func in (benchmark.func for benchmark in BENCHMARKS if benchmark.func.chart):
        chart, axes = func.chart, dict(zip(func.param_names, func.params, strict=True))
        assert chart["x"] in axes
        assert chart["baseline"] in (axes[chart["series"]] if chart["series"] else [None])
        assert {"time": True, "rate": func.bytes_moved, "throughput": func.items}[chart["y"]]


def test_the_pull_request_subset_is_small_and_mostly_our_gpu_code():
    subset = [(b.name, params, d) for b, params, d in _cases() if d["pull_request"]]
    ours = [name for name, _, d in subset if not d["peer"] and not name.startswith(HOST_SIDE)]
    assert 24 <= len(ours) <= len(subset) <= 42
    assert not {"triton", "cute", "Triton"} & {value for _, params, _ in subset for value in params}
