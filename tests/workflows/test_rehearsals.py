"""The workflows' own commands, end to end, on a toy project with scripted costs."""

import datetime
import json
import shutil
import sys
from pathlib import Path

import pytest

from asvgate.measure.machine.identity import Hardware
from asvgate.project.release_projects import set_up
from asvgate.project.releases.listing import Release, append_releases, read_listing
from asvgate.store.folder import read_folder
from tests.asvgate.actions.test_gate_verdicts import scripted
from tests.asvgate.output.site.sites import words
from tests.support.tools import require_tool
from tests.support.toy import SUITE, cost
from tests.support.wheels import write_wheel
from tests.workflows.github_api import REPOSITORY, TOKEN
from tests.workflows.rehearsal import MAKEFILE, Rehearsal, expand, load

NAMES = ["copy", "launch", "upload", "replay"]


@pytest.fixture
def toy(toy):
    toy.write("Makefile", MAKEFILE)
    toy.write("asvgate.toml", f'pinned = {json.dumps(Hardware.detect().cpu)}\npaths = ["toy"]\n')
    return toy


def commit(toy, launch, names=("launch",)):
    costs = dict.fromkeys(names, 1.0) | {"launch": launch}
    library = f"COSTS = {costs}\n# {toy.git('rev-list', '--all', '--count')}\n"
    suite = SUITE.format(names=list(names)) + "track_cost.pull_request = True\n"
    return toy.commit(f"Launch in {launch}", library=library, suite=suite)


def pull_request(toy):
    commit(toy, 1.0)
    toy.git("checkout", "-qb", "slow")
    slow = commit(toy, 1.5)
    toy.git("checkout", "-q", "main")
    toy.write("README", "main has moved on.")
    subject = f"Merge {slow} into {toy.commit()}"
    toy.git("checkout", "-qb", "trial")  # What GitHub checks out for a pull request.
    toy.git("merge", "-q", "slow", "-m", subject)
    toy.git("checkout", "-q", "main")
    stage = Rehearsal(toy)
    stage.trigger({"pull_request": {"base": {"ref": "main"}}})
    return stage


def after_run(stage, github, conclusion, event="pull_request"):
    """comment.yml's job, or None if it does not start."""
    stage.env = github.variables(stage.toy.scratch, github.run_event())
    run = {"id": 1, "conclusion": conclusion, "event": event}
    context = {f"github.event.workflow_run.{key}": value for key, value in run.items()}
    return stage.job("comment", "comment", context | {"github.token": TOKEN})


@pytest.mark.parametrize(
    ("variable", "verb"),
    [("", "continuous"), pytest.param("compare", "compare", marks=pytest.mark.lengthy)],
)
def test_a_slower_pull_request_fails_with_a_summary_and_a_comment(toy, github, variable, verb):
    stage = pull_request(toy)
    gate = stage.job("pull-request", "gate", {"vars.ASVGATE_VERB": variable}, ref="trial")
    assert gate.failed
    assert f"asvgate {verb}" in gate.summary, gate.log
    assert "**slower**" in gate.summary
    assert "::error" in gate.log
    fork, tip, trial = toy.git("rev-parse", "slow^", "slow", "trial").split()
    assert f" {fork[:12]} {tip[:12]} -b" in gate.summary
    assert trial[:8] not in gate.summary

    job = after_run(stage, github, "failure")
    assert not job.failed, job.log
    (comment,) = github.comments
    assert gate.summary.strip() in comment["body"]


def test_a_run_that_timed_out_gets_a_comment_and_a_merge_queues_run_none(toy, github):
    stage = pull_request(toy)
    assert after_run(stage, github, "failure", event="merge_group") is None
    assert not after_run(stage, github, "cancelled").failed
    assert "no verdict" in github.comments[0]["body"]


def test_a_runner_with_other_hardware_is_refused_in_the_summary(toy):
    toy.write("asvgate.toml", 'pinned = "A100"\n')
    gate = pull_request(toy).job("pull-request", "gate", {"vars.ASVGATE_VERB": ""}, ref="trial")
    assert gate.failed
    assert "A100" in gate.summary


