"""`asvgate import`, on files that pyperf wrote."""

import json
import math
import re
import shutil
import statistics
import subprocess
import sys

import pyperf
import pytest

from asvgate import api
from asvgate.actions.import_ import import_files
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.project.git import Git
from asvgate.store.catalogue import read_catalogue
from asvgate.store.folder import read_folder
from tests.support.stored import Past, snapshot

# As cuda-python's benchmarks do it: several timed functions under one runner.
SCRIPT = """
import pyperf
runner = pyperf.Runner()
runner.bench_func("ctx.get_current", int)
runner.bench_time_func("launch.empty_kernel", lambda loops: loops * 4e-6)
"""


def dump(path, value, name="launch.empty_kernel", **metadata):
    metadata = {"name": name, "cpu_model_name": "Some(R) CPU", "loops": 8, **metadata}
    runs = [pyperf.Run([value, value * 1.01], metadata=metadata, collect_metadata=False)] * 3
    pyperf.Benchmark(runs).dump(str(path), replace=True)
    return path


def imported(past, *paths, at=0, machine=None):
    git = Git(past.toy.path)
    return import_files(paths, past.results, git, past.commits[at], machine, None).results


def test_a_real_run_becomes_results_that_asv_publishes(toy):
    past, output = Past(toy, 1), toy.scratch / "pyperf.json"
    options = ["-q", "-p", "2", "-n", "3", "-l", "100", "-o", output]
    subprocess.run([sys.executable, toy.write("bench.py", SCRIPT), *options], check=True)
    assert toy.asvgate("import", output).status == 0
    (result,) = read_folder(past.results)
    assert result.commit == past.commits[0]
    for benchmark in pyperf.BenchmarkSuite.load(str(output)):
        reading = result.readings[benchmark.get_name()]
        assert reading.value == pytest.approx(statistics.median(benchmark.get_values()), rel=1e-6)
        assert (len(reading.samples), reading.number) == (6, 100)
    assert toy.asv("publish").status == 0
    assert len(list(toy.path.glob("html/graphs/summary/*.json"))) == 2


def test_imported_commits_make_a_history_that_check_judges(toy):
    past = Past(toy, 6)
    for at, value in enumerate([4e-6] * 3 + [5e-6] * 3):
        (result,) = imported(past, dump(toy.scratch / "run.json.gz", value), at=at)
    assert result.machine == "Some-CPU"
    assert past.findings() == [("open", 2, 3)]


def test_units_are_kept_and_importing_twice_changes_nothing(toy):
    past = Past(toy, 1)
    path = dump(toy.scratch / "a.json", 4096, "peak", unit="byte", date="2026-01-01 10:00:00")
    imported(past, path, machine="box")
    once = snapshot(past.results)
    imported(past, path, machine="box")
    assert snapshot(past.results) == once
    assert read_catalogue(past.results)["peak"]["unit"] == "bytes"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"results": {}}, "neither pyperf nor pytest-benchmark"),
        ({"version": "1.0", "benchmarks": [{}]}, "not laid out as pyperf"),
        ({"machine_info": {}, "benchmarks": []}, "holds no benchmarks"),
        (
            {"machine_info": {}, "benchmarks": [{"fullname": "a", "stats": {"median": math.nan}}]},
            r"benchmarks\[0\].stats.median",
        ),
        (
            {
                "version": "1.0",
                "benchmarks": [{"metadata": {"name": "x"}, "runs": [{"values": [0]}]}],
            },
            "> 0",
        ),
    ],
)
def test_one_bad_file_stops_the_import_before_anything_is_written(toy, content, cause):
    past, bad = Past(toy, 1), toy.write("bad.json", json.dumps(content))
    with pytest.raises(CannotMeasure, match=cause):
        imported(past, dump(toy.scratch / "good.json", 1.0), bad)
    assert not past.results.exists()


def test_a_name_that_comes_twice_is_refused(toy):
    paths = [dump(toy.scratch / f"{value}.json", value) for value in (1.0, 2.0)]
    with pytest.raises(UsageError, match="a second time"):
        imported(Past(toy, 1), *paths)


