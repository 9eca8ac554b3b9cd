"""Whatever is checked out, a run loses nothing that is recorded."""

import pytest

from asvgate import api
from asvgate.actions.recording.listed import CatalogueUpdate
from asvgate.model.errors import Exit
from asvgate.model.records import Displaced
from asvgate.project.project import Project
from asvgate.project.trunk import Trunk
from asvgate.store.catalogue import read_catalogue
from asvgate.store.sidecar import read_records

SUITE = "import toy\ndef track_a():\n    return toy.{}\ntrack_a.unit = {!r}\n"


def run(*arguments):
    return api.run(*arguments, rounds=1)


@pytest.mark.lengthy
def test_a_typo_costs_no_value_and_a_new_version_sets_the_old_ones_aside(rig):
    rig.enter()
    commit = rig.commit(library="A = 2\nB = 3\n", suite=SUITE.format("A", "seconds"))
    run()
    before = rig.stored(), read_catalogue(rig.results)
    rig.write("benchmarks/suite.py", SUITE.format("TYPO", "seconds"))
    assert run().status is Exit.UNMEASURED
    assert (rig.stored(), read_catalogue(rig.results)) == before
    assert run().commits == ()
    rig.commit(suite=SUITE.format("B", "seconds"))
    run(f"{commit}^!")
    (aside,) = (each for each in read_records(rig.results) if isinstance(each, Displaced))
    assert (aside.value, aside.version) == (2, before[1]["suite.track_a"]["version"])
    assert rig.stored() == {(commit, "suite.track_a"): 3}
    assert read_catalogue(rig.results)["suite.track_a"]["version"] != aside.version


def test_a_new_unit_is_a_break_that_an_old_checkout_does_not_undo(rig):
    rig.enter()
    old = rig.commit(library="A = 0.5\n", suite=SUITE.format("A", "seconds"))
    run()
    rig.commit(library="A = 500\n", suite=SUITE.format("A", "ms"))
    run()
    rig.commit()
    rig.git("checkout", "-q", old)
    result = run("main")
    assert (result.commits, "since this checkout" in " ".join(result.notices)) == ((), True)
    checked = api.check()
    assert (checked.pending, [marker.text for marker in checked.markers]) == (
        (),
        ["the benchmark's unit changed"],
    )
    assert read_catalogue(rig.results)["suite.track_a"]["unit"] == "ms"


def entry(name, *sizes):
    return {"name": f"suite.{name}", "version": "1", "unit": "GB/s", "params": [list(sizes)]}


@pytest.mark.parametrize("checkout", ["main", "older", "branch", "edited"])
def test_only_the_branchs_own_suite_retires_a_case(toy, checkout):
    toy.commit(suite="")
    source = "class Rare:\n if False:\n  def time_on_a_gpu(self): pass\n"
    toy.commit(suite=source)
    if checkout == "older":
        toy.git("checkout", "-q", "main~")
    elif checkout != "main":
        toy.git("checkout", "-qb", "branch")
        toy.write("benchmarks/suite.py", source + "# Edited.\n")
    if checkout == "branch":
        toy.commit()
    stored = [entry("gone", "1"), entry("Rare.time_on_a_gpu", "1"), entry("sized", "1", "2")]
    trunk = Trunk.of(Project.load(toy.path / "asv.conf.json"))
    by_name = {each["name"]: each for each in stored}
    update = CatalogueUpdate.of(trunk, by_name, {"suite.sized": entry("sized", "1")})
    expected = [stored[0] | {"retired": True}, stored[1], entry("sized", "1")]
    found = [update.entries[name] for name in by_name]
    assert found == (expected if checkout == "main" else stored)
