"""A change cannot loosen its own judgement."""

import pytest

from asvgate.actions.policy.criteria import criteria_of
from asvgate.actions.request import load_project
from asvgate.judge.criterion import is_worse
from asvgate.project.revisions import Revisions

LOOSE = {
    "threshold": "threshold = 0.95",
    "rule": "[[rule]]\nbench = 'x'\nthreshold = 0.95",
    "floor": "[[rule]]\nbench = 'x'\nfloor = 5",
    "direction": "[[rule]]\nbench = 'x'\nbetter = 'higher'",
}


def commit(toy, settings):
    toy.write("asvgate.toml", settings)
    return toy.commit()


def fails(toy, base, head, **flags):
    """Whether a time of 1.9 times as much does."""
    toy.enter()
    criteria = criteria_of(load_project(None, **flags), Revisions(base, head))
    return any(is_worse(each, 1, 1.9) for each in criteria("x", "seconds"))


@pytest.mark.parametrize("settings", LOOSE.values(), ids=LOOSE)
def test_looser_settings_count_from_the_next_change_on(toy, settings):
    before, loosening, later = commit(toy, ""), commit(toy, settings), toy.commit()
    assert fails(toy, before, loosening)
    assert not fails(toy, loosening, later)


def test_tighter_settings_count_at_once_even_on_another_branch(toy):
    base = commit(toy, LOOSE["threshold"])
    toy.git("switch", "-qc", "tighter")
    head = commit(toy, "")
    toy.git("switch", "-q", "main")
    assert fails(toy, base, head)


def test_asvs_own_thresholds_cannot_be_loosened_either(toy):
    base = toy.commit()
    toy.configure(regressions_thresholds={".*": 0.95})
    assert fails(toy, base, toy.commit())


@pytest.mark.parametrize("flags", [{"threshold": 0.95}, {"factor": 2}])
def test_a_flag_overrides_both_commits(toy, flags):
    assert not fails(toy, commit(toy, ""), commit(toy, LOOSE["threshold"]), **flags)


def test_uncommitted_settings_override_both_commits(toy):
    base, head = commit(toy, ""), commit(toy, "threshold = 0.1")
    toy.write("asvgate.toml", LOOSE["floor"])
    assert not fails(toy, base, head)


def test_commits_that_agree_are_judged_by_what_was_learnt_since(toy):
    base, head = commit(toy, ""), toy.commit()
    commit(toy, LOOSE["rule"])
    assert not fails(toy, base, head)
