"""On a busy host, a long run's mean loses the waits for a core, and none of the code's own time."""

import pytest

from asvgate.measure.plans import Crowding, Plan
from asvgate.measure.seats import Seat
from asvgate.measure.turns import _has_enough
from asvgate.model.samples import LONG_RUN_SECONDS, Wish
from asvgate.runners.messages import Sampled
from asvgate.runners.protocol import Sample


def sampled(timed, wall, waited=0):
    """Twenty calls; all in milliseconds."""
    sample = Sample([timed / 20_000], 20, 20, timed / 1000)
    return Sampled(sample, wall / 1000, waited / 1000, (wall - waited) / 1000, 0)


def long_run(taken):
    wish = Wish(1, LONG_RUN_SECONDS)
    return Seat(None, Plan(Crowding.ALL), wish, {0: None}, 0, 0, 0, taken={0: taken})


@pytest.mark.parametrize(
    ("usual", "odd", "ratio"),
    [
        pytest.param(sampled(2, 2), sampled(18, 18, 16), 1, id="a wait"),
        pytest.param(sampled(2, 42), sampled(18, 58, 16), 1, id="a wait after a long setup"),
        pytest.param(sampled(2, 2), sampled(26, 26, 16), 1.4, id="a wait in a flush"),
        pytest.param(sampled(2, 2), sampled(10, 26, 16), 1.4, id="a timer of CPU time"),
        pytest.param(sampled(2, 7), sampled(10, 31, 16), 1.4, id="a wait in a setup"),
        pytest.param(sampled(2, 0.1), sampled(10, 16.1, 16), 1.4, id="a simulated clock"),
    ],
)
def test_only_waiting_that_was_timed_is_taken_out_of_the_mean(usual, odd, ratio):
    (found,) = long_run([*[usual] * 9, odd]).round(1).sides
    assert found.mean / found.value == pytest.approx(ratio)


def test_an_uneven_setup_does_not_turn_a_wait_into_a_cost():
    taken = [sampled(2, 40 + each % 5) for each in range(9)]
    (found,) = long_run([*taken, sampled(6, 48, 4)]).round(1).sides
    assert found.mean == pytest.approx(found.value)


def test_waiting_does_not_use_up_a_long_run():
    assert not _has_enough(long_run([sampled(2, 200, 198)]), 8)
    assert not _has_enough(long_run([sampled(2, 20, 18)] * 8), 8)
    assert _has_enough(long_run([sampled(2, 20, 18)] * 14), 8)
    assert _has_enough(long_run([sampled(2, 20)] * 8), 8)
