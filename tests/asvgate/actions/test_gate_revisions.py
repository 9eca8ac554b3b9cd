"""Which commits are compared, and what the settings add to the verdict."""

import shlex
import sys

import pytest

from tests.support.stored import CASE, Past, snapshot
from tests.support.toy import cost


@pytest.fixture
def toy(untraced_toy):
    return untraced_toy


def clone(toy, *options):
    path = toy.scratch / "clone"
    toy.git("clone", "-q", *options, toy.path.as_uri(), path)
    return path


@pytest.mark.lengthy
def test_main_resolves_in_a_detached_checkout_that_has_only_origin_main(toy):
    toy.commit_costs(a=1.0)
    toy.git("switch", "-qc", "work")
    toy.commit_costs(a=2.0)
    path = clone(toy)
    toy.git("-C", path, "switch", "-q", "--detach")

    assert toy.judge("continuous", "main", "HEAD", cwd=path).verdicts == {cost("a"): "slower"}


def test_a_main_that_has_moved_on_is_taken_at_the_merge_base(toy):
    fork = toy.commit_costs(a=2.0)
    toy.commit_costs("Speed up", a=1.0)
    toy.git("switch", "-qc", "work", fork)
    toy.commit("Harmless")

    outcome = toy.judge("compare", "main")

    assert (outcome.status, outcome.json["base"]) == (0, fork)
    assert (
        f"main has moved on by 1 commit; compared with the merge base {fork[:8]}" in outcome.stdout
    )


def test_a_shallow_clone_stops_at_once_with_the_fetch_command(toy):
    toy.commit_costs(a=1.0)
    toy.git("switch", "-qc", "work")
    toy.commit_costs(a=2.0)
    path = clone(toy, "--depth=1")

    outcome = toy.asvgate("continuous", "main", cwd=path)

    assert (outcome.status, (path / ".asv").exists()) == (3, False)
    advice = next(line for line in outcome.stderr.splitlines() if "git fetch" in line)
    toy.git("-C", path, *shlex.split(advice)[1:])
    assert toy.asvgate("compare", "main", cwd=path).status == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nonesuch"], "no commit named 'nonesuch'"),
        (["HEAD", "-b", "("], "not a regular expression"),
        (["HEAD", "--threshold", "5"], "0.05 for 5%"),
        (["HEAD", "--config", "nonesuch.json"], "nonesuch.json"),
        (["HEAD", "--json", "asv.conf.json/x"], "Cannot write"),
        (["HEAD", "--pull-request"], "pull_request = True"),
        (["HEAD", "main", "--worktree"], "name BASE alone"),
    ],
)
def test_a_users_mistake_exits_2_and_is_named(toy, arguments, complaint):
    toy.commit_costs(a=1.0)
    outcome = toy.asvgate("compare", *arguments)
    assert (outcome.status, complaint in outcome.stderr) == (2, True), outcome.text


def test_uncommitted_work_is_warned_of_and_measured_with_worktree(toy):
    toy.commit_costs(a=1.0)
    toy.write("toy/__init__.py", "from .untracked import COSTS")
    toy.write("toy/untracked.py", "COSTS = {'a': 2.0}")
    before = toy.git("status", "--porcelain"), snapshot(toy.path / ".git")

    ignored, taken = toy.judge("compare", "main"), toy.judge("compare", "main", "--worktree")

    assert (ignored.status, "--worktree" in ignored.stdout) == (0, True)
    assert (taken.status, taken.verdicts) == (1, {cost("a"): "slower"})
    assert (toy.git("status", "--porcelain"), snapshot(toy.path / ".git")) == before


def test_a_change_outside_the_paths_is_not_measured_unless_forced(toy):
    toy.write("asvgate.toml", 'paths = ["toy"]')
    toy.commit_costs(a=1.0)
    toy.write("README", "Words")
    toy.commit()

    spared, forced = toy.judge("compare", "main~1"), toy.judge("compare", "main~1", "--force")

    assert (spared.status, spared.json["measured"]) == (0, False)
    assert "nothing was measured" in spared.stdout
    assert forced.verdicts == {cost("a"): "same"}


def test_a_pull_request_that_loosens_a_threshold_says_so_and_is_held_to_the_old_one(toy):
    toy.commit_costs(a=1.0)
    toy.write("asvgate.toml", "threshold = 0.5")
    toy.commit_costs(a=1.3)
    comment = toy.scratch / "comment.md"

    outcome = toy.judge("compare", "main~1", "--markdown", comment)

    assert outcome.status == 1
    assert "loosens the threshold from 5.0% to 50.0%" in outcome.stdout.splitlines()[1]
    assert "loosens the threshold" in comment.read_text().split("\n\n")[1]


def test_stored_results_are_judged_without_measuring(toy):
    toy.commit_costs(a=1.0, b=1.0)
    toy.commit_costs(a=2.0, b=1.0)
    assert toy.asv("run", "main").status == 0
    toy.commit_costs(a=2.0, b=1.0)
    toy.write("benchmarks/suite.py", "raise SystemExit")

    judged = toy.judge("compare", "main~2", "main~1", "--stored")
    missing = toy.asvgate("compare", "main~1", "--stored")
    next(toy.path.glob("results/*/*-thin*.json")).write_text('{"commit_')
    damaged = toy.asvgate("compare", "main~2", "main~1", "--stored")

    assert (judged.status, judged.verdicts) == (1, {cost("a"): "slower", cost("b"): "same"})
    assert (missing.status, "holds no results" in missing.stderr) == (3, True)
    assert (damaged.status, "Cannot read" in damaged.stderr) == (3, True)


@pytest.mark.parametrize(
    ("stored", "host", "verdict", "ratio"),
    [
        (1.5, 1.5, "same", 1),
        (0.6, 0.6, "same", 1),
        (0.78, 0.6, "undecided", 1.3),
        (1.8, 1.2, "slower", 1.5),
    ],
)
def test_stored_values_are_corrected_by_their_anchor(toy, stored, host, verdict, ratio):
    past = Past(toy, 2)
    past.store([1.0, stored])
    past.batch([0])
    past.batch([1], anchor=0, ratio=host)
    judged = toy.judge("compare", *past.commits, "--stored")
    assert judged.verdicts == {CASE: verdict}
    assert judged.json["cases"][0]["ratio"] == pytest.approx(ratio)
    assert "not measured in pairs" in judged.text


def test_the_pin_refuses_other_hardware(toy):
    toy.write("asvgate.toml", 'pinned = "A100"')
    toy.commit_costs(a=1.0)
    outcome = toy.asvgate("continuous", "HEAD", env={"ASVGATE_PIN": "1"})
    assert (outcome.status, "pinned to A100" in outcome.stderr) == (3, True)


def test_a_git_hooks_variables_do_not_reach_builds_or_benchmarks(toy):
    toy.commit(suite="import os\ndef track_it():\n    return int('GIT_INDEX_FILE' in os.environ)")
    hook = {"GIT_INDEX_FILE": str(toy.path / ".git" / "index")}
    assert toy.judge("compare", "HEAD", env=hook).json["cases"][0]["after"] == 0


def test_a_reader_that_leaves_early_changes_neither_the_status_nor_the_files(toy):
    toy.commit_costs(a=1.0)
    with toy.start(sys.executable, "-m", "asvgate", "compare", "HEAD", "--json", "v.json") as gate:
        gate.stdout.close()
        gate.stderr.read()
    assert (gate.returncode, "unaffected" in (toy.path / "v.json").read_text()) == (0, True)
