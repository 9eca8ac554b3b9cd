"""Which Python frame is named, on scripted traces."""

import random

import pytest

from asvgate.explaining.traces import NativeFrame
from asvgate.model.explanation import Explanation
from asvgate.model.footprints import Change
from asvgate.model.verdicts import Verdict
from tests.support.traces import US, call, conclusion_of, explanation_of, profile_of, trace_of

WORK = call("ops.work", 1, 100)
DEEPCOPY = call(
    "copy.deepcopy", 10, 20, call("copy._deepcopy_dict", 10, 30, call("copy.deepcopy", 80, 350))
)


def run(*callees, own=5):
    return call("ops.run", 1, own, *callees)


def is_empty(explanation):
    return explanation == Explanation(explanation.summary)


def test_a_library_call_is_named_and_neither_its_helpers_nor_the_new_function_around_it():
    source = ["def check(x):", "+# deepcopy, to be safe", "+y = copy.deepcopy(x)"]
    after = trace_of(
        run(WORK, call("ops.check", 10, 5, DEEPCOPY)),
        changed={"ops.run", "ops.check"},
        sources={"ops.check": source},
    )
    found = explanation_of(trace_of(run(WORK)), after, (106, 511))
    assert found.summary.startswith("Each call now makes 10 more calls of copy.deepcopy (+")
    assert found.summary.endswith("from ops.check (ops.py:3).")
    first = found.functions[0]
    assert (first.calls_before, first.calls_after, first.path) == (0, 10, ("ops.run", "ops.check"))
    assert first.seconds_after == pytest.approx(400 * US, rel=0.03)
    listed = {each.name: each.changed for each in found.functions}
    assert listed == {"copy.deepcopy": False, "ops.check": True, "ops.run": True}
    assert (found.file, found.line) == ("ops.py", 3)


def test_a_function_that_is_called_more_often_is_named_and_not_what_it_has_always_called():
    before = trace_of(run(call("ops.sort", 1, 2, call("numpy.sort", 1, 100))))
    after = trace_of(run(call("ops.sort", 2, 4, call("numpy.sort", 2, 200))), changed={"ops.run"})
    assert "1 more call of ops.sort" in explanation_of(before, after, (108, 210)).summary


def test_a_slower_body_is_placed_at_its_edit_though_a_library_calls_it():
    def model(microseconds):
        return run(call("torch.Module.__call__", 1, 5, call("ops.forward", 1, microseconds)), WORK)

    sources = {"ops.forward": ["def forward(x):", "y = x", "+z = y @ y"]}
    after = trace_of(model(90), changed={"ops.forward"}, sources=sources)
    found = explanation_of(trace_of(model(50)), after, (161, 201))
    assert "more in ops.forward (ops.py:3), which the commits changed." in found.summary


def test_a_comprehension_is_told_as_its_function():
    def summing(times):
        inner = call("ops.run.<locals>.<genexpr>", times, times)
        return trace_of(run(call("sum", 1, 1, inner)), changed={"ops.run"})

    assert "more in ops.run " in explanation_of(summing(100), summing(300), (107, 307)).summary


def test_a_renamed_function_does_not_hide_the_cause():
    before = trace_of(run(call("ops.old", 1, 2000)))
    after = trace_of(run(call("ops.new", 1, 2000), DEEPCOPY), changed={"ops.run", "ops.new"})
    assert explanation_of(before, after, (2006, 2406)).functions[0].name == "copy.deepcopy"


@pytest.mark.parametrize("speed", [0.5, 2])
def test_a_host_that_changes_speed_between_the_two_traces_moves_no_blame(speed):
    before = trace_of(run(call("ops.large", 1, 700), call("ops.small", 1, 200)))
    slower = run(call("ops.large", 1, 700), call("ops.small", 1, 300))
    after = trace_of(slower, speed=speed, changed={"ops.small"}, seed=1)
    (found,) = [f for f in explanation_of(before, after, (906, 1006)).functions if f.path]
    assert found.name == "ops.small"
    assert found.seconds_after - found.seconds_before == pytest.approx(100 * US, rel=0.15)


def test_work_on_every_thousandth_call_is_found_though_most_rounds_lack_it():
    quiet, flushing = profile_of(run(WORK)), profile_of(run(WORK, call("ops.flush", 0.01, 450)))
    before, after = (
        trace_of(profiles=(quiet,) * 9),
        trace_of(profiles=(*[quiet] * 7, *[flushing] * 2), changed={"ops.run"}),
    )
    assert (
        "ops.flush, once in about 450 times (+100 µs)"
        in explanation_of(before, after, (106, 206)).summary
    )


def test_a_rare_cause_that_the_trace_missed_is_not_laid_on_what_it_saw():
    before, after = trace_of(run(WORK)), trace_of(run(WORK), changed={"ops.run"}, seed=1)
    found = conclusion_of(before, after, (106, 300))
    assert (found.explanation.cause, found.wants_longer) == (None, True)


def test_rounds_that_the_host_interrupted_are_left_out():
    def interrupted(small, stalls):
        both = [(call("ops.large", 1, 700 + each), call("ops.small", 1, small)) for each in stalls]
        return trace_of(profiles=tuple(profile_of(run(*each)) for each in both))

    before, after = interrupted(200, [0] * 9), interrupted(300, [4000, 900, 0] * 3)
    assert explanation_of(before, after, (906, 1006)).functions[0].name == "ops.small"


