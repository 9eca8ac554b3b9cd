"""The samplers and the asv entry point, against a scripted clock and device."""

import math
import sys
import weakref

import numpy as np
import pytest
from asv_runner.benchmarks.mark import SkipNotImplemented

from benchmarks._harness import data, needs, timing
from benchmarks._harness.case import case, measure
from benchmarks._harness.fresh_process import in_fresh_process


class Device:
    """A call takes one second to queue, and a sync ten."""

    def __init__(self):
        self.now = self.pending = self.deepest = 0

    def call(self):
        self.now += 1
        self.pending += 1
        self.deepest = max(self.deepest, self.pending)

    def sync(self):
        self.now += 10
        self.pending = 0


@pytest.fixture
def device(monkeypatch):
    device, timer = Device(), timing.timeit.Timer
    monkeypatch.setattr(timing.timeit, "Timer", lambda call: timer(call, timer=lambda: device.now))
    return device


@pytest.mark.parametrize("number", [1, 128, 1000])
def test_enqueue_time_leaves_out_syncs_and_keeps_the_queue_short(device, number):
    sample = timing.enqueued(timing.repeated(device.call), device.sync)
    assert (sample(number), device.pending, device.deepest) == (number, 0, timing.BURST)


def test_completed_time_has_a_sync_for_each_call(device):
    sample = timing.completed(device.call, device.sync)
    before = device.now
    assert (sample(5), device.pending) == (55, 0)
    assert device.now - before == 66, "one untimed call comes first"


@pytest.mark.parametrize("number", [1, 99, 450])
def test_queued_time_per_call_does_not_depend_on_the_number(device, number):
    sample = timing.queued(device.call, device.sync, depth=100)
    assert (sample(number) / number, device.pending, device.deepest) == (pytest.approx(1.1), 0, 100)


def test_the_number_is_calibrated_past_a_coarse_clock():
    result = measure(lambda number: number * 3e-8 // 1e-4 * 1e-4)
    assert 0.001 <= result["number"] * 3e-8 <= 0.004
    assert result["samples"] == [pytest.approx(3e-8, rel=0.1)] * 20


@pytest.mark.parametrize("seconds", [0.0, -1.0, math.nan, math.inf])
def test_an_impossible_sample_is_an_error(seconds):
    with pytest.raises(ValueError, match="finite and above zero"):
        measure(lambda number: seconds)


def test_declarations_are_spelt_out_in_the_order_of_the_product():
    params = {"a": [1, 2], "b": [10, 20]}
    track = case(
        "", version=3, params=params, bytes_moved=lambda a, b: a + b, items=lambda a, b: 5
    )(iter)
    assert (track.bytes_moved, track.items) == ([11, 21, 12, 22], 5)
    assert track.version.endswith(".3")


def test_leaving_the_block_checks_the_output_and_frees_the_operands():
    operands = []

    @case("", version=1)
    def track(self):
        operand = np.ones(1)
        operands.append(weakref.ref(operand))
        yield lambda number: operand[0]
        needs.verify(self, "a true self")

    with track.sampling(True) as sample:
        assert sample(1) == 1
    assert operands[0]() is None
    with pytest.raises(AssertionError, match="expected a true self"):
        track(False)


@pytest.mark.parametrize("size", [1, data.MIB, 3 * data.MIB + 1])
def test_a_wrong_last_byte_is_noticed(size):
    host = np.empty(size, np.uint8)
    data.fill_random(host)
    device = host.copy()
    data.verify_equal(host, lambda offset, length: device[offset : offset + length])
    device[-1] ^= 1
    with pytest.raises(AssertionError, match="same"):
        data.verify_equal(host, lambda offset, length: device[offset : offset + length])


@pytest.fixture
def package(tmp_path, monkeypatch):
    def install(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setitem(sys.modules, name, None)  # so that it is put back as it was
        del sys.modules[name]

    return install


def test_a_commit_without_cudaops_or_a_feature_is_a_skip(package, monkeypatch):
    package("cudaops", "upload = 1")
    with pytest.raises(SkipNotImplemented, match="has no Pipeline"):
        needs.library("upload", "Pipeline")
    monkeypatch.setitem(sys.modules, "cudaops", None)
    with pytest.raises(SkipNotImplemented, match="has no cudaops"):
        needs.library()


def test_a_broken_cudaops_is_an_error(package):
    package("cudaops", "import a_module_that_was_renamed")
    with pytest.raises(ModuleNotFoundError, match="renamed"):
        needs.library()


def test_a_broken_peer_is_a_skip_with_its_reason(package):
    package("peer", "raise OSError('wrong NumPy')")
    with pytest.raises(SkipNotImplemented, match="OSError: wrong NumPy"), needs.peer_works("peer"):
        pass


def test_a_failure_in_a_fresh_process_is_shown():
    with pytest.raises(RuntimeError, match="No module named 'absent'"):
        in_fresh_process("import absent")(1)
