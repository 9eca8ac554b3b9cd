"""Who is blamed for what a stored history shows."""

import math

import pytest

from asvgate.model.errors import Exit, UsageError
from asvgate.model.history import MarkerKind
from asvgate.model.results import Reading
from tests.support.stored import CASE, ENV, MACHINE, Past, noisy

STEP = [1] * 6 + [1.2] * 6


def test_spikes_do_not_fail_and_one_at_the_tip_is_pending(toy):
    past = Past(toy, 30)
    past.store(noisy([1] * 12 + [1.4] + [1] * 16 + [1.4]))
    assert past.findings() == [("pending", 28, 29)]
    assert past.report().status is Exit.PASSED


@pytest.mark.parametrize(("held", "state"), [(2, "pending"), (3, "open")])
def test_a_moderate_step_is_certain_after_three_values(toy, held, state):
    past = Past(toy, 12)
    past.store([1] * 6 + [1.2] * held)
    assert past.findings() == [(state, 5, 6)]


def test_a_step_in_thirty_cases_is_one_finding_that_lists_them(toy):
    past = Past(toy, 12)
    sizes = [str(size) for size in range(30)]
    past.describe(params=[sizes])
    for at, level in enumerate(STEP):
        values = noisy([level] * 30, 0.005, at)
        past.put(
            at, [Reading(CASE, (size,), v, "1") for size, v in zip(sizes, values, strict=True)]
        )
    outcome = toy.judge("check")
    assert outcome.status == 1
    assert "1 open regression in 30 series" in outcome.stdout
    assert outcome.stdout.count("$ asvgate ") == 1
    assert all(f"{CASE}({size})" in outcome.stdout for size in sizes)
    assert (len(outcome.json["regressions"]), outcome.json["series"]) == (30, 30)
    for entry in outcome.json["regressions"]:
        assert (entry["good"], entry["bad"]) == tuple(past.commits[5:7])
        assert (entry["env"], entry["machine"]) == (ENV, MACHINE)
        assert entry["ratio"] == pytest.approx(1.2, abs=0.02)


def test_a_step_that_was_undone_is_fixed(toy):
    past = Past(toy, 16)
    past.store(noisy([*STEP, 1, 1, 1, 1]))
    report = past.report()
    assert report.status is Exit.PASSED
    assert [entry["fixed_by"] for entry in report.data["fixed"]] == [past.commits[12]]


def test_half_a_percent_a_commit_is_reported_as_drift(toy):
    past = Past(toy, 40)
    past.store(noisy([1.005**at for at in range(40)], 0.003))
    report = past.report()
    (entry,) = report.data["regressions"]
    assert (entry["kind"], report.rows[0].status) == ("drift", "drift")
    assert entry["ratio"] == pytest.approx(1.21, abs=0.03)


def test_a_rate_that_halves_regresses_and_is_fixed_when_it_doubles(toy):
    past = Past(toy, 12)
    past.store([40] * 4 + [20] * 4)
    past.describe(unit="GB/s")
    assert past.findings() == [("open", 3, 4)]
    past.store([40] * 4, start=8)
    assert past.findings() == [("fixed", 3, 4)]


def test_a_rule_gives_a_case_its_own_threshold(toy):
    past = Past(toy, 12)
    past.store(STEP)
    past.store(STEP, "suite.time_loose")
    past.settings("rule", bench="loose", threshold=0.3)
    assert [finding.series.case.name for finding in past.history().findings] == [CASE]


def test_a_size_added_between_two_others_starts_its_own_series(toy):
    past = Past(toy, 10)
    past.describe(params=[["1", "10", "100"]])
    for at in range(10):
        sizes = (1, 100) if at < 5 else (1, 10, 100)
        past.put(at, [Reading(CASE, (str(size),), size, "1") for size in sizes])
    history = past.history()
    assert not history.findings
    assert {series.case.name: series.values.tolist() for series in history.series} == {
        f"{CASE}(1)": [1] * 10,
        f"{CASE}(10)": [10] * 5,
        f"{CASE}(100)": [100] * 10,
    }


