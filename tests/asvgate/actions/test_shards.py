"""`compare --shard` and `--exclude`, and the one verdict that `merge` makes of the shards."""

import pytest

from asvgate import api
from asvgate.actions.pairs.comparison import Pairing
from tests.support.toy import QuickToy, cost

LIBRARY = "def a(): return {}\ndef b(): return {}\ndef unused(): return {}\n"
SUITE = "import toy\n" + "".join(f"def track_{n}(): return toy.{n[0]}()\n" for n in ("a", "bb"))


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    """Of three shards one has the slower case, one the other case, and one none."""
    toy = QuickToy(tmp_path_factory.mktemp("shards"))
    toy.commit(library=LIBRARY.format(1, 1, 1), suite=SUITE)
    toy.commit(library=LIBRARY.format(2, 1.0, 2))
    files = {}
    for number in (1, 2, 3):
        path = toy.scratch / f"{number}.json"
        outcome = toy.asvgate(
            "--config=asv.conf.json", "compare", "main~1", f"--shard={number}/3", "--json", path
        )
        files["slower" if outcome.status else "same" if "1 same" in outcome.stdout else "empty"] = (
            path
        )
    assert len(files) == 3
    return toy, files


def test_the_shards_give_one_verdict_with_its_explanation(sharded):
    toy, files = sharded
    outcome = toy.judge("merge", *files.values(), "--markdown", comment := toy.scratch / "md")
    assert outcome.status == 1
    assert outcome.verdicts == {"suite.track_a": "slower", "suite.track_bb": "same"}
    assert "explanation" in outcome.json["cases"][0]
    (notice,) = outcome.json["notices"]
    assert notice.endswith("reaches: toy/__init__.py: unused.")
    assert "2 of 2 cases can be affected" in comment.read_text()


@pytest.mark.parametrize("left", [None, "", '{"shard": {"sha', '{"error": "HEAD does not build"}'])
def test_a_shard_without_a_verdict_is_no_pass(sharded, tmp_path, left):
    _, files = sharded
    if left is not None:
        (tmp_path / "lost.json").write_text(left)
    result = api.merge(files["same"], files["empty"], tmp_path / "lost.json")
    assert (result.status, result.summary.partition(",")[0]) == (3, "Could not measure")
    assert result.notices[0] == f"1 shard of 3 missing: {files['slower'].stem}."
    assert api.merge(files["slower"]).status == 1


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"count": 3', '"count": 4', "number of shards"),
        ('"base": "', '"base": "0', "commits"),
        ('"strict": false', '"strict": true', "options"),
        ("", "", "given 2 times"),
        ('"shard"', '"other"', "is not the --json"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(sharded, tmp_path, old, new, complaint):
    _, files = sharded
    (other := tmp_path / "other.json").write_text(files["same"].read_text().replace(old, new))
    with pytest.raises(api.UsageError, match=complaint):
        api.merge(files["same"], other)


def test_a_shard_keeps_to_its_part_of_the_error_bound_and_leaves_out_what_is_excluded(
    toy, monkeypatch
):
    toy.commit_costs(a=1.0, b=1.0, broken=None)
    toy.enter()
    families, usual = [], Pairing.__init__
    monkeypatch.setattr(
        Pairing, "__init__", lambda *a: (families.append(a[-1].family), usual(*a))[1]
    )

    parts = [api.compare("HEAD", quick=True, exclude="broken", shard=f"{n}/2") for n in (1, 2)]

    assert sorted(case.name for each in parts for case in each.cases) == [cost("a"), cost("b")]
    assert sum(len(each.cases) for each in parts) * 2 == sum(families)
    with pytest.raises(api.UsageError, match="--exclude cost leaves none of the 3 cases"):
        api.compare("HEAD", quick=True, exclude="cost")
