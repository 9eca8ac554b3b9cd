import pytest

from asvgate.explaining.traces import OUTSIDE
from asvgate.explaining.tracing.overhead import net_profile


def test_many_small_calls_do_not_outweigh_one_slow_one():
    rows = [
        (("run",), (1, 1, 2 + 5, 2 + 5 + 4100 + 300)),
        (("run", "many"), (1, 1, 0, 4100)),
        (("run", "slow"), (1, 1, 0, 300)),
        (("many",), (1, 1, 1 + 2000 + 49, 4100)),
        (("many", "tiny"), (1000, 1000, 0, 2050)),
        (("tiny",), (1000, 1000, 2050, 2050)),
        (("slow",), (1, 1, 300, 300)),
    ]
    profile = net_profile(rows, lambda name: (2, 2) if name == "tiny" else (0, 0))
    seconds = {name: cost.seconds for name, cost in profile.functions.items()}
    assert seconds == pytest.approx({"run": 407, "many": 100, "tiny": 50, "slow": 300})
    assert profile.edges[OUTSIDE, "run"] == pytest.approx((1, 407, 0))


def test_a_samplers_own_loop_keeps_its_time_though_its_calls_cancel():
    rows = [(("loop",), (0, 0, 70, 100)), (("loop", "f"), (1, 1, 30, 30)), (("f",), (1, 1, 30, 30))]
    profile = net_profile(rows, lambda _: (0, 0))
    assert (profile.seconds, profile.functions["f"].seconds) == (100, 30)


def test_the_tracers_own_time_is_nobodys():
    rows = [(("f",), (1, 1, 10, 90)), (("f", "<tracer>"), (4, 4, 80, 80))]
    assert net_profile(rows, lambda _: (0, 0)).functions["f"].seconds == pytest.approx(10)
