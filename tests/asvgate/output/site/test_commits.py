"""A commit's page: what it moved, and what it was measured under."""

import dataclasses
import re

import numpy as np

from asvgate.model.records import Measured
from asvgate.output.site.moves import verdict_between
from asvgate.store.sidecar import write_records
from tests.asvgate.output.site.sites import commit_page, drawn, words
from tests.support.stored import CASE, ENV, MACHINE, Past, noisy


def test_a_page_names_its_commit_and_lists_what_moved_each_way_by_size(toy):
    past = Past(toy, 8)
    subject = "A subject that goes on " + "and on " * 40 + "to its end"
    past.commits.append(toy.commit(subject))
    steps = {"small": 1.2, "large": 2.0, "quick": 0.5, "still": 1.01}
    for name, value in steps.items():
        past.store([1.0] * 8 + [value], f"suite.time_{name}")
    past.store([10.0] * 8 + [40.0], "suite.track_rate")
    past.describe("suite.track_rate", unit="GB/s")
    site = drawn(past)
    said = words(commit_page(site, past.commits[8]))
    assert re.search(f"Previous {past.commits[7][:8]} {subject} Toy20.*{past.commits[8]} ", said)
    assert "4 of 5 cases moved" in said
    moved = said[said.index("Worse 2 cases") : said.index("Measure it in pairs")]
    assert re.findall(r"Better|(?<=_)[a-z]+", moved) == [
        "large",
        "small",
        "Better",
        "rate",
        "quick",
    ]
    assert "stored values 10 GB/s → 40 GB/s 4x" in moved
    assert "Next" not in said
    assert "Previous" not in words(commit_page(site, past.commits[0]))
    assert "2 worse 2 better" in words(site / "commits.html")


def test_neither_noise_nor_the_host_nor_a_break_is_a_move(toy):
    past = Past(toy, 40)
    past.store(noisy([1.0] * 40, 0.04), "suite.time_noisy")
    past.store([1.0] * 20 + [1.5] * 20)
    past.batch(range(20))
    past.batch(range(20, 40), anchor=19, ratio=1.5)
    past.store([1.0] * 30 + [2.0] * 10, "suite.time_other")
    past.settings("break", commit=past.commits[30], bench="other", reason="Syncs now")
    site = drawn(past)
    assert not re.search(r"\d (worse|better)", words(site / "commits.html"))
    assert "break suite.time_other Syncs now" in words(commit_page(site, past.commits[30]))


def test_a_commit_that_only_a_finding_names_has_a_page_that_says_so(toy):
    past = Past(toy, 10, {at: {"src/a": str(at)} for at in range(10) if at != 4})
    past.settings(paths=["src"])
    past.store([1.0] * 4 + [...] + [2.0] * 5)
    site = drawn(past)
    assert "No machine has values for this commit" in words(commit_page(site, past.commits[4]))
    assert f"Since {past.commits[3][:8]}, 2 commits" in words(commit_page(site, past.commits[5]))


def test_conditions_name_each_values_own_card_and_the_pins(toy):
    toy.configure(thin={"packages": [], "pins": "pins.txt"})
    past = Past(toy, 3, {0: {"pins.txt": "widget==1.0"}, 2: {"pins.txt": "widget==2.0"}})
    for name, moment in {CASE: 10, "suite.time_also": 10, "suite.time_late": 30}.items():
        past.store([1.0] * 3, name, started_at=moment)
    for at, commit in enumerate(past.commits):
        for moment, card in ((5, "first"), (25, "second")):
            conditions = {"gpu_uuid": card, "driver": "590" if at == 2 else "580"}
            run = Measured(
                machine=MACHINE, env=ENV, at=moment, commit=commit, conditions=conditions
            )
            write_records(past.results, [run])
    site = drawn(past)
    cards = "For 2 cases gpu_uuid first For 1 case gpu_uuid second suite.time_late"
    said = words(site / "machines/rig/index.html")
    assert f"pins widget 2.0 Host and libraries driver 590 {cards}" in said
    said = words(commit_page(site, past.commits[2]))
    assert f"pins widget 2.0 was 1.0 Host and libraries driver 590 was 580 {cards}" in said
    assert "pins widget 1.0 Host" in words(commit_page(site, past.commits[1]))


def test_an_anchor_may_clear_a_case_but_not_blame_one(toy):
    past = Past(toy, 3)
    past.store([1.0, 1.0, 1.5])
    (series,) = past.history().series
    for host, verdicts in {1: ["same", "slower"], 1.5: ["undecided", "same"]}.items():
        drifted = dataclasses.replace(series, host=np.array([host, 1, host]))
        assert [verdict_between(drifted, at, at + 1) for at in (0, 1)] == verdicts


def test_a_move_since_an_older_commit_links_to_the_comparison_with_that_one(toy):
    past = Past(toy, 4)
    past.store([1.0] * 4)
    past.store([2.0, ..., ..., 1.0], "suite.time_rare")
    page = commit_page(drawn(past), past.commits[3]).read_text()
    assert f"base={past.commits[0]}&amp;head={past.commits[3]}" in page
    assert f"base={past.commits[2]}" not in page


def test_a_link_to_a_comparison_names_only_commits_that_were_measured(toy):
    past = Past(toy, 10, {at: {"src/a": str(at)} for at in range(10) if at != 4})
    past.settings(paths=["src"])
    past.store([1.0] * 4 + [...] + [2.0] * 5)
    page = commit_page(drawn(past), past.commits[5]).read_text()
    assert re.findall(r"base=(\w+)", page) == [past.commits[3]]
