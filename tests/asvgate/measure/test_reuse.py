"""Workers on a GPU: they are dear, so each runs several cases, and others may disturb them."""

from collections import Counter

import pytest

from asvgate import api
from asvgate.actions.pairs.comparison import build_both, compare_builds
from asvgate.measure.machine.identity import Hardware
from asvgate.measure.session import open_session
from asvgate.model.cases import cases_of
from asvgate.project.project import Project
from tests.support.driver import build_driver

LIBRARY = """
import ctypes, os
NOW, IS_FAST, RAN = 0.0, False, []

def clock():
    return NOW

def use_gpu():
    ctypes.CDLL({driver!r})

def work(name, cost=1):
    global NOW
    NOW += 0.002 * cost
    if name not in RAN:
        RAN.append(name)
        with open({log!r}, "a") as log:
            print(os.getpid(), os.getppid(), len(RAN), name, file=log)

COST = {cost}
"""
SUITE = """
import toy
timer = toy.clock

def setup(*_): toy.use_gpu()

def time_plain(name): toy.work(name)
time_plain.params = list("abcd")

def time_leaves_a_flag(): toy.IS_FAST = True; toy.work("leaves")
def time_reads_the_flag(): toy.work("reads", 1 if toy.IS_FAST else toy.COST)
"""


@pytest.fixture
def commit(toy):
    driver = build_driver(toy.scratch)
    toy.write("asvgate.toml", "workers = 8")

    def commit(cost, suite=SUITE):
        library = LIBRARY.format(driver=str(driver), log=str(toy.scratch / "log"), cost=cost)
        return toy.commit(library=library, suite=suite)

    return commit


def compare(toy):
    toy.enter()
    result = api.compare("main~1", explain=False, all=True)
    lines = [line.split() for line in (toy.scratch / "log").read_text().splitlines()]
    return {case.name: case.verdict for case in result.cases}, lines


def test_each_case_is_first_in_one_pair_and_reuses_workers_in_the_others(toy, commit):
    commit(1), commit(1)

    verdicts, lines = compare(toy)

    assert set(verdicts.values()) == {"same"}
    assert Counter(name for *_, name in lines) == dict.fromkeys([*"abcd", "leaves", "reads"], 8)
    assert {name for _, _, place, name in lines if place == "1"} == {name for *_, name in lines}
    assert len({pid for pid, *_ in lines}) <= 2 * 8
    assert len({parent for _, parent, _, name in lines if name == "a"}) == 8


def test_a_slowdown_that_another_cases_leftovers_hide_is_caught(toy, commit):
    suite = SUITE.replace("toy.work(name)", "toy.work(name); toy.IS_FAST = True")
    commit(1, suite), commit(3, suite)

    verdicts, lines = compare(toy)

    assert [name for name in verdicts if verdicts[name] != "same"] == ["suite.time_reads_the_flag"]
    assert verdicts["suite.time_reads_the_flag"] == "slower"
    assert any(name == "reads" and place != "1" for _, _, place, name in lines)


def test_a_parent_that_has_touched_cuda_is_not_forked(toy, commit):
    suite = """
    import os, toy
    toy.use_gpu()
    PID = os.getpid()
    def track_it(): return 1 / (os.getpid() == PID)
    """
    commit(1, suite), commit(1, suite)
    toy.enter()
    assert [case.verdict for case in api.compare("main~1", explain=False, all=True).cases] == [
        "same"
    ]


class Card:
    """NVML's answers, scripted: our own two workers are on it."""

    model = "Scripted"

    def __init__(self, throttled_looks=0, strangers=0, busy=False):
        self.throttled_looks, self.strangers, self.busy = throttled_looks, strangers, busy

    def process_count(self):
        return self.strangers + 2

    def throttles(self):
        self.throttled_looks -= 1
        return ["heat"] if self.throttled_looks >= 0 else []

    def is_busy(self):
        return self.busy

    def is_exclusive(self):
        return False


@pytest.mark.parametrize(
    ("card", "verdict", "note"),
    [
        ({"throttled_looks": 2}, "slower", ""),
        ({"throttled_looks": 999}, "undecided", "the GPU was throttled (heat)"),
        ({"strangers": 1, "busy": True}, "undecided", "another process was using the GPU"),
        ({"strangers": 1}, "slower", ""),
    ],
)
def test_a_disturbed_gpu_is_measured_again_and_then_not_blamed_on_code(
    toy, commit, monkeypatch, card, verdict, note
):
    toy.write("asvgate.toml", "workers = 2")
    base, head = (
        commit(n, "import toy\ndef track_it(): toy.use_gpu(); return toy.COST") for n in (1, 2)
    )
    toy.enter()
    monkeypatch.setattr("asvgate.measure.interference._NVML_PERIOD_SECONDS", 0)

    with open_session(Project.load(toy.path / "asv.conf.json")) as session:
        session.hardware = Hardware("cpu", Card(**card))
        builds = build_both(session, session.environments[0], base, head)
        (result,) = compare_builds(session, builds, cases_of(session.discover(builds[1])))

    assert (result.verdict, result.note.partition(",")[0]) == (verdict, note)
