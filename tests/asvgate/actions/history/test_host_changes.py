"""What the host did, told from what a commit did: anchors, conditions and disturbances."""

import pytest

from asvgate.model.results import Reading
from tests.support.stored import CASE, ENV, MACHINE, Past, noisy, record_conditions

STEP = [1] * 6 + [1.2] * 6


def test_the_anchor_shows_a_slow_day(toy):
    past = Past(toy, 12)
    past.store(noisy(STEP, 0.005))
    past.batch(range(6))
    past.batch(range(6, 12), anchor=5, ratio=1.2)
    report = past.report()
    assert past.findings() == []
    assert "is the host's doing" in " ".join(report.notices)
    assert past.history().series[0].host[-1] == pytest.approx(1.2, abs=0.005)


@pytest.mark.parametrize(("step", "expected"), [(1, []), (1.3, [("open", 149, 150)])])
def test_so_it_does_in_a_long_history(toy, step, expected):
    past = Past(toy, 210)
    past.store_all({CASE: noisy([1] * 100 + [1.2] * 50 + [1.2 * step] * 60, 0.005)})
    past.batch(range(100))
    past.batch(range(100, 210), anchor=99, ratio=1.2)
    assert past.findings() == expected
    assert past.history().series[0].host[[0, -1]] == pytest.approx([1, 1.2], abs=0.01)


def test_a_real_step_on_a_slow_day_gets_its_own_size(toy):
    past = Past(toy, 12)
    past.store([1] * 6 + [1.2 * 1.3] * 6)
    past.batch(range(6))
    past.batch(range(6, 12), anchor=5, ratio=1.2)
    (finding,) = past.history().findings
    assert (finding.state, finding.ratio) == ("open", pytest.approx(1.3, abs=0.01))


def test_anchors_chain_from_batch_to_batch(toy):
    past = Past(toy, 12)
    past.store([1] * 4 + [1.2] * 4 + [1.5] * 4)
    past.batch(range(4))
    past.batch(range(4, 8), anchor=3, ratio=1.2)
    past.batch(range(8, 12), anchor=7, ratio=1.25)
    assert past.history().series[0].corrected.tolist() == pytest.approx([1] * 12, abs=0.01)


def test_an_unlucky_anchor_does_not_fail_the_check(toy):
    past = Past(toy, 12)
    past.store([1] * 12)
    past.batch(range(6))
    past.batch(range(6, 12), anchor=5, ratio=0.85)
    assert "open" not in [state for state, *_ in past.findings()]


def test_a_step_between_batches_must_exceed_the_error_of_one_anchor(toy):
    past = Past(toy, 40)
    past.store(noisy([1] * 20 + [1.12] * 20, 0.02))
    assert past.findings() == [("open", 19, 20)]
    past.batch(range(20))
    past.batch(range(20, 40), anchor=19, ratio=1.03)
    assert past.findings() == [("pending", 19, 20)]


def test_a_step_inside_a_batch_does_not_rest_on_a_later_batchs_anchor(toy):
    past = Past(toy, 12)
    past.store(noisy([1] * 5 + [1.33] * 2 + [1.33 * 0.6] * 5))
    past.batch(range(7))
    past.batch(range(7, 12), anchor=6, ratio=0.6)
    assert past.findings() == [("open", 4, 5)]


def test_plain_asvs_short_python_version_is_no_change_of_conditions(toy):
    past = Past(toy, 4)
    past.store([1] * 4)
    for at, python in enumerate(["3.11.7", "3.11", "3.11.7", "3.11.70"]):
        record_conditions(past.results, MACHINE, ENV, past.commits[at], {"python": python})
    (series,) = past.history().series
    assert [marker.text for marker in series.markers] == ["python 3.11.7 to 3.11.70"]


def test_a_driver_upgrade_leaves_one_series_with_a_marker_and_no_blame(toy):
    past = Past(toy, 12)
    past.store(STEP)
    for at, commit in enumerate(past.commits):
        record_conditions(
            past.results, MACHINE, ENV, commit, {"driver": "590" if at > 5 else "580"}
        )
    history = past.history()
    (series,) = history.series
    assert [(marker.position, marker.text) for marker in series.markers] == [
        (6, "driver 580 to 590")
    ]
    assert past.findings() == [("pending", 5, 6)]


def test_a_change_of_conditions_elsewhere_excuses_nothing(toy):
    past = Past(toy, 12)
    past.store(STEP)
    past.batch(range(3), driver="580")
    past.batch(range(3, 12), driver="590")
    assert past.findings() == [("open", 5, 6)]


def test_a_new_kernel_in_asvs_own_fields_does_not_hide_a_later_step(toy):
    past = Past(toy, 12)
    past.describe()
    for at, value in enumerate(STEP):
        past.put(at, [Reading(CASE, (), value, "1")], os="6.8" if at > 3 else "6.5")
    assert past.findings() == [("open", 5, 6)]


def test_a_step_on_a_throttled_gpu_is_pending(toy):
    past = Past(toy, 12)
    past.store(STEP)
    past.batch(range(6, 12), disturbed={"the GPU was throttled (heat)": [CASE]})
    (finding,) = past.history().findings
    assert finding.state == "pending"
    assert "throttled" in finding.note


@pytest.mark.parametrize("ratio", [None, 1.0, 1.8])
def test_an_upgrade_from_medians_to_means_is_no_regression_and_clears_none(toy, ratio):
    past = Past(toy, 24)
    past.store([1] * 5 + [1.5] * 7 + [1.5 * 1.8] * 12)
    past.batch(range(12))
    past.batch(range(12, 24), anchor=11, ratio=ratio, samples="means")
    assert [each for each in past.findings() if each[0] == "open"] == [("open", 4, 5)]
