"""Triton's own autotuner, with a timer that reads too much while another process uses it."""

import pytest

pytest.importorskip("triton")

SUITE = """
import os, pathlib, time, triton

BUSY = pathlib.Path({busy!r})

def kernel(COST): pass
kernel.run = lambda COST, **_: chosen.append(COST)
chosen = []

def timer(call, quantiles):
    call()
    mine = BUSY / str(os.getpid())
    mine.touch()
    time.sleep(0.1)
    had_company = len(list(BUSY.iterdir())) > 1
    mine.unlink()
    return [chosen[-1] + 10 * (had_company and chosen[-1] == 2)] * 3

def tune():
    configs = [triton.Config({{"COST": cost}}) for cost in range(2, 8)]
    triton.runtime.Autotuner(kernel, [], configs, [], None, None, do_bench=timer).run()

class Tuned:
    timeout = 3
    def setup(self): tune()
    def track_cost(self): return chosen[-1]
"""


@pytest.mark.lengthy
def test_workers_that_set_up_together_tune_as_they_would_alone_and_do_not_time_out(untraced_toy):
    busy = untraced_toy.scratch / "busy"
    busy.mkdir()
    untraced_toy.write("asvgate.toml", "workers = 8")
    untraced_toy.commit(library="", suite=SUITE.format(busy=str(busy)))

    (case,) = untraced_toy.judge("compare", "HEAD", "--force").json["cases"]

    assert (case["verdict"], case["before"], case["after"]) == ("same", 2, 2)
    assert not case.get("note")
