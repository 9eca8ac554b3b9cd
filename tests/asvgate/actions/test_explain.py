"""Where an explanation shows: each verb, from its arguments to its report."""

import json
import pstats
import shlex

import pytest

from asvgate import api
from asvgate.explaining.cases import Explaining, _worth_explaining
from asvgate.model.cases import Case
from asvgate.model.explanation import Explanation
from asvgate.model.verdicts import CaseResult, Doubt, Estimate, Verdict
from asvgate.store.sidecar import read_records
from tests.asvgate.output.site.sites import confirm
from tests.support.stored import Past
from tests.support.toy import SUITE, cost

LIBRARY = """\
import copy

class Costs:
    def __getitem__(self, name):
        {work}
        return {costs!r}[name]

COSTS = Costs()
"""
COPYING = "copy.deepcopy([name])"
CAUSE = "Each call now makes 1 more call of copy.deepcopy, from toy.Costs.__getitem__"


def commit(toy, work="pass", **costs):
    library = LIBRARY.format(work=work, costs=costs)
    return toy.commit(library=library, suite=SUITE.format(names=list(costs)))


def test_compare_tells_one_cause_once_in_every_format(toy):
    commit(toy, a=1, f=1)
    commit(toy, COPYING, a=2, f=7)
    files = [toy.scratch / name for name in ("report.md", "junit.xml", "profiles")]
    options = [
        word
        for pair in zip(["--markdown", "--junit", "--profiles"], files, strict=True)
        for word in pair
    ]
    outcome = toy.judge("compare", "HEAD~", *options, env={"GITHUB_ACTIONS": "true"})
    assert outcome.status == 1
    worst = outcome.json["cases"]
    for case in worst:
        assert case["explanation"]["summary"] == f"{CAUSE} (toy/__init__.py:5)."
        assert case["explanation"]["cuda"] == case["explanation"]["kernels"] == []
    assert str(toy.scratch) not in json.dumps([case["explanation"] for case in worst])
    log, _, annotations = outcome.stdout.rpartition("\nSlower")
    assert (log.count(CAUSE), annotations.count(CAUSE)) == (1, 1)
    assert "::error file=toy/__init__.py,line=5,title=" in log
    assert files[0].read_text().count("1 more call of copy.deepcopy") == 1
    assert files[1].read_text().count(CAUSE) == 2
    before, after = (
        pstats.Stats(str(path)).get_stats_profile().func_profiles
        for side in ("before", "after")
        for path in files[2].glob(f"suite.track_cost_f-*.{side}.pstats")
    )
    assert "copy.deepcopy" not in before
    assert after["toy.Costs.__getitem__"].file_name == "toy/__init__.py"
    assert after["copy.deepcopy"].ncalls == "2"


def test_five_cases_are_traced_the_worst_first_then_yardsticks_then_those_too_noisy_to_pass():
    def result(verdict, ratio, **rest):
        return CaseResult(Case("c", 0, (), {}), "env", verdict, Estimate(ratio=ratio), **rest)

    slower = [result(Verdict.SLOWER, ratio, gates=ratio < 9) for ratio in (2, 3, 4, 5, 6, 7, 9)]
    undecided = [result(Verdict.UNDECIDED, 1.1, doubt=doubt) for doubt in (*Doubt, None)]
    results = [*slower, *undecided, result(Verdict.SAME, 1)]
    assert _worth_explaining(results, Explaining()) == [5, 4, 3, 2, 1]
    assert _worth_explaining(results[5:], Explaining()) == [0, 1, 2]
    assert _worth_explaining(results, Explaining(wanted=False)) == []
    assert len(_worth_explaining(results, Explaining(thorough=True))) == len(results)


@pytest.mark.lengthy
def test_a_culprit_is_explained_and_its_command_keeps_the_users_options(toy):
    commit(toy, a=1)
    commit(toy, COPYING, a=2)
    toy.enter()
    found = api.bisect("HEAD~", "HEAD", config="asv.conf.json", environments="thin")
    assert found.culprits[0].cases[0].explanation.summary.startswith(CAUSE)
    command = shlex.split(found.report.rows[0].command)
    assert (command[1], command[-6:-2]) == ("accept", ["--config", "asv.conf.json", "-E", "thin"])


def test_explain_tells_of_a_case_that_is_no_slower(toy):
    commit(toy, a=1)
    commit(toy, COPYING, a=1)
    outcome = toy.judge("explain", "HEAD~", "-b", "cost")
    assert (outcome.status, outcome.verdicts) == (0, {cost("a"): "same"})
    assert CAUSE in outcome.json["cases"][0]["explanation"]["summary"]
    assert CAUSE in outcome.stdout
    toy.enter()
    with pytest.raises(api.UsageError, match="-b REGEX"):
        api.explain("HEAD~")
    with pytest.raises(api.UsageError, match="Cannot make --profiles"):
        api.explain("HEAD~", bench="cost", profiles="asv.conf.json/inside")
    with pytest.raises(api.UsageError, match="--no-explain"):
        api.compare("HEAD~", explain=False, profiles="profiles")


@pytest.mark.lengthy
def test_a_confirmed_finding_keeps_its_explanation(toy):
    commit(toy, a=1)
    commit(toy, COPYING, a=2)
    toy.enter()
    api.run("ALL", rounds=1)
    (confirmed,) = api.check(confirm=True).regressions
    assert confirmed.explanation.summary.startswith(CAUSE)
    later = api.check()
    assert later.regressions[0].explanation == confirmed.explanation
    assert later.report.rows[0].explanation == confirmed.explanation
    stored = [getattr(each, "explanation", None) for each in read_records(toy.path / "results")]
    assert confirmed.explanation in stored


def test_a_groups_row_tells_its_cause_once_and_any_other_under_its_own_case(toy):
    past, ratios = Past(toy, 8), {"s.a": 5, "s.b": 4, "s.c": 3, "s.d": 2}
    past.store_all({name: [1] * 4 + [ratio] * 4 for name, ratio in ratios.items()})
    for name, cause in (("s.b", "It waits."), ("s.c", "It waits."), ("s.d", "It copies.")):
        confirm(past, name, 3, 4, ratios[name], explanation=Explanation(cause, cause=cause))
    (row,) = past.report().rows
    assert (row.explanation.summary, shlex.split(row.command)[1]) == ("It waits.", "accept")
    told = [line.split()[1].rstrip(":") for line in row.members]
    assert told == ["s.a", "s.b", "s.c", "s.d", "copies."]
