"""What `compare` and `continuous` make of what benchmarks do."""

import pytest

from asvgate import api
from asvgate.actions.pairs import comparison
from asvgate.output.formats import strict_json
from tests.support.toy import SUITE, cost

both_gates = pytest.mark.parametrize(
    "verb", ["compare", pytest.param("continuous", marks=pytest.mark.lengthy)]
)


@pytest.fixture
def toy(untraced_toy):
    return untraced_toy


BEHAVING = """
import toy

def track_it(name):
    return toy.behave(name)

track_it.params = {names!r}
track_it.unit = {unit!r}
track_it.timeout = 3
"""

# Hands out a script's values one call after another, across processes.
SCRIPTED = """
import pathlib

def behave(name):
    counter = pathlib.Path({counter!r} + name)
    with counter.open("a") as file:
        file.write(".")
    script = {script!r}
    return script[min(counter.stat().st_size, len(script)) - 1]
"""


def behaving(toy, bodies, unit="seconds"):
    """Commit a library in which each case runs one line, and gives 1.0 unless that returns."""
    branches = "".join(
        f"    if name == {name!r}:\n        {body}\n" for name, body in bodies.items()
    )
    library = (
        "import ctypes, os, sys, time\nfrom asv_runner.benchmarks.mark import SkipNotImplemented\n"
        f"def behave(name):\n{branches}    return 1.0\n"
    )
    return toy.commit(library=library, suite=BEHAVING.format(names=list(bodies), unit=unit))


def scripted(toy, side, script):
    library = SCRIPTED.format(counter=str(toy.scratch / side), script=script)
    return toy.commit(library=library, suite=BEHAVING.format(names=["a"], unit="seconds"))


def it(name):
    return f"suite.track_it({name!r})"


def case(outcome, name):
    return next(each for each in outcome.json["cases"] if each["name"] == name)


@pytest.mark.parametrize("verb", ["compare", "continuous"])
def test_a_slowdown_fails_and_is_described_by_the_contracts_keys(toy, verb):
    base, head = toy.commit_costs(a=2.0, b=1.0, c=4.0), toy.commit_costs(a=3.0, b=1.02, c=2.0)

    outcome = toy.judge(verb, "main~1")

    assert outcome.status == 1
    assert outcome.verdicts == {cost("a"): "slower", cost("c"): "faster", cost("b"): "same"}
    assert (outcome.json["schema"], outcome.json["base"], outcome.json["head"]) == (1, base, head)
    worst = outcome.json["cases"][0]
    assert (worst["name"], worst["unit"], worst["env"][:7]) == (cost("a"), "seconds", "thin-py")
    figures = [worst[key] for key in ("before", "after", "ratio", "low", "high")]
    assert figures == pytest.approx([2.0, 3.0, 1.5, 1.5, 1.5])
    assert "+1 s" in outcome.stdout
    assert toy.git("status", "--porcelain") == ""


@both_gates
def test_a_filter_that_matches_nothing_is_a_usage_error(toy, verb):
    toy.commit_costs(a=1.0)
    outcome = toy.judge(verb, "HEAD", "-b", "nonesuch")
    assert (outcome.status, outcome.json["cases"]) == (2, [])
    assert "nonesuch matches none of the 1 cases" in outcome.stderr


@pytest.mark.parametrize("kind", ["thin", "virtualenv"])
def test_an_absent_python_is_a_usage_error(toy, kind):
    toy.configure(environment_type=kind, pythons=["3.99"])
    toy.commit_costs(a=1.0)
    outcome = toy.asvgate("continuous", "HEAD")
    assert (outcome.status, "3.99" in outcome.stderr) == (2, True)


@both_gates
def test_a_suite_that_is_all_skipped_does_not_pass(toy, verb):
    behaving(toy, {"a": "raise SkipNotImplemented('no quantum unit')"})
    outcome = toy.judge(verb, "HEAD")
    assert (outcome.status, outcome.verdicts) == (3, {it("a"): "skipped"})
    assert "no quantum unit" in outcome.stdout


