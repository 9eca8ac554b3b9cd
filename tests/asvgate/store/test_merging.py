import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asvgate.model.errors import CannotMeasure
from asvgate.model.results import Reading
from asvgate.store.catalogue import read_catalogue, write_catalogue
from asvgate.store.folder import read_folder
from asvgate.store.merging import Merge, merge_folder
from asvgate.store.sidecar import read_records
from asvgate.store.writing import write_machine, write_result
from tests.support.readings import SEEDED, readings, values_in
from tests.support.stored import ENV, MACHINE, record_conditions, result_file, snapshot

COMMIT = "ab" * 20


def folder_of(path, stored):
    write_result(path, result_file(COMMIT, stored))
    return path


def merged(target, *sources):
    merge = Merge()
    for source in sources:
        merge_folder(source, target, merge)
    assert not merge.problems
    (result,) = read_folder(target)
    return result.readings


@SEEDED
@given(st.lists(readings(), min_size=2, max_size=3))
def test_a_merge_loses_no_value_and_invents_none(tmp_path, files):
    shutil.rmtree(tmp_path)
    sources = [folder_of(tmp_path / str(at), stored) for at, stored in enumerate(files)]
    judged = values_in(merged(tmp_path / "all", *sources).values())
    aside = {(each.case, each.version, each.value) for each in read_records(tmp_path / "all")}
    assert judged | aside == set().union(*map(values_in, files))


@SEEDED
@given(readings())
def test_parts_merge_to_the_whole_in_any_order_and_any_number_of_times(tmp_path, whole):
    shutil.rmtree(tmp_path)
    parts = [folder_of(tmp_path / str(at), whole[at::3]) for at in range(3)]
    forward, backward = merged(tmp_path / "a", *parts), merged(tmp_path / "b", *reversed(parts))
    assert values_in(forward.values()) == values_in(backward.values()) == values_in(whole)
    once = snapshot(tmp_path / "a")
    merged(tmp_path / "a", *parts)
    assert snapshot(tmp_path / "a") == once


@pytest.mark.parametrize("order", [1, -1])
def test_the_newer_value_and_its_description_win(tmp_path, order):
    sources = []
    for at in (1, 2):
        sources.append(folder_of(tmp_path / str(at), [Reading("x", (), at, str(at), at)]))
        write_catalogue(sources[-1], {"x": {"version": str(at)}, f"only{at}": {}})
    assert merged(tmp_path / "all", *sources[::order])["x"].value == 2
    catalogue = read_catalogue(tmp_path / "all")
    assert (sorted(catalogue), catalogue["x"]["version"]) == (["only1", "only2", "x"], "2")


def test_two_gpus_under_one_name_are_refused(tmp_path):
    for model in ("A100", "H100"):
        folder_of(tmp_path / model, [Reading("x", (), 1.0)])
        write_machine(tmp_path / model, {"machine": MACHINE, "gpu": model})
        write_catalogue(tmp_path / model, {model: {}})
    before = snapshot(tmp_path / "A100")
    with pytest.raises(CannotMeasure, match="cannot share"):
        merged(tmp_path / "A100", tmp_path / "H100")
    assert snapshot(tmp_path / "A100") == before


def test_a_damaged_source_is_named_and_the_rest_is_merged(toy):
    source = folder_of(toy.scratch / "shard", [Reading("x", (), 1.0)])
    record_conditions(source, MACHINE, ENV, COMMIT, {"driver": "580"})
    (source / MACHINE / "cut.json").write_text("{")
    before = snapshot(source)
    outcome = toy.asvgate("merge", source)
    assert outcome.status == 3
    assert "cut.json" in outcome.stderr
    assert merged(toy.path / "results")["x"].value == 1
    assert [each.conditions for each in read_records(toy.path / "results")] == [{"driver": "580"}]
    assert snapshot(source) == before
