"""Handed a lineage, asv publishes what it would have from git itself."""

import json

from asv.results import iter_results

from asvgate.output.site.explorer.staging import stage
from tests.asvgate.output.site.sites import publish
from tests.support.stored import CASE, Past
from tests.support.toy import QuickToy


def read_explorer(folder):
    index = json.loads((folder / "index.json").read_text())
    keys = ("revision_to_hash", "revision_to_date", "tags", "params", "graph_param_list")
    graphs = {p.relative_to(folder): p.read_text() for p in folder.glob("graphs/**/*.json")}
    regressions = json.loads((folder / "regressions.json").read_text())["regressions"]
    return [index[key] for key in keys], graphs, regressions


def test_branches_tags_ranges_and_first_commits_come_out_as_from_plain_asv(tmp_path):
    toy = QuickToy(tmp_path)
    past = Past(toy, 24)
    toy.git("tag", "-a", "-m", "One", "v1", past.commits[6])
    toy.git("branch", "stable", past.commits[15])
    past.store([1.0] * 5 + [2.0] * 6 + [3.0] * 6 + [...] + [4.0] * 6)
    toy.configure(branches=["main", "stable"], regressions_first_commits={CASE: "v1"}, plugins=[])
    assert toy.asv("publish", "-o", "plain").status == 0
    plain = read_explorer(toy.path / "plain")
    assert sorted(len(entry[-1]) for entry in plain[2]) == [1, 2]
    assert read_explorer(publish(toy) / "asv") == plain


def test_asv_reads_a_staged_value_with_the_interval_that_weighs_it_and_no_more(tmp_path):
    past = Past(QuickToy(tmp_path), 1)
    past.store([2.5], low=1.0, high=9.0, number=7, samples=[2.5])
    stage(past.results, tmp_path / "staged")
    (result,) = iter_results(str(tmp_path / "staged"))
    assert result.get_result_value(CASE, []) == [2.5]
    assert result.get_result_stats(CASE, []) == [{"ci_99_a": 1.0, "ci_99_b": 9.0}]
