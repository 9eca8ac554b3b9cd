"""Benchmarks that lean on what plain asv guarantees, and that our shortcuts must not mislead."""

import random
import sqlite3
from textwrap import dedent

import pytest

from asvgate import api
from tests.support.stored import Past

# Time is whatever the library says has passed, so that no verdict depends on a clock.
LIBRARY = """
import os, time
NOW, CALLS, COST, NOTES, PID = 0.0, 0, {cost}, {notes!r}, os.getpid()

def clock():
    return NOW

def work(cost):
    global NOW, CALLS
    NOW, CALLS = NOW + 1e-4 * cost, CALLS + 1

def turn(name):
    "How many have asked before."
    with open(NOTES + "/" + name, "a") as file:
        file.write(".")
        return file.tell() - 1
"""


def commit_both(toy, suite):
    """HEAD's COST is 3, and BASE's 1."""
    suite = "import atexit, functools, os, random, time, uuid, toy\ntimer = toy.clock\n" + dedent(
        suite
    )
    for cost in (1, 3):
        toy.commit(library=LIBRARY.format(cost=cost, notes=str(toy.scratch)), suite=suite)
    toy.enter()


def compare(toy, suite, verb=api.compare):
    commit_both(toy, suite)
    cases = verb("main~1", all=True, explain=False).cases
    return {case.name.removeprefix("suite."): case for case in cases}


def verdicts(cases):
    return {name: case.verdict for name, case in cases.items()}


def test_no_case_is_warmed_up_or_preceded_where_asv_would_not(toy):
    suite = """
    def time_a_sets_a_flag(): os.environ["FAST"] = "1"; toy.work(1)
    def time_b_reads_it(): toy.work(1 if "FAST" in os.environ else toy.COST)

    def time_cold(): toy.work(1 if toy.CALLS else toy.COST)
    vars(time_cold).update(number=1, repeat=(1, 1, 10.0), warmup_time=0)

    def time_warm(): toy.work(1 if toy.CALLS else 1000 * toy.COST)

    def track_cleans_up(): toy.turn("began"); atexit.register(toy.turn, "ended"); return 1
    """
    assert verdicts(compare(toy, suite)) == {
        "time_a_sets_a_flag": "same",
        "time_b_reads_it": "slower",
        "time_cold": "slower",
        "time_warm": "same",
        "track_cleans_up": "same",
    }
    assert (toy.scratch / "began").read_text() == (toy.scratch / "ended").read_text()


def test_a_cost_that_comes_back_or_begins_within_asvs_run_is_seen(toy):
    suite = """
    def flush(period, size): toy.work(1 + size * (toy.CALLS % period == period - 1))
    def time_new(): flush(250, 50 * (toy.COST - 1))
    def time_old(): flush(100, 200)
    def time_more_often(): flush(240 if toy.COST == 1 else 160, 200)

    class WithSetup:
        def setup(self): pass
        def time_new(self): flush(250, 50 * (toy.COST - 1))

    def time_late(): toy.work(toy.COST if toy.CALLS > 500 else 1)
    def time_once_soon_after_the_start(): toy.work(1 + 200 * (toy.COST - 1) * (toy.CALLS == 150))
    """
    cases = compare(toy, suite)
    assert verdicts(cases) == {
        **dict.fromkeys(["time_new", "time_more_often", "WithSetup.time_new"], "slower"),
        "time_late": "slower",
        **dict.fromkeys(["time_old", "time_once_soon_after_the_start"], "same"),
    }
    assert cases["time_new"].ratio == pytest.approx(1.4, abs=0.12)
    assert "mean of full-length runs" in cases["time_new"].note


def test_what_only_asvs_way_of_measuring_shows_is_measured_that_way(toy):
    suite = """
    import traceback
    def time_it(otherwise):
        callers = [frame.name for frame in traceback.extract_stack(limit=7)]
        toy.work(toy.COST if "benchmark_timing" in callers else min(toy.COST, otherwise))
    vars(time_it).update(number=1, rounds=1, warmup_time=0.001, params=[1, 1.5])
    """
    commit_both(toy, suite)
    after, commit = toy.git("rev-parse", "main~1", "main").split()
    entry = {"case": "suite.time_it(1.5)", "ratio": 1.5, "reason": "What our way shows"}
    Past(toy, 0).settings("accept", after=after, commit=commit, **entry)
    cases = api.continuous("main~1", all=True, explain=False).cases
    assert [(c.verdict, "measured asv's way" in c.note) for c in cases] == [("slower", True)] * 2


@pytest.mark.lengthy
def test_a_peak_of_memory_below_the_gates_own_is_seen(toy):
    toy.configure(launch_method=None)
    suite = """
    import resource
    def peakmem_it(): return b"x" * (toy.COST << 22)
    def track_it(): return peakmem_it() and resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    """
    cases = compare(toy, suite)
    assert verdicts(cases) == {"peakmem_it": "slower", "track_it": "slower"}
    assert cases["peakmem_it"].after - cases["peakmem_it"].before == pytest.approx(8 << 20, rel=0.1)