@both_gates
def test_a_case_that_head_newly_skips_does_not_pass(toy, verb):
    behaving(toy, {"a": "pass", "b": "pass"})
    behaving(toy, {"a": "raise SkipNotImplemented('backend went missing')", "b": "pass"})
    outcome = toy.judge(verb, "main~1")
    assert (outcome.status, outcome.verdicts) == (3, {it("a"): "skipped", it("b"): "same"})
    assert "on HEAD alone: backend went missing" in outcome.stdout


@both_gates
def test_a_crash_does_not_hide_a_slowdown_among_twenty_cases(toy, verb):
    calm = {f"n{number}": "pass" for number in range(20)}
    behaving(toy, calm)
    behaving(toy, calm | {"n3": "sys.stderr.write('disk on fire'); 1 / 0", "n7": "return 1.3"})

    outcome = toy.judge(verb, "main~1")

    assert outcome.status == 1
    assert outcome.verdicts == {it(n): "same" for n in calm} | {
        it("n3"): "failed",
        it("n7"): "slower",
    }
    assert "disk on fire" in outcome.stdout
    assert "ZeroDivisionError" in outcome.stdout
    assert "1 case not compared" in outcome.stdout.splitlines()[0]


@both_gates
def test_a_case_that_only_base_fails_is_fixed(toy, verb):
    behaving(toy, {"a": "1 / 0"})
    behaving(toy, {"a": "pass"})
    outcome = toy.judge(verb, "main~1")
    assert (outcome.status, outcome.verdicts) == (0, {it("a"): "fixed"})


def test_the_side_that_does_not_build_is_named(toy):
    toy.commit_costs(a=1.0)
    toy.commit(library="def broken(:")
    toy.commit_costs(a=1.0)

    base, head = toy.asvgate("continuous", "main~1"), toy.asvgate("compare", "main~2", "main~1")

    assert (base.status, head.status) == (3, 3)
    assert "HEAD builds and is not at fault" in base.stderr
    assert "asvgate: HEAD (" in head.stderr
    assert "SyntaxError" in head.stderr


def test_a_rate_that_halves_is_slower_and_one_that_doubles_is_faster(toy):
    for rate in (10.0, 5.0, 10.0):
        behaving(toy, {"a": f"return {rate}"}, unit="GB/s")

    halved, doubled = toy.judge("continuous", "main~2", "main~1"), toy.judge("compare", "main~1")

    assert (halved.status, halved.verdicts) == (1, {it("a"): "slower"})
    assert case(halved, it("a"))["ratio"] == pytest.approx(0.5)
    assert (doubled.status, doubled.verdicts) == (0, {it("a"): "faster"})


def test_rules_set_thresholds_floors_and_directions_by_case(toy):
    toy.write(
        "asvgate.toml",
        """
        [[rule]]
        bench = "loose|tight"
        threshold = 0.5
        [[rule]]
        bench = "tight"
        threshold = 0.01
        [[rule]]
        bench = "tiny"
        floor = 1e-6
        [[rule]]
        bench = "score"
        better = "higher"
        """,
    )
    toy.commit_costs(loose=1.0, tight=1.0, tiny=1e-7, score=1.0)
    toy.commit_costs(loose=1.3, tight=1.02, tiny=5e-7, score=2.0)

    assert toy.judge("compare", "main~1").verdicts == {
        cost("loose"): "same",
        cost("tight"): "slower",
        cost("tiny"): "same",
        cost("score"): "faster",
    }


def test_processes_that_land_on_two_levels_fail_only_a_real_slowdown(toy):
    # The first four pairs are as unlucky as can be.
    low, high = [1.0] * 4 + [1.15, 1.0, 1.15, 1.15] * 12, [1.15] * 4 + [1.0, 1.0, 1.15, 1.0] * 12
    toy.write("asvgate.toml", "workers = 2")
    base = scripted(toy, "base", low)
    scripted(toy, "head", high)
    assert toy.judge("compare", base).status == 0

    for counter in toy.scratch.glob("base*"):
        counter.unlink()
    scripted(toy, "twice", [2 * value for value in low[::-1]])
    assert toy.judge("compare", base).verdicts == {it("a"): "slower"}


