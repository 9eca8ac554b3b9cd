import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from asvgate.judge.intervals import clearing_interval, interval
from asvgate.judge.rule import FEWEST_PAIRS, MOST_PAIRS, decide, pairs_to_blame
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Verdict

FIVE_PERCENT = Criterion(0.05)
seeded = settings(derandomize=True, deadline=None)
times = st.floats(1e-9, 1e3)
some_pairs = st.lists(st.tuples(times, times), min_size=1, max_size=20)


def settle(draw, family):
    pairs = [draw() for _ in range(FEWEST_PAIRS - 1)]
    while True:
        pairs.append(draw())
        if (decision := decide(pairs, FIVE_PERCENT, family)).settled:
            assert len(pairs) <= MOST_PAIRS
            return decision.verdict


def test_two_level_processes_do_not_fail_identical_code_and_do_not_hide_a_doubling():
    generator = random.Random(1)

    def level():
        return generator.choice([1.0, 1.15]) * generator.gauss(1, 0.002)

    assert Verdict.SLOWER not in {settle(lambda: (level(), level()), 24) for _ in range(240)}
    assert {settle(lambda: (level(), 2 * level()), 24) for _ in range(50)} == {Verdict.SLOWER}


def test_a_gain_that_is_not_proven_is_the_same_but_marked_and_measured_further():
    pairs = [(1.0, after) for after in (0.7, 0.8, 0.75, 0.85)]
    gain, flat = decide(pairs, FIVE_PERCENT, 1), decide([(1.0, 1.0)] * 4, FIVE_PERCENT, 1)
    assert (gain.verdict, gain.promising, gain.settled) == (Verdict.SAME, True, False)
    assert (flat.verdict, flat.promising, flat.settled) == (Verdict.SAME, False, True)


def test_few_values_get_students_interval_and_an_outlier_the_sign_tests():
    values = [0.01, 0.03, 0.02, 0.05]
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.99)
    assert interval(values, 0.01) == pytest.approx(tuple(expected))
    assert interval([0.0] * 11 + [50.0], 0.01) == (0, 0)


def test_a_wild_pair_among_six_does_not_hold_a_case_open():
    values = [0.0, -0.01, 0.45, 0.002, -0.004, 0.01]
    test = stats.mstats.trimmed_mean_ci(values, (1 / 6, 1 / 6), alpha=0.01)
    assert clearing_interval(values, 0.01) == pytest.approx(tuple(test), abs=0.005)
    assert decide([(1, math.exp(each)) for each in values], FIVE_PERCENT, 24).verdict == "same"


def test_two_level_processes_seldom_clear_a_slowdown():
    generator = random.Random(3)

    def pair():
        return [
            size * generator.choice([1.0, 1.15]) * generator.gauss(1, 0.01) for size in (1, 1.08)
        ]

    assert sum(settle(pair, 24) is Verdict.SAME for _ in range(100)) <= 3


def test_a_larger_suite_needs_more_pairs_to_blame_a_case():
    doubled = [(1.0, 2.0)] * 6
    assert [pairs_to_blame(size) for size in (1, 24, 5000)] == [5, 8, 12]
    assert decide(doubled, FIVE_PERCENT, 1).verdict is Verdict.SLOWER
    assert decide(doubled, FIVE_PERCENT, 24).verdict is Verdict.UNDECIDED


def test_a_change_of_exactly_the_threshold_passes():
    assert decide([(1.0, 1.05)] * 8, FIVE_PERCENT, 1).verdict is Verdict.SAME


@seeded
@given(some_pairs)
def test_the_estimate_lies_in_its_interval_and_a_failure_is_clear_of_no_change(pairs):
    decision = decide(pairs, FIVE_PERCENT, 3)
    found = decision.estimate
    assert math.isclose(found.ratio, found.after / found.before)
    assert found.low is None or found.low <= found.ratio <= found.high
    assert decision.verdict is not Verdict.SLOWER or (found.low > 1 and found.ratio > 1.05)


@seeded
@given(some_pairs)
def test_swapping_the_sides_is_the_same_as_reversing_the_direction(pairs):
    as_a_rise = Criterion(1 / 0.95 - 1)  # What a fall of 5% is, seen from its end.
    swapped = decide([(after, before) for before, after in pairs], as_a_rise, 3)
    assert decide(pairs, Criterion(0.05, higher_is_better=True), 3).verdict is swapped.verdict
