"""`asvgate run`, with real git, builds and processes."""

import json
import resource
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from asvgate.actions.recording.batch import reading_of
from asvgate.model.records import Batch, Measured
from asvgate.model.results import Reading
from asvgate.model.samples import Evidence, Measurement, Round
from asvgate.store.sidecar import read_records
from tests.support.stored import snapshot
from tests.support.toy import cost


def measured(outcome):
    return [entry["commit"] for entry in outcome.json["commits"]]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_results_are_ordinary_asv_results_with_samples_and_conditions(rig):
    commits = [rig.push(a=1), rig.push(a=2)]
    assert rig.asvgate("run").status == 0
    assert rig.stored() == {(commits[0], cost("a")): 1, (commits[1], cost("a")): 2}
    (path,) = rig.results.glob(f"*/{commits[1][:8]}-*.json")
    document = json.loads(path.read_text())
    row = dict(
        zip(document["result_columns"], document["results"]["suite.track_cost"], strict=False)
    )
    assert row["samples"] == [[2, 2, 2]]
    records = [each for each in read_records(rig.results) if isinstance(each, Measured)]
    assert [{"kernel", "python"} <= each.conditions.keys() for each in records] == [True, True]
    compared, published = rig.asv("compare", *commits), rig.asv("publish")
    assert "2.00" in compared.stdout
    assert published.status == 0
    assert "Skipping" not in published.text
    assert "Error" not in published.text


def test_only_what_is_missing_is_measured(rig):
    first, dropped, third = rig.push(a=1), rig.push(a=2), rig.push(a=3)
    assert measured(rig.run(f"{first}^!")) == [first]
    assert measured(rig.run("--last", 1)) == [third]
    assert measured(rig.run()) == [dropped]
    before = snapshot(rig.results)
    again = rig.run()
    assert (again.status, measured(again), snapshot(rig.results)) == (0, [], before)

    (path,) = rig.results.glob(f"*/{dropped[:8]}-*.json")
    path.write_text(path.read_text()[:50])
    assert measured(rig.run()) == [dropped]
    assert rig.stored()[dropped, cost("a")] == 2


@pytest.mark.lengthy
def test_a_new_case_is_filled_in_beside_the_old_values(rig):
    first = rig.push(a=1, b=2, c=3)
    rig.run("-b", "'[ac]'")
    outcome = rig.run(env={"TOY_SLOW": "10"})
    assert [entry["values"] for entry in outcome.json["commits"]] == [1]
    assert rig.stored() == {(first, cost("a")): 1, (first, cost("b")): 20, (first, cost("c")): 3}


@pytest.mark.lengthy
def test_a_slow_day_is_shown_by_the_anchor_and_blames_no_commit(rig):
    quiet = [rig.push(same=1, worse=1) for _ in range(2)]
    rig.run()
    busy = [rig.push(same=1, worse=1.5) for _ in range(3)]
    rig.run(env={"TOY_SLOW": "1.2"})
    (batch,) = (b for b in read_records(rig.results) if isinstance(b, Batch) and b.anchor)
    assert (batch.anchor, batch.cases[cost("same")]) == (quiet[1], 1.2)
    assert (rig.stored()[quiet[1], cost("same")], rig.stored()[busy[0], cost("same")]) == (1, 1.2)
    outcome = rig.judge("check")
    (entry,) = outcome.json["regressions"]
    assert (entry["name"], entry["bad"], round(entry["ratio"], 3)) == (cost("worse"), busy[0], 1.5)
    assert outcome.json["pending"] == []


@pytest.mark.lengthy
def test_a_commit_that_does_not_build_is_recorded_and_the_rest_go_on(rig):
    first = rig.push(a=1)
    rig.configure(thin={"packages": ["toy"], "pins": "pins.txt"})
    pins = rig.write("pins.txt", "not a pin")
    broken = rig.commit()
    pins.unlink()
    last = rig.push(a=3)
    outcome = rig.run()
    assert (outcome.status, set(rig.stored())) == (0, {(first, cost("a")), (last, cost("a"))})
    (record,) = (r for r in read_records(rig.results) if isinstance(r, Measured) and r.failed)
    assert record.commit == broken
    assert "does not build" in next(iter(record.failed))
    assert measured(rig.run()) == []
    assert measured(rig.run("--retry")) == [broken]


def test_a_failure_at_the_newest_commit_is_no_pass(rig):
    rig.push(a=1, b=None)
    outcome = rig.run()
    assert outcome.status == 3
    assert "TypeError" in outcome.stdout
    (stored,) = rig.results.glob("*/*.jsonl")
    assert "benchmarks/suite.py" in stored.read_text()
    assert str(rig.path) not in stored.read_text()
    assert len(rig.stored()) == 1


def test_a_run_that_measures_nothing_is_no_pass(rig):
    rig.commit(library="", suite="def setup():\n raise NotImplementedError\ndef time_a(): pass\n")
    assert rig.run().status == 3


@pytest.mark.lengthy
def test_a_shallow_clone_on_another_host_adds_to_the_same_series(rig):
    rig.push(a=1)
    rig.run(env={"HOSTNAME": "first"})
    newest = [rig.push(a=2), rig.push(a=3)]
    clone, home = rig.scratch / "clone", rig.scratch / "empty home"
    rig.git("clone", "-q", "--depth", 2, rig.path.as_uri(), clone)
    rig.execute("git", "checkout", "-q", "--detach", cwd=clone)
    rig.execute("git", "branch", "-D", "main", cwd=clone)
    shutil.copytree(rig.results, clone / "results")
    assert measured(rig.run(cwd=clone, env={"HOSTNAME": "second", "HOME": str(home)})) == newest
    checked = rig.judge("check", cwd=clone)
    assert (checked.json["series"], checked.json["files"]) == (1, 3)


