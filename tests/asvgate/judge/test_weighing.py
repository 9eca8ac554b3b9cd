"""Each shortcut in measuring, against the slowdown that it could hide or invent."""

import random

import pytest

from asvgate.judge.weighing import weigh
from asvgate.model.samples import Isolation, Measurement, Priority, Round
from asvgate.model.settings import Criterion
from gate_replay import DATA, read, replay


def settle(draw):
    """`draw(number, origin, isolation)` gives each side's typical call and mean."""
    rounds = []
    while need := (found := weigh(rounds, (0, 1), Criterion(0.05), 24)).need:
        for origin in need.origins:
            sides = [
                Measurement((typical,) * 4, 1, mean if need.is_full else None)
                for typical, mean in draw(len(rounds), origin, need.isolation)
            ]
            rounds.append(Round(tuple(sides), origin, origin, need.isolation, need.is_full))
        assert len(rounds) < 200
    return found.decision, rounds


def test_recorded_h100_pairs_raise_no_alarm_and_show_a_slowdown():
    recorded = read(DATA)
    harmless, slowed = replay(recorded, 20), replay(recorded, 10, slowdown=0.05)
    assert (harmless.failed_runs, harmless.share("same") > 0.95) == (0, True)
    assert slowed.share("slower") >= 0.95


def test_a_slowdown_is_still_caught_when_there_is_no_time_for_marginal_pairs():
    assert replay(read(DATA), 10, 0.05, lowest=Priority.OPTIONAL).share("slower") >= 0.95


def test_a_quiet_case_takes_four_pairs_and_one_long_run():
    decision, rounds = settle(lambda *_: [(1, 1), (1, 1)])
    assert (decision.verdict, [bool(r.sides[0].mean) for r in rounds]) == ("same", [1, 0, 0, 0])


@pytest.mark.parametrize(
    ("before", "after", "verdict", "ratio"),
    [
        ((1, 1), (1, 1.08), "slower", 1.08),
        ((1, 3), (1, 3), "same", 1),
        ((1, 3), (3, 3), "same", 1),
        ((1, 3), (1, 1), "faster", 1 / 3),
        ((1, 1), (0.5, 2), "slower", 2),
        ((1, 1), (1.5, 4), "slower", 4),
    ],
)
def test_where_the_mean_and_the_typical_call_differ_the_mean_counts(before, after, verdict, ratio):
    decision, _ = settle(lambda *_: [before, after])
    assert (decision.verdict, decision.estimate.ratio) == (verdict, pytest.approx(ratio))


@pytest.mark.parametrize(("after", "is_confirmed_in_full"), [(1.1, 1), (3, 0)])
def test_only_a_small_slowdown_takes_long_runs_to_confirm_it(after, is_confirmed_in_full):
    decision, rounds = settle(lambda *_: [(1, 1), (after, after)])
    assert decision.verdict == "slower"
    assert [each.is_full for each in rounds] == [1, 0, 0, 0, 0, 0, *[is_confirmed_in_full] * 2]
    assert {each.isolation for each in rounds[-2:]} == {Isolation.NEW_INTERPRETER}


def test_one_brief_new_interpreter_does_not_confirm_a_large_slowdown_that_others_lack():
    def draw(number, origin, isolation):
        is_spared = isolation is Isolation.NEW_INTERPRETER and origin != 1000
        return [(1, 1), (1, 1) if is_spared else (2, 2)]

    assert settle(draw)[0].verdict == "same"


def test_a_noisy_slowdown_gets_a_new_origin_for_each_pair():
    afters = [1.9, 1.2, 1.6, 1.3, 1.7]
    decision, rounds = settle(lambda number, *_: [(1, 1), (afters[(number + 2) % 5],) * 2])
    assert (decision.verdict, 8 < len(rounds) <= 18) == ("slower", True)
    assert len({each.origin for each in rounds}) == len(rounds)


