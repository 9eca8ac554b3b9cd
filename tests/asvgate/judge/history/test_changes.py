"""The model, on plain numbers."""

import numpy as np
import pytest

from asvgate.judge.history.changes import CERTAIN
from asvgate.model.settings import Criterion
from tests.support.series import changes_in
from tests.support.stored import noisy

SEEDS = range(20)


def changes(values, others=(), **criterion):
    return changes_in(values, Criterion(0.05, **criterion), others)


def lasting(values, **keys):
    return [c for c in changes(values, **keys) if c.odds >= CERTAIN and c.fixed_at is None]


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 40, 600])
def test_flat_noise_has_no_lasting_change(size):
    assert not any(
        lasting(noisy([1] * size, seed=seed)) for seed in SEEDS[: 20 if size < 99 else 3]
    )


@pytest.mark.parametrize(("before", "after"), [(1, 3), (3, 3), (12, 3), (30, 30), (251, 20)])
def test_a_step_is_placed_exactly(before, after):
    for seed in SEEDS[:5]:
        (step,) = changes(noisy([1] * before + [1.2] * after, seed=seed))
        assert (step.good, step.bad) == (before - 1, before)
        assert step.after / step.before == pytest.approx(1.2, abs=0.04)


@pytest.mark.parametrize("factor", [1.1, 1.25, 3, 1000])
def test_a_spike_never_lasts_wherever_it_is(factor):
    for seed in SEEDS[:3]:
        flat = noisy([1] * 20, seed=seed)
        for at in range(20):
            assert not lasting([*flat[:at], flat[at] * factor, *flat[at + 1 :]]), (seed, at)


def test_a_dip_does_not_make_the_return_a_regression():
    assert not changes([1] * 10 + [0.7] * 2 + [1] * 10)
    assert not changes([1] * 10 + [0.01] + [1] * 10)


def test_losing_a_lasting_gain_is_a_regression():
    assert [step.bad for step in lasting([1] * 10 + [0.7] * 5 + [1] * 10)] == [15]


def test_steps_on_consecutive_commits_are_each_found():
    assert [step.bad for step in lasting([1] * 6 + [1.3] + [1.7] * 4)] == [6, 7]


def test_a_wild_value_does_not_hide_a_step():
    assert [step.bad for step in lasting(noisy([1] * 8 + [50] + [1] * 8 + [1.1] * 8))] == [17]


def test_a_run_from_the_slower_of_two_modes_is_no_step():
    modes = np.random.default_rng(0).choice([1, 1.15], 60, p=[0.65, 0.35])
    assert not lasting(noisy([*modes, 1.15, 1.15, 1.15, 1.15], 0.003))
    assert [step.bad for step in lasting(noisy([*modes, *(2 * modes[:9])], 0.003))] == [60]


def test_only_the_step_that_was_undone_is_fixed():
    first, second = changes([1] * 5 + [1.2] * 5 + [1.8] * 5 + [1.2] * 5)
    assert (first.fixed_at, second.fixed_at) == (None, 15)
    first, second = changes([1] * 5 + [1.2] * 5 + [1.8] * 5 + [1.5] * 5)
    assert (first.fixed_at, second.fixed_at) == (15, None)


def test_a_partial_recovery_leaves_it_open():
    assert [step.bad for step in lasting([1] * 5 + [1.5] * 5 + [1.2] * 5)] == [5]


def test_a_slope_is_drift_and_blames_no_commit():
    ramp = [1] * 20 + [1.005**n for n in range(40)] + [1.005**40] * 20
    for seed in SEEDS:
        (drift,) = changes(noisy(ramp, 0.005, seed))
        assert drift.is_drift
        assert drift.good <= 25 < 55 <= drift.bad


def test_small_steps_add_up_to_drift():
    (drift,) = changes([1] * 6 + [1.04] * 6 + [1.08] * 6 + [1.12] * 6)
    assert drift.is_drift


def test_one_small_step_is_nothing():
    assert not changes(noisy([1] * 20 + [1.04] * 20, 0.002))


def test_a_rate_gets_worse_by_falling():
    rates = [50] * 5 + [25] * 5
    (step,) = changes(rates, higher_is_better=True)
    assert (step.bad, step.before, step.after) == (5, 50, 25)
    assert not changes(rates)


def test_a_floor_hides_small_differences_and_zero_is_judged_by_difference():
    assert not changes([1] * 5 + [2] * 5, floor=1)
    assert [step.bad for step in changes([0] * 5 + [2] * 5)] == [5]
    assert [step.bad for step in changes([-10] * 5 + [-5] * 5)] == [5]


def test_the_unit_does_not_matter():
    values = np.array(noisy([1] * 15 + [1.1] * 15))
    assert {changes(values * scale)[0].bad for scale in (1e-12, 1, 1e12)} == {15}


@pytest.mark.parametrize(("factor", "count"), [(3, 1), (3, 200), (2, 20), (1000, 20)])
def test_two_values_show_a_large_step_and_one_does_not(factor, count):
    for seed in SEEDS[:3]:
        others = [noisy([1] * 12, seed=100 + each) for each in range(count - 1)]
        assert [
            c.bad for c in lasting(noisy([1] * 10 + [factor] * 2, seed=seed), others=others)
        ] == [10]
        assert not lasting(noisy([1] * 11 + [factor], seed=seed), others=others)


@pytest.mark.parametrize("outlier", [0.8, 1.6])
def test_an_outlier_at_a_step_widens_its_range_and_leaves_its_size(outlier):
    (step,) = lasting([1] * 8 + [outlier] + [1.2] * 8)
    assert (step.good, step.bad, step.before, step.after) == (7, 9, 1, 1.2)


def test_a_step_in_much_noise_has_a_range_that_holds_it():
    found = [lasting(noisy([1] * 40 + [1.1] * 40, 0.04, seed)) for seed in SEEDS]
    assert sum(any(c.good < 40 <= c.bad for c in each) for each in found) >= 17
    assert any(c.bad - c.good > 1 for each in found for c in each)


@pytest.mark.parametrize(("rate", "noise"), [(1.06, 0), (1.03, 0), (1.005, 0.02)])
def test_a_steep_or_a_noisy_slope_is_one_drift(rate, noise):
    (drift,) = lasting(noisy([rate**at for at in range(40)], noise))
    assert drift.is_drift


def test_a_step_knows_the_levels_that_followed_it():
    first, second = changes([1] * 5 + [2] * 5 + [1.5] * 5 + [3] * 5)
    assert (first.since, second.since) == ((1.5, 3), (3,))


def test_a_fix_shows_at_once_and_a_dip_is_none():
    for newest in (1, 0.9):
        assert changes([1] * 6 + [1.3] * 6 + [newest])[0].fixed_at == 12
    assert [step.bad for step in lasting([1] * 6 + [3] * 6 + [1] + [3] * 6)] == [6]


def test_a_long_history_is_cut_where_it_changes():
    levels = np.repeat(1.2 ** np.arange(8), 130)
    assert [step.bad for step in lasting(noisy(levels))] == list(range(130, 1040, 130))


def test_one_zero_does_not_hide_a_step_among_the_smallest_values():
    values = [0] + [1000] * 30 + [1] * 10 + [2] * 10
    assert [step.bad for step in lasting(values)][-1:] == [41]


def test_each_drift_that_was_undone_is_fixed():
    sawtooth = noisy([1 + 0.01 * (at % 20) for at in range(100)], 0.002)
    assert [drift.good // 20 for drift in lasting(sawtooth)] == [4]
