"""What counts against the branch today: two-level noise, recoveries, retirement, settings."""

import json
import random
from dataclasses import replace

import pytest

from asvgate import api
from asvgate.model.errors import Exit, UsageError
from asvgate.model.results import Reading
from asvgate.output.reports.history import Repeated, history_report
from asvgate.store.catalogue import write_catalogue
from asvgate.store.writing import update_result
from tests.support.stored import CASE, ENV, Past, noisy, result_file

STEP = [1] * 6 + [1.2] * 6


def two_levels(seed, length, odds, memory):
    """`memory` is the chance that a commit stays on the level of the one before it."""
    generator, slow, values = random.Random(seed), False, []
    for at in range(length):
        slow = slow if at and generator.random() < memory else generator.random() < odds
        values.append(1.2 if slow else 1)
    return noisy(values, 0.005, seed)


@pytest.mark.parametrize(
    ("length", "odds", "memory"), [(12, 0.25, 0), (30, 0.25, 0), (30, 0.7, 0), (40, 0.3, 0.6)]
)
def test_among_series_on_two_levels_only_those_that_double_regress(toy, length, odds, memory):
    series = {f"suite.time_{n}": two_levels(n, length, odds, memory) for n in range(150)}
    doubled = list(series)[:8]
    for name in doubled:
        series[name][length // 2 :] = [2 * value for value in series[name][length // 2 :]]
    past = Past(toy, length)
    past.store_all(series)
    report = past.report()
    assert {(entry["name"], entry["bad"]) for entry in report.data["regressions"]} == {
        (name, past.commits[length // 2]) for name in doubled
    }


@pytest.mark.parametrize(("first", "state"), [(0.87, "pending"), (0.5, "open")])
def test_a_small_step_from_one_lucky_first_value_is_pending(toy, first, state):
    past = Past(toy, 12)
    past.store(noisy([first] + [1] * 11, 0.005))
    assert past.findings() == [(state, 0, 1)]


def test_a_selection_changes_no_verdict(toy):
    past = Past(toy, 12)
    noise = {f"suite.time_{n}": two_levels(n, 12, 0.3, 0) for n in range(40)}
    past.store_all({CASE: [1] * 9 + [1.2] * 3, **noise})
    (finding,) = past.history("work").findings
    assert (finding.state, finding.certainty < 0.9) == ("pending", True)


@pytest.mark.parametrize(
    ("unit", "levels", "shown"),
    [("seconds", (1, 2, 1.5), "1.5 s (+50.0%)"), ("GB/s", (40, 20, 30), "30 GB/s (-25.0%)")],
)
def test_a_finding_says_what_is_left_of_it(toy, unit, levels, shown):
    past = Past(toy, 15)
    past.store([level for level in levels for _ in range(5)])
    past.describe(unit=unit)
    report = past.report()
    (entry,) = report.data["regressions"]
    assert (entry["before"], entry["after"], entry["now"]) == levels
    assert report.rows[0].cells["remains"] == shown


def test_what_is_left_of_a_step_does_not_count_later_ones(toy):
    past = Past(toy, 20)
    past.store([1] * 5 + [2] * 5 + [1.5] * 5 + [3] * 5)
    assert [(f.left, f.now) for f in past.history().findings] == [(1.5, 3), (None, None)]


@pytest.mark.parametrize(
    ("dip", "today", "left"),
    [
        pytest.param([1.2, 1.2], 1.7, 1.2, id="cut short by a later step"),
        pytest.param([1.2, 1.2], 2, None, id="ends where it began"),
        pytest.param([1.2], 1.7, 1.7, id="one value"),
        pytest.param([1, 1], 1.7, 1.7, id="too brief for a whole fix"),
    ],
)
def test_what_is_left_of_a_step_after_a_brief_dip(toy, dip, today, left):
    values = [1] * 6 + [2] * 6 + dip + [today] * 6
    past = Past(toy, len(values))
    past.store(values)
    (finding,) = past.history().findings
    assert (finding.state, finding.left, finding.now or finding.after) == ("open", left, today)


def test_a_later_step_that_only_pairs_have_seen_is_not_what_is_left_of_an_earlier_one(toy):
    past = Past(toy, 16)
    past.store([1] * 4 + [4] + [1.15] * 2 + [1.4] * 9)
    past.answer(3, 4, 4)
    past.answer(6, 7, 1.4 / 1.15)
    assert [f.ratio_left for f in past.history().findings] == pytest.approx([1.15, 1.4 / 1.15])


def test_so_does_one_that_pairs_read_in_full_and_that_was_mostly_undone_at_once(toy):
    past = Past(toy, 12)
    past.store([1] * 5 + [7] + [1.3] * 6)
    past.answer(4, 5, 7)
    (finding,) = past.history().findings
    assert (finding.state, finding.after, finding.now) == ("open", 7, 1.3)


def test_a_gain_is_kept_for_the_site(toy):
    past = Past(toy, 12)
    past.store(STEP[::-1])
    assert past.history().series[0].improvements == ((5, 6, 1.2, 1),)


def test_a_new_unit_is_a_break_and_older_values_keep_theirs(toy):
    past = Past(toy, 16)
    past.store(STEP, started_at=5)
    past.store([1200] * 4, start=12, started_at=13)
    past.anchored(range(12, 16), 11, {CASE: None}, former_units={CASE: "seconds"})
    past.describe(unit="MB/s")
    history = past.history()
    (series,), (finding,) = history.series, history.findings
    assert (series.unit_at(11), series.unit_at(12)) == ("seconds", "MB/s")
    assert (finding.state, finding.unit, finding.ratio) == ("superseded", "seconds", 1.2)


@pytest.mark.parametrize(("source", "state"), [("", "retired"), ("def time_work(): 0", "open")])
def test_a_case_that_benchmarks_json_lacks_is_retired_unless_the_branch_has_it(toy, source, state):
    past = Past(toy, 12, {0: {"benchmarks/suite.py": source}})
    past.store_all({CASE: STEP, "suite.time_other": [1] * 12})
    write_catalogue(past.results, {"suite.time_other": {}})
    assert past.findings() == [(state, 5, 6)]
    retired = [entry["name"] for entry in past.report().data["retired_series"]]
    assert retired == [CASE] * (state == "retired")


def in_two_environments(toy, before, after):
    """The step is in the old one. The last commit changes the matrix from `before` to `after`."""
    configs = [toy.config | {"matrix": {"env": {"V": values}}} for values in (before, after)]
    edits = zip((0, 11), configs, strict=True)
    past = Past(toy, 12, {at: {"asv.conf.json": json.dumps(config)} for at, config in edits})
    past.describe()
    for commit, value in zip(past.commits, STEP, strict=True):
        for env, found in (("old", value), ("new", 1)):
            result = result_file(commit, [Reading(CASE, (), found, "1")])
            update_result(past.results, replace(result, env=f"{ENV}-V{env}"))
    return past


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (["old"], ["new"], Exit.PASSED),
        (["old"], ["old", "new"], Exit.REGRESSED),
        (["other"], ["new"], Exit.REGRESSED),
    ],
)
def test_an_environment_is_retired_when_the_branchs_matrix_drops_it(toy, before, after, status):
    report = in_two_environments(toy, before, after).report()
    assert report.status is status
    assert len(report.data["retired"]) == (status is Exit.PASSED)


def test_check_can_keep_to_one_environment_and_its_hints_do_too(toy):
    in_two_environments(toy, ["old", "new"], ["new", "old"])
    toy.enter()
    assert api.check(environments=f"{ENV}-Vnew").status is Exit.PASSED
    assert api.check(environments=f"{ENV}-Vold").report.rows[0].command.count("-E") == 1
    with pytest.raises(UsageError, match="No results are from thin-py9"):
        api.check(environments="thin-py9")


def test_the_hint_to_confirm_judges_the_same_history(toy):
    past = Past(toy, 7)
    past.store(STEP[:7])
    (row,) = history_report(past.history(), Repeated(["-E", "thin:3"], ["--branch", "next"])).rows
    assert row.command == "asvgate check --confirm -E thin:3 --branch next"


@pytest.mark.parametrize(
    ("thresholds", "ours", "fails"),
    [
        ({"suite": 0.3}, "", False),
        ({"time_work$": "0.3", ".*": 0.01}, "", False),
        ({"work@main": 2}, "", False),
        ({"work@stable": 0.3, "other": 0.3}, "", True),
        ({"work": 0.3}, "threshold = 0.05", True),
        ({"work": 0.3}, "[[rule]]\nbench = 'work'\nthreshold = 0.1", True),
        ({"work": 0.3}, "[[rule]]\nbench = 'work'\nfloor = 0.001", False),
    ],
)
def test_asvs_thresholds_count_where_ours_are_silent(toy, thresholds, ours, fails):
    past = Past(toy, 12)
    past.store(STEP)
    toy.configure(regressions_thresholds=thresholds)
    toy.write("asvgate.toml", ours)
    assert bool(past.findings()) == fails


@pytest.mark.parametrize(("first", "blamed"), [(None, []), (5, [6, 12]), (6, [12]), (12, [])])
def test_asvs_first_commits_hide_what_came_up_to_them(toy, first, blamed):
    past = Past(toy, 16)
    past.store([*STEP, 2, 2, 2, 2])
    toy.configure(regressions_first_commits={"work": first and past.commits[first][:8]})
    assert [bad for *_, bad in past.findings()] == blamed
    assert any("leaves out 1 case" in each for each in past.history().notices) == (first is None)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"regressions_thresholds": {"(": 0.1}}, "not a regular expression"),
        ({"regressions_thresholds": {"a": "wide"}}, "needs a fraction"),
        ({"regressions_thresholds": [0.1]}, "must be a table"),
        ({"regressions_first_commits": {"a": 1234}}, "commit in quotes"),
    ],
)
def test_a_slip_in_asvs_settings_is_named(toy, keys, cause):
    past = Past(toy, 1)
    toy.configure(**keys)
    with pytest.raises(UsageError, match=cause):
        past.history()


