"""Suites that never wait for the GPU, and cases that want all of it."""

import pytest

from asvgate import api
from asvgate.store.folder import read_folder
from tests.support.driver import build_driver

LIBRARY = """
import ctypes, functools, time
@functools.cache
def cuda():
    driver, real = ctypes.CDLL({driver!r}), time.perf_counter
    time.perf_counter = lambda: real() + driver.waited_us() / 1e6  # It dwarfs any real delay.
    return driver
NOW = 0.0
def clock(): return NOW
def launch():
    global NOW
    NOW += {host}e-6
    cuda().launch({device})
"""
SUITE = """
import toy
class Kernel:
    timer = staticmethod(toy.clock)
    def setup(self): toy.cuda().launch(9_000_000)
    def time_it(self):
        assert toy.cuda().queued_us() < 1, "work has piled up"
        toy.launch()
"""


@pytest.fixture
def commit(toy):
    driver = str(build_driver(toy.scratch))
    toy.enter()

    def commit(host=10, device=2_000_000, suite=SUITE):
        return toy.commit(
            library=LIBRARY.format(host=host, device=device, driver=driver), suite=suite
        )

    return commit


def compare(**options):
    (case,) = api.compare("main~1", all=True, explain=False, threshold=0.2, **options).cases
    return case


def test_a_slower_kernel_fails_though_the_case_does_not_wait_and_its_setup_does_not_count(commit):
    commit(), commit(device=6_000_000)
    case = compare()
    assert (case.verdict, case.clocks.worse) == ("slower", "complete")
    assert case.clocks.host.ratio == pytest.approx(1)
    assert case.ratio == case.clocks.complete.ratio == pytest.approx(3, rel=0.1)


def test_a_dearer_launch_fails_though_the_kernel_hides_it(commit):
    commit(), commit(host=20)
    case = compare()
    assert (case.verdict, case.clocks.worse) == ("slower", "host")
    assert (case.before, case.ratio) == pytest.approx((10e-6, 2))


def test_accepting_a_slower_kernel_does_not_excuse_a_dearer_launch(toy, commit):
    commit(), commit(device=6_000_000)
    api.accept("main~1", reason="It does more", threshold=0.2)
    assert compare().verdict == "accepted"
    commit(device=6_000_000, host=20)
    (case,) = api.compare("main~2", all=True, explain=False, threshold=0.2).cases
    assert case.verdict == "slower"
    assert "accepted for the `host` clock" in case.note


def test_the_history_stores_the_hosts_time_as_the_runner_would(toy, commit):
    commit()
    api.run(rounds=1)
    (result,) = read_folder(toy.path / "results")
    assert result.readings["suite.Kernel.time_it"].value == pytest.approx(10e-6)


@pytest.mark.lengthy
def test_a_test_that_does_not_wait_queues_only_a_little(toy, commit):
    toy.git("clean", "-qfd", "benchmarks")
    toy.write("asvgate.toml", 'runner = "pytest-benchmark"')
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    toy.enter()
    test = """
    import pytest, toy
    def launch():
        assert toy.cuda().queued_us() < 10_000_000, "work has piled up"
        toy.launch()
    @pytest.mark.benchmark(max_time=0.03)
    def test_it(benchmark): benchmark(launch)
    """
    toy.write("benchmarks/test_it.py", test)
    commit(suite=""), commit(device=6_000_000, suite="")
    case = compare()
    assert (case.verdict, case.clocks.worse) == ("slower", "complete")


def test_a_case_that_a_wait_breaks_is_judged_by_the_host_alone(commit):
    suite = SUITE.replace("launch(9_000_000)", "capture()").replace(
        "queued_us() < 1", "is_broken() < 1"
    )
    commit(suite=suite), commit(host=20, suite=suite)
    case = compare()
    assert (case.verdict, case.clocks) == ("slower", None)
    assert "by the host's time alone" in case.note


def test_a_case_that_ran_out_of_memory_is_not_started_beside_others_again(toy, commit):
    log = toy.scratch / "log"
    suite = f"""
    import fcntl, toy
    class Large:
        def setup(self):
            self.memory = open({str(log)!r}, "a")
            try: fcntl.flock(self.memory, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                print("refused", file=self.memory, flush=True)
                raise RuntimeError("CUDA out of memory. Tried to allocate 48 GiB. " * 9) from None
        def track_it(self): return toy.launch() or toy.NOW
    """
    toy.write("asvgate.toml", "workers = 2")
    commit(suite=suite), commit(host=20, suite=suite)
    case = compare()
    assert (case.verdict, log.read_text()) == ("slower", "refused\n")
    assert case.note == "one process at a time, as it ran out of memory beside others"


def test_jax_is_told_not_to_reserve_the_card_unless_the_user_says_otherwise(
    toy, commit, monkeypatch
):
    commit(
        suite="import os\ndef track_it(): return len(os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'])"
    )
    toy.commit()
    unset = compare(quick=True).after
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "true")
    assert (unset, compare(quick=True).after) == (len("false"), len("true"))