@pytest.mark.parametrize("method", [{"version": "2"}, {"number": 100}])
def test_a_new_method_is_a_break_that_keeps_the_values_and_blames_nobody(toy, method):
    past = Past(toy, 12)
    past.store([1] * 6, number=10)
    past.store([2] * 6, start=6, **{"number": 10, **method})
    past.describe(**method)
    history = past.history()
    (series,) = history.series
    assert (len(series.values), history.findings) == (12, ())
    assert [(marker.kind, marker.position) for marker in series.markers] == [(MarkerKind.BREAK, 6)]


def test_a_loop_count_that_asv_chose_is_no_break(toy):
    past = Past(toy, 12)
    past.store([1] * 6, number=10)
    past.store([2] * 6, start=6, number=5)
    assert past.findings() == [("open", 5, 6)]


def test_a_declared_break_covers_only_its_cases_and_ends_older_findings(toy):
    past = Past(toy, 16)
    for name in (CASE, "suite.time_other"):
        past.store([*STEP, 2, 2, 2, 2], name)
    toy.git("tag", "new-card", past.commits[12])
    past.settings("break", commit="new-card", reason="Moved to another slot", bench="work")
    assert past.findings() == [("open", 5, 6), ("open", 11, 12), ("superseded", 5, 6)]
    assert any("Moved to another slot" in notice for notice in past.report().notices)


def test_a_break_at_an_unknown_commit_is_named(toy):
    past = Past(toy, 12)
    past.store(STEP)
    past.settings("break", commit="nowhere", reason="Typo")
    assert "nowhere is ignored" in " ".join(past.history().notices)


def test_an_accepted_slowdown_stays_visible_and_a_further_one_fails(toy):
    past = Past(toy, 16)
    past.store(STEP)
    after, commit = past.commits[5:7]
    past.settings("accept", case=CASE, after=after, commit=commit, ratio=1.2, reason="Safer")
    report = past.report()
    assert (report.status, report.data["accepted"][0]["note"]) == (Exit.PASSED, "Safer")
    past.store([1.44] * 4, start=12)
    assert past.findings() == [("accepted", 5, 6), ("open", 11, 12)]


def test_an_acceptance_does_not_cover_a_larger_slowdown(toy):
    past = Past(toy, 12)
    past.store(STEP)
    after, commit = past.commits[5:7]
    past.settings("accept", case=CASE, after=after, commit=commit, ratio=1.08, reason="Safer")
    assert past.findings() == [("open", 5, 6)]


@pytest.mark.parametrize(("bumped", "state"), [(6, "open"), (9, "yardstick")])
def test_a_peer_fails_only_where_its_pin_moved(toy, bumped, state):
    pins = {0: {"pins.txt": "cuda-core==1.2"}, bumped: {"pins.txt": "cuda-core==1.3"}}
    past = Past(toy, 12, pins)
    toy.configure(thin={"packages": ["toy"], "pins": "pins.txt"})
    past.store(STEP)
    past.describe(peer="cuda_core")
    assert past.findings() == [(state, 5, 6)]


@pytest.mark.parametrize(
    ("touching", "finding"),
    [([6], ("open", 5, 6)), ([5, 7], ("open", 4, 7)), ([], ("pending", 3, 8))],
)
def test_only_commits_that_can_affect_speed_are_blamed(toy, touching, finding):
    past = Past(toy, 12, {at: {"toy/a.py": str(at)} for at in [0, *touching]})
    past.store([1] * 4 + [...] * 4 + [1.2] * 4)
    past.settings(paths=["toy"])
    assert past.findings() == [finding]


def test_results_off_the_branch_are_counted_and_explained(toy):
    past = Past(toy, 12)
    past.store(STEP)
    toy.git("branch", "old")
    toy.git("update-ref", "refs/heads/main", past.commits[5])
    report = past.report()
    assert report.status is Exit.PASSED
    assert "6 result files for 6 commits" in report.notices[0]
    assert "rebased away" in report.notices[0]
    assert toy.asvgate("check", "--branch", "old").status == 1


def test_a_shallow_clone_still_judges_all_that_is_stored(toy):
    past = Past(toy, 12)
    past.store(STEP)
    (toy.path / ".git" / "shallow").write_text(past.commits[10] + "\n")
    assert past.findings() == [("open", 5, 6)]
    assert "shallow" in past.history().notices[0]


