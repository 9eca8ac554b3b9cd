"""One finding for each cause, and what a reader does with it."""

import shlex
from datetime import UTC, datetime

import pytest

from asvgate import api
from asvgate.model.errors import Exit, UsageError
from asvgate.output.formats import markdown
from tests.support.stored import CASE, EPOCH, Past, noisy

OTHER = "suite.time_other"


def sparse(past, steps, machine, measured, seed=0):
    """`steps` gives each case's commit and factor. Only these commits are measured."""
    for name, (commit, factor) in steps.items():
        values = noisy(
            [factor if at >= commit else 1 for at in range(len(past.commits))], seed=seed
        )
        past.store([v if at in measured else ... for at, v in enumerate(values)], name, 0, machine)


def groups(past):
    at = past.commits.index
    return [
        (at(each["good"]), at(each["bad"]), each["cases"], each["machines"])
        for each in past.report().data["groups"]
    ]


def test_machines_that_measure_different_commits_narrow_a_group_together(toy):
    past = Past(toy, 36)
    for offset in range(3):
        steps = {CASE: (17, 1.3), OTHER: (17, 1.6)}
        sparse(past, steps, f"box{offset}", range(offset, 36, 3), offset)
    assert groups(past) == [(16, 17, [OTHER, CASE], ["box0", "box1", "box2"])]
    report = past.report()
    assert report.headline.startswith("1 open regression in 6 series")
    assert (len(report.rows), report.rows[0].cells["machine"]) == (1, "3 machines")


def test_two_causes_in_one_machines_gap_are_parted_by_another(toy):
    past, steps = Past(toy, 30), {CASE: (13, 1.3), OTHER: (17, 1.6)}
    sparse(past, steps, "coarse", [*range(6), *range(24, 30)])
    sparse(past, steps, "fine", range(8, 23))
    machines = ["coarse", "fine"]
    assert groups(past) == [(16, 17, [OTHER], machines), (12, 13, [CASE], machines)]


def test_what_remains_decides_the_order_and_a_count_comes_last(toy):
    past = Past(toy, 20)
    past.store([1] * 4 + [7] * 4 + [1.2] * 12)
    past.store([1] * 10 + [1.5] * 10, OTHER)
    past.store([1] * 14 + [9] * 6, "suite.track_contacts")
    past.describe("suite.track_contacts", unit="contacts")
    found = past.report().data["groups"]
    assert [each["ratio_left"] for each in found] == pytest.approx([1.5, 1.2, 9])


def test_two_machines_make_certain_what_each_alone_leaves_in_doubt(toy):
    past = Past(toy, 10)
    past.store([1] * 8 + [1.2] * 2, machine="first")
    assert past.findings() == [("pending", 7, 8)]
    past.store([2] * 8 + [2.4] * 2, machine="second")
    assert past.findings() == [("open", 7, 8)] * 2


def test_the_suggested_command_accepts_the_whole_group_and_no_other(toy):
    past = Past(toy, 24)
    for offset, factor in enumerate((1.3, 1.8)):
        steps = {CASE: (9, factor), OTHER: (9, factor), "suite.time_later": (16, 1.2)}
        sparse(past, steps, f"box{offset}", range(offset, 24, 2))
    assert toy.asvgate(*shlex.split(past.report().rows[0].command)[1:]).status == 0
    assert [cases for _, _, cases, _ in groups(past)] == [["suite.time_later"]]
    assert len(past.report().data["accepted"]) == 4
    toy.enter()
    with pytest.raises(UsageError, match="No open regression lies at"):
        api.accept(group=past.commits[9], reason="Again")


def test_the_suggested_command_bisects_the_whole_group(toy):
    past = Past(toy, 24)
    sparse(past, {CASE: (9, 1.5), OTHER: (9, 1.3)}, "rig", range(0, 24, 2))
    words = shlex.split(past.report().rows[0].command)
    assert words[1:4] == ["bisect", past.commits[8][:8], past.commits[10][:8]]
    assert words[4:] == ["-b", r"^suite\.time_work$", "-b", r"^suite\.time_other$"]


def test_many_groups_fit_one_screen_and_v_shows_all(toy):
    past = Past(toy, 50)
    past.store_all({f"suite.time_{n}": [1] * n + [2 + n] * (50 - n) for n in range(5, 45)})
    lines = toy.asvgate("check").stdout.splitlines()
    assert len(lines) <= 40
    assert "suite.time_44" in lines[3]
    assert toy.asvgate("check", "-v").stdout.count("$ asvgate accept") == 40


def test_since_fails_only_on_what_came_later(toy):
    past = Past(toy, 18)
    past.store([1] * 6 + [1.5] * 6 + [2] * 6)
    toy.enter()
    moment = datetime.fromtimestamp(EPOCH + 11, UTC).isoformat()
    for since, later in (
        (past.commits[5], 2),
        (past.commits[6][:8], 1),
        (moment, 1),
        ("main~5", 0),
        ("2001-01-01", 2),
        ("2099-01-01", 0),
    ):
        found = api.check(since=since)
        assert (len(found.regressions), len(found.groups), len(found.earlier)) == (
            later,
            later,
            2 - later,
        )
        assert found.status is (Exit.REGRESSED if later else Exit.PASSED)
    with pytest.raises(UsageError, match="neither a commit of this history nor a date"):
        api.check(since="last week")


def test_any_machine_may_show_that_a_slowdown_is_older_than_since(toy):
    past = Past(toy, 24)
    for offset in range(2):
        sparse(past, {CASE: (9, 1.5)}, f"box{offset}", range(offset, 24, 2))
    toy.enter()
    assert len(api.check(since=past.commits[9]).earlier) == 2


def test_the_suggested_rule_leaves_out_the_diagnostics_and_nothing_else(toy):
    past, counts = Past(toy, 12), [f"suite.track_count_{n}" for n in range(6)] + ["a.track_step"]
    for name in (*counts, "b.track_step", CASE):
        past.store([1] * 6 + [2] * 6, name)
        past.describe(name, unit="contacts" if name in counts else "ms/step")
    report = past.report()
    sentence, _, rule = report.notices[0].partition("\n")
    assert sentence.startswith("7 of 9 findings")
    assert rule in markdown.render(report)
    toy.write("asvgate.toml", rule)
    assert sorted(groups(past)[0][2]) == ["b.track_step", CASE]
    assert past.report().notices[0].startswith("A rule leaves out 7 cases")


def test_a_doubtful_change_on_another_machine_does_not_narrow_a_group(toy):
    past = Past(toy, 40)
    sparse(past, {CASE: (15, 1.5)}, "coarse", [*range(10), *range(30, 40)])
    past.store([1] + [1.07] * 10, start=28, machine="lucky")
    assert groups(past) == [(9, 30, [CASE], ["coarse"])]
