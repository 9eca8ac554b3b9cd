"""A finding's row: its own facts, figures that agree with each other, and its commands."""

import re
import subprocess

import pytest

from asvgate.output.site.findings import commands_for
from asvgate.output.site.section import Section
from asvgate.store.catalogue import read_catalogue, write_catalogue
from tests.asvgate.output.site.sites import WEB, commit_page, confirm, drawn, record, words
from tests.support.stored import CASE, Past


def test_each_finding_is_listed_in_its_state_with_its_command(showcase):
    said = words(path := showcase.site / "findings.html")
    for state, at in {"open": 8, "pending": 14, "accepted": 5, "fixed": 4}.items():
        good, bad = (commit[:8] for commit in showcase.commits[at - 1 : at + 1])
        assert re.search(rf" {state} 1 case \w+ worse at {bad} Change {at} ", said)
        assert f"asvgate compare {good} {bad} -b '^suite\\.time_{state}$'" in said
        assert f'href="{WEB}{showcase.commits[at]}"' in path.read_text()
    assert "Checks bounds" in said
    assert "asvgate check --confirm" in said
    assert "track_speed" not in said, "GB/s doubled, which is faster"


def test_an_explanation_is_shown_with_its_finding_and_on_its_commits_page(showcase):
    for path in (showcase.site / "findings.html", commit_page(showcase.site, showcase.commits[8])):
        assert "in pairs 2 ms → 3 ms +50.0% Each call now waits for the GPU" in words(path)
        assert "cuStreamSynchronize 0 → 100 calls" in words(path)


def test_each_row_of_a_card_has_its_own_facts_and_figures_from_one_measurement(toy):
    past = Past(toy, 16)
    past.store([1.0] * 4 + [3.0] * 4 + [1.0] * 8, "suite.time_a")
    past.store([2.75] * 4 + [4.15] * 8 + [2.75] * 4, "suite.time_b")
    past.store([1.0] * 10 + [1.3] * 6, "suite.time_c")
    confirm(past, "suite.time_b", 3, 4, 1.085)
    confirm(past, "suite.time_c", 9, 10, 1.001)
    said, short = words(drawn(past) / "findings.html"), [each[:8] for each in past.commits]
    assert f"fixed 2 cases got worse at {short[4]} " in said
    assert f"time_a not confirmed · fixed by {short[8]} levels 1 s → 3 s 3x " in said
    paired = "in pairs +8.5% stored values 2.75 s → 4.15 s +50.9% "
    assert f"time_b confirmed · fixed by {short[12]} {paired}" in said
    assert "in pairs +0.1% levels 1 s → 1.3 s +30.0% " in said


def test_drifts_that_share_a_card_keep_their_own_ranges(toy):
    past = Past(toy, 60)
    for name, start in {"suite.time_a": 5, "suite.time_b": 25}.items():
        past.store([1.01 ** min(max(at - start, 0), 30) for at in range(60)], name)
    said, findings = words(drawn(past) / "findings.html"), past.history().findings
    assert "Slow drift in 2 cases" in said
    assert len({finding.good for finding in findings}) == 2
    for each in findings:
        assert f"{each.series.case.name} between {each.good[:8]} and {each.bad[:8]}" in said
        assert f"asvgate compare {each.good[:8]} {each.bad[:8]} -b" in said


@pytest.mark.parametrize("parameter", ["'plain'", "'$HOME `id` !!'", "'a\\\\b'", '"it\'s"'])
def test_a_command_reaches_asvgate_through_a_shell_as_that_one_case(toy, parameter):
    past = Past(toy, 8)
    for at in range(8):
        record(past, CASE, lambda _, at=at: 1 + at // 4, at, params=[[parameter]])
    history = past.history()
    _, command = commands_for(Section("toy", history), history.findings[0])[-1]
    script = f'asvgate() {{ printf %s "$5"; }}; {command}'
    pattern = subprocess.check_output(["bash", "-c", script], text=True, cwd=toy.path)
    assert re.search(pattern, f"{CASE}({parameter})")


def test_what_is_left_of_a_step_and_a_retired_case_are_said(toy):
    past = Past(toy, 18)
    past.store([1.0] * 6 + [2.0] * 6 + [1.3] * 6)
    past.store([1.0] * 6 + [2.0] * 6, "suite.time_gone")
    write_catalogue(past.results, {CASE: read_catalogue(past.results)[CASE]})
    site = drawn(past)
    said = words(site / "findings.html")
    assert "remains 1 s → 1.3 s +30.0% levels 1 s → 2 s +100.0%" in said
    assert f"{CASE}, +30.0% remains of a step at" in words(site / "index.html")
    assert "retired 1 case got worse" in said
    assert "suite.time_gone retired" in words(site / "machines/rig/index.html")


def test_a_maintainers_note_stands_with_its_group_and_no_other(toy):
    past = Past(toy, 18)
    past.store([1.0] * 6 + [2.0] * 6 + [3.0] * 6)
    past.settings("note", commit=past.commits[6], text="A <b>lock</b>.", link=f"{WEB}7")
    past.settings("note", commit=past.commits[12], text="Elsewhere.", bench="other")
    page = drawn(past) / "findings.html"
    assert page.read_text().count(f'A &lt;b&gt;lock&lt;/b&gt;. <a href="{WEB}7">') == 1
    assert "Elsewhere" not in words(page)
    for name in ("index.html", "feed.xml", "data/rig/cases.js"):
        assert "lock" in (page.parent / name).read_text().replace("block", ""), name
    assert "A <b>lock</b>." in past.report().rows[0].note


def test_a_row_whose_worst_case_has_no_cause_gives_that_of_another(toy):
    past = Past(toy, 12)
    past.store([1.0] * 6 + [3.0] * 6)
    past.store([1.0] * 6 + [2.0] * 6, "suite.time_other")
    past.settings("note", commit=past.commits[6], text="A lock.", bench="other")
    said = words(drawn(past) / "index.html")
    assert re.search(r"About another of them, suite.time_other ?: A lock\.", said)


def test_a_budget_says_when_its_value_is_not_the_newest(toy):
    past = Past(toy, 5)
    past.store([1.0] * 3)
    past.store([1.0] * 5, "suite.time_other")
    past.settings("budget", machine="rig", case=CASE, max=2)
    assert "2 measured commits before the newest" in words(drawn(past) / "budgets.html")
