import pytest

from tests.support.toy import SUITE, cost

BROKEN = "def broken(:"


@pytest.fixture
def toy(untraced_toy):
    return untraced_toy


def history(toy, versions, suite=SUITE):
    """A commit for each version: a cost for case `a`, or the library's source."""
    suite = suite.format(names=["a"])
    sources = (v if isinstance(v, str) else f"COSTS = {{'a': {v}}}" for v in versions)
    return [
        toy.commit(f"Step {n}", library=f"{s}\n# {n}", suite=suite) for n, s in enumerate(sources)
    ]


def bisect(toy, commits, *options):
    return toy.judge("bisect", commits[0], commits[-1], "-b", "track_cost", *options)


def ranges(outcome):
    return [(culprit["good"], culprit["bad"]) for culprit in outcome.json["culprits"]]


def test_there_is_no_culprit_when_nothing_changed(toy):
    outcome = bisect(toy, history(toy, [1.0] * 5))
    assert (outcome.status, outcome.json["culprits"], outcome.json["comparisons"]) == (1, [], 1)


@pytest.mark.parametrize("later", [0.5, 2.0])
def test_a_value_of_unknown_direction_is_followed_whichever_way_it_moved(toy, later):
    suite = SUITE.replace('"seconds"', '"x (direction unknown)"')
    commits = history(toy, [1.0, 1.0, later, later], suite)
    assert ranges(bisect(toy, commits)) == [(commits[1], commits[2])]


def test_the_exact_commit_of_32_is_found_round_an_unbuildable_one(toy):
    versions = [1.0] * 21 + [1.2] * 12
    versions[16] = BROKEN
    commits = history(toy, versions)
    toy.write("toy/unfinished.py", "Work in progress")
    before = toy.git("status", "--porcelain", "--branch"), toy.git("reflog")

    outcome = bisect(toy, commits)

    assert (outcome.status, ranges(outcome)) == (0, [(commits[20], commits[21])])
    assert outcome.json["culprits"][0]["ratio"] == pytest.approx(1.2)
    assert outcome.json["comparisons"] <= 5 + 3
    assert "Step 21" in outcome.stdout
    assert "Measuring 1 case" in outcome.stderr
    assert "Measuring 0 cases" not in outcome.stderr
    assert (toy.git("status", "--porcelain", "--branch"), toy.git("reflog")) == before


@pytest.mark.lengthy
def test_a_step_behind_unbuildable_commits_gives_the_smallest_range(toy):
    commits = history(toy, [1.0, 1.0, 1.0, BROKEN, BROKEN, 2.0, 2.0, 2.0])
    outcome = bisect(toy, commits)
    assert (outcome.status, ranges(outcome)) == (0, [(commits[2], commits[5])])
    assert outcome.json["culprits"][0]["untestable"] == commits[3:5]


@pytest.mark.lengthy
def test_two_steps_are_both_found_with_their_shares(toy):
    commits = history(toy, [1.0, 1.0, 2.0, 2.0, 2.0, 8.0, 8.0])
    outcome = bisect(toy, commits)
    assert ranges(outcome) == [(commits[1], commits[2]), (commits[4], commits[5])]
    assert [each["share"] for each in outcome.json["culprits"]] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.lengthy
def test_steps_that_pass_the_threshold_only_together_are_found(toy):
    commits = history(toy, [1.0, 1.04, 1.04 * 1.04])
    assert ranges(bisect(toy, commits)) == [(commits[0], commits[1]), (commits[1], commits[2])]


@pytest.mark.lengthy
def test_a_drift_is_not_pinned_on_any_commit(toy):
    outcome = bisect(toy, history(toy, [1.01**step for step in range(7)]))
    assert (outcome.status, outcome.json["culprits"]) == (3, [])
    assert "in steps under half its threshold" in outcome.stdout


@pytest.mark.parametrize(
    "fault", ["COSTS = {}", pytest.param("import time; time.sleep(600)", marks=pytest.mark.lengthy)]
)
def test_the_commit_from_which_a_case_fails_or_hangs_is_found_without_crawling(toy, fault):
    suite = SUITE.replace("import toy", "").replace("    return", "    import toy\n    return")
    commits = history(toy, [1.0] * 11 + [fault] * 6, suite + "track_cost.timeout = 1.5\n")
    outcome = bisect(toy, commits)
    assert (outcome.status, ranges(outcome)) == (0, [(commits[10], commits[11])])
    assert outcome.json["culprits"][0]["ratio"] is None
    assert outcome.json["comparisons"] <= 4 + 2


@pytest.mark.lengthy
def test_a_rate_is_bisected_where_it_falls_and_not_where_it_rises(toy):
    commits = history(toy, [10.0, 10.0, 5.0, 5.0, 10.0], SUITE.replace("seconds", "GB/s"))
    assert ranges(bisect(toy, commits[:4])) == [(commits[1], commits[2])]
    assert bisect(toy, commits[2:]).status == 1


@pytest.mark.lengthy
def test_each_case_gets_its_own_culprit_and_commits_outside_the_paths_cost_nothing(toy):
    toy.write("asvgate.toml", 'paths = ["toy"]')
    commits = []
    for a, b in [(1.0, 1.0), (2.0, 1.0), (2.0, 3.0)]:
        commits += [toy.commit_costs(a=a, b=b), toy.commit("Docs"), toy.commit("Docs")]

    outcome = bisect(toy, commits)

    assert ranges(outcome) == [(commits[2], commits[3]), (commits[5], commits[6])]
    names = [[case["name"] for case in each["cases"]] for each in outcome.json["culprits"]]
    assert (names, outcome.json["comparisons"]) == ([[cost("a")], [cost("b")]], 4)


def test_swapped_ends_are_a_usage_error(toy):
    outcome = bisect(toy, history(toy, [1.0, 2.0])[::-1])
    assert (outcome.status, "swapped" in outcome.stderr) == (2, True)


@pytest.mark.lengthy
def test_a_breakage_that_was_repaired_is_not_blamed_for_a_later_one(toy):
    commits = history(toy, [1.0, 1.0, "COSTS = None", 1.0, "COSTS = {}"])
    assert ranges(bisect(toy, commits)) == [(commits[3], commits[4])]


@pytest.mark.lengthy
def test_a_merged_branch_counts_as_its_merge(toy):
    good = toy.commit_costs(a=1.0)
    toy.git("switch", "-qc", "work")
    toy.commit_costs(a=2.0)
    toy.git("switch", "-q", "main")
    parent = toy.commit("Meanwhile")
    toy.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    merge = toy.git("rev-parse", "HEAD")
    assert ranges(bisect(toy, [good, toy.commit("Later")])) == [(parent, merge)]