def test_pytest_benchmarks_files_go_under_the_commits_that_they_name(toy):
    tests = """
        import pytest

        class TestSum:
            @pytest.mark.parametrize("size", [10, "a[::2]"])
            def test_range(self, benchmark, size):
                benchmark.pedantic(sum, [range(50)], rounds=301, iterations=4)
    """
    toy.write("benchmarks/test_it.py", tests)
    past, full, brief = Past(toy, 3), toy.scratch / "full.json", toy.scratch / "brief.json"
    done = toy.execute(sys.executable, "-m", "pytest", "benchmarks", "--benchmark-json", full)
    assert done.status == 0, done.text
    document = json.loads(full.read_text())
    medians = [each["stats"]["median"] for each in document["benchmarks"]]
    document["commit_info"]["id"] = past.commits[0]
    for each in document["benchmarks"]:
        del each["stats"]["data"]  # As --benchmark-save leaves it.
    brief.write_text(json.dumps(document))

    api.import_(full, brief, config=toy.path / "asv.conf.json")

    files = {each.commit: each.readings for each in read_folder(past.results)}
    names = ["test_it.TestSum.test_range(10)", "test_it.TestSum.test_range(a[::2])"]
    for commit in (past.commits[0], past.commits[2]):
        assert [files[commit][name].value for name in names] == medians
    reading = files[past.commits[2]][names[0]]
    assert (reading.number, reading.repeat, len(reading.samples)) == (4, 301, 76)
    assert read_catalogue(past.results)["test_it.TestSum.test_range"]["params"] == [
        ["10", "a[::2]"]
    ]

    document["commit_info"]["id"] = "f" * 40
    brief.write_text(json.dumps(document))
    with pytest.raises(UsageError, match="this repository lacks"):
        api.import_(brief, config=toy.path / "asv.conf.json")


def autosave(toy, day, commit, dirty=False, **medians):
    document = {
        "machine_info": {"node": "ci", "cpu": {"brand_raw": "Xeon"}, "python_version": "3.11.2"},
        "commit_info": {"id": commit, "dirty": dirty},
        "datetime": f"2026-01-{day:02}T00:00:00+00:00",
        "benchmarks": [
            {"fullname": f"t.py::{name}", "stats": {"median": median}}
            for name, median in medians.items()
        ],
    }
    return toy.write(f".benchmarks/Linux-CPython-3.11-64bit/{day:04}.json", json.dumps(document))


def values(past):
    return {
        past.commits.index(file.commit): {name: r.value for name, r in file.readings.items()}
        for file in read_folder(past.results)
    }


def test_of_an_autosave_folder_the_newest_clean_run_counts_and_the_rest_is_named(toy):
    past = Past(toy, 2)
    first, second = past.commits
    autosave(toy, 1, first, a=4.0, b=7.0)
    autosave(toy, 2, first, a=3.0)
    autosave(toy, 3, first, dirty=True, a=1.0, c=1.0)
    autosave(toy, 4, "f" * 40, a=9.0)
    autosave(toy, 5, second, dirty=True, a=9.0)

    outcome = toy.asvgate("import", ".benchmarks")

    assert (outcome.status, values(past)) == (0, {0: {"t.a": 3.0, "t.b": 7.0}})
    assert list(read_catalogue(past.results)) == ["t.a", "t.b"]
    for said in (
        r"1 benchmark of \S+0001.json: \S+0002.json is the run",
        r"0003.json: it was measured with uncommitted changes",
        r"0004.json: .* this repository lacks",
        r"0005.json: it was measured with uncommitted changes",
    ):
        assert re.search(said, outcome.stdout)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_runs_count_alike_in_any_order_and_one_at_a_time(toy, order):
    past = Past(toy, 1)
    runs = [autosave(toy, day, past.commits[0], day == 3, a=5.0 - day) for day in (1, 2, 3)]

    outcomes = {at: toy.asvgate("import", runs[at]) for at in order}

    assert values(past) == {0: {"t.a": 3.0}}
    assert "1 older value went to the sidecar" in outcomes[0].stdout + outcomes[1].stdout
    assert (outcomes[2].status, "--commit" in outcomes[2].stderr) == (2, True)
    shutil.rmtree(past.results)
    toy.asvgate("import", *(runs[at] for at in order))
    assert values(past) == {0: {"t.a": 3.0}}


def test_a_run_with_edits_counts_for_the_commit_that_they_became(toy):
    past = Past(toy, 2)
    runs = [autosave(toy, day, past.commits[0], day == 2, a=float(day)) for day in (1, 2)]
    for at in (0, 1):
        imported(past, *runs, at=at)
    assert values(past) == {0: {"t.a": 1.0}, 1: {"t.a": 2.0}}


def test_runs_that_may_be_of_two_commits_are_refused_and_so_is_an_empty_folder(toy):
    past = Past(toy, 2)
    named = [autosave(toy, day, past.commits[day - 1], a=1.0) for day in (1, 2)]
    unnamed = [autosave(toy, day, "unversioned", a=1.0) for day in (3, 4)]
    for arguments, cause in (
        ([*named, "--commit", "HEAD"], "a second time"),
        (unnamed, "a second time"),
        (["benchmarks"], "holds no .json"),
    ):
        outcome = toy.asvgate("import", *arguments)
        assert (outcome.status, cause in outcome.stderr) == (2, True)
    assert not past.results.exists()