@both_gates
def test_one_slow_reading_passes_with_a_note(toy, verb):
    scripted(toy, "base", [1.0])
    scripted(toy, "head", [2.0, 1.0])
    outcome = toy.judge(verb, "main~1")
    assert (outcome.status, outcome.verdicts) == (0, {it("a"): "same"})
    assert "+100.0%" in outcome.stdout
    assert "did not bear out" in outcome.stdout


def test_a_case_that_is_not_cleared_exits_3_unless_that_is_allowed(untraced_toy):
    scripted(untraced_toy, "base", [1.0])
    scripted(untraced_toy, "head", [1.4, 0.8] * 30)
    flags = [], ["--allow-inconclusive"], ["--allow-inconclusive", "--strict"]

    plain, allowed, strict = (
        untraced_toy.judge("compare", "main~1", "--time-budget", "0", *each) for each in flags
    )

    assert [each.status for each in (plain, allowed, strict)] == [3, 0, 3]
    assert [each.stdout[:12] for each in (plain, allowed)] == ["Inconclusive"] * 2
    assert (case(plain, it("a"))["verdict"], case(plain, it("a"))["doubt"]) == (
        "undecided",
        "noisy",
    )
    assert case(plain, it("a"))["pairs"] <= 8
    assert "--time-budget 600" in plain.stdout


def test_an_undecided_case_that_can_hide_little_passes_unless_strict(untraced_toy):
    scripted(untraced_toy, "base", [1.0])
    scripted(untraced_toy, "head", [1.0, 1.04, 0.99, 1.05] * 2)
    plain, strict = (
        untraced_toy.judge("compare", "main~1", "--time-budget", "0", *flags)
        for flags in ([], ["--strict"])
    )
    assert (plain.status, strict.status, plain.verdicts) == (0, 3, {it("a"): "undecided"})


@pytest.mark.parametrize(
    ("first_pairs", "strict", "seconds", "goes_on"),
    [
        ([1.0, 1.04, 0.99, 1.05], False, 70, False),
        ([1.0, 1.04, 0.99, 1.05], False, 30, True),
        ([1.0, 1.04, 0.99, 1.05], True, 70, True),
        ([1.0, 1.08, 0.97, 1.05], False, 70, True),
    ],
)
def test_only_a_marginal_case_is_given_up_early_and_not_if_strict(
    toy, monkeypatch, first_pairs, strict, seconds, goes_on
):
    def after_some_seconds(given, required, least=90, times=3):
        return least - seconds

    monkeypatch.setattr(comparison, "time_budget", after_some_seconds)
    scripted(toy, "base", [1.0])
    scripted(toy, "head", [*first_pairs, 1.0])
    toy.enter()
    found = api.compare("main~1", all=True, explain=False, strict=strict)
    [case] = found.cases
    assert (found.status, case.pairs > 4) == (0, goes_on)


@pytest.mark.parametrize(("other", "verdict"), [(1, "slower"), (2, "undecided")])
def test_new_interpreters_outlast_the_budget_only_while_the_run_could_pass(toy, other, verdict):
    library = """
import os
IMPORTER = os.getpid()
def behave(name):
    return {a} if name == "a" else {fresh} if os.getpid() == IMPORTER else {forked}
"""
    toy.configure(launch_method="auto")
    suite = BEHAVING.format(names=["a", "b"], unit="seconds")
    toy.commit(library=library.format(a=1, forked=1, fresh=1), suite=suite)
    toy.commit(library=library.format(a=other, forked=2, fresh=8), suite=suite)
    toy.enter()
    found = api.compare("main~1", all=True, explain=False, time_budget=0.001)
    assert (found.status, {c.name: c.verdict for c in found.cases}[it("b")]) == (1, verdict)


def test_a_spent_time_budget_does_not_let_a_plain_slowdown_through(toy):
    toy.commit_costs(a=1.0)
    toy.commit_costs(a=2.0)
    assert toy.judge("compare", "main~1", "--time-budget", "0").status == 1


@both_gates
def test_an_impossible_timing_is_a_named_failure(toy, verb):
    values = {"zero": "0.0", "negative": "-1.0", "inf": "float('inf')"}
    behaving(toy, dict.fromkeys(values, "pass"))
    behaving(toy, {name: f"return {value}" for name, value in values.items()})

    outcome = toy.judge(verb, "main~1")

    assert (outcome.status, set(outcome.verdicts.values())) == (3, {"failed"})
    assert all("invalid timing sample" in each["note"] for each in outcome.json["cases"])


