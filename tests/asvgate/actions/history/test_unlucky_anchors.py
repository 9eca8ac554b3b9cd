"""No one reading of an anchor hides a step or makes one."""

import pytest

from asvgate.store.provenance import Provenance
from asvgate.store.sidecar import read_records
from tests.support.stored import CASE, ENV, MACHINE, Past, noisy

OTHERS = [f"suite.time_other_{number}" for number in range(4)]


def two_batches(toy, values, ratio, others=None, unit="seconds", **keys):
    """Six commits, then the rest with the sixth as anchor. `others` is the other cases' move."""
    past, later = Past(toy, len(values)), len(values) - 6
    moved = {name: [1] * 6 + [others] * later for name in OTHERS if others}
    past.store_all({CASE: noisy(values, 0.002), **moved})
    past.describe(unit=unit)
    past.anchored(range(6), None, dict.fromkeys([CASE, *moved]))
    ratios = {CASE: ratio, **dict.fromkeys(moved, others)}
    for start in range(6, len(values), 6):
        past.anchored(range(start, min(start + 6, len(values))), 5, ratios, **keys)
    return past


@pytest.mark.parametrize(("later", "state"), [(1, "pending"), (6, "pending"), (30, "open")])
def test_an_anchor_whose_processes_disagree_hides_no_step(toy, later, state):
    past = two_batches(toy, [1] * 6 + [1.3] * later, 1.3, ranges={CASE: (1.0, 1.3)})
    assert past.findings() == [(state, 5, 6)]
    past.answer(5, 6, 1.3)
    assert past.findings() == [("open", 5, 6)]
    assert past.history().series[0].host.tolist() == pytest.approx([1] * (6 + later), abs=0.02)


def test_the_same_for_a_rate(toy):
    past = two_batches(toy, [1] * 6 + [0.7] * 6, 0.7, unit="GB/s", ranges={CASE: (0.7, 1.0)})
    assert past.findings() == [("pending", 5, 6)]


def test_a_step_that_an_anchor_mimics_exactly_shows_with_the_next_batch(toy):
    past, steady = Past(toy, 18), dict.fromkeys(OTHERS, 1.0)
    past.store_all({CASE: noisy([1] * 6 + [1.3] * 12, 0.002)} | {n: [1] * 18 for n in OTHERS})
    for start, anchor, ratio in ((0, None, None), (6, 5, 1.3), (12, 5, 1.0)):
        past.anchored(range(start, start + 6), anchor, {CASE: ratio, **steady})
    ((state, good, bad),) = past.findings()
    assert (state in ("open", "pending"), good < 6 <= bad) == (True, True)


def test_a_slow_host_lowers_a_rate_as_it_raises_the_times(toy):
    assert two_batches(toy, [1] * 6 + [0.8] * 6, 0.8, 1.25, unit="GB/s").findings() == []


def test_an_anchor_that_reads_the_same_time_after_time_is_believed(toy):
    assert two_batches(toy, [1] * 6 + [1.3] * 30, 1.3, others=1.0).findings() == []


@pytest.mark.parametrize("others", [None, 1.0, 1.2])
@pytest.mark.parametrize("later", [1, 6, 18])
def test_a_spike_that_became_the_anchor_blames_nobody(toy, others, later):
    host = others or 1
    past = two_batches(toy, [1] * 5 + [1.3] + [host] * later, host / 1.3, others)
    assert all(state == "pending" and host > 1 for state, *_ in past.findings())


def test_a_real_step_that_became_the_anchor_stays_one(toy):
    assert two_batches(toy, [1] * 5 + [1.3] * 7, 1.0).findings() == [("open", 4, 5)]


def test_a_step_after_a_spike_that_became_the_anchor_has_its_own_size(toy):
    (finding,) = two_batches(toy, [1] * 5 + [1.3] + [1] * 3 + [1.2] * 3, 1 / 1.3).history().findings
    assert (finding.state, finding.ratio) == ("open", pytest.approx(1.2, abs=0.01))


def test_an_anchor_whose_two_readings_fit_no_account_leaves_it_pending(toy):
    assert two_batches(toy, [1] * 5 + [1.3] + [1.2] * 6, 1.2 / 1.3).findings() == [
        ("pending", 4, 5)
    ]


