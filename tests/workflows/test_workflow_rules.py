"""What keeps a self-hosted runner and the repository safe, held for every workflow."""

import subprocess

import pytest

from tests.support.tools import require_tool
from tests.workflows.rehearsal import ROOT, load

WORKFLOWS = {path.stem: load(path) for path in sorted(ROOT.glob(".github/workflows/*.yml"))}
JOBS = [
    pytest.param(workflow, job, id=f"{name}:{key}")
    for name, workflow in WORKFLOWS.items()
    for key, job in workflow["jobs"].items()
]


def test_actionlint_finds_nothing():
    files = [f".github/workflows/{name}.yml" for name in WORKFLOWS]
    command = [require_tool("actionlint"), "-config-file", ".github/actionlint.yaml", *files]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_comment_follows_the_workflow_that_writes_the_report():
    triggers = WORKFLOWS["comment"][True]  # YAML reads the key `on` as true.
    assert triggers["workflow_run"]["workflows"] == [WORKFLOWS["pull-request"]["name"]]


@pytest.mark.parametrize(("workflow", "job"), JOBS)
def test_a_job_has_no_more_rights_than_it_needs(workflow, job):
    assert "pull_request_target" not in workflow[True]
    assert workflow["defaults"]["run"]["shell"] == "bash"
    assert job["timeout-minutes"]
    rights = job.get("permissions", workflow["permissions"])
    if "self-hosted" in job["runs-on"]:
        assert job["env"]["ASVGATE_PIN"] == "1"
    if "self-hosted" in job["runs-on"] or "pull_request" in workflow[True]:
        assert rights == {"contents": "read"}
    for step in job["steps"]:
        assert "${{" not in step.get("run", ""), "values go through env"
        if step.get("uses", "").startswith("actions/checkout") and rights["contents"] == "read":
            assert step["with"]["persist-credentials"] is False
