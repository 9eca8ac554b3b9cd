"""Which commits `--confirm` compares, with the comparisons scripted."""

from collections import Counter

import pytest

from asvgate.actions.recording.confirmation import remember
from asvgate.judge.criterion import judge_values
from asvgate.judge.history.settling import settle, unsettled
from asvgate.model.history import State
from asvgate.model.verdicts import CaseResult, Estimate, Verdict
from asvgate.project.project import Project
from tests.support.stored import CASE, Past


def settled(toy, stored, truth, broken=()):
    """The ends and the verdict of each finding, and how many comparisons that took."""
    past, asked = Past(toy, len(stored)), []
    past.store(stored)

    def compare(ends, series):
        asked.append(places := [past.commits.index(end) for end in ends])
        before, after = (truth[at] for at in places)
        found = judge_values(series[0].criterion, before, after), Estimate(ratio=after / before)
        found = (Verdict.UNDECIDED,) if set(places) & set(broken) else found
        return [CaseResult(each.case, each.env, *found) for each in series]

    history = past.history()
    answers = [
        (*map(past.commits.index, ends), str(result.verdict))
        for _, ends, result in settle(history, unsettled(history), compare)
    ]
    return answers, len(asked)


def step(at, length=20):
    return [1] * at + [1.2] * (length - at)


@pytest.mark.parametrize(("real", "most"), [(10, 1), (9, 12), (3, 12), (17, 12)])
def test_a_step_ends_up_at_its_own_commit(toy, real, most):
    answers, asked = settled(toy, step(10), step(real))
    assert answers == [(real - 1, real, "slower")]
    assert asked <= most


def test_a_refutation_covers_the_commits_around_it(toy):
    assert settled(toy, step(10), [1] * 20) == ([(0, 19, "same")], 2)


def test_an_old_commit_that_does_not_build_leaves_the_first_answer(toy):
    assert settled(toy, step(10), [1] * 20, broken=[0])[0] == [(9, 10, "same")]


def test_the_search_does_not_stray_over_another_finding(toy):
    stored = [1] * 6 + [1.2] * 6 + [1.5] * 6
    assert settled(toy, stored, step(6, 18))[0] == [(5, 6, "slower"), (6, 17, "same")]


def test_drift_keeps_its_range(toy):
    slope = [1.01**at for at in range(30)]
    ((good, bad, verdict),), _ = settled(toy, slope, slope)
    assert (bad - good > 20, verdict) == (True, "slower")


def confirmed(past, truths):
    """Stores what pairs say of cases that really are as in `truths`. Returns what was measured."""
    asked = []

    def compare(ends, series):
        results = []
        for each in series:
            asked.append((each.case.name, *map(past.commits.index, ends)))
            before, after = (truths[each.case.name][at] for at in asked[-1][1:])
            verdict = judge_values(each.criterion, before, after)
            results.append(CaseResult(each.case, each.env, verdict, Estimate(ratio=after / before)))
        return results

    history, project = past.history(), Project.load(past.toy.path / "asv.conf.json")
    for finding, ends, result in settle(history, unsettled(history), compare):
        remember(project, finding.series, (finding.good, finding.bad), ends, result)
    return asked


def open_groups(past):
    found = past.history().groups_in(State.OPEN)
    return sorted((past.commits.index(g.bad), g.commits, len(g.cases)) for g in found)


CASES = [f"suite.time_{n}" for n in range(12)]


def test_a_group_is_confirmed_through_its_clearest_cases(toy):
    past, truths = Past(toy, 20), dict.fromkeys(CASES, step(10))
    past.store_all(truths)
    assert len(confirmed(past, truths)) == 5
    (group,) = past.history().groups
    assert (group.confirmed, len(group.cases)) == (True, 12)
    assert confirmed(past, truths) == []


def test_pairs_refute_only_the_cases_that_they_measured(toy):
    past = Past(toy, 20)
    past.store_all({name: [1] * 10 + [3] * 10 for name in CASES} | {CASE: step(10)})
    confirmed(past, {name: [1] * 20 for name in CASES} | {CASE: step(10)})
    assert open_groups(past) == [(10, 1, 1)]
    assert len(past.history().in_state(State.REFUTED)) == 12


def test_a_case_that_the_narrowed_range_does_not_show_becomes_a_group_of_its_own(toy):
    past, truths = (
        Past(toy, 24),
        {name: [1] * 9 + [3] * 15 for name in CASES} | {CASE: step(14, 24)},
    )
    for name, values in truths.items():
        past.store([... if 6 <= at < 18 else each for at, each in enumerate(values)], name)
    assert open_groups(past) == [(18, 13, 13)]
    asked = confirmed(past, truths)
    assert open_groups(past) == [(9, 1, 12), (14, 1, 1)]
    assert list(Counter(name for name, *_ in asked).values()).count(1) == 7


@pytest.mark.parametrize("edited", [7, 8, 12])
@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_regression_outlasts_an_edit_of_its_benchmark_if_pairs_show_it(toy, edited, is_fixed):
    past, truth = Past(toy, 24), [1] * 7 + [3] * 17
    truth[edited:] = [1] * (24 - edited) if is_fixed else truth[edited:]
    past.store(truth[:edited])
    past.store([2 * each for each in truth[edited:]], start=edited, version="2")
    past.describe(version="2")
    assert open_groups(past) == []
    confirmed(past, {CASE: truth})
    assert open_groups(past) == ([] if is_fixed else [(7, 1, 1)])
    assert confirmed(past, {CASE: truth}) == []
    past.store([2] * 4, start=20, version="2")
    assert open_groups(past) == []


def test_a_declared_break_is_not_looked_behind(toy):
    past = Past(toy, 20)
    past.store(step(6, 12))
    past.store([2] * 8, start=12, version="2")
    past.settings("break", commit=past.commits[12], reason="Another card")
    assert confirmed(past, {}) == []


def test_a_small_step_at_the_groups_commit_does_not_stand_for_a_large_one_elsewhere(toy):
    past, truths = Past(toy, 24), {name: [1] * 9 + [9] * 15 for name in CASES}
    truths[CASE] = [1] * 9 + [1.06] * 5 + [1.5] * 10
    for name, values in truths.items():
        past.store([... if 6 <= at < 18 else each for at, each in enumerate(values)], name)
    confirmed(past, truths)
    assert open_groups(past) == [(9, 1, 12), (14, 1, 1)]
