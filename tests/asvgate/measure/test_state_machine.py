"""The state machine, driven by made-up worlds. No process runs here."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asvgate.measure.state_machine import MOST_RETAKES, MOST_TRIES, CaseState, Outcome, advance
from asvgate.model.samples import Failure, Fault, Isolation, Measurement, Need, Round

ROUNDS = 4
ERROR, SKIP = Failure("OSError"), Failure("no GPU", Fault.SKIP)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def judge(evidence):
    origins = tuple(range(len(evidence.rounds), 1 if evidence.failures else ROUNDS))
    isolation = Isolation.REUSED if evidence.rounds else Isolation.FORK
    return Need(origins, isolation) if origins else None


def outcome(trial, failures=None, disturbance="", **facts):
    failures = {side: each for side, each in (failures or {}).items() if side in trial.sides}
    sides = tuple(
        Measurement((1.0,), 1) if side in trial.sides and not failures else None for side in (0, 1)
    )
    taken = Round(sides, trial.origin, trial.origin, trial.isolation, True, disturbance)
    facts["have_own_copy"] = frozenset(facts.get("have_own_copy", ())) & failures.keys()
    return Outcome(trial, taken, failures, **facts)


def run(world, width=1):
    """`world(trial, state)` gives an outcome. Returns every state on the way, and every trial."""
    states, trials = [advance(CaseState(("base", "head"), is_patient=True), (), judge)], []
    while (state := states[-1]).trials:
        wave = state.trials[: 1 if state.trials[0].is_solitary else width]
        states.append(advance(state, [world(each, state) for each in wave], judge))
        trials += wave
        assert len(trials) < 400, "it does not end"
    return states, trials


FAILURES = st.builds(
    Failure, st.just("why"), st.sampled_from(Fault), at_import=st.sampled_from([0, 0, 1]).map(bool)
)
EVENTS = st.fixed_dictionaries(
    {
        "failures": st.just({}) | st.dictionaries(st.sampled_from([0, 1]), FAILURES),
        "disturbance": st.sampled_from(["", "", "heat"]),
        "lowest": st.sampled_from([Isolation.REUSED] * 6 + list(Isolation)),
        "had_company": st.booleans(),
        "have_own_copy": st.sets(st.sampled_from([0, 1])),
    }
)


def cycling(events):
    """Only a first call that is not yet known to be slow is ever interrupted, and only sides that
    run at once contest a path."""
    turns = iter(events * 400)

    def world(trial, state):
        event = next(turns)
        never = {
            Fault.POSTPONED: state.is_slow or trial.is_retry,
            Fault.CONTESTED: trial.isolation >= Isolation.ONE_PROCESS,
        }
        failures = {
            side: ERROR if never.get(f.cause) else f for side, f in event["failures"].items()
        }
        return outcome(trial, **{**event, "failures": failures})

    return world


@seeded
@given(st.lists(EVENTS, min_size=1, max_size=8), st.integers(1, 4))
def test_whatever_happens_a_case_ends_with_its_rounds_or_a_reason(events, width):
    evidence = run(cycling(events), width)[0][-1].evidence
    assert len(evidence.rounds) >= ROUNDS or evidence.failures or evidence.is_abandoned


@seeded
@given(st.lists(EVENTS, min_size=1, max_size=8), st.integers(1, 4))
def test_nothing_that_was_learnt_is_forgotten(events, width):
    states, _ = run(cycling(events), width)
    for before, after in zip(states, states[1:], strict=False):  # noqa: RUF007
        assert after.isolation >= before.isolation
        assert after.evidence.failures.items() >= before.evidence.failures.items()
        assert after.evidence.own_copies >= before.evidence.own_copies
        clean = [each for each in before.evidence.rounds if not each.disturbance]
        assert all(each in after.evidence.rounds for each in clean)
        for trial in after.trials:
            assert trial.isolation >= after.isolation
            assert after.evidence.failures.keys().isdisjoint(trial.sides)


@seeded
@given(st.lists(EVENTS, min_size=1, max_size=8))
def test_the_same_state_and_outcomes_lead_to_the_same_next_state(events):
    assert run(cycling(events)) == run(cycling(events))


@seeded
@given(st.sampled_from(Isolation), st.sets(st.sampled_from([0, 1]), min_size=1), st.booleans())
def test_a_case_that_only_needs_isolation_is_measured_and_never_failed(needed, sides, skips):
    def world(trial, state):
        is_crowded = trial.isolation < needed and not trial.is_retry
        failure = replace(SKIP if skips else ERROR, at_import=needed is Isolation.NO_PARENTS)
        failures = dict.fromkeys(sides, failure) if is_crowded else {}
        return outcome(trial, failures, had_company=True)

    evidence = run(world)[0][-1].evidence
    assert (evidence.failures, len(evidence.rounds)) == ({}, ROUNDS)
    assert min(each.isolation for each in evidence.rounds) >= needed


@seeded
@given(st.integers(0, MOST_TRIES), st.integers(2, 5))
def test_a_base_that_fails_now_and_then_is_still_compared(first_success, period):
    runs = iter(range(10_000))

    def world(trial, state):
        turn = next(runs) - first_success
        return outcome(trial, {} if turn >= 0 and turn % period == 0 else {0: ERROR})

    evidence = run(world)[0][-1].evidence
    assert (evidence.failures, len(evidence.rounds)) == ({}, ROUNDS)


@pytest.mark.parametrize(
    ("failures", "retries"),
    [
        ({1: ERROR}, 1),
        ({0: ERROR}, MOST_TRIES),
        ({0: ERROR, 1: ERROR}, 2),
        ({0: replace(ERROR, cause=Fault.TIMEOUT)}, 1),
        ({0: SKIP, 1: SKIP}, 0),
    ],
)
def test_a_failure_is_believed_once_it_has_happened_alone(failures, retries):
    states, trials = run(lambda trial, _: outcome(trial, failures))
    assert states[-1].evidence.failures == failures
    assert sum(each.is_retry for each in trials) == retries


def test_a_side_that_cannot_run_the_present_copy_runs_its_own():
    def world(trial, state):
        return outcome(trial, {} if state.evidence.own_copies else {0: ERROR}, have_own_copy={0})

    states, trials = run(world)
    assert (len(states[-1].evidence.rounds), len(trials)) == (ROUNDS, ROUNDS + 1)
    assert states[-1].evidence.notes == ("base ran its own copy of the benchmark",)


@pytest.mark.parametrize("waves", [1, MOST_RETAKES + 1])
def test_rounds_that_a_passing_throttle_spoilt_are_taken_again(waves):
    states = []

    def world(trial, state):
        states.append(state) if state not in states else None
        return outcome(trial, disturbance="heat" * (len(states) <= waves))

    evidence = run(world, width=3)[0][-1].evidence
    assert (evidence.disturbance, len(evidence.rounds)) == ("", ROUNDS)


def test_a_throttle_that_stays_is_recorded():
    states, _ = run(lambda trial, _: outcome(trial, disturbance="heat"), width=3)
    assert states[-1].evidence.disturbance == "heat"


def test_one_sides_failures_do_not_turn_the_wait_for_the_gpu_off():
    mishaps = iter([{0: replace(ERROR, on_device=True)}] * 3)
    states, _ = run(lambda trial, _: outcome(trial, next(mishaps, None)))
    assert all(each.waits for each in states)
    assert len(states[-1].evidence.rounds) == ROUNDS
