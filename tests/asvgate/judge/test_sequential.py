import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from asvgate.judge.sequential import LOOKS, decide, fewest_to_blame, half_width, trimmed_mean
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Verdict

FIVE_PERCENT = Criterion(0.05)
seeded = settings(derandomize=True, deadline=None)
times = st.floats(1e-9, 1e3)
some_pairs = st.lists(st.tuples(times, times), min_size=1, max_size=20)


def settle(draw, family):
    pairs = []
    for look in LOOKS:
        pairs += [draw() for _ in range(look - len(pairs))]
        if (verdict := decide(pairs, FIVE_PERCENT, family).verdict) is not Verdict.UNDECIDED:
            break
    return verdict


def test_two_level_processes_do_not_fail_identical_code_and_do_not_hide_a_doubling():
    generator = random.Random(1)

    def level():
        return generator.choice([1.0, 1.15]) * generator.gauss(1, 0.002)

    assert Verdict.SLOWER not in {settle(lambda: (level(), level()), 24) for _ in range(240)}
    assert {settle(lambda: (level(), 2 * level()), 24) for _ in range(50)} == {Verdict.SLOWER}


def test_up_to_five_values_get_students_interval():
    values = [0.01, 0.02, 0.03, 0.05]
    low, high = stats.ttest_1samp(values, 0).confidence_interval(0.98)
    assert half_width(values, 0.01) == pytest.approx((high - low) / 2)


def test_more_values_get_the_interval_of_tukey_and_mclaughlin():
    generator = random.Random(0)
    values = sorted(generator.gauss(0, 1) for _ in range(48))
    low, high = stats.mstats.trimmed_mean_ci(values, (1 / 6, 1 / 6), alpha=0.02)
    assert trimmed_mean(values) == pytest.approx((low + high) / 2)
    assert half_width(values, 0.01) == pytest.approx((high - low) / 2, rel=0.01)


def test_a_wild_pair_among_six_does_not_hold_a_case_open():
    values = [0.0, -0.01, 0.45, 0.002, -0.004, 0.01]
    assert decide([(1, math.exp(each)) for each in values], FIVE_PERCENT, 24).verdict == "same"


@pytest.mark.parametrize(
    ("afters", "is_tolerable"),
    [
        ((1.0, 1.04, 0.99, 1.05), True),
        ((0.9, 1.1, 0.85, 1.15), False),
        ((1.04, 1.08, 1.05, 1.07), False),
    ],
    ids=["reads within, and narrow", "three thresholds are possible", "reads past"],
)
def test_an_undecided_case_is_tolerable_only_if_it_can_hide_little(afters, is_tolerable):
    decision = decide([(1.0, after) for after in afters], FIVE_PERCENT, 1)
    assert (decision.verdict, decision.tolerable) == ("undecided", is_tolerable)


def test_the_risk_of_a_false_alarm_holds_over_all_looks_however_low_the_threshold():
    generator, alarms = random.Random(4), 0
    for _ in range(600):
        pairs = [(1.0, generator.lognormvariate(0, 0.1)) for _ in range(max(LOOKS))]
        alarms += any(decide(pairs[:n], Criterion(1e-6), 1).verdict == "slower" for n in LOOKS)
    assert alarms <= 6


def test_two_level_processes_seldom_clear_a_slowdown():
    generator = random.Random(3)

    def pair():
        return [
            size * generator.choice([1.0, 1.15]) * generator.gauss(1, 0.01) for size in (1, 1.08)
        ]

    assert sum(settle(pair, 24) is Verdict.SAME for _ in range(100)) <= 3


def test_a_larger_suite_needs_more_pairs_to_blame_a_case():
    doubled = [(1.0, 2.0)] * 6
    assert [fewest_to_blame(size) for size in (1, 24, 5000)] == [5, 8, 12]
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
