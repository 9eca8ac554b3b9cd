"""The sticky comment, against a mock of GitHub's API."""

import pytest

from tests.workflows.github_api import BOT, TOKEN


@pytest.fixture
def comment(toy, github):
    toy.env |= github.variables(toy.scratch, github.run_event()) | {"GITHUB_TOKEN": TOKEN}

    def post(text, *options, status=0):
        if text is not None:
            toy.write("report.md", text)
        outcome = toy.asvgate("comment", "report.md", *options)
        assert outcome.status == status, outcome.text
        assert TOKEN not in outcome.text
        return outcome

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
    comment("on the CPU", "--key", "cpu")
    assert [each["user"]["login"] for each in github.comments] == ["someone", BOT, BOT]
    assert github.comments[0]["body"] == theirs
    assert "on the GPU" in github.comments[1]["body"]


def test_a_report_on_an_older_commit_does_not_replace_a_newer_one(github, comment):
    github.head = github.head | {"sha": "b" * 40}
    assert "nothing was posted" in comment("late").stdout
    assert not github.comments


def test_a_missing_report_replaces_the_last_verdict(github, comment):
    github.add(BOT, "<!-- asvgate: gate -->\nAll is well")
    comment(None)
    (only,) = github.comments
    assert "no verdict" in only["body"]


def test_a_long_report_is_cut_to_fit_and_a_huge_one_refused(github, comment):
    comment("µ" * 100_000)
    assert github.comments[0]["body"].endswith("(run-1)</sub>")
    assert "the limit is" in comment("x" * (2 << 20), status=2).stderr


def test_a_passing_fault_is_retried_and_a_refusal_explained(github, comment):
    github.faults = [502]
    comment("slower")
    assert len(github.comments) == 1
    github.faults = [403]
    assert "pull-requests: write" in comment("slower", status=3).stderr


def test_outside_a_pull_request_it_says_so(toy, github, comment):
    toy.env |= github.variables(toy.scratch, {"ref": "refs/heads/main"})
    assert "names no pull request" in comment("slower", status=2).stderr
    del toy.env["GITHUB_TOKEN"]
    assert "GITHUB_TOKEN is not set" in comment("slower", status=2).stderr