@pytest.mark.parametrize("others", [None, 1.0])
def test_a_batch_that_its_anchor_made_too_good_is_no_step_when_it_ends(toy, others):
    past = Past(toy, 18)
    past.store_all({name: noisy([1] * 18, 0.002) for name in [CASE, *(OTHERS if others else ())]})
    for start, anchor, ratio in ((0, None, None), (6, 5, 1.3), (12, 5, 1.0)):
        rest = dict.fromkeys(OTHERS if others else (), ratio and 1.0)
        past.anchored(range(start, start + 6), anchor, {CASE: ratio, **rest})
    assert past.findings() == []


def test_a_stored_comparison_is_not_cleared_by_an_anchor_in_doubt(toy):
    past = two_batches(toy, [1] * 6 + [1.3] * 6, 1.3, ranges={CASE: (1.1, 1.3)})
    provenance = Provenance.of(read_records(past.results))
    assert provenance.host_change(MACHINE, ENV, CASE, *past.commits[5:7]) == 1.1


def test_a_refuted_spike_does_not_clear_the_commits_after_it(toy):
    past = Past(toy, 12)
    past.store([1] * 6 + [1.3], started_at=100)
    past.answer(5, 6, 1.0, at=200)
    assert past.findings() == [("refuted", 5, 6)]
    past.store([1.3] * 5, start=7, started_at=300)
    assert past.findings() == [("open", 5, 6)]
    past.answer(5, 6, 1.3, measured=(6, 7), at=400)
    assert past.findings() == [("open", 6, 7)]


def test_two_slow_values_that_end_a_batch_do_not_vouch_for_their_anchors_correction(toy):
    past = two_batches(toy, [1] * 4 + [1.16] * 2 + [1] * 24, 1 / 1.16, others=1.0)
    assert past.findings() == []


@pytest.mark.parametrize("step", [1.12, 1.3])
def test_an_anchors_later_readings_bear_out_a_step_at_its_own_commit(toy, step):
    past = two_batches(toy, [1] * 5 + [step] + [step * 1.01] * 12, 1.01)
    assert past.findings() == [("open", 4, 5)]


@pytest.mark.parametrize(("others", "expected"), [(1.0, []), (0.8, [("open", 2, 3)])])
def test_a_step_is_gone_if_its_anchor_alone_reads_as_before_it(toy, others, expected):
    assert two_batches(toy, [1] * 3 + [1.25] * 3 + [1] * 18, 0.8, others).findings() == expected


@pytest.mark.parametrize(("step", "state"), [(1.052, "pending"), (1.15, "open")])
def test_a_step_between_batches_must_be_well_past_what_a_host_does(toy, step, state):
    past = Past(toy, 18)
    past.store_all({CASE: noisy([1] * 12 + [step * 0.99] * 6, 0.003)})
    for start, anchor, ratio in ((0, None, None), (6, 5, 1.0), (12, 5, 0.99)):
        past.anchored(range(start, start + 6), anchor, {CASE: ratio})
    assert past.findings() == [(state, 11, 12)]


@pytest.mark.parametrize(("length", "state"), [(4, "pending"), (14, "open")])
def test_a_gain_that_is_soon_lost_again_is_pending(toy, length, state):
    past = Past(toy, length + 14)
    past.store_all({CASE: noisy([1] * 8 + [0.8] * length + [1] * 6, 0.002)})
    past.anchored(range(6), None, {CASE: None})
    past.anchored(range(6, length + 14), 5, {CASE: 1.0})
    assert past.findings() == [(state, length + 7, length + 8)]


def test_an_anchor_from_before_a_step_does_not_read_it_back(toy):
    past = Past(toy, 24)
    past.store_all({CASE: noisy([1] * 12 + [1.25] * 6 + [1] * 6, 0.002)})
    for batch, anchor, ratio in (
        (range(6), None, None),
        (range(6, 18), 5, 1),
        (range(18, 24), 5, 0.8),
    ):
        past.anchored(batch, anchor, {CASE: ratio})
    assert past.findings() == [("open", 11, 12)]


def test_an_unlucky_anchor_in_the_newest_batch_fixes_nothing(toy):
    past, steady = Past(toy, 24), dict.fromkeys(OTHERS, 1.0)
    past.store_all({CASE: noisy([1] * 9 + [1.2] * 15, 0.002)} | {n: [1] * 24 for n in OTHERS})
    for start, anchor, ratio in ((0, None, None), (6, 5, 1.0), (12, 5, 1.0), (18, 5, 1.2)):
        past.anchored(range(start, start + 6), anchor, {CASE: ratio, **steady})
    assert past.findings() == [("open", 8, 9)]