@pytest.mark.parametrize("newest", [[1], [0.8], [0.8, 0.8]])
def test_quick_values_fix_a_confirmed_slowdown_that_one_value_showed(toy, newest):
    past = Past(toy, length := 15 + len(newest))
    others = {f"suite.time_{n}": two_levels(n, length, 0.4, 0) for n in range(20)}
    past.store_all({CASE: [*two_levels(99, 13, 0.4, 0), 1, 1.45, *newest], **others})
    for at, anchor in ((range(14), None), ([14], 13), (range(15, length), 13)):
        past.anchored(at, anchor, dict.fromkeys([CASE, *others], anchor and 1.0))
    past.answer(13, 14, 1.45)
    assert [str(each.state) for each in past.history().findings if each.confirmed] == ["fixed"]


@pytest.mark.parametrize(
    ("later", "state"),
    [
        ([1.06, 1.07, 0.99], "open"),
        ([1.06, 1.07, 0.93], "open"),
        ([1.06, 1.07, 0.75], "open"),
        ([1.06, 1.07, 0.99, 1.05], "open"),
        ([1.06, 1.07, 0.99, 1.01, 0.98, 1, 0.99, 1], "fixed"),
    ],
)
def test_one_noisy_value_does_not_fix_a_small_confirmed_slowdown_and_several_do(toy, later, state):
    past = Past(toy, 20)
    past.store([*noisy([1] * 9, 0.03), 1, *later])
    past.answer(9, 10, 1.06)
    assert past.findings() == [(state, 9, 10)]