@both_gates
def test_a_count_may_be_zero_and_is_then_judged_by_difference(toy, verb):
    behaving(toy, {"stays": "return 0", "grows": "return 0", "goes": "return 3"}, unit="leaks")
    behaving(toy, {"stays": "return 0", "grows": "return 2", "goes": "return 0"}, unit="leaks")

    outcome = toy.judge(verb, "main~1")

    assert outcome.verdicts == {it("stays"): "same", it("grows"): "slower", it("goes"): "faster"}
    assert [case(outcome, it("grows"))[key] for key in ("ratio", "after")] == [None, 2]


def test_a_hang_a_segfault_an_exit_and_chatter_affect_their_own_case_alone(toy):
    bodies = {
        "hangs": "time.sleep(600)",
        "segfaults": "ctypes.string_at(0)",
        "exits": "sys.exit(0)",
        "vanishes": "os._exit(0)",
        "prints": """print('{"failed": "x"}' * 9999); os.write(1, b'\\xff')""",
        "calm": "pass",
    }
    behaving(toy, dict.fromkeys(bodies, "pass"))
    behaving(toy, bodies)

    outcome = toy.judge("compare", "main~1")

    notes = {name: case(outcome, it(name))["note"] for name in bodies}
    assert outcome.status == 3
    assert [name for name in bodies if outcome.verdicts[it(name)] == "same"] == ["prints", "calm"]
    assert "timed out after 3 s" in notes["hangs"]
    assert "signal 11" in notes["segfaults"]
    assert "SystemExit" in notes["exits"]
    assert "exited with status 0" in notes["vanishes"]


@both_gates
def test_a_renamed_api_is_compared_through_bases_own_benchmark(toy, verb):
    toy.commit_costs(a=1.0)
    suite = SUITE.format(names=["a"]).replace("import toy", "from toy import PRICES")
    toy.commit(library="PRICES = {'a': 2.0}", suite=suite.replace("toy.COSTS", "PRICES"))

    outcome = toy.judge(verb, "main~1")

    assert (outcome.status, outcome.verdicts) == (1, {cost("a"): "slower"})
    assert "ran its own copy" in outcome.stdout


def test_new_and_removed_cases_are_counted_in_the_first_line(toy):
    toy.commit_costs(old=1.0, kept=1.0)
    toy.commit_costs(kept=1.0, added=1.0)

    outcome = toy.judge("compare", "main~1")

    assert outcome.verdicts == {cost("added"): "new", cost("old"): "removed", cost("kept"): "same"}
    assert outcome.status == 0
    assert "2 cases not compared (1 new, 1 removed)" in outcome.stdout.splitlines()[0]


def test_the_pull_request_subset_is_chosen_by_attribute(toy):
    toy.commit_costs(a=1.0, b=1.0)
    suite = SUITE.format(names=["a", "b"]) + "track_cost.pull_request = [False, True]\n"
    toy.commit(library="COSTS = {'a': 2.0, 'b': 1.0}", suite=suite)
    assert toy.judge("continuous", "main~1", "--pull-request").verdicts == {cost("b"): "same"}


def test_a_peer_fails_only_the_change_that_moves_its_pin(toy):
    toy.configure(thin={"packages": ["toy"], "pins": "pins.txt"})
    suite = SUITE.format(names=["a"]) + "track_cost.peer = 'asv'\n"
    toy.commit(library="COSTS = {'a': 1.0}", suite=suite)
    toy.commit(library="COSTS = {'a': 2.0}")
    shown = toy.judge("compare", "main~1")
    toy.write("pins.txt", "asv==0.6.6")
    toy.commit()

    assert (shown.status, shown.verdicts) == (0, {cost("a"): "slower"})
    assert "yardstick" in shown.stdout
    assert toy.judge("compare", "main~2").status == 1