@pytest.mark.lengthy
def test_three_shards_merged_hold_the_same_cases_as_one_run(rig):
    rig.push(**{name: at + 1 for at, name in enumerate("abcdefghij")})
    shards = [rig.scratch / f"shard {number}" for number in (1, 2, 3)]
    for number, shard in enumerate(shards, 1):
        assert rig.run("--shard", f"{number}/3").status == 0
        rig.results.rename(shard)
    rig.run()
    assert rig.asvgate("merge", *shards, "-o", rig.scratch / "merged").status == 0
    assert rig.stored(rig.scratch / "merged") == rig.stored()
    sizes = [len(rig.stored(shard)) for shard in shards]
    assert (sum(sizes), min(sizes) > 0) == (10, True)
    shutil.rmtree(rig.results)
    (rig.scratch / "merged").rename(rig.results)
    assert measured(rig.run()) == []


@pytest.mark.lengthy
def test_the_results_of_two_runners_merge_in_git_without_a_conflict(rig):
    commits = [rig.push(a=1), rig.push(a=2)]
    for commit in commits:
        rig.git("checkout", "-q", "-b", f"runner-{commit}", "main")
        rig.run(f"{commit}^!")
        rig.git("add", "results")
        rig.git("commit", "-q", "-m", "Results")
    rig.git("merge", "-q", "--no-edit", f"runner-{commits[0]}")
    assert {commit for commit, _ in rig.stored()} == set(commits)


def test_a_killed_run_keeps_its_finished_work_leaves_no_child_and_resumes(rig):
    rig.write("asvgate.toml", "max_builds = 3\n")
    commits = [rig.push(a=at + 1) for at in range(4)]
    stall = rig.scratch / "stall-1"
    stall.touch()
    with rig.start(sys.executable, "-m", "asvgate", "run", "--rounds", 1) as run:
        try:
            wait_for(stall.read_text)
            children = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.kill()
    assert int(stall.read_text()) in [child.pid for child in children]
    wait_for(lambda: all(map(is_gone, children)))
    assert {commit for commit, _ in rig.stored()} == set(commits[2:])
    stall.unlink()
    assert measured(rig.run()) == commits[:2]


def test_a_stopped_run_stores_the_cases_that_it_has_finished(rig):
    rig.write("asvgate.toml", "workers = 1\n")
    commit = rig.push(a=1, b=2)
    stall = rig.scratch / "stall-2"
    stall.touch()
    with rig.start(sys.executable, "-m", "asvgate", "run", "--rounds", 1) as run:
        try:
            wait_for(stall.read_text)
        finally:
            run.terminate()
        run.communicate(timeout=120)
    assert run.returncode == 143
    assert rig.stored() == {(commit, cost("a")): 1}
    stall.unlink()
    assert measured(rig.run()) == [commit]
    assert rig.stored() == {(commit, cost("a")): 1, (commit, cost("b")): 2}


def test_a_second_run_waits_and_both_sets_survive(rig):
    commit = rig.push(a=1, b=2)
    stall = rig.scratch / "stall-1"
    stall.touch()
    command = [sys.executable, "-m", "asvgate", "run", "--rounds", 1, "-b"]
    with rig.start(*command, "'a'") as first:
        try:
            wait_for(stall.read_text)
            second = rig.start(*command, "'b'")
            said = second.stderr.readline()
        finally:
            stall.unlink()
        for run in (first, second):
            run.communicate(timeout=120)
    assert "Waiting for another run" in said
    assert rig.stored() == {(commit, cost("a")): 1, (commit, cost("b")): 2}


def test_a_write_that_fails_is_a_clear_error_and_leaves_old_results_intact(rig):
    samples = "{'samples': [1 + n / 99999 for n in range(size)], 'number': 1}"
    suite = f"def track_a(size):\n return {samples}\ntrack_a.params = [1, 30000]\n"
    rig.commit(library="", suite=suite)
    rig.run("-b", r"\(1\)")
    before = snapshot(rig.results)
    # A limit on the size of a file fails a write halfway, as a full disk does.
    done = subprocess.run(
        [sys.executable, "-m", "asvgate", "run", "--rounds", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        **{"cwd": rig.path, "env": rig.env, "capture_output": True, "text": True},
    )
    assert done.returncode == 3
    assert "Recording stopped" in done.stderr
    after = snapshot(rig.results)
    assert before.items() <= after.items()
    assert {path.suffix for path in after} == {".json", ".jsonl"}
    assert rig.run().json["commits"][0]["values"] == 1


@pytest.mark.lengthy
def test_reformatting_a_benchmark_keeps_its_history(rig):
    first = rig.commit(library="", suite="def track_a():\n    return 1+1\n")
    rig.run()
    second = rig.commit(suite='def track_a():\n    """Two."""\n    return (1 + 1)  # Tidied.\n')
    assert measured(rig.run()) == [second]
    assert rig.judge("check").json["markers"] == []
    rig.commit(suite="def track_a():\n    return 3\n")
    rig.run("--last", 1)
    assert [marker["kind"] for marker in rig.judge("check").json["markers"]] == ["break"]
    assert rig.stored()[first, "suite.track_a"] == 2


def test_a_stored_value_holds_a_cost_that_comes_back_every_few_turns():
    turns = Measurement((1e-4, 1e-4, 1e-4, 5e-4) * 6, number=20, mean=2e-4)
    evidence = Evidence(tuple(Round((turns,), origin=at, data=at) for at in range(3)))
    assert reading_of(Reading("time_x", (), None), evidence, 0).value == pytest.approx(2e-4)