def test_a_second_cause_gets_the_second_sentence():
    after = trace_of(run(WORK, DEEPCOPY, call("json.dumps", 2, 200)), changed={"ops.run"})
    summary = explanation_of(trace_of(run(WORK)), after, (106, 706)).summary
    assert (
        "copy.deepcopy" in summary.partition(" It makes 2 more calls of json.dumps")[0] != summary
    )


def test_a_gain_is_explained_by_what_went():
    before, after = trace_of(run(WORK, DEEPCOPY)), trace_of(run(WORK), changed={"ops.run"})
    found = explanation_of(before, after, (506, 106), Verdict.FASTER)
    assert "10 fewer calls of copy.deepcopy (-" in found.summary


def test_calls_that_went_do_not_explain_a_slowdown():
    found = explanation_of(trace_of(run(WORK, call("len", 3, 0.1))), trace_of(run(WORK)), (1, 2e6))
    assert (found.cause, [each.name for each in found.functions]) == (None, ["len"])


@pytest.mark.parametrize("verdict", [Verdict.SAME, Verdict.UNDECIDED])
def test_without_a_verdict_only_counts_are_told_and_they_are_to_be_traced_again(verdict):
    before = trace_of(run(WORK))
    assert is_empty(explanation_of(before, trace_of(run(WORK, own=400)), (106, 500), verdict))
    found = conclusion_of(before, trace_of(run(WORK, DEEPCOPY)), (106, 500), verdict)
    assert "makes 10 more calls of copy.deepcopy, from ops.run" in found.explanation.summary
    assert not found.is_firm


def test_a_slowdown_that_the_traces_do_not_show_has_no_cause():
    before, after = trace_of(run(WORK)), trace_of(run(WORK), seed=1)
    for measured in ((106, 160), (1e6, 2e6)):
        found = explanation_of(before, after, measured)
        assert is_empty(found)
        assert found.summary.startswith("No cause was found")


def test_counts_that_vary_by_themselves_are_no_difference():
    noise = random.Random(0)

    def polling():
        usual = noise.uniform(50, 56)
        polls = (round(noise.gauss(usual, 5)) for _ in range(noise.randint(3, 9)))
        return trace_of(profiles=tuple(profile_of(run(call("ops.poll", n, n))) for n in polls))

    for _ in range(200):
        assert is_empty(explanation_of(polling(), polling(), (60, 60), Verdict.UNDECIDED))


def test_compiled_code_is_followed_to_the_deepest_frame_that_is_not_the_systems():
    entry, hot, other = (NativeFrame(name, "ext.so") for name in ("entry", "hot", "other"))
    memcpy = NativeFrame("memcpy", "libc.so")

    def extension(microseconds, samples):
        return trace_of(run(call("ext.entry", 1, microseconds)), native=samples)

    before = extension(100, {(entry, other): 200, (entry, hot, memcpy): 40})
    after = extension(200, {(entry, other): 100, (entry, hot, memcpy): 140})
    found = conclusion_of(before, after, (106, 206))
    assert found.wants_native
    assert (
        "compiled code of hot (ext.so) under ext.entry, from ops.run" in found.explanation.summary
    )
    assert [each.name for each in found.explanation.native] == ["hot", "entry", "memcpy"]
    chance = extension(104, {(entry, other): 190, (entry, hot, memcpy): 50})
    names = [each.name for each in explanation_of(before, chance, (106, 110)).native]
    assert "hot" not in names


def test_time_in_code_that_has_not_changed_is_traced_back_to_the_changed_caller():
    before = trace_of(run(call("ops.middle", 1, 5, WORK)), changed={"ops.run"})
    slower = call("ops.middle", 1, 5, call("ops.work", 3, 300))
    after = trace_of(
        run(slower), changed={"ops.run"}, sources={"ops.run": ["def run():", "+n = 3"]}
    )
    found = explanation_of(before, after, (111, 311))
    assert found.summary.startswith("After the change to ops.run (ops.py:2), each call now makes 2")
    assert (found.file, found.line) == ("ops.py", 2)


def test_with_no_changed_function_in_the_trace_the_footprint_names_the_edit():
    traces = trace_of(run(WORK)), trace_of(run(call("ops.work", 3, 300)))
    found = explanation_of(*traces, (106, 306), reaching=[Change("config.py", "TURNS", 7)])
    assert found.summary.startswith("After the change to TURNS (config.py:7), each call now makes")
    assert (found.file, found.line) == ("config.py", 7)


def test_a_changed_function_is_named_before_one_that_only_happens_to_be_slower_too():
    def trace(own, other):
        calls = call("ops.edited", 1, own), call("ops.other", 1, other)
        return trace_of(run(*calls), changed={"ops.edited"})

    found = explanation_of(trace(200, 20), trace(300, 120), (226, 426))
    assert "ops.edited" in found.summary.partition(",")[0]


def test_a_new_poll_in_a_changed_function_is_named_though_its_count_varies():
    def polling(times):
        return profile_of(run(call("ops.work", 1, 900), call("time.monotonic", times, 130)))

    before = trace_of(run(call("ops.work", 1, 900)))
    after = trace_of(profiles=tuple(map(polling, range(100, 1000, 100))), changed={"ops.run"})
    summary = explanation_of(before, after, (906, 1800)).summary
    assert summary.startswith("Each call now makes 500 more calls of time.monotonic")