@pytest.mark.lengthy
def test_a_file_that_setup_cache_leaves_open_is_read_whole(toy):
    suite = """
    def setup_cache():
        global LEFT_OPEN
        LEFT_OPEN = open("data", "w")
        LEFT_OPEN.write("x" * toy.COST)
    def track_size(): return 1 + os.path.getsize("data")
    """
    case = compare(toy, suite)["track_size"]
    assert (case.verdict, case.before, case.after) == ("slower", 2, 4)


def test_parameters_are_matched_by_value_or_else_as_asv_does(toy):
    suite = """
    def track_keys(key): return toy.COST if key == "b" else 1
    track_keys.params = list("abc" if toy.COST > 1 else "bc")

    def track_twins(f): return f()
    track_twins.params = [functools.partial(lambda: 1), functools.partial(lambda: toy.COST)]

    def track_odd(value): return toy.COST
    track_odd.params = [[toy, set("abcdefgh"), uuid.uuid4()]]
    """
    found = verdicts(compare(toy, suite))
    assert [found.pop(f"track_keys({key!r})") for key in "abc"] == ["new", "slower", "same"]
    assert [found[name] for name in sorted(found)] == [*["slower"] * 3, "same", "slower"]


def test_evidence_is_neither_thrown_away_nor_counted_twice(toy):
    suite = """
    def track_flaky():
        if toy.COST == 1 and toy.turn("base") in (0, 1, 2, 5): raise OSError("port in use")
        return toy.COST

    class Data:
        def setup_cache(self): return 1.55 if toy.COST > 1 and toy.turn("draw") == 0 else 1.0
        def track_size(self, size): return size
    """
    cases = compare(toy, suite)
    assert verdicts(cases) == {"track_flaky": "slower", "Data.track_size": "same"}
    assert "BASE fails now and then" in cases["track_flaky"].note


def test_without_a_fork_server_a_fork_passes_for_a_new_interpreter(toy):
    toy.configure(launch_method=None)
    toy.write("benchmarks/other.py", "import os\nos.environ['FAST'] = '1'")
    toy.write(
        "benchmarks/threads.py",
        """
        import threading, time
        thread = threading.Thread(target=time.sleep, args=(600,), daemon=True)
        thread.start()
        def track_has_its_thread(): return int(thread.is_alive())
        """,
    )
    suite = """
    random.seed(1)
    def track_beside_another_module(): return 1 if "FAST" in os.environ else toy.COST
    def track_seeded(): return random.random()
    def track_slow_in_a_fork(): return 1 if os.getpid() == toy.PID else toy.COST
    """
    cases = compare(toy, suite)
    assert {name for name in cases if cases[name].verdict != "same"} == {
        "track_beside_another_module"
    }
    assert cases["track_seeded"].before == random.Random(1).random()
    assert cases["threads.track_has_its_thread"].before == 1


def test_a_slow_setup_runs_before_every_call_and_is_not_repeated_often(toy):
    suite = """
    class Slow:
        def setup(self): time.sleep(0.1); toy.turn("setup"); self.cost = toy.COST
        def time_it(self): toy.work(self.cost); self.cost = 1
    """
    (case,) = compare(toy, suite).values()
    assert (case.verdict, case.ratio) == ("slower", pytest.approx(3))
    assert len((toy.scratch / "setup").read_text()) <= 2 * 5 * case.pairs


@pytest.mark.parametrize(
    ("versions", "verdict"),
    [((None, None), "slower"), ("11", "slower"), ("12", "new"), ((None, "2"), "new")],
)
def test_base_runs_its_own_copy_unless_the_versions_differ(toy, versions, verdict):
    libraries = "def work(size): return size", "def work(size, strict): return 2 * size"
    for library, arguments, version in zip(libraries, ("10", "10, True"), versions, strict=True):
        suite = f"import toy\ndef track_it(): return toy.work({arguments})\n"
        toy.commit(library=library, suite=suite + f"track_it.version = {version!r}" * bool(version))

    outcome = toy.judge("compare", "main~1", "--no-explain")

    assert outcome.verdicts == {"suite.track_it": verdict}
    assert ("another `version`" in outcome.stdout) == (verdict == "new")
    assert ("and ran its own" in outcome.stdout.splitlines()[1]) == (verdict == "slower")


