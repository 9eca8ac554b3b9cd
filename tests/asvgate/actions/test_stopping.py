"""A run that is stopped ends with whole reports of what it knows."""

import json
import signal
import sys
import time
from xml.etree import ElementTree

import pytest

from asvgate import api

SUITE = """
import os, pathlib, sys, time, toy

def wait():
    pathlib.Path({waiting!r}).touch()
    time.sleep(600)

def track_a():
    if {while_tracing} and sys.getprofile():
        wait()
    return toy.COST

class Late:
    params = range({more})
    timeout = 600
    def track_z(self, _): wait()
"""


def commit_both(toy, cost=3, while_tracing=False):
    """`track_a` has its verdict before the case in the other module begins."""
    waiting = toy.scratch / "waiting"
    source = SUITE.format(waiting=str(waiting), while_tracing=while_tracing, more=1)
    first, _, late = source.partition("class Late")
    toy.configure(launch_method=None)
    toy.write("benchmarks/a.py", first)
    if not while_tracing:
        toy.write("benchmarks/z.py", first.partition("def track_a")[0] + "class Late" + late)
    toy.commit(library="COST = 1"), toy.commit(library=f"COST = {cost}")
    return waiting


def interrupt(toy, waiting, number):
    files = {kind: toy.scratch / kind for kind in ("json", "markdown", "junit")}
    options = [word for kind, path in files.items() for word in (f"--{kind}", path)]
    with toy.start(sys.executable, "-m", "asvgate", "compare", "main~1", "--all", *options) as gate:
        while not waiting.exists():
            assert gate.poll() is None, gate.stderr.read()
            time.sleep(0.02)
        gate.send_signal(number)
        printed, _ = gate.communicate()
    assert gate.returncode == 128 + number
    assert ElementTree.parse(files["junit"]).find(".//testcase") is not None
    return json.loads(files["json"].read_text()), files["markdown"].read_text(), printed


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_keeps_the_verdicts_so_far(toy, number):
    report, markdown, printed = interrupt(toy, commit_both(toy), number)

    cases = [(case["name"], case["verdict"], case["doubt"]) for case in report["cases"]]
    assert cases == [
        ("a.track_a", "slower", None),
        ("z.Late.track_z(0)", "undecided", "unmeasured"),
    ]
    assert (report["status"], report["stopped"]) == (1, number.name)
    assert all(
        f"Stopped by {number.name}, with 1 case left" in text for text in (markdown, printed)
    )


def test_a_signal_during_an_explanation_keeps_the_verdict(toy):
    report, *_ = interrupt(toy, commit_both(toy, while_tracing=True), signal.SIGTERM)
    assert (report["status"], report["cases"][0]["verdict"]) == (1, "slower")


def test_a_signal_before_any_case_is_known_leaves_reports_that_say_so(toy):
    waiting = toy.scratch / "waiting"
    toy.commit(library="")
    toy.commit(suite=f"import time\nopen({str(waiting)!r}, 'w')\ntime.sleep(600)")
    report, markdown, _ = interrupt(toy, waiting, signal.SIGTERM)
    assert (report["status"], report["cases"], "Stopped by SIGTERM" in markdown) == (3, [], True)


@pytest.mark.parametrize(("cost", "status"), [(3, 1), (1, 3)])
def test_at_the_deadline_an_unmeasured_case_is_never_a_pass(
    untraced_toy, monkeypatch, cost, status
):
    waiting, now = commit_both(untraced_toy, cost), time.monotonic
    clock = type("Clock", (), {"monotonic": lambda: now() + 1000 * waiting.exists()})
    monkeypatch.setattr("asvgate.model.stopping.time", clock)

    outcome = untraced_toy.judge("compare", "main~1", "--deadline", "500", "--allow-inconclusive")

    assert (outcome.status, outcome.json["stopped"]) == (status, "the deadline")


def test_a_deadline_that_comes_before_any_case_is_known_says_so(toy):
    toy.commit_costs(a=1)
    outcome = toy.judge("compare", "HEAD", "--deadline", "0.001")
    assert (outcome.status, "came before any case was measured" in outcome.json["error"]) == (
        3,
        True,
    )


@pytest.mark.parametrize("seconds", ["0", "-1", "nan"])
def test_a_deadline_is_above_zero(toy, seconds):
    toy.commit_costs(a=1)
    assert toy.judge("compare", "HEAD", "--deadline", seconds).status == 2


def test_a_slow_case_does_not_hold_up_the_others(untraced_toy, monkeypatch):
    monkeypatch.setattr("asvgate.measure.scheduler._PATIENCE_SECONDS", 0.05)
    log = untraced_toy.scratch / "log"
    suite = f"""
    import time
    def note(word): print(word, file=open({str(log)!r}, "a"), flush=True)
    def time_a_slow(): time.sleep(0.15); note("slow")
    time_a_slow.repeat, time_a_slow.timer = 1, iter(range(1000)).__next__
    def track_b(): note("quick"); return 1
    """
    untraced_toy.commit(library="", suite=suite)

    assert set(untraced_toy.judge("compare", "HEAD").verdicts.values()) == {"same"}
    assert log.read_text().split()[:9] == ["quick"] * 8 + ["slow"]


def test_a_run_that_is_stopped_while_it_records_does_not_claim_to_know_what_is_reached(toy):
    waiting = commit_both(toy)
    with toy.start(sys.executable, "-m", "asvgate", "compare", "main~1", "--dry-run") as gate:
        while not waiting.exists():
            assert gate.poll() is None, gate.stderr.read()
            time.sleep(0.02)
        gate.terminate()
        assert "up to 2 of 2 cases can be affected" in gate.communicate()[0]


