"""`check --results` on folders that other projects' asv wrote."""

import json

from tests.support.stored import Past, noisy, snapshot

SIZES = [["1", "'large'"]]


def old_file(at, slow):
    """Format 1, as it was written over the years: bare values, then tables, then names."""
    values = noisy([1e-3, 2e-3 * slow], seed=at)
    failed = at % 9 == 4
    document = {
        "version": 1,
        "commit_hash": f"{at:02}" * 20,
        "date": 1_400_000_000_000 + at * 10**8,
        "params": {"machine": "lab", "os": "Linux 3" if at < 9 else "Linux 4"},
        "python": "3.5",
        "requirements": {"numpy": "1.9"},
        "results": {
            "gpu.time_launch": None if failed else values[0],
            "gpu.time_copy": {"params": SIZES, "result": None if failed else values},
        },
    }
    if at > 12:
        document["env_name"] = "py3.5-numpy1.9"
        document["benchmark_version"] = dict.fromkeys(document["results"], "v")
    return document


def test_an_old_folder_is_read_whole_and_left_as_it_was(toy):
    folder = toy.scratch / "theirs"
    (folder / "lab").mkdir(parents=True)
    for at in range(30):
        document = old_file(at, 1.4 if at >= 20 else 1)
        (folder / "lab" / f"{document['commit_hash'][:8]}-py3.5.json").write_text(
            json.dumps(document)
        )
    listed = {"gpu.time_launch": {"unit": "seconds"}, "gpu.time_copy": {"params": SIZES}}
    (folder / "benchmarks.json").write_text(json.dumps({**listed, "version": 1}))
    before = snapshot(folder)
    outcome = toy.judge("check", "--results", folder, cwd=toy.scratch)
    assert (outcome.status, outcome.json["files"], outcome.json["series"]) == (1, 30, 3)
    (entry,) = outcome.json["regressions"]
    assert (entry["name"], entry["bad"]) == ("gpu.time_copy('large')", "20" * 20)
    assert snapshot(folder) == before


def test_odd_names_copies_and_missing_lists_are_read_and_accounted_for(toy):
    past = Past(toy, 12)
    past.store([1] * 6 + [1.2] * 6, started_at=2000)
    stale = json.loads(past.path(11).read_text())
    (row,) = stale["results"].values()
    row[0], row[3] = [1.0], 1000
    past.path(11).with_name(f"zz-2020-01-01-{past.path(11).name}").write_text(json.dumps(stale))
    folder = toy.scratch / "their results"
    folder.mkdir()
    (past.results / "rig").rename(folder / "Bänk [old] (2)")
    (folder / "Bänk [old] (2)" / "machine.json").unlink()
    outcome = toy.judge("check", "--results", folder, cwd=toy.scratch)
    (entry,) = outcome.json["regressions"]
    assert (entry["bad"], entry["machine"], entry["unit"]) == (past.commits[6], "rig", "seconds")
    assert outcome.json["files"] == 13
    assert "another one covers too" in outcome.stdout
    assert "Without a benchmarks.json" in outcome.stdout


def test_a_step_in_a_value_of_unknown_direction_does_not_pass_until_a_rule_says(toy):
    past = Past(toy, 20)
    past.store(noisy([2.0] * 10 + [1.0] * 10))
    past.describe(unit="relative (direction unknown)")

    outcome = toy.asvgate("check")
    assert (outcome.status, "`better`" in outcome.text) == (3, True)
    assert "1 undecided case" in toy.asvgate("publish", "--no-explorer").text

    toy.write("asvgate.toml", '[[rule]]\nbench = "."\nbetter = "lower"')
    assert toy.asvgate("check").status == 0
