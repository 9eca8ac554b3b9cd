"""When the GPU counts as disturbed, with NVML's answers scripted."""

from types import SimpleNamespace

import pytest

from asvgate.measure import interference
from asvgate.measure.interference import Watch

SHARED = "another process was using the GPU"


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(interference, "_NVML_PERIOD_SECONDS", 0)


def card(listed=2, busy_looks=0, throttles=([],)):
    busy, answers = iter([True] * busy_looks), iter(throttles)
    return SimpleNamespace(
        process_count=lambda: listed,
        is_busy=lambda: next(busy, False),
        throttles=lambda: next(answers),
    )


@pytest.mark.parametrize(
    ("in_container", "listed", "found"),
    [(False, 2, ""), (False, 3, SHARED), (False, 0, SHARED), (True, 0, SHARED), (True, 2, SHARED)],
)
def test_only_a_list_that_can_be_whole_clears_a_busy_gpu(monkeypatch, in_container, listed, found):
    monkeypatch.setattr(interference, "_is_in_container", lambda: in_container)
    assert Watch(card(listed, busy_looks=999)).disturbance(contexts=2) == found


def test_our_own_work_is_given_time_to_leave_nvmls_figure():
    assert Watch(card(listed=0, busy_looks=15)).disturbance(contexts=2) == ""


def test_a_gpu_that_stops_answering_is_disturbed_and_one_that_never_did_is_not():
    lost, mute = Watch(card(throttles=([], None, []))), Watch(card(throttles=(None, None)))
    assert [lost.disturbance(2) for _ in range(3)] == ["", "the GPU stopped answering NVML", ""]
    assert [mute.disturbance(2) for _ in range(2)] == ["", ""]
