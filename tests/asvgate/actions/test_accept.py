"""Accepted slowdowns, from the command that records one to the verdicts that follow."""

import json

import pytest

from asvgate.project.settings_file import load_settings
from tests.support.stored import CASE, Past
from tests.support.toy import SUITE, cost

# Its processes scatter by 10% around the cost, and the first six read high.
NOISY = """
LUCK = 1.14, 1.12, 0.9, 1.15, 0.99, 1.13, 0.88, 0.9, 0.92, 0.92
class Costs:
    def __getitem__(self, name):
        with open({turns!r}, "a") as file:
            file.write(".")
            return {cost} * LUCK[(file.tell() - 1) % len(LUCK)]
COSTS = Costs()
"""


@pytest.fixture
def toy(untraced_toy):
    return untraced_toy


def commit_noisy(toy, seconds):
    library = NOISY.format(turns=str(toy.scratch / "turns"), cost=seconds)
    return toy.commit(library=library, suite=SUITE.format(names=["a"]))


def test_an_accepted_slowdown_passes_and_stays_visible_and_a_further_one_fails(toy):
    toy.write("asvgate.toml", "# Keep me.\nthreshold = 0.05\n")
    toy.commit_costs(a=1.0)
    toy.git("switch", "-qc", "work")
    toy.commit_costs(a=1.3)
    assert toy.asvgate("accept", "main", "--reason", "Checks bounds now").status == 0
    toy.commit("Accept")

    accepted = toy.judge("compare", "main")
    assert (accepted.status, accepted.verdicts) == (0, {cost("a"): "accepted"})
    assert "accepts a slowdown of" in accepted.stdout.splitlines()[1]
    assert "Checks bounds now" in accepted.stdout
    assert (toy.path / "asvgate.toml").read_text().startswith("# Keep me.")

    toy.git("switch", "-qc", "worse")
    toy.commit_costs(a=1.5)
    further = toy.judge("compare", "main")
    assert (further.status, "past the +30.0% that was accepted" in further.stdout) == (1, True)

    toy.git("switch", "-q", "main")
    toy.git("merge", "-q", "--squash", "work")
    toy.commit("Squashed")
    assert toy.judge("compare", "main~1").verdicts == {cost("a"): "accepted"}
    toy.commit_costs(a=1.3 * 1.2)
    assert toy.judge("compare", "main~1").verdicts == {cost("a"): "slower"}


@pytest.mark.lengthy
def test_a_slowdown_is_accepted_from_a_verdict_that_another_machine_wrote(toy):
    toy.commit_costs(a=1.0, b=1.0)
    toy.commit_costs(a=2.0, b=2.0)
    toy.judge("compare", "main~1")
    verdict = toy.scratch / "verdict.json"

    assert toy.asvgate("accept", "--from", verdict, "-b", "'a'", "--reason", "Meant").status == 0
    wrong = toy.asvgate("accept", "--from", "asv.conf.json", "--reason", "Meant")

    assert wrong.status == 2
    assert toy.judge("compare", "main~1").verdicts == {cost("a"): "accepted", cost("b"): "slower"}


@pytest.mark.lengthy
def test_accepting_again_after_a_rebase_replaces_the_allowance(toy):
    toy.commit_costs(a=1.0)
    toy.git("switch", "-qc", "work")
    for seconds in (1.5, 2.0):
        toy.commit_costs(a=seconds)
        assert toy.asvgate("accept", "main", "--reason", "Meant").status == 0
        toy.commit("Accept")
        toy.git("switch", "-q", "main")
        toy.write("README", str(seconds))
        toy.commit("Meanwhile")
        toy.git("rebase", "-q", "main", "work")
    assert toy.judge("compare", "main").verdicts == {cost("a"): "accepted"}
    toy.commit_costs(a=3.0)
    assert toy.judge("compare", "main").verdicts == {cost("a"): "slower"}


@pytest.mark.lengthy
def test_a_run_that_reads_high_is_measured_on_against_what_was_accepted(toy):
    ends = {"after": toy.commit_costs(a=1.0), "commit": commit_noisy(toy, 2.0)}
    Past(toy, 0).settings("accept", case=cost("a"), ratio=2.0, reason="Meant", **ends)

    hurried = toy.judge("compare", "main~1", "--time-budget", "0")
    assert (hurried.status, hurried.verdicts) == (3, {cost("a"): "undecided"})
    assert hurried.stdout.startswith("Inconclusive")
    assert "too noisy to tell whether it is past the +100.0%" in hurried.stdout

    (toy.scratch / "turns").unlink()
    (case,) = toy.judge("compare", "main~1").json["cases"]
    assert (case["verdict"], case["note"][:5]) == ("accepted", "Meant")


@pytest.mark.lengthy
def test_an_entry_says_how_well_its_size_is_known(toy):
    toy.commit_costs(a=1.0)
    commit_noisy(toy, 2.0)
    (case,) = toy.judge("compare", "main~1").json["cases"]
    toy.asvgate("accept", "--from", toy.scratch / "verdict.json", "--reason", "Meant")
    (read,) = load_settings(toy.path / "asvgate.toml").accept
    assert read.uncertainty > case["uncertainty"] > 0.08

    (toy.path / "asvgate.toml").unlink()
    said = toy.asvgate("accept", "main~1", "--reason", "Meant")
    (measured,) = load_settings(toy.path / "asvgate.toml").accept
    assert 0.04 < measured.uncertainty < 0.08
    assert f"give or take {measured.uncertainty:.1%}" in said.stdout

    commit_noisy(toy, 3.0)
    further = toy.judge("compare", "main~2")
    assert further.verdicts == {cost("a"): "slower"}
    assert measured.size in further.json["notices"][0]


def test_the_entry_of_several_environments_covers_the_least_certain(toy):
    def accept(*sizes):
        cases = [{"name": "x", "verdict": "slower", "ratio": r, "uncertainty": u} for r, u in sizes]
        verdict = toy.write("verdict.json", json.dumps({"base": "a", "head": "b", "cases": cases}))
        return toy.asvgate("accept", "--from", verdict, "--reason", "Meant")

    assert "+99.0% give or take 15.4%" in accept((1.99, 0.15), (2.0, 0.0001)).stdout
    assert "give or take" not in accept((2.0, -0.5)).stdout
    assert accept((2.0, 10**400)).status == 2


def test_stored_results_are_held_against_the_entry_too(toy):
    past = Past(toy, 3)
    past.store([1.0, 1.2, 1.5])
    after, commit, further = past.commits
    past.settings("accept", case=CASE, after=after, commit=commit, ratio=1.2, reason="Meant")
    found = [toy.judge("compare", after, each, "--stored").verdicts for each in (commit, further)]
    assert found == [{CASE: "accepted"}, {CASE: "slower"}]