@pytest.mark.parametrize("more", ["", "def setup_cache(): pass"])
def test_an_outside_suite_that_base_cannot_import_is_not_a_pass(toy, more):
    suite = toy.scratch / "outside"
    suite.mkdir()
    (suite / "__init__.py").write_text(
        f"from toy import extra\ndef track_it(): return extra\n{more}"
    )
    toy.configure(benchmark_dir=str(suite))
    toy.commit(library="")
    toy.commit(library="extra = 5")
    outcome = toy.judge("compare", "main~1")
    assert (outcome.status, outcome.verdicts) == (3, {"track_it": "new"})


@pytest.mark.lengthy
def test_a_base_that_skips_or_loses_its_data_now_and_then_is_still_compared(toy):
    suite = """
    class Skips:
        def setup(self):
            if toy.COST == 1 and toy.turn("skip") < 3: raise NotImplementedError("port in use")
        def track_it(self): return toy.COST

    class Data:
        def setup_cache(self):
            if toy.COST == 1 and toy.turn("data") < 2: raise OSError("port in use")
        def track_it(self): return toy.COST

    def track_mostly_fails():
        assert toy.COST > 1 or toy.turn("mostly") % 3 == 2
        return toy.COST
    """
    assert list(verdicts(compare(toy, suite)).values()) == ["slower"] * 3


@pytest.mark.lengthy
def test_a_base_that_works_too_seldom_to_compare_is_inconclusive(toy):
    suite = """
    def track_seldom(): assert toy.COST > 1 or toy.turn("base") == 3; return 1
    def track_other(): return 1
    """
    commit_both(toy, suite)
    assert api.compare("main~1", all=True).summary.startswith("Inconclusive")


@pytest.mark.lengthy
@pytest.mark.parametrize("launch_method", ["forkserver", None])
def test_an_import_that_no_two_processes_can_do_at_once_is_compared(toy, launch_method):
    toy.configure(launch_method=launch_method)
    suite = """
    import fcntl
    fcntl.flock(database := open(toy.NOTES + "/database", "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)
    def track_it(): return toy.COST
    """
    assert verdicts(compare(toy, suite)) == {"track_it": "slower"}


def test_a_thread_finishes_before_its_process_ends(toy):
    toy.configure(launch_method=None)
    suite = """
    import threading
    def track_it(): threading.Timer(0.2, toy.turn, ["finished"]).start(); return 1
    """
    commit_both(toy, suite)
    api.compare("main~1", quick=True)
    assert (toy.scratch / "finished").read_text() == ".."


def test_each_side_reads_its_own_data_from_a_fixed_path(toy):
    suite = """
    FILE = toy.NOTES + "/data"
    def setup_cache(): open(FILE, "w").write("x" * toy.COST)
    def track_size(): return os.path.getsize(FILE)
    def time_read(): toy.work(os.path.getsize(FILE))
    """
    cases = compare(toy, suite).values()
    assert [(case.verdict, round(case.ratio, 2)) for case in cases] == [("slower", 3)] * 2
    assert all(case.note.endswith("/data") for case in cases)


@pytest.mark.lengthy
def test_shards_at_a_fixed_path_are_each_sides_own_however_they_are_named_and_opened(toy):
    suite = """
    import shutil
    DATA = toy.NOTES + "/0123456789abcdef0123"
    def setup_cache():
        shutil.rmtree(DATA, ignore_errors=True)
        for shard in range(toy.COST):
            os.makedirs(f"{DATA}/{shard}", exist_ok=True)
            open(f"{DATA}/{shard}/rows", "a").write("x")
    def track_first(): return sum(len(files) for *_, files in os.walk(DATA))
    def track_second(): return track_first()
    """
    cases = compare(toy, suite).values()
    assert [(case.verdict, round(case.ratio, 2)) for case in cases] == [("slower", 3)] * 2


def test_a_database_that_is_only_read_and_a_log_are_left_alone(toy):
    fixture, log = toy.scratch / "fixture.db", toy.scratch / "log"
    sqlite3.connect(fixture).execute("create table rows (x)").connection.close()
    log.touch()
    changed = fixture.stat().st_ctime_ns
    suite = f"""
    import sqlite3
    def setup_cache():
        open({str(log)!r}, "a").write("drawn")
        sqlite3.connect({str(fixture)!r}).execute("select * from rows").fetchall()
    def track_it(): return 1
    """
    (case,) = compare(toy, suite).values()
    assert (case.verdict, case.note, fixture.stat().st_ctime_ns) == ("same", "", changed)


@pytest.mark.lengthy
def test_a_case_that_skips_because_another_holds_its_port_is_compared(toy):
    toy.write("asvgate.toml", "workers = 4")
    suite = """
    import fcntl, time
    class Port:
        params = [0, 0.2]
        def setup(self, delay):
            time.sleep(delay)
            self.port = open(toy.NOTES + "/port", "w")
            try: fcntl.flock(self.port, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError: raise NotImplementedError("port in use")
        def track_it(self, delay): return 1
    """
    assert list(verdicts(compare(toy, suite)).values()) == ["same"] * 2
