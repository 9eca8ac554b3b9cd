"""How workers are run: their order, their cores, their crowding and their end."""

import os
import sys
import time

import psutil
import pytest

HOOKED = """
import contextlib, os
import toy

def track_hooked():
    raise AssertionError("the hook should have been used")

@contextlib.contextmanager
def _sampling():
    with toy.held():
        yield toy.sample

track_hooked.sampling = _sampling
track_hooked.unit = "seconds"
"""

LOGGING = """
import contextlib, os, time
held = contextlib.nullcontext

def sample(number):
    with open({log!r}, "a") as log:
        print({side!r}, os.getpid(), number, len(os.sched_getaffinity(0)), file=log)
    return number * 1e-3
"""

# Takes as long as the cores that it finds allow, so the verdict depends on no clock.
THREADED = """
import contextlib, hashlib, os, threading
held = contextlib.nullcontext

def sample(number):
    if not {parallel}:
        return number * 1e-3
    thread = threading.Thread(target=hashlib.sha256, args=(bytes(5_000_000),))
    thread.start()
    thread.join()
    return number * 1e-3 / len(os.sched_getaffinity(0))
"""

EXCLUSIVE = """
import contextlib, fcntl

@contextlib.contextmanager
def held():
    with open({lock!r}, "w") as device:
        fcntl.flock(device, fcntl.LOCK_EX | fcntl.LOCK_NB)
        import time; time.sleep(0.3)
        yield

def sample(number):
    return number * {cost}
"""

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="ties threads to cores")


@on_linux
def test_samples_alternate_abba_on_one_core_between_fresh_processes(toy):
    log = toy.scratch / "log"
    toy.write("asvgate.toml", "workers = 2")
    for side in "AB":
        toy.commit(library=LOGGING.format(log=str(log), side=side), suite=HOOKED)

    assert toy.judge("compare", "main~1").verdicts == {"suite.track_hooked": "same"}

    lines = [line.split() for line in log.read_text().splitlines()]
    last_round = lines[-4:]
    assert "".join(side for side, *_ in last_round) in ("ABBA", "BAAB")
    assert len({(number, cores) for _, _, number, cores in last_round}) == 1
    assert last_round[0][3] == "1"
    assert len({pid for _, pid, *_ in lines}) == 2 * 4


@on_linux
@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores")
def test_a_threaded_case_that_loses_its_parallelism_is_slower(toy):
    for parallel in (True, False):
        toy.commit(library=THREADED.format(parallel=parallel), suite=HOOKED)
    assert toy.judge("compare", "main~1").verdicts == {"suite.track_hooked": "slower"}


@on_linux
@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores")
def test_after_a_slow_setup_only_a_long_call_without_threads_is_moved_to_a_core(untraced_toy):
    log = untraced_toy.scratch / "log"
    suite = f"""
    import hashlib, os, threading, time

    class Slow:
        params, number = ["long", "brief", "threaded"], 1

        def setup(self, kind):
            time.sleep(0.11)
            self.cores = []

        def time_call(self, kind):
            self.cores += [len(os.sched_getaffinity(0))]
            if kind == "long":
                time.sleep(0.004)
            elif kind == "threaded":
                thread = threading.Thread(target=hashlib.sha256, args=(bytes(20_000_000),))
                thread.start()
                thread.join()

        def teardown(self, kind):
            if 1 in self.cores:
                print(kind, file=open({str(log)!r}, "a"), flush=True)
    """
    untraced_toy.commit(library="", suite=suite)

    untraced_toy.judge("compare", "HEAD", "--time-budget", "0.1")

    moved = log.read_text().split()
    assert "threaded" not in moved
    assert moved.count("long") > 3 * moved.count("brief")  # A busy host can draw one out.