@pytest.mark.parametrize(("first", "last_family"), [("slower", 2), ("accepted", 4)])
def test_only_a_case_that_fails_the_run_eases_the_test_of_the_others(
    toy, monkeypatch, first, last_family
):
    base = toy.commit_costs(a=1.0, b=1.0, c=1.0, d=1.0)
    head = toy.commit_costs(a=2.0, b=1.0, c=1.0, d=1.0)
    if first == "accepted":
        entry = {"case": cost("a"), "after": base, "commit": head, "reason": "Wanted"}
        lines = (f'{key} = "{value}"' for key, value in entry.items())
        toy.write("asvgate.toml", "\n".join(["[[accept]]", "ratio = 2", *lines]))
    families, usual = [], comparison.weigh
    monkeypatch.setattr(comparison, "weigh", lambda *a: families.append(a[3]) or usual(*a))
    toy.enter()

    cases = api.compare("main~1", all=True, explain=False).cases

    assert sorted(each.verdict for each in cases) == sorted([first, "same", "same", "same"])
    assert (families[0], families[-1]) == (4, last_family)


def test_a_noisy_slowdown_is_owed_more_pairs_only_until_another_case_fails_the_run(toy):
    counter = f"open({str(toy.scratch / 'count')!r}, 'a')"
    noisy = f"f = {counter}; f.write('.'); return [1.4, 2.6, 1.5, 2.2][f.tell() % 4]"
    behaving(toy, {"noisy": "pass", "plain": "pass"})
    behaving(toy, {"noisy": noisy, "plain": "return 2.0"})
    arguments = ("compare", "main~1", "--time-budget", "0.01")

    alone, both = toy.judge(*arguments, "-b", "noisy"), toy.judge(*arguments)

    assert (alone.status, alone.verdicts) == (1, {it("noisy"): "slower"})
    assert (both.status, both.verdicts) == (1, {it("noisy"): "undecided", it("plain"): "slower"})

    toy.write("asvgate.toml", "time_budget = 0.01")
    toy.asvgate("accept", "main~1", "--reason", "Both are wanted")
    assert (toy.path / "asvgate.toml").read_text().count("[[accept]]") == 2


def two_functions(toy, first, second):
    library = f"""
def first(): return {first}
def second(): return {second}
def behave(name): return first() if name.startswith("a") else second()
"""
    names = [f"a{each}" for each in range(9)] + ["b"]
    toy.commit(library=library, suite=BEHAVING.format(names=names, unit="seconds"))


@pytest.fixture
def both_slowed(toy):
    """Nine cases run one function, which is one more than are begun together. One runs another."""
    toy.write("asvgate.toml", "workers = 2\n")
    two_functions(toy, 1.0, 1.0)
    two_functions(toy, 2.0, 3.0)
    toy.enter()
    return toy


def test_a_change_that_has_failed_the_run_gets_no_time_past_the_budget_but_another_does(
    both_slowed, tmp_path
):
    found = api.compare("main~1", explain=False, time_budget=0.001)
    cases = {each.name: each for each in found.cases}
    spared = cases.pop(it("a8"))
    assert (found.status, {each.verdict for each in cases.values()}) == (1, {"slower"})
    assert (spared.verdict, spared.doubt, spared.pairs) == ("undecided", "unmeasured", 0)
    assert "the same change already fails the run" in spared.note

    (tmp_path / "verdict.json").write_text(strict_json.render(found.report))
    accepted = api.accept(from_file=tmp_path / "verdict.json", reason="It is safer")
    assert "no verdict for 1 case," in accepted.summary


@pytest.mark.parametrize(
    "options", [{}, {"time_budget": 0.001, "strict": True}, {"time_budget": 0.001, "all": True}]
)
def test_every_case_of_a_failing_change_is_judged_in_the_budget_or_if_asked(both_slowed, options):
    found = api.compare("main~1", explain=False, **options)
    assert [each.verdict for each in found.cases] == ["slower"] * 10


def test_accepted_slowdowns_do_not_excuse_another_case_that_the_same_change_reaches(both_slowed):
    api.accept("main~1", bench=r"a[0-7]|'b'", reason="It is safer")
    found = api.compare("main~1", explain=False, time_budget=0.001)
    slower = [each.name for each in found.cases if each.verdict == "slower"]
    assert (found.status, slower) == (1, [it("a8")])