@pytest.mark.lengthy
def test_shards_fill_the_history_which_is_stored_judged_and_published(toy):
    require_tool("npm")
    commits = [commit(toy, launch, NAMES) for launch in (1.0, 1.0, 2.0)]
    stage = Rehearsal(toy)
    for index in (0, 1):
        job = stage.job(
            "history", "measure", {"strategy.job-index": index, "strategy.job-total": 2}
        )
        assert not job.failed, job.log
    toy.write("README", "Pushed while the GPU was busy.")
    meanwhile = toy.commit()
    toy.git("push", "-q", stage.remote, "main")

    job = stage.job("history", "store")
    assert not job.failed, job.log
    check = stage.job("history", "check")
    assert toy.git("-C", check.workspace, "rev-parse", "HEAD^") == meanwhile
    files = {each.commit: each for each in read_folder(check.workspace / "results")}
    assert files.keys() == set(commits)
    assert all(file.readings[cost(name)].has_value for file in files.values() for name in NAMES)
    assert check.failed, "one commit old, and so open only because it was confirmed"
    assert "1 open regression" in check.summary

    stage.env = {"HOME": Path.home()}  # npm's settings and cache
    for name in ("github-pages", "site-1"):  # What a first attempt may have left.
        (stage.artifacts / name).mkdir()
    published = stage.job("history", "publish", {"github.run_attempt": 2})
    assert not published.failed
    outputs = {f"needs.publish.outputs.{key}": text for key, text in published.outputs.items()}
    stage.job("history", "deploy", outputs | {"github.run_attempt": 3})
    site = stage.deployed
    assert f"+100.0% (in pairs) at {commits[2][:8]}" in words(site / "index.html")
    assert (site / "asv/vendor").is_dir()


@pytest.mark.lengthy
def test_a_new_release_is_measured_and_stored(toy):
    suite = "import cuda_core\ndef track_cost(): return cuda_core.COST\n"
    toy.write("benchmarks/suite.py", suite)
    folder, wheels = toy.path / "releases/cuda-core", toy.scratch / "wheels"
    append_releases(folder, "cuda-core", [Release("0.0.1", datetime.date(2025, 1, 1))])
    set_up(folder, "cuda-core", toy.path / "benchmarks", insist=False, pinned=Hardware.detect().cpu)
    toy.commit(library="")
    for version in ("0.0.1", "0.0.2"):
        write_wheel(wheels, "cuda_core", version, "COST = 1.0")
    stage = Rehearsal(toy, {"ASVGATE_WHEELS": wheels})
    for name in ("releases", "store"):
        job = stage.job("history", name)
        assert not job.failed, job.log
    toy.git("pull", "-q", stage.remote, "main")
    assert [each.version for each in read_listing(folder).release] == ["0.0.1", "0.0.2"]
    assert [
        each.readings["suite.track_cost"].value for each in read_folder(folder / "results")
    ] == [1, 1]


@pytest.mark.lengthy
def test_bisect_names_the_commit_and_only_failure_fails_the_job(toy):
    commits = [commit(toy, launch) for launch in (1.0, 1.0, 2.0)]
    stage = Rehearsal(toy)

    def bisect(bad):
        inputs = {"inputs.good": commits[0], "inputs.bad": bad, "inputs.bench": "launch"}
        return stage.job("bisect", "bisect", inputs)

    found = bisect("main")
    assert not found.failed
    assert commits[2][:8] in found.summary.splitlines()[0], found.log
    assert not bisect(commits[1]).failed
    odd = bisect("$(touch ran)")
    assert odd.failed
    assert not (odd.workspace / "ran").exists()


