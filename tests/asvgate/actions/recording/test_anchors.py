"""An anchor that is in doubt is measured again, or replaced."""

import itertools

import pytest

from asvgate.actions.recording.batch import BuiltCommit, Recorder
from asvgate.actions.recording.coverage import Coverage, Work
from asvgate.model.cases import cases_of
from asvgate.model.samples import Evidence, Failure, Measurement, Round
from asvgate.model.settings import Settings
from asvgate.project.asv_api.environments import Environment

CATALOGUE = {name: {"name": name, "version": "1"} for name in "abcd"}
CASES = cases_of(CATALOGUE.values())
OLD, NEW = "1" * 40, "2" * 40


def record(folder, anchor_reads, then_fails=False):
    """The anchor's processes read these values in turn, by case. All else reads 1."""
    environment = Environment("env", "3", {}, {}, "")
    recorder = Recorder(folder, Settings(), {"machine": "m"}, environment, CATALOGUE, {})
    asked, coverage = [], Coverage()
    for commit, anchor in ((OLD, None), (NEW, OLD)):
        evidence = {case: Evidence() for case in CASES}

        def measure(cases, evidence=evidence, anchor=anchor):
            asked.append("".join(case.name for case in cases))
            for case in cases:
                rounds = list(evidence[case].rounds)
                failures = {0: Failure("it crashed")} if then_fails and rounds else {}
                for value in itertools.islice(itertools.cycle(anchor_reads.get(case.name, [1])), 3):
                    sides = [Measurement((each,), 1) for each in ([1, value] if anchor else [1])]
                    rounds.append(Round(tuple(sides), 0, 0))
                evidence[case] = Evidence(tuple(rounds), failures)
            return {case: evidence[case] for case in cases}

        stored = recorder.record([BuiltCommit(commit, 0, {})], anchor, CASES, measure)
        coverage.note(stored.batch, [result for _, result in stored.commits])
    return asked[1:], stored, coverage


@pytest.mark.parametrize(("then_fails", "samples"), [(False, 6), (True, 3)])
def test_a_case_whose_anchor_is_split_and_has_moved_gets_more_rounds(tmp_path, then_fails, samples):
    reads = {"a": [1.3, 1.3, 1], "b": [1, 1, 1.3], "c": [1.001]}
    asked, stored, _ = record(tmp_path, reads, then_fails)
    assert asked == ["abcd", "a"]
    assert stored.batch.ranges == {"a": (1, 1.3), "b": (1, 1.3)}
    assert len(stored.commits[0][1].readings["a"].samples) == samples


@pytest.mark.parametrize(("split", "expected"), [("a", OLD), ("abc", NEW)])
def test_an_anchor_that_is_split_in_most_cases_is_replaced(tmp_path, split, expected):
    *_, coverage = record(tmp_path, {name: [1, 1, 1.3] for name in split})
    assert coverage.anchor_for("env", Work(["3" * 40], CASES), {OLD: 0, NEW: 1}) == expected
