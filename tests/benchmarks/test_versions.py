import ast
import json
import shutil

import pytest

from tests.benchmarks.method_digest import RECORD, SUITE, changed_in_secret, current, digests

HOW = "then run: python tests/benchmarks/method_digest.py"


@pytest.fixture(scope="module")
def found():
    return current()


@pytest.fixture
def changed(tmp_path, found):
    """Edit a copy of the suite, and name the benchmarks whose digest moves."""

    def edit(pattern, rewrite):
        suite = shutil.copytree(SUITE, tmp_path / "suite")
        for path in suite.glob(pattern):
            before = path.read_text()
            assert rewrite(before) != before
            path.write_text(rewrite(before))
        return {name for name, digest in digests(suite).items() if digest != found[name][1]}

    return edit


def test_no_method_has_changed_without_its_version(found):
    recorded = json.loads(RECORD.read_text())
    assert not changed_in_secret(recorded, found), f"raise the version of each, {HOW}"
    assert recorded == found, f"a benchmark or a version is new: check it, {HOW}"


def test_a_new_method_needs_a_new_version():
    recorded = {"a": ["1", "x"], "b": ["1", "x"], "c": ["1", "x"]}
    found = {"a": ["1", "y"], "b": ["2", "y"], "c": ["1", "x"], "d": ["1", "y"]}
    assert changed_in_secret(recorded, found) == ["a"]


def test_layout_comments_and_docstrings_are_not_method(changed):
    def reformat(text):
        return "# A remark.\n" + ast.unparse(ast.parse(text)).replace('"""The ', '"""Just the ')

    assert changed("**/*.py", reformat) == set()


def test_a_new_size_is_not_method(changed):
    assert changed("transfer.py", lambda text: text.replace("[KIB, ", "[KIB, 4 * KIB, ")) == set()


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("core/budgets.py", "depth=1000", "depth=999", {"core.budgets.Budget.track_empty_launch"}),
        (
            "_harness/batches.py",
            "120_000",
            "60_000",
            {"lanes.Replay.track_planned", "lane_scaling.Replay.track_lanes"},
        ),
        ("_harness/device_time.py", "= 64", "= 32", {"copy_scaling.Large.track_device_time"}),
    ],
)
def test_an_edit_moves_exactly_the_benchmarks_that_reach_it(changed, file, old, new, expected):
    assert changed(file, lambda text: text.replace(old, new)) == expected


def test_the_harness_is_part_of_every_method(changed, found):
    assert changed("_harness/case.py", lambda text: text.replace("0.002", "0.02")) == set(found)