def play_action(stage, github, event, ref, context=(), **given):
    action = load("action.yml")
    stage.env = github.variables(stage.toy.scratch, event)
    context = {
        "github.token": TOKEN,
        "github.repository": REPOSITORY,
        "github.event.pull_request.head.repo.full_name": REPOSITORY,
        "github.run_id": str(len(stage.caches)),
        "github.run_attempt": "1",
        "job.container.id": "",
        "runner.os": "Linux",
        "runner.arch": "X64",
        **dict(context),
    }
    inputs = {
        key: expand(each.get("default", ""), context) for key, each in action["inputs"].items()
    }
    inputs |= {"executable": str(Path(sys.executable).with_name("asvgate")), "verb": "compare"}
    context |= {f"inputs.{name}": value for name, value in (inputs | given).items()}
    steps = [{"uses": "actions/checkout", "with": {"fetch-depth": 0}}, *action["runs"]["steps"]]
    return stage.play(steps, context, ref, {})


@pytest.mark.lengthy
def test_the_action_joins_shards_into_one_comment_and_misses_none(toy, github):
    stage, shards = pull_request(toy), toy.scratch / "shards"
    event = {"pull_request": {"head": github.head, "base": {"ref": "main"}}}
    joining = {"verb": "merge", "shards": str(shards), "cache": "false", "comment": "true"}
    verdicts = []
    for number in (1, 2):
        given = {"options": f"--shard {number}/2", "key": f"shard-{number}", "threshold": "0.6"}
        job = play_action(stage, github, event, "trial", **given)
        shutil.copytree(job.workspace.with_name(f"asvgate-shard-{number}"), shards / str(number))
        verdicts.append(play_action(stage, github, event, "trial", **joining))

    assert [job.failed for job in verdicts] == [True, False], verdicts[1].log
    assert "1 shard of 2 missing" in verdicts[0].summary
    (comment,) = github.comments
    assert "+50.0%" in comment["body"]


def test_another_project_adopts_the_action(toy, github):
    stage = pull_request(toy)
    event = {"pull_request": {"head": github.head, "base": {"ref": "main"}}}
    given = {
        "bench": r"cost\('launch'\)|no such case",
        "threshold": "0.6",
        "options": "--pull-request\n--strict",
        "comment": "true",
    }
    job = play_action(stage, github, event, "trial", **given)
    assert not job.failed, job.log
    assert "+50.0%" in job.summary, "which is under the threshold given"
    assert job.summary.strip() in github.comments[0]["body"]

    play_action(stage, github, event, "trial", {"runs out of time in": "Judge"}, **given)
    (comment,) = github.comments
    assert "no verdict" in comment["body"]


def test_the_action_fails_an_inconclusive_run_unless_that_is_allowed(toy, github):
    before = scripted(toy, "base", [1.0])
    scripted(toy, "head", [1.4, 0.8] * 30)
    stage, event = Rehearsal(toy), {"merge_group": {"base_sha": before}}
    given = {"options": "--time-budget 0 --no-explain"}
    jobs = [
        play_action(stage, github, event, "main", **given, **allowed)
        for allowed in ({}, {"allow-inconclusive": "true"})
    ]
    assert [(job.failed, "Inconclusive" in job.summary) for job in jobs] == [(1, 1), (0, 1)]


@pytest.mark.lengthy
def test_the_action_judges_a_push_and_a_merge_queue_and_keeps_the_environments(toy, github):
    before, *_ = (commit(toy, launch) for launch in (1.0, 1.5, 1.5))
    stage = Rehearsal(toy)
    pushed = {"before": before, "repository": {"default_branch": "main"}}
    assert "**slower**" in play_action(stage, github, pushed, "main").summary
    kept, footprints = stage.caches.values()
    assert any(footprints.iterdir())
    for made in kept.glob("**/pyvenv.cfg"):
        made.with_name("of the first run").touch()

    queued = play_action(stage, github, {"merge_group": {"base_sha": before}}, "main")

    assert "**slower**" in queued.summary
    assert "Recording" not in queued.log
    assert len(list(queued.workspace.parent.glob("**/of the first run"))) >= 2
    assert not (queued.workspace / ".asv/env").exists()