def test_the_newest_value_alone_can_fix_a_confirmed_step_that_is_large_against_the_noise(toy):
    past = Past(toy, 10)
    past.store([0.91, 0.92, 0.945, 0.954, 0.94, 0.93, 1.004, 1.002, 0.998, 0.929])
    past.answer(5, 6, 1.08)
    (finding,) = past.history().findings
    assert (finding.state, finding.fixed_by, finding.certainty) == ("fixed", past.commits[9], 1)


@pytest.mark.parametrize(
    ("newest", "anchor", "state"),
    [(1.18, 1.16, "fixed"), (1.24, 1.16, "open"), (1.2, 1.5, "open")],
    ids=["fixed", "not fixed", "unlucky anchor"],
)
def test_a_confirmed_step_is_fixed_by_a_commit_that_is_as_quick_as_an_older_anchor(
    toy, newest, anchor, state
):
    past, others = Past(toy, 16), [f"suite.time_{n}" for n in range(6)]
    past.store_all({name: [1] * 15 + [1.12] for name in others})
    past.store([*noisy([1] * 14, 0.005), 1.07])
    past.store([newest], start=15, started_at=30)
    past.anchored(range(15), None, dict.fromkeys([CASE, *others]))
    past.anchored([15], 13, {CASE: anchor, **dict.fromkeys(others, 1.12)}, at=30)
    past.answer(13, 14, 1.07, at=20)
    assert [str(each.state) for each in past.history().findings if each.confirmed] == [state]


def test_a_confirmed_slowdown_of_one_commit_stays_fixed_after_a_later_step(toy):
    past = Past(toy, 30)
    past.store([1] * 6 + [1.2] + [1] * 6 + [2] * 17)
    past.answer(5, 6, 1.2)
    assert past.findings() == [("fixed", 5, 6), ("open", 12, 13)]


def test_a_step_that_pairs_move_far_back_is_not_fixed_by_the_values_between(toy):
    past = Past(toy, 20)
    past.store([1] * 19 + [1.26])
    past.answer(18, 19, 1.1, measured=(11, 12))
    assert past.findings() == [("open", 11, 12)]


def test_a_confirmed_step_is_not_counted_again_in_a_wider_range(toy):
    past = Past(toy, 16)
    past.store([0.73] * 4 + [2.95, 0.86, 0.84] + [1.02] * 9)
    past.answer(3, 4, 4)
    past.answer(6, 7, 1.2)
    assert past.findings() == [("open", 3, 4), ("open", 6, 7)]


def test_one_slow_process_does_not_hide_a_step_at_the_newest_commit(toy):
    past = Past(toy, 12)
    past.store([1] * 11, low=0.995, high=1.005)
    past.store([1.12], start=11, low=1.115, high=1.6)
    past.batch(range(12))
    assert past.findings() == [("pending", 10, 11)]
