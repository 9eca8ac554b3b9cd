"""An accepted size and a later one are both measured, and neither's noise may fail a change."""

import random
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from asvgate.judge.acceptance import accepted_among, excuses, ruling, uncertainty_of
from asvgate.judge.weighing import weigh, weigh_excess
from asvgate.model.cases import Case
from asvgate.model.samples import Measurement, Round
from asvgate.model.settings import Acceptance, Criterion
from asvgate.model.verdicts import CaseResult, Decision, Estimate, Verdict

TIME, RATE = Criterion(0.05), Criterion(0.05, higher_is_better=True)
ENTRY = Acceptance("x", "a", "b", "Meant", ratio=2.0)


def slower(estimate):
    return CaseResult(Case("x", 0, (), {"name": "x"}), "env", Verdict.SLOWER, estimate)


def measure(rng, ratio, judge, rounds):
    """Adds pairs that scatter by 6% until `judge` has had enough."""
    while (found := judge(rounds)).need:
        sides = Measurement((1.0,), 1), Measurement((ratio * rng.lognormvariate(0, 0.06),), 1)
        rounds.append(Round(sides, len(rounds), len(rounds)))
    return found.decision


def accept_and_compare(seed, criterion, accepted, later):
    rng, rounds = random.Random(seed), []
    plain = partial(weigh, sides=(0, 1), criterion=criterion, family=1)
    first = measure(rng, accepted, plain, []).estimate
    entry = replace(
        ENTRY, ratio=first.ratio, uncertainty=uncertainty_of(first.ratio, first.uncertainty)
    )
    measure(rng, later, plain, rounds)
    against = partial(weigh_excess, entry=entry, criterion=criterion, family=1)
    excess = measure(rng, later, against, rounds)
    return ruling(slower(plain(rounds).decision.estimate), entry, criterion, excess).verdict


@pytest.mark.parametrize(("criterion", "ratio"), [(TIME, 2.3), (RATE, 1 / 2.3)])
def test_noise_hardly_ever_fails_the_slowdown_that_was_accepted(criterion, ratio):
    found = Counter(accept_and_compare(seed, criterion, ratio, ratio) for seed in range(500))
    assert found["accepted"] >= 498


@pytest.mark.parametrize(("criterion", "ratio", "more"), [(TIME, 2.3, 1.3), (RATE, 0.4, 0.75)])
def test_a_further_slowdown_fails_through_the_same_noise(criterion, ratio, more):
    found = Counter(accept_and_compare(seed, criterion, ratio, ratio * more) for seed in range(50))
    assert found["slower"] >= 49


@pytest.mark.parametrize(
    ("after", "excess", "verdict", "note"),
    [
        (2.05, Decision(Verdict.SAME), "accepted", "Meant"),
        (2.05, Decision(Verdict.UNDECIDED, tolerable=True), "accepted", "Meant; too noisy"),
        (2.05, Decision(Verdict.UNDECIDED), "undecided", "too noisy to tell whether it is past"),
        (2.05, Decision(Verdict.SLOWER), "slower", "past the +100.0% that was accepted (Meant)"),
        (2.05, None, "accepted", "Meant"),
        (2.2, None, "slower", "past the +100.0%"),
    ],
)
def test_what_the_pairs_leave_open_is_said(after, excess, verdict, note):
    found = ruling(slower(Estimate(1.0, after, after)), ENTRY, TIME, excess)
    assert (found.verdict, found.note[: len(note)]) == (verdict, note)


def test_a_large_slowdown_may_move_with_the_host_and_an_exact_one_may_not():
    def excused(ratio, in_one_run, later):
        entry = replace(ENTRY, ratio=ratio, uncertainty=uncertainty_of(ratio, in_one_run))
        return excuses(entry, TIME, 1, later)

    assert [excused(2.16, 0.01, later) for later in (2.33, 2.4)] == [True, False]
    assert not excused(1.1, 0.01, 1.1 * 1.07)
    assert not excused(2.16, 0, 2.28)


def test_a_mean_that_grew_more_than_the_typical_call_is_accepted_with_it():
    def rounds(mean):
        sides = Measurement((1.0,) * 4, 1, 1.0), Measurement((3.0,) * 4, 1, mean)
        return [Round(sides, each, each) for each in range(8)]

    first = weigh(rounds(3.5), (0, 1), TIME, 1).decision.estimate
    entry = replace(ENTRY, ratio=first.ratio, uncertainty=first.uncertainty)
    found = [weigh_excess(rounds(mean), entry, TIME, 1).decision.verdict for mean in (3.5, 3.9)]
    assert found == ["same", "slower"]


@pytest.mark.parametrize(("criterion", "before", "ratio"), [(TIME, -10, 0.5), (RATE, -10, 2)])
def test_uncertainty_widens_an_entry_below_zero_too(criterion, before, ratio):
    entry = replace(ENTRY, ratio=ratio, uncertainty=0.2)
    assert excuses(entry, criterion, before, before * ratio)


def test_acceptances_of_separate_commits_multiply_and_a_repeated_one_does_not():
    def placed(ratio, uncertainty, *commits):
        return replace(ENTRY, ratio=ratio, uncertainty=uncertainty), commits

    entries = [placed(5, 0.5, "b"), placed(1.5, 0.03, "b"), placed(2, 0.04, "c")]
    entries.append(placed(7, None, "elsewhere"))
    accepted = accepted_among(entries, {"b", "c"})
    assert accepted.size == "3x give or take 5.0%"
    assert [excuses(accepted, Criterion(0.1), 1, after) for after in (3.46, 3.47)] == [True, False]
    assert accepted_among(entries, {"d"}) is None
