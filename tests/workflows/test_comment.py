"""The sticky comment, against a mock of GitHub's API."""

import time

import pytest

from asvgate import api
from tests.workflows.github_api import BOT, TOKEN


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("time.sleep", (taken := []).append)
    return taken


@pytest.fixture
def comment(tmp_path, github, monkeypatch, pauses):
    variables = github.variables(tmp_path, github.run_event()) | {"GITHUB_TOKEN": TOKEN}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    def post(text, status=0, **options):
        """Returns what it told."""
        if text is not None:
            (tmp_path / "report.md").write_text(text)
        try:
            found, told = 0, api.comment(tmp_path / "report.md", **options).summary
        except api.GateError as error:
            found, told = error.status, str(error)
        assert found == status, told
        assert TOKEN not in told
        return told

    return post


def test_each_run_rewrites_the_one_comment_however_far_down_it_is(github, comment):
    for _ in range(130):
        github.add("someone", "A remark")
    comment("slower")
    comment("the same")
    assert len(github.comments) == 131
    assert "the same" in github.comments[-1]["body"]
    assert "slower" not in github.comments[-1]["body"]


def test_the_marker_in_another_authors_comment_or_of_another_gate_is_left_alone(github, comment):
    theirs = github.add("someone", "<!-- asvgate: gate -->\nquoted")["body"]
    comment("on the GPU")
    comment("on the CPU", key="cpu")
    assert [each["user"]["login"] for each in github.comments] == ["someone", BOT, BOT]
    assert github.comments[0]["body"] == theirs
    assert "on the GPU" in github.comments[1]["body"]


@pytest.mark.parametrize("owner", ["someone", "our-app[bot]"])
def test_with_another_token_its_owners_comment_is_rewritten(github, comment, owner):
    jobs = github.add(BOT, "<!-- asvgate: gate -->\nby the job's token")["body"]
    github.owner = owner
    comment("slower")
    comment("the same")
    assert [each["user"]["login"] for each in github.comments] == [BOT, owner]
    assert github.comments[0]["body"] == jobs
    assert "the same" in github.comments[1]["body"]


@pytest.mark.parametrize(("owner", "author"), [(BOT, None), ("our-app[bot]", "our-app[bot]")])
def test_an_owner_that_github_does_not_name_is_the_job_or_as_given(github, comment, owner, author):
    github.owner, github.has_graphql = owner, False
    comment("slower", author=author)
    comment("the same", author=author)
    (only,) = github.comments
    assert "the same" in only["body"]


def test_a_report_on_an_older_commit_does_not_replace_a_newer_one(github, comment):
    github.head = github.head | {"sha": "b" * 40}
    assert "nothing was posted" in comment("late")
    assert not github.comments


def test_a_missing_report_replaces_the_last_verdict(github, comment):
    github.add(BOT, "<!-- asvgate: gate -->\nAll is well")
    comment(None)
    (only,) = github.comments
    assert "no verdict" in only["body"]


def test_a_long_report_is_cut_to_fit_and_a_huge_one_refused(github, comment):
    comment("µ" * 100_000)
    assert github.comments[0]["body"].endswith("(run-1)</sub>")
    assert "the limit is" in comment("x" * (2 << 20), status=2)


def test_a_passing_fault_is_retried_and_a_refusal_explained(github, comment):
    github.faults = [502]
    comment("slower")
    assert len(github.comments) == 1
    github.faults = [403]
    assert "pull-requests: write" in comment("slower", status=3)


def test_a_rate_limit_is_waited_out_for_as_long_as_github_asks(github, comment, pauses):
    def spent(seconds):
        return {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + seconds}

    unspecific = (403, {}, "You have exceeded a secondary rate limit.")
    github.limits = [(429, {"retry-after": 7}, ""), unspecific, (403, spent(3000), "")]
    comment("slower")
    assert len(github.comments) == 1
    assert pauses == [7, 120, pytest.approx(3000, abs=100)]

    github.limits = [(403, spent(90_000), "")]
    assert "rate limit" in comment("slower", key="other", status=3)


def test_outside_a_pull_request_it_says_so(tmp_path, github, comment, monkeypatch):
    github.variables(tmp_path, {"ref": "refs/heads/main"})
    assert "names no pull request" in comment("slower", status=2)
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "GITHUB_TOKEN is not set" in comment("slower", status=2)
