"""Reading and writing one file, held to what asv itself reads and writes."""

import json
import math
import shutil

import pytest
from asv.results import Results, iter_results
from hypothesis import given

from asvgate.model.results import Reading
from asvgate.store import documents
from asvgate.store.folder import read_commit, read_folder
from asvgate.store.parsing import read_result
from asvgate.store.sidecar import read_records
from asvgate.store.writing import update_result, write_machine, write_result
from tests.support.readings import SEEDED, readings, values_in
from tests.support.stored import ENV, MACHINE, result_file

COMMIT = "ab" * 20
FORMAT_1 = {
    "version": 1,
    "commit_hash": COMMIT,
    "date": 1_500_000_000_000,
    "params": {"machine": MACHINE},
    "python": "3.4",
    "requirements": {"numpy": None},
    "benchmark_version": {"nested": "v"},
    "results": {
        "bare": 0.5,
        "failed": None,
        "nested": {"result": [2.0], "stats": [{"ci_99": [1.5, 2.5], "number": 4}]},
        "sized": {"params": [["1", "'b'"]], "result": [3.0, None]},
        "unbuilt": {"params": [["1", "2"]], "result": None},
    },
}


@pytest.fixture
def path(tmp_path):
    stored = [Reading("suite.time_ü", (size,), 1.5, "1", low=1.0, high=2.0) for size in "12"]
    return write_result(tmp_path, result_file(COMMIT, stored))


@SEEDED
@given(readings())
def test_what_is_written_reads_back_here_and_in_asv(tmp_path, written):
    path = write_result(tmp_path, result_file(COMMIT, written))
    back, theirs = read_result(path).readings, Results.load(str(path), MACHINE)
    assert values_in(back.values()) == values_in(written)
    for reading in written:
        (value,) = theirs.get_result_value(reading.benchmark, [[each] for each in reading.params])
        assert repr(value) == repr(back[reading.name].value) == repr(reading.value)
        assert back[reading.name].interval == reading.interval
        assert back[reading.name].samples == reading.samples


@SEEDED
@given(readings(), readings())
def test_an_update_loses_no_value_and_a_failure_replaces_none(tmp_path, old, new):
    shutil.rmtree(tmp_path)
    write_result(tmp_path, result_file(COMMIT, old))
    kept = values_in(
        read_result(update_result(tmp_path, result_file(COMMIT, new))).readings.values()
    )
    aside = {(each.case, each.version, each.value) for each in read_records(tmp_path)}
    assert kept | aside == values_in(old + new)
    assert kept >= values_in(new)
    measured = {each.benchmark for each in new if each.has_value}
    assert kept >= values_in(each for each in old if each.benchmark not in measured)


def test_commits_that_share_eight_digits_keep_their_own_files(tmp_path):
    twins = [COMMIT[:8] + digit * 32 for digit in "012"]
    write_machine(tmp_path, {"machine": MACHINE})
    for name in "ab":
        for value, commit in enumerate(twins):
            update_result(tmp_path, result_file(commit, [Reading(name, (), value)]))
    for value, commit in enumerate(twins):
        found, _ = read_commit(tmp_path, MACHINE, commit)
        assert {name: each.value for name, each in found[ENV].items()} == {"a": value, "b": value}
    assert sorted(each.commit_hash for each in iter_results(str(tmp_path))) == twins


def test_format_1_reads_as_asv_update_would_convert_it(tmp_path):
    path = tmp_path / "old.json"
    path.write_text(json.dumps(FORMAT_1))
    ours = read_result(path)
    assert {name: reading.value for name, reading in ours.readings.items()} == {
        **{"bare": 0.5, "failed": None, "nested": 2.0, "sized(1)": 3.0, "sized('b')": None},
        **{"unbuilt(1)": None, "unbuilt(2)": None},
    }
    assert (ours.readings["nested"].interval, ours.readings["nested"].version) == ((1.5, 2.5), "v")
    Results.update(str(path))
    assert json.loads(path.read_text())["version"] == 2
    assert read_result(path) == ours


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it_reads_the_same(path, encoding):
    clean = read_result(path)
    document = json.loads(path.read_text())
    document["result_columns"][:2] = ["params", "result"]
    for row in document["results"].values():
        row[:2] = row[1], row[0]
    text = json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False)
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_result(path) == clean


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"version": 3}, "formats are 1 and 2"),
        ({"commit_hash": "../up"}, "names no commit"),
        ({"date": "yesterday"}, "should be a number"),
        ({"params": {"machine": "a/b"}}, "cannot name a folder"),
        ({"results": {"x": [["fast"], []]}}, "should be a number"),
        ({"results": {"x": [[1, 2, 3], [["a", "b"]]]}}, "2 cases and 3 values in its result"),
        ({"results": {"x": [None, [list("0123456789")] * 12]}}, "limit of 1,000,000 cases"),
        ({"durations": json.loads("[" * 70 + "]" * 70)}, "nested more than 64"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused_with_the_cause(path, edit, cause):
    path.write_text(json.dumps(json.loads(path.read_text()) | edit))
    (problem,) = read_folder(path.parent)
    assert problem.path == path
    assert cause in problem.reason


def test_a_file_past_the_limits_is_refused(path):
    path.write_text("[" * 1_000_000)
    with pytest.raises(ValueError, match="nested"):
        read_result(path)
    with path.open("wb") as file:
        file.truncate(documents.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="the limit is 67,108,864"):
        read_result(path)


def test_no_cut_of_a_file_passes_for_a_whole_one(path):
    text = path.read_text()
    for length in range(len(text)):
        path.write_text(text[:length])
        with pytest.raises(ValueError, match=r"empty|cut short|not JSON"):
            read_result(path)


def test_a_damaged_file_is_kept_when_it_is_replaced(path):
    path.write_text("<<<<<<< HEAD\n")
    update_result(path.parents[1], result_file(COMMIT, [Reading("x", (), 1.0)]))
    assert [item.readings["x"].value for item in read_folder(path.parent)] == [1.0]
    assert path.with_suffix(".json.damaged").read_text() == "<<<<<<< HEAD\n"


def test_one_commit_is_read_from_all_of_its_files(tmp_path):
    first = write_result(tmp_path, result_file(COMMIT, [Reading("a", (), 1.0, started_at=1)]))
    first.rename(first.with_name(f"2020-{first.name}"))
    newer = [Reading("a", (), math.nan, started_at=2), Reading("b", (), 2.0, started_at=2)]
    write_result(tmp_path, result_file(COMMIT, newer))
    write_result(tmp_path, result_file("cd" * 20, [Reading("c", (), 3.0)]))
    found, problems = read_commit(tmp_path, MACHINE, COMMIT)
    assert ({name: r.value for name, r in found[ENV].items()}, problems) == ({"a": 1, "b": 2}, [])
