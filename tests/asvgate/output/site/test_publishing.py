"""`asvgate publish` in the checkouts, and on the results, that people really have."""

import json
import math
import shutil

import pytest

from tests.asvgate.output.site.sites import explorer_values, publish, words
from tests.support.stored import CASE, Past, snapshot

STEP = [1.0] * 5 + [2.0] * 5


@pytest.fixture
def past(toy):
    past = Past(toy, 10)
    past.store(STEP)
    return past


def clone(past, *options):
    """As a CI job has it: detached, and with no local branch."""
    toy, path = past.toy, past.toy.scratch / "a clone"
    toy.git("clone", "-q", *options, toy.path.as_uri(), path)
    toy.git("-C", path, "checkout", "-q", "--detach")
    toy.git("-C", path, "branch", "-D", "main")
    shutil.copytree(past.results, path / "results")
    shutil.copy(toy.path / "asv.conf.json", path)
    return path


def test_a_detached_checkout_with_only_origin_main_links_commits_to_its_host(past):
    path = clone(past)
    job = {"WORKSPACE": str(path), "SERVER_URL": "https://code.invalid", "REPOSITORY": "our/toy"}
    past.toy.env |= {f"GITHUB_{name}": value for name, value in job.items()}
    site = publish(past.toy, cwd=path)
    link = f"https://code.invalid/our/toy/commit/{past.commits[5]}"
    assert link in (site / "index.html").read_text()
    assert explorer_values(site) == STEP


def test_a_shallow_clone_of_head_alone_keeps_every_result_and_says_what_it_lacks(past):
    path = clone(past, "--depth=1")
    past.toy.git("-C", path, "remote", "remove", "origin")
    site = publish(past.toy, cwd=path)
    said = words(site / "index.html")
    assert "1 open regression" in said
    assert "9 older commits went by date" in said
    assert "git fetch --unshallow" in said
    assert explorer_values(site) == STEP
    assert json.loads((site / "asv/regressions.json").read_text())["regressions"]


def test_a_source_archive_goes_by_date_even_with_a_damaged_list_of_benchmarks(past):
    shutil.rmtree(past.toy.path / ".git")
    (past.results / "benchmarks.json").write_text("{")
    site = publish(past.toy, status=3)
    assert "1 open regression" in words(site / "index.html")
    assert explorer_values(site) == STEP


def test_no_results_is_said_and_html_dir_that_ends_in_asv_is_the_explorers(toy):
    toy.configure(html_dir="public/asv")
    toy.commit()
    outcome = toy.asvgate("publish")
    assert outcome.status == 0
    assert "No results yet" in outcome.stdout
    assert (toy.path / "public/index.html").as_uri() in outcome.stdout
    assert "No results yet" in words(toy.path / "public/index.html")
    assert (toy.path / "public/asv/asv.js").exists()


def test_an_unreadable_file_is_named_and_the_rest_published_but_never_as_a_pass(toy):
    past = Past(toy, 6)
    past.store([1.0, 1.0, math.inf, 1.0, 1.0, 1.0])
    past.path(4).write_text(past.path(4).read_text()[:40])
    past.path(3).write_bytes(b"\xef\xbb\xbf" + past.path(3).read_bytes() + b"\r\n")
    site = publish(toy, status=3)
    said = words(site / "index.html")
    assert "1 unreadable file" in said
    assert f"results/rig/{past.path(4).name}: it is cut short" in said
    assert explorer_values(site) == [1.0, 1.0, None, 1.0, 1.0]


def test_format_1_files_without_their_lists_reach_both_sites(past):
    for at, value in enumerate(STEP):
        head = {
            key: json.loads(past.path(at).read_text())[key]
            for key in ("commit_hash", "date", "params")
        }
        past.path(at).write_text(json.dumps(head | {"results": {CASE: value}, "version": 1}))
    (past.results / "rig/machine.json").unlink()
    (past.results / "benchmarks.json").unlink()
    site = publish(past.toy)
    assert "2 s" in words(site / "machines/rig/index.html")
    assert explorer_values(site) == STEP


def test_a_wrong_branch_or_target_is_a_usage_error(past):
    for options, cause in (
        (["-o", "results/site"], "as results"),
        (["-o", ".gitignore"], "a file"),
    ):
        outcome = past.toy.asvgate("publish", *options)
        assert (outcome.status, cause in outcome.stderr) == (2, True)
    outcome = past.toy.asvgate("publish", "--branch", "trunk")
    assert (outcome.status, "'trunk'" in outcome.stderr) == (2, True)


def test_without_the_explorer_our_pages_are_renewed_and_it_is_left_as_it_is(toy):
    past = Past(toy, 10)
    past.store(STEP[:5])
    site = publish(toy, "--no-explorer")
    assert not (site / "asv").exists()
    assert "asv explorer" not in words(site / "index.html")
    publish(toy)
    explorer = snapshot(site / "asv")
    past.store(STEP)
    publish(toy, "--no-explorer")
    assert "1 open regression" in words(site / "index.html")
    assert explorer_values(site) == STEP[:5]
    assert snapshot(site / "asv") == explorer
    assert toy.asvgate("publish", "--no-explorer", "--offline").status == 2
