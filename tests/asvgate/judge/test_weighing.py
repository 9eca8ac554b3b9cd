"""Each shortcut in measuring, against the slowdown that it could hide or invent."""

import random

import pytest

from asvgate.judge.weighing import weigh
from asvgate.model.samples import Fidelity, Measurement, Round
from asvgate.model.settings import Criterion
from gate_replay import DATA, read, replay


def settle(draw, forks=3):
    """`draw(number, origin, fidelity)` gives each side's typical call and mean."""
    rounds = []
    while not (found := weigh(rounds, (0, 1), Criterion(0.05), 24)).decision.settled:
        wish, number = found.wish, len(rounds)
        reused = not wish.independent and 4 <= number < 4 * forks
        origin = number % 4 if reused else number
        fidelity = max(wish.fidelity, Fidelity.HOSTED if rounds else Fidelity.FIRST)
        sides = [
            Measurement((typical,) * 4, 1, mean if wish.seconds else None)
            for typical, mean in draw(number, origin, fidelity)
        ]
        rounds.append(Round(tuple(sides), origin, origin, fidelity))
    return found.decision, rounds


def test_recorded_h100_pairs_raise_no_alarm_and_show_a_slowdown():
    recorded = read(DATA)
    harmless, slowed = replay(recorded, 20), replay(recorded, 10, slowdown=0.05)
    assert (harmless.failed_runs, harmless.share("same") > 0.95) == (0, True)
    assert slowed.share("slower") >= 0.95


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


def test_a_plain_slowdown_takes_long_runs_only_at_first_and_to_confirm_it():
    decision, rounds = settle(lambda *_: [(1, 1.1), (3, 3.6)])
    assert (decision.verdict, decision.by_mean) == ("slower", False)
    assert [bool(each.sides[0].mean) for each in rounds] == [1, 0, 0, 0, 0, 0, 1, 1]


def test_a_lump_in_heads_run_alone_is_followed_by_a_longer_run():
    def seconds(*means):
        first = Round(tuple(Measurement((1,) * 4, 1, mean) for mean in means), 0, 0)
        return weigh([first], (0, 1), Criterion(0.05), 24).wish.seconds

    assert seconds(1, 1.3) == 4 * seconds(1.3, 1.3) > 0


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
    decision, _ = settle(lambda _, __, fidelity: [(1, 1), alone if fidelity else (1, 1)])
    assert (decision.verdict, decision.estimate.ratio) == ("slower", pytest.approx(3))


def test_noisy_hosted_pairs_do_not_outvote_a_slower_first_one():
    def draw(number, origin, fidelity):
        return [(1, 1), (1.08 if fidelity else [0.96, 1.0, 1.02][number % 3],) * 2]

    assert settle(draw)[0].verdict == "slower"


def test_a_slowdown_that_goes_with_the_shortcuts_does_not_fail():
    def draw(number, origin, fidelity):
        return [(1, 1), (1, 1) if fidelity is Fidelity.FAITHFUL else (2, 2)]

    assert settle(draw)[0].verdict == "same"


def test_four_unlucky_parents_are_not_blamed_however_often_they_fork():
    decision, _ = settle(lambda _, origin, __: [(1, 1), (1.2, 1.2) if origin < 4 else (1, 1)])
    assert decision.verdict == "same"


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


def test_samples_that_explain_the_scatter_of_the_pairs_clear_a_case_sooner():
    assert cleared_at_four(0, lambda _: 0) > 0.9


@pytest.mark.parametrize(
    "luck",
    [lambda _: 0, lambda g: g.gauss(0, 0.03), lambda g: 0.06 * (g.random() < 0.5)],
    ids=["none", "normal", "two levels"],
)
def test_noisy_samples_do_not_let_the_luck_of_processes_hide_a_slowdown(luck):
    assert cleared_at_four(0.05, luck) <= 0.03
    assert cleared_at_four(0.1, luck) <= 0.003
