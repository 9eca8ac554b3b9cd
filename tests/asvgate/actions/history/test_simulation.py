"""A small run of scripts/history_simulation.py, on seeds that nothing was tuned on."""

from history_simulation import simulate


def test_flat_histories_pass_before_and_after_confirming():
    tally = simulate(range(8000, 8002), series=100, stepped=False)
    assert (tally["histories"], tally["failed before"], tally["failed after"]) == (2, 0, 0)


def test_confirmed_steps_are_open_at_their_own_commit():
    tally = simulate(range(8100, 8103), series=40, stepped=True, every=2)
    assert tally["steps"] == 60
    # At a true rate of 95%, so few steps give less than this once in a hundred times.
    assert tally["exact after"] >= 53
    assert tally["exact before"] >= 32
    assert tally["innocent after"] == 0