@on_linux
def test_a_worker_with_a_busy_thread_is_stopped_while_the_other_is_sampled(toy):
    library = """
    import contextlib, hashlib, os, pathlib, threading, time, psutil
    PIDS, LOG = pathlib.Path({pids!r}), {log!r}

    def spin():
        while True:
            hashlib.sha256(bytes(1_000_000))

    @contextlib.contextmanager
    def held():
        (PIDS / str(os.getpid())).touch()
        threading.Thread(target=spin, daemon=True).start()
        yield
        (PIDS / str(os.getpid())).unlink()

    def sample(number):
        time.sleep(0.05)
        others = [int(path.name) for path in PIDS.iterdir() if int(path.name) != os.getpid()]
        with open(LOG, "a") as log:
            print(*(psutil.Process(pid).status() for pid in others), file=log)
        return 0.05
    """
    pids, log = toy.scratch / "pids", toy.scratch / "log"
    pids.mkdir()
    toy.write("asvgate.toml", "workers = 2")
    toy.commit(library=library.format(pids=str(pids), log=str(log)), suite=HOOKED)

    assert toy.judge("compare", "HEAD").status == 0
    assert set(log.read_text().split()[-6:]) == {"stopped"}


@on_linux
@pytest.mark.parametrize("spins_on", [False, True])
def test_a_later_case_is_stopped_between_turns_only_if_a_thread_spins_on(toy, spins_on):
    """The thread needs the GIL, so it runs only while its own worker waits."""
    suite = f"""
    import contextlib, signal, threading, time
    DONE = threading.Event()

    def spin():
        while not DONE.is_set():
            pass

    @contextlib.contextmanager
    def threaded():
        (thread := threading.Thread(target=spin, daemon=True)).start()
        yield lambda number: time.sleep(0.002) or 0.002 * number
        if not {spins_on}:
            DONE.set(), thread.join()

    @contextlib.contextmanager
    def calm():
        events = []
        signal.signal(signal.SIGCONT, lambda *_: events.append("resumed"))

        def sample(number):
            events.append("sampled")
            until = time.perf_counter() + 0.001
            while time.perf_counter() < until:
                pass
            return 0.002 * number

        yield sample
        print(*events, file=open({str(toy.scratch / "log")!r}, "a"))

    def track_a(): pass
    def track_b(): pass
    track_a.sampling, track_b.sampling = threaded, calm
    """
    toy.write("asvgate.toml", "workers = 2")
    toy.commit(suite=suite)

    assert toy.judge("compare", "HEAD").status == 0
    events = (toy.scratch / "log").read_text().split()
    assert (events.count("resumed") > 0.7 * events.count("sampled")) == spins_on


@on_linux
def test_a_thread_that_only_polls_does_not_cost_a_waiting_worker_its_core(toy):
    """CUDA has such threads, and cases that use it are several times noisier without the pin."""
    suite = f"""
    import contextlib, os, pathlib, threading, time
    FOLDER = pathlib.Path({str(toy.scratch)!r})

    def poll():
        while True:
            time.sleep(0.05)

    @contextlib.contextmanager
    def sampling():
        threading.Thread(target=poll, daemon=True).start()
        try:
            (FOLDER / "first").mkdir()
            time.sleep(4)
        except FileExistsError:
            pass
        cores = []

        def sample(number):
            cores.append(len(os.sched_getaffinity(0)))
            until = time.perf_counter() + 0.001
            while time.perf_counter() < until:
                pass
            return 0.002 * number

        yield sample
        print(cores[-1], file=open(FOLDER / "log", "a"))

    def track_a(): pass
    track_a.sampling, track_a.unit = sampling, "seconds"
    """
    toy.commit(suite=suite)

    assert toy.judge("compare", "HEAD").status == 0
    assert set((toy.scratch / "log").read_text().split()) == {"1"}


def test_workers_that_cannot_share_the_device_take_turns(toy):
    for cost in (1e-3, 2e-3):
        toy.commit(library=EXCLUSIVE.format(lock=str(toy.scratch / "gpu"), cost=cost), suite=HOOKED)

    outcome = toy.judge("compare", "main~1")

    assert outcome.verdicts == {"suite.track_hooked": "slower"}
    assert "failed beside other workers and not alone" in outcome.stdout