@pytest.mark.parametrize(("cases", "fewest", "most"), [(1, 1, 1), (8, 9, 10)])
def test_few_recordings_are_postponed_where_all_are_slow(toy, monkeypatch, cases, fewest, most):
    monkeypatch.setattr("asvgate.measure.footprints.recording._PATIENCE_SECONDS", 0.5)
    log = toy.scratch / "log"
    suite = f"""
    import time, toy
    def track_it(n): print(n, file=open({str(log)!r}, "a"), flush=True); time.sleep(0.8); return 1
    track_it.params = range({cases})
    """
    toy.write("asvgate.toml", "workers = 1")
    toy.commit(library="def f(): return 1", suite=suite), toy.commit(library="def f(): return 2")

    toy.enter()
    assert {case.verdict for case in api.compare("main~1").cases} == {"unaffected"}
    assert fewest <= len(log.read_text().split()) <= most


def test_every_slow_recording_is_postponed_where_most_are_quick(toy, monkeypatch):
    monkeypatch.setattr("asvgate.measure.footprints.recording._PATIENCE_SECONDS", 1.0)
    log = toy.scratch / "log"
    suite = f"""
    import time, toy
    def note(text): print(text, file=open({str(log)!r}, "a"), flush=True)
    def track_a_quick(n): return 1
    def track_b_slow(n): time.sleep(1.3); note("slow"); return 1
    def track_c_reached(): note("reached"); return toy.f()
    track_a_quick.params, track_b_slow.params = range(10), range(6)
    """
    toy.write("asvgate.toml", "workers = 1")
    toy.commit(library="def f(): return 1", suite=suite), toy.commit(library="def f(): return 2")

    toy.enter()
    assert api.compare("main~1", explain=False).cases[0].verdict == "slower"
    notes = log.read_text().split()
    assert notes.index("slow") == len(notes) - 6


def named(found, name):
    return next(case for case in found.cases if case.name == f"suite.track_{name}")


@pytest.fixture
def slowed_beside(toy):
    """Commits a slowdown of `track_z`, in a suite whose other case has the given body."""

    def commit(body):
        log = toy.scratch / "log"
        suite = f"""
        import inspect, subprocess, time, toy
        def note(): print("ran", file=open({str(log)!r}, "a"), flush=True)
        def track_it(n): note(); {body}
        track_it.params, track_it.timeout = range(9), 0.5
        def track_z(): return toy.f()
        track_z.unit = "seconds"
        """
        toy.write("asvgate.toml", "workers = 2")
        toy.commit(library="def f(): return 1", suite=suite)
        toy.commit(library="def f(): return 2")
        toy.enter()
        return log

    return commit


@pytest.mark.parametrize(
    "body",
    [
        "subprocess.run('true'); return 1",
        "raise NotImplementedError",
        "return len(inspect.getsource(track_z))",
    ],
)
def test_a_case_that_ran_the_edit_fails_the_run_before_those_timed_out_of_doubt(
    slowed_beside, body
):
    slowed_beside(body)
    found = api.compare("main~1", explain=False, time_budget=0.001)
    last, slowed = named(found, "it(8)"), named(found, "z")
    assert (found.status, slowed.verdict) == (1, "slower")
    assert (last.verdict, last.pairs) == ("undecided", 0)
    assert "already fails the run" in last.note


@pytest.mark.parametrize(
    ("options", "accepted", "verdict"),
    [
        ({"time_budget": 0.001}, False, "undecided"),
        ({"time_budget": 0.001}, True, "unaffected"),
        ({"time_budget": 0.001, "strict": True}, False, "unaffected"),
        ({}, False, "unaffected"),
    ],
)
def test_a_slow_recording_is_given_up_only_when_the_run_has_failed_and_its_time_is_over(
    slowed_beside, monkeypatch, options, accepted, verdict
):
    monkeypatch.setattr("asvgate.measure.footprints.recording._PATIENCE_SECONDS", 0.7)
    slowed_beside("time.sleep(0.9 * (n == 0)); return 1")
    if accepted:
        api.accept("main~1", bench="track_z", reason="It is safer")
    found = api.compare("main~1", explain=False, **options)
    assert (found.status, named(found, "it(0)").verdict) == (0 if accepted else 1, verdict)


def test_a_recording_that_timed_out_is_not_tried_again(slowed_beside):
    log = slowed_beside("time.sleep(60 * (n == 0)); return 1")
    api.compare("main~1", dry_run=True)
    log.unlink()
    first = named(api.compare("main~1", dry_run=True), "it(0)")
    assert (log.exists(), list(first.reached_by)) == (False, ["anything, as it has no footprint"])


def test_the_cases_that_share_a_slow_setup_cache_are_postponed_together(toy, monkeypatch):
    monkeypatch.setattr("asvgate.measure.footprints.recording._PATIENCE_SECONDS", 0.3)
    suite = """
    import time, toy
    def setup_cache(): time.sleep(0.5)
    def track_it(n): return 1
    track_it.params = range(3)
    """
    toy.write("asvgate.toml", "workers = 1")
    toy.commit(library="def f(): return 1", suite=suite), toy.commit(library="def f(): return 2")

    toy.enter()
    assert [case.verdict for case in api.compare("main~1").cases] == ["unaffected"] * 3