@pytest.mark.parametrize(
    ("afters", "priority"),
    [
        ((1.2, 1.5, 1.1, 1.3), Priority.REQUIRED),
        ((1.0, 1.2, 0.8, 1.1), Priority.IN_DOUBT),
        ((1.0, 1.08, 0.97, 1.05), Priority.OPTIONAL),
        ((1.0, 1.04, 0.99, 1.05), Priority.MARGINAL),
        ((1.051, 1.06, 0.99, 1.06, 1.06, 1.05), Priority.IN_DOUBT),
        ((0.7, 0.8, 0.75, 0.85), Priority.OPTIONAL),
        ((1.0, 1.0, 1.0, 1.0), None),
    ],
    ids=["alarming", "noisy", "tolerable", "marginal", "just past", "perhaps faster", "quiet"],
)
def test_time_goes_first_to_the_cases_that_could_fail_the_run(afters, priority):
    sides = [(Measurement((1.0,), 1), Measurement((after,), 1)) for after in afters]
    need = weigh(
        [Round(each, n, n) for n, each in enumerate(sides)], (0, 1), Criterion(0.05), 24
    ).need
    assert (need and need.priority) == priority


def test_a_hiccup_in_bases_long_run_does_not_mask_heads_rare_slow_calls():
    decision, _ = settle(lambda number, *_: [(1, 1 if number else 2), (1, 1.5)])
    assert decision.verdict == "slower"


def test_hiccups_on_both_sides_are_no_slowdown():
    generator = random.Random(2)

    def side():
        return 1, 1 + generator.choice([0, 0, generator.expovariate(3)])

    assert "slower" not in {settle(lambda *_: [side(), side()])[0].verdict for _ in range(100)}


@pytest.mark.parametrize("alone", [(3, 3), (1, 3)])
def test_a_slowdown_that_shows_only_when_first_in_a_process_is_followed_there(alone):
    decision, _ = settle(lambda _, __, isolation: [(1, 1), alone if isolation else (1, 1)])
    assert (decision.verdict, decision.estimate.ratio) == ("slower", pytest.approx(3))


def test_noisy_reused_workers_do_not_outvote_a_slower_first_one():
    def draw(number, origin, isolation):
        return [(1, 1), (1.08 if isolation else [0.96, 1.0, 1.02][number % 3],) * 2]

    assert settle(draw)[0].verdict == "slower"


def test_a_slowdown_that_goes_with_the_shortcuts_does_not_fail():
    def draw(number, origin, isolation):
        return [(1, 1), (1, 1) if isolation is Isolation.NEW_INTERPRETER else (2, 2)]

    assert settle(draw)[0].verdict == "same"


def test_four_unlucky_parents_are_not_blamed_however_often_they_fork():
    decision, _ = settle(lambda _, origin, __: [(1, 1), (1.2, 1.2) if origin < 4 else (1, 1)])
    assert decision.verdict != "slower"


def test_forks_that_only_repeat_their_parents_luck_do_not_clear_a_case():
    luck = [0.97, 1.0, 1.03, 1.06]
    decision, rounds = settle(lambda _, origin, __: [(1, 1), (luck[origin % 4],) * 2])
    assert (decision.verdict, len({each.origin for each in rounds}) > 4) == ("same", True)


def cleared_at_four(slowdown, luck, trials=1000):
    """The share of cases called the same, with 3% of noise a sample and `luck()` a process."""
    generator, cleared = random.Random(0), 0

    def process(level):
        level *= 1 + luck(generator)
        return Measurement(tuple(level * generator.gauss(1, 0.03) for _ in range(8)), 1)

    for _ in range(trials):
        rounds = [Round((process(1), process(1 + slowdown)), n, n) for n in range(4)]
        cleared += weigh(rounds, (0, 1), Criterion(0.05), 24).decision.verdict == "same"
    return cleared / trials


@pytest.mark.parametrize(
    "luck",
    [lambda _: 0, lambda g: g.gauss(0, 0.03), lambda g: 0.06 * (g.random() < 0.5)],
    ids=["none", "normal", "two levels"],
)
def test_noisy_samples_do_not_let_the_luck_of_processes_hide_a_slowdown(luck):
    assert cleared_at_four(0.05, luck) <= 0.03
    assert cleared_at_four(0.1, luck) <= 0.003