def test_a_wrong_output_found_after_the_timing_fails_the_case(toy):
    library = """
    import contextlib

    @contextlib.contextmanager
    def held():
        yield
        assert {right}, "the output is wrong"

    def sample(number):
        return number * 1e-3
    """
    for right in (True, False):
        toy.commit(library=library.format(right=right), suite=HOOKED)
    outcome = toy.judge("compare", "main~1")
    assert (outcome.status, "the output is wrong" in outcome.stdout) == (3, True)


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [("time.sleep(0.9)", "timed out after 0.5 s"), ("os._exit(7)", "status 7"), ("1 / 0", "Zero")],
)
def test_a_side_that_stops_in_mid_turn_is_blamed_and_not_the_one_that_waits(toy, mishap, reason):
    library = """
    import contextlib, itertools, os, time
    held, calls = contextlib.nullcontext, itertools.count()

    def sample(number):
        if next(calls) == 5:
            {}
        return number * 1e-3
    """
    for line in ("pass", mishap):
        toy.commit(library=library.format(line), suite=f"{HOOKED}track_hooked.timeout = 0.5")

    (case,) = toy.judge("compare", "main~1").json["cases"]

    assert (case["verdict"], case["before"]) == ("failed", 1e-3)
    assert case["note"].startswith("on HEAD alone")
    assert reason in case["note"]


def test_the_timeout_is_for_one_call_and_not_for_a_run_of_turns(toy):
    library = """
    import contextlib, itertools, os, time
    held, calls = contextlib.nullcontext, itertools.count()

    def sample(number):
        time.sleep(0.15 * (3 <= next(calls) < 6))
        return number * 1e-3
    """
    toy.commit(library=library, suite=f"{HOOKED}track_hooked.timeout = 0.6")
    outcome = toy.judge("compare", "HEAD")
    assert outcome.verdicts == {"suite.track_hooked": "same"}


def test_exit_handlers_have_run_before_the_next_workers_set_up(toy):
    suite = f"""
    import atexit, time
    def note(word): print(word, file=open({str(toy.scratch / "log")!r}, "a"), flush=True)
    def track_it(): atexit.register(lambda: (time.sleep(0.1), note("end"))); note("run"); return 1
    """
    toy.write("asvgate.toml", "workers = 2")
    toy.commit(library="", suite=suite)
    assert toy.judge("compare", "HEAD").status == 0
    assert (toy.scratch / "log").read_text().split() == ["run", "run", "end", "end"] * 4


@pytest.mark.parametrize("verb", ["compare", "continuous"])
def test_no_benchmark_outlives_a_gate_that_is_killed(toy, verb):
    started = toy.scratch / "started"
    toy.commit(
        suite=f"""
        import pathlib, subprocess
        def time_forever():
            child = subprocess.Popen(["sleep", "600"], start_new_session=True)
            pathlib.Path({str(started)!r}).touch()
            child.wait()
        """
    )
    with toy.start(sys.executable, "-m", "asvgate", verb, "HEAD", "--all") as gate:
        while not started.exists():
            assert gate.poll() is None
            time.sleep(0.05)
        family = psutil.Process(gate.pid).children(recursive=True)
        gate.kill()

    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(alive, family)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(family) >= 3
    assert not any(map(alive, family))


def test_a_suite_that_is_only_listed_is_not_told_to_preload(untraced_toy):
    log = untraced_toy.scratch / "log"
    suite = """
    import sys
    print({side!r}, "run_server" in sys.argv, file=open({log!r}, "a"), flush=True)

    def track_one():
        return 1
    """
    for side in ("base", "head"):
        untraced_toy.commit(library=f"# {side}", suite=suite.format(side=side, log=str(log)))

    assert untraced_toy.judge("compare", "main~1").verdicts == {"suite.track_one": "same"}
    assert set(log.read_text().splitlines()) == {"base False", "head False", "head True"}