def test_a_source_archive_is_judged_by_date(toy):
    past = Past(toy, 12)
    past.store(STEP)
    (toy.path / ".git").rename(toy.scratch / "git")
    assert past.history().by_date
    assert past.findings() == [("open", 5, 6)]


def test_commits_come_with_their_tags(toy):
    past = Past(toy, 2)
    past.store([1, 1])
    toy.git("tag", "-a", "-m", "Release", "v1,0", past.commits[0])
    assert [(c.subject, c.tags) for c in past.history().commits] == [
        ("Change 0", ("v1,0",)),
        ("Change 1", ()),
    ]


@pytest.mark.parametrize("odd", [math.inf, -math.inf, math.nan, None, 0.0, -1.0, 1e308])
def test_a_time_that_is_no_measurement_is_left_out(toy, odd):
    past = Past(toy, 12)
    past.store([1, 1, odd, odd, odd, *STEP[5:]])
    past.describe(type="time")
    assert past.findings() == [("open", 5, 6)]


def test_a_case_that_fails_at_the_newest_commit_is_no_pass(toy):
    past = Past(toy, 6)
    past.store([1, 1, None, 1, 1])
    assert past.report().status is Exit.PASSED
    past.store([None], start=5)
    assert past.report().status is Exit.UNMEASURED


def test_a_case_that_is_newly_skipped_is_no_pass(toy):
    past = Past(toy, 4)
    past.store([1, 1, 1, math.nan])
    past.batch([3], skipped={"no such backend": [CASE]})
    report = past.report()
    assert report.status is Exit.UNMEASURED
    assert "no such backend" in report.rows[0].note


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: f"<<<<<<< HEAD\n{text}\n=======\n{text}\n>>>>>>> theirs\n", "conflict"),
    ],
)
def test_a_damaged_file_is_named_and_never_a_pass(toy, damage, cause):
    past = Past(toy, 12)
    past.store([1] * 12)
    past.path(2).write_text(damage(past.path(2).read_text()))
    report = past.report()
    assert (report.status, report.data["files"]) == (Exit.UNMEASURED, 11)
    assert report.rows[0].name == str(past.path(2))
    assert cause in report.rows[0].note
    past.store([1.2] * 6, start=6)
    assert past.report().status is Exit.REGRESSED


def test_an_empty_history_is_no_pass(toy):
    Past(toy, 2)
    outcome = toy.judge("check")
    assert (outcome.status, outcome.json["series"]) == (3, 0)
    assert "asvgate run" in outcome.stdout


def test_a_filter_that_matches_nothing_is_a_usage_error(toy):
    past = Past(toy, 2)
    past.store([1, 1])
    with pytest.raises(UsageError, match="matches none"):
        past.history("typo")
    outcome = toy.asvgate("check", "--machine", "typo")
    assert (outcome.status, f"there are: {MACHINE}" in outcome.stderr) == (2, True)


@pytest.mark.parametrize(("width", "state"), [(0.25, "pending"), (0.02, "open")])
def test_a_short_run_of_values_that_each_span_both_levels_is_pending(toy, width, state):
    past = Past(toy, 5)
    past.describe()
    for at, value in enumerate([1.0, 1.01, 1.22, 1.2, 1.21]):
        low, high = (value, value + width) if at < 2 else (value - width, value)
        past.put(at, [Reading(CASE, (), value, "1", low=low, high=high)])
    assert past.findings() == [(state, 1, 2)]


@pytest.mark.parametrize(
    ("values", "break_at", "expected"),
    [
        ([1, 1, 1, 1, 5, 1, 1, 1], None, [("fixed", 3, 4)]),
        ([1, 1, 1, 1, 5, 5, 5, 5], None, [("open", 3, 4)]),
        ([1, 1, 1, 1, 5, 5, 5, 5], 4, []),
        ([1, 1, 1, 1, 5, 1, 1, 1], 5, [("superseded", 3, 4)]),
    ],
)
def test_a_confirmed_slowdown_is_one_finding_unless_a_break_explains_it(
    toy, values, break_at, expected
):
    past = Past(toy, len(values))
    past.store(values)
    if break_at:
        past.settings("break", commit=past.commits[break_at], reason="Another card")
    past.answer(3, 4, 5)
    assert past.findings() == expected
