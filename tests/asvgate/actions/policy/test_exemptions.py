"""A change cannot switch off its own gate unnoticed."""

import json

import pytest

from asvgate import api
from asvgate.actions.policy.paths import is_unchanged
from asvgate.actions.policy.settings_edits import edited_settings
from asvgate.model.cases import cases_of
from asvgate.project.project import Project
from asvgate.project.revisions import Revisions, resolve_revisions

SUITE = "import toy\n" + "".join(
    f"def track_{name}(): return toy.COST\ntrack_{name}.pull_request = True\n"
    for name in ("peer", "subset", "unit", "gone")
)


def load(toy):
    return Project.load(toy.path / "asv.conf.json")


def test_what_a_change_does_to_its_suite_is_told_and_does_not_exempt_it(toy):
    toy.commit(library="COST = 1", suite=SUITE)
    edits = "track_peer.peer = 'numpy'; track_subset.pull_request = False; track_unit.unit = 'Hz'"
    toy.commit(library="COST = 2", suite=f"{SUITE}{edits}\ndel track_gone")
    toy.enter()

    result = api.compare("main~1", pull_request=True, explain=False, all=True)

    assert {case.name[12:]: (case.verdict, case.gates) for case in result.cases} == {
        "peer": ("slower", True),
        "subset": ("slower", True),
        "unit": ("slower", True),
        "gone": ("removed", True),
    }
    for name, notice in zip(("gone", "peer", "subset", "unit"), result.notices, strict=True):
        assert f"suite.track_{name}" in notice


def test_a_deleted_case_is_no_pass_when_strict_unless_a_later_commit_deleted_it(toy):
    toy.commit(library="COST = 1", suite=SUITE)
    toy.commit()
    toy.commit(suite=f"{SUITE}del track_gone")
    toy.enter()
    deleting = api.compare("main~1", bench="gone|unit", strict=True, all=True)
    earlier = api.compare("main~2", "main~1", bench="gone|unit", strict=True, all=True)
    assert (deleting.status, deleting.summary[:12]) == (3, "Inconclusive")
    assert (earlier.status, earlier.notices) == (0, ())


@pytest.mark.parametrize(
    ("paths", "complaint"),
    [
        (["tyo"], "'tyo', which matches no file."),
        (["benchmarks", ":(glob)src/**/*.py"], "matches no file."),
        ([":(icase)TYO"], "matches no file."),
        ([":/tyo"], "matches no file."),
        (["toy", ":!*.py"], "no file that is not excluded"),
        ([":(glob,exclude)**"], "no file that is not excluded"),
        ([":(glbo)toy"], "git refuses paths"),
    ],
)
def test_a_slip_in_paths_is_an_error(toy, paths, complaint):
    toy.write("asvgate.toml", f"paths = {json.dumps(paths)}")
    ends = toy.commit_costs(a=1.0), toy.commit_costs(a=2.0)
    with pytest.raises(api.UsageError, match=complaint):
        is_unchanged(load(toy), Revisions(*ends))


def test_paths_with_magic_spare_a_change_and_a_change_cannot_narrow_them_for_itself(toy):
    toy.write("asvgate.toml", 'paths = [":(glob)toy/**/*.py", ":!nothing"]')
    base = toy.commit_costs(a=1.0)
    toy.write("toy/README", "Words")
    assert is_unchanged(load(toy), Revisions(base, toy.commit()))
    toy.write("asvgate.toml", 'paths = ["toy/README"]')
    assert not is_unchanged(load(toy), Revisions(toy.git("rev-parse", "@"), toy.commit_costs(a=2)))


def test_edits_of_what_is_measured_are_told_and_a_peers_bump_in_the_matrix_counts(toy):
    toy.write("asvgate.toml", 'pinned = "A100"')
    toy.configure(matrix={"req": {"pip+PyYAML": ["5"], "numpy": ["2"]}})
    base = toy.commit_costs(a=1.0)
    toy.write("asvgate.toml", 'peer = "numpy"\npaths = ["toy"]')
    toy.configure(matrix={"pyyaml": ["6"], "numpy": ["2"]}, benchmark_dir="other")
    toy.configure(regressions_thresholds={"time_": 0.5})
    head, project = toy.commit(), load(toy)

    notices = " ".join(
        edited_settings(project, Revisions(base, head), cases_of([{"name": "time_x"}]))
    )

    for words in ("narrows", "peer is numpy", "requires A100", "benchmark_dir, matrix in asv.conf"):
        assert words in notices
    assert "loosens the threshold from 5.0% to 50.0% for time_x" in notices
    assert project.moved_pins(base, head) == {"pyyaml"}