CLOCKED = """
import itertools, os
NOW, CALLS, LAST = 0.0, itertools.count(), os.open({last!r}, os.O_RDWR | os.O_CREAT)

def work():
    global NOW
    me = os.getpid().to_bytes(4, "big")
    is_cold, call = os.pread(LAST, 4, 0) != me, next(CALLS)
    os.pwrite(LAST, me, 0)
    NOW += 0.0002 * ({cost})
"""


def clocked(toy, *costs):
    toy.write("asvgate.toml", "workers = 2")
    suite = "import toy\ndef time_it(): toy.work()\ntime_it.timer = lambda: toy.NOW"
    for cost in costs:
        toy.commit(library=CLOCKED.format(last=str(toy.scratch / "last"), cost=cost), suite=suite)
    (case,) = toy.judge("compare", "main~1").json["cases"]
    return case


def test_the_cold_first_call_of_a_brief_turn_does_not_dilute_a_slowdown(untraced_toy):
    case = clocked(untraced_toy, "1 + 0.4 * is_cold", "1.2 + 0.4 * is_cold")
    assert (case["verdict"], case["ratio"]) == ("slower", pytest.approx(1.2, abs=0.005))
    assert (case["before"], case["note"]) == (pytest.approx(0.0002), "")


@pytest.mark.parametrize("phase", range(4))
def test_a_cost_that_falls_on_the_untimed_calls_of_brief_turns_is_still_slower(untraced_toy, phase):
    assert clocked(untraced_toy, "1", f"1 + 0.6 * (call % 4 == {phase})")["verdict"] == "slower"


TUNED = """
import os, pathlib
NOW = 0.0

def tune(key="key"):
    cached = pathlib.Path(os.environ["TRITON_CACHE_DIR"], key, "kernel.autotune.json")
    if not cached.exists():
        is_first = not cached.parent.exists()
        cached.parent.mkdir(exist_ok=True)
        cached.with_name(str(os.getpid())).write_text(str({first} if is_first else {later}))
        cached.with_name(str(os.getpid())).rename(cached)
    return float(cached.read_text())

def work(cost):
    global NOW
    NOW += 0.002 * cost
"""


@pytest.mark.parametrize(
    ("on_base", "later", "verdict"), [(1, 1, "same"), (1, 1.1, "slower"), (1.1, 1.1, "slower")]
)
def test_an_autotuners_bad_luck_neither_makes_nor_hides_a_slowdown(
    untraced_toy, on_base, later, verdict
):
    suite = """
    import toy
    timer = lambda: toy.NOW

    class Kernel:
        def setup(self): self.cost = toy.tune()
        def time_it(self): toy.work(self.cost)
    """
    untraced_toy.commit(library=TUNED.format(first=on_base, later=1), suite=suite)
    untraced_toy.commit(library=TUNED.format(first=1.1, later=later), suite=suite)

    found = untraced_toy.judge("compare", "main~1", "--all")
    assert found.verdicts == {"suite.Kernel.time_it": verdict}


def test_a_reused_worker_does_not_take_over_the_choice_of_another_workers_autotuner(untraced_toy):
    suite = """
    import toy
    timer = lambda: toy.NOW

    class Kernel:
        params = list("abcd")
        def setup(self, key): self.cost = toy.tune(key)
        def time_it(self, key): toy.work(self.cost)
    """
    untraced_toy.write("asvgate.toml", "workers = 8")
    untraced_toy.commit(library=TUNED.format(first=1.1, later=1), suite=suite)
    untraced_toy.commit(library=TUNED.format(first=1.1, later=1.1), suite=suite)

    found = untraced_toy.judge("compare", "main~1", "--all")
    assert list(found.verdicts.values()) == ["slower"] * 4