def test_ends_that_cannot_show_a_slowdown_are_told(toy):
    toy.commit_costs(a=1.0)
    toy.commit_costs(a=2.0)
    same, swapped = (resolve_revisions(load(toy), "main", h) for h in ("HEAD", "main~1"))
    assert resolve_revisions(load(toy), "main..main~1", None) == swapped
    assert "same commit" in same.notices[0]
    assert "HEAD is older" in swapped.notices[0]


def test_a_case_that_the_package_takes_out_of_the_suite_is_removed_and_a_respelt_one_is_not(toy):
    suite = """
    import uuid, toy
    def track_backend(name): return 1
    track_backend.params = toy.BACKENDS
    def track_random(name): return 1
    track_random.params = [uuid.uuid4().hex, uuid.uuid4().hex]
    track_random.skip_params = [(track_random.params[1],)]
    """
    toy.commit(library="BACKENDS = ['a', 'b']", suite=suite)
    toy.commit(library="BACKENDS = ['b']")
    toy.enter()

    result = api.compare("main~1", strict=True, all=True)

    assert sorted(case.verdict for case in result.cases) == ["removed", "same", "same", "skipped"]
    assert result.status == 3
    assert result.notices == ("This change edits the suite: it removes suite.track_backend('a').",)


def test_a_rewrite_that_base_cannot_run_is_told(toy):
    toy.commit(library="COST = 1", suite="import toy\ndef track_it(): return toy.COST")
    rewritten = "import toy\ndef track_it(): return toy.NEW + 0\ntrack_it.version = '2'"
    toy.commit(library="NEW = 3", suite=rewritten)
    toy.enter()
    (notice,) = api.compare("main~1", quick=True).notices
    assert "rewrites suite.track_it so that it cannot be compared" in notice


def test_a_case_that_no_longer_calls_the_slow_code_is_told(toy):
    suite = "import toy\ndef track_kept(): return 1\ndef track_it(): return {}"
    toy.commit(library="COST = 1", suite=suite.format("toy.COST"))
    toy.commit(library="COST = 3", suite=suite.format("1"))
    toy.enter()
    (notice,) = api.compare("main~1", quick=True).notices
    assert "changes the code of suite.track_it, which" in notice


def test_a_case_that_is_left_behind_when_the_suite_moves_is_removed(toy):
    toy.commit(library="COST = 1", suite=SUITE)
    toy.write("speed/__init__.py", "")
    toy.write("speed/suite.py", f"{SUITE}del track_gone")
    toy.configure(benchmark_dir="speed")
    toy.commit()
    toy.enter()

    result = api.compare("main~1", bench="gone|unit", strict=True, all=True)

    found = {case.name[12:]: case.verdict for case in result.cases}
    assert (found, result.status) == ({"gone": "removed", "unit": "same"}, 3)


def test_a_skip_that_a_change_adds_counts_as_a_removal_and_an_old_one_does_not(toy):
    suite = "def track_it(name): return 1\ntrack_it.params = list('abc')\ntrack_it.skip_params = "
    toy.commit(library="", suite=f"{suite}[('a',)]")
    toy.commit(suite=f"{suite}[('a',), ('b',)]")
    toy.enter()

    result = api.compare("main~1", strict=True, all=True)

    found = {case.name[-3]: case.verdict for case in result.cases}
    assert (found, result.status) == ({"a": "skipped", "b": "removed", "c": "same"}, 3)
    assert result.notices == ("This change edits the suite: it skips suite.track_it('b').",)


@pytest.mark.parametrize("has_settings", [True, False])
def test_an_exclusion_counts_from_the_change_after_the_one_that_adds_it(toy, has_settings):
    toy.write("asvgate.toml", "")
    if not has_settings:
        (toy.path / "asvgate.toml").unlink()
    toy.commit_costs(hot=1, cold=1)
    toy.write("asvgate.toml", 'exclude = ["hot"]')
    toy.commit_costs(hot=10, cold=1), toy.commit_costs(hot=100, cold=1)
    toy.enter()
    ends = ("main~2", "main~1"), ("main~1", "main")
    results = [api.compare(*each, explain=False) for each in ends]
    told = [(each.status, "toml excludes" in str(each.notices)) for each in results]
    assert told == [(1, False), (0, True)]


@pytest.mark.parametrize(
    ("before", "after", "narrows"),
    [
        (["toy"], ["toy", ":!toy/hot"], True),
        (["toy", ":!toy/hot"], ["toy"], False),
        ([":!docs"], [":!docs", "toy"], True),
        (["toy"], ["toy", "more"], False),
    ],
)
def test_only_paths_that_cover_less_are_called_narrower(toy, before, after, narrows):
    toy.write("asvgate.toml", f"paths = {before}")
    base = toy.commit_costs(a=1.0)
    toy.write("asvgate.toml", f"paths = {after}")
    notices = edited_settings(load(toy), Revisions(base, toy.commit()), [])
    assert ("narrows" in " ".join(notices)) == narrows
