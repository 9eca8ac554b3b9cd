"""What happens to a case next: one pure function, `advance`, of its state and the last outcomes.

The judge says which rounds are needed. This module adds what is learnt on the way: how well the
case has to be isolated, and whether a failure is the case's own or that of its circumstances.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from asvgate.model.samples import Evidence, Failure, Fault, Isolation, Need, Priority, Round

Judge = Callable[[Evidence], Need | None]

MOST_RETAKES = 3
"""How many times in a row disturbed rounds are taken again."""
MOST_TRIES = 7
"""The tries that a BASE which has never worked gets, before it counts as always failing."""
MOST_LAPSES = 40
_RETRY_ORIGINS = 4
_PARAMETERS = (Fault.UNKNOWN_PARAMETERS, Fault.UNMATCHED_PARAMETERS)


@dataclass(frozen=True)
class Trial:
    """A request for one round: a worker for each of `sides`."""

    sides: tuple[int, ...]
    origin: int
    isolation: Isolation
    is_full: bool = True
    priority: Priority = Priority.REQUIRED
    own_data: bool = False
    is_retry: bool = False
    """It only asks whether a side that has failed works, when nothing else runs."""
    takes_turns: bool = False
    """One worker is alive at a time, though it may be a fork."""

    @property
    def is_solitary(self) -> bool:
        return self.is_retry or self.takes_turns or self.isolation >= Isolation.ONE_PAIR


@dataclass(frozen=True)
class Outcome:
    """What came of a trial."""

    trial: Trial
    round: Round
    failures: Mapping[int, Failure] = field(default_factory=dict)
    lowest: Isolation = Isolation.REUSED
    """The least isolation at which the case, as it has turned out, gives true values."""
    had_company: bool = False
    """Workers of another trial were set up at the same time."""
    is_threaded: bool = False
    have_own_copy: frozenset[int] = frozenset()
    """The failed sides whose commit has its own copy of the case to try."""
    fail_to_import: frozenset[int] = frozenset()
    """The failed sides whose import error another case has already confirmed."""


@dataclass(frozen=True)
class CaseState:
    labels: tuple[str, ...]
    """A name for each side."""
    evidence: Evidence = field(default_factory=Evidence)
    is_patient: bool = False
    """The first side is a BASE, which may fail now and then."""
    isolation: Isolation = Isolation.REUSED
    takes_turns: bool = False
    waits: bool = True
    by_position: bool = False
    is_threaded: bool = False
    is_slow: bool = False
    suspects: Mapping[int, Failure] = field(default_factory=dict)
    """The sides that have failed, and have yet to be tried alone."""
    failed_at: Isolation = Isolation.REUSED
    """The isolation in which the suspects failed."""
    tries: int = 0
    lapses: int = 0
    retakes: int = 0
    trials: tuple[Trial, ...] = ()
    """What is to be run next, in any order. The case is finished when there is nothing."""

    @property
    def sides(self) -> tuple[int, ...]:
        """The sides that may still give values."""
        return tuple(side for side in range(len(self.labels)) if side not in self.evidence.failures)


def advance(state: CaseState, outcomes: Sequence[Outcome], judge: Judge) -> CaseState:
    """Return the next state, given the outcomes of the trials that just ran, if any."""
    if outcomes and outcomes[0].trial.is_retry:
        state = _after_retry(state, outcomes[0])
    elif outcomes:
        if worked := [each for each in outcomes if not each.failures]:
            state = _after_rounds(state, worked)
        if failed := [each for each in outcomes if each.failures]:
            state = _after_failure(state, failed[0])
    return replace(state, trials=_trials(state, judge))


def _trials(state: CaseState, judge: Judge) -> tuple[Trial, ...]:
    if state.suspects:
        return (_retry(state),)
    need = judge(state.evidence) if state.sides and not state.evidence.is_abandoned else None
    if need is None:
        return ()
    isolation = max(need.isolation, state.isolation)
    own_data = need.own_data or isolation >= Isolation.ONE_PAIR
    trial = Trial(state.sides, 0, isolation, need.is_full, need.priority, own_data)
    return tuple(replace(trial, origin=o, takes_turns=state.takes_turns) for o in need.origins)


def _retry(state: CaseState) -> Trial:
    """Retry HEAD first: if it fails too, there is no need to keep trying BASE."""
    side = max(state.suspects)
    failure = state.suspects[side]
    # A skip is about what others hold, such as memory. An error may also be about being a fork.
    may_fork = failure.skipped or state.tries > 0
    isolation = max(Isolation.FORK if may_fork else Isolation.ONE_PROCESS, state.isolation)
    if failure.at_import and failure.cause is not Fault.MISSING_MODULE:
        isolation = Isolation.NO_PARENTS
    return Trial((side,), state.tries % _RETRY_ORIGINS, isolation, own_data=True, is_retry=True)


def _after_rounds(state: CaseState, outcomes: Sequence[Outcome]) -> CaseState:
    state = replace(
        _noted(state, "by the host's time alone, as waiting for the GPU fails" * (not state.waits)),
        isolation=max(state.isolation, *(each.lowest for each in outcomes)),
        is_threaded=state.is_threaded or any(each.is_threaded for each in outcomes),
    )
    taken = [each.round for each in outcomes if each.round.isolation >= each.lowest]
    if clean := [each for each in taken if not each.disturbance]:
        # The disturbance is over, so the rounds that it spoilt can be taken again.
        kept = [each for each in state.evidence.rounds if not each.disturbance]
        return _with(replace(state, retakes=0), rounds=(*kept, *clean))
    if state.retakes < MOST_RETAKES:
        return replace(state, retakes=state.retakes + bool(taken))
    return _with(state, rounds=(*state.evidence.rounds, *taken))


def _after_failure(state: CaseState, outcome: Outcome) -> CaseState:
    failures, isolation = outcome.failures, outcome.round.isolation
    reasons = {each.cause: each.reason for each in failures.values()}
    if Fault.POSTPONED in reasons:
        return replace(state, is_slow=True)
    if Fault.CONTESTED in reasons:
        state = _noted(state, f"one process at a time, as {reasons[Fault.CONTESTED]}")
        return replace(state, isolation=max(state.isolation, Isolation.ONE_PROCESS))
    is_crowded = not state.takes_turns and not any(each.at_import for each in failures.values())
    if Fault.OUT_OF_MEMORY in reasons and is_crowded:
        state = _noted(state, "one process at a time, as it ran out of memory beside others")
        return replace(state, takes_turns=True)
    if isolation is Isolation.REUSED:
        return replace(state, isolation=max(state.isolation, Isolation.FORK))
    if reworded := _reworded(state, outcome):
        return reworded
    all_skip = _all_skip(outcome) and not state.evidence.rounds
    state = replace(state, failed_at=isolation, tries=0)
    for side, failure in sorted(failures.items(), reverse=True):
        is_plain = failure.cause in _PARAMETERS or (all_skip and not outcome.had_company)
        if is_plain or side in outcome.fail_to_import:
            state = _failed(state, side, failure)
        elif isolation >= Isolation.ONE_PROCESS and not failure.at_import:
            state = _fails_alone(state, side, failure)
        else:
            state = replace(state, suspects={**state.suspects, side: failure})
    return state


def _reworded(state: CaseState, outcome: Outcome) -> CaseState | None:
    """The state in which the sides that failed are asked for the case in another way, if any."""
    causes = [outcome.failures.get(side, Failure("")).cause for side in outcome.trial.sides]
    if set(causes) == {Fault.UNKNOWN_PARAMETERS} and not state.by_position:
        return replace(state, by_position=True)  # No two processes spell the parameters alike.
    evidence = state.evidence
    able = {
        side
        for side in outcome.have_own_copy - evidence.own_copies
        if outcome.failures[side].cause is not Fault.UNMATCHED_PARAMETERS
        and not evidence.readings(side)
    }
    if not able or (_all_skip(outcome) and len(causes) > 1):
        return None
    for side in sorted(able):
        state = _noted(state, f"{state.labels[side]} ran its own copy of the benchmark")
    return _with(state, own_copies=evidence.own_copies | able)


def _after_retry(state: CaseState, outcome: Outcome) -> CaseState:
    (side,) = outcome.trial.sides
    failure = state.suspects[side]
    state = replace(state, suspects={s: each for s, each in state.suspects.items() if s != side})
    if outcome.failures:
        return _fails_alone(state, side, failure)
    if state.tries:
        return _lapsed(state, failure)
    if state.isolation < outcome.trial.isolation == Isolation.NO_PARENTS:
        state = _noted(state, f"does not import beside another process ({failure.reason})")
        return replace(state, isolation=Isolation.NO_PARENTS, suspects={})
    if state.failed_at >= Isolation.ONE_PROCESS:
        return _lapsed(state, failure) if _is_base(state, side) else _failed(state, side, failure)
    higher = Isolation(max(state.failed_at + 1, state.isolation, Isolation.ONE_PAIR))
    state = _noted(state, f"failed beside other workers and not alone ({failure.kind})")
    return replace(state, isolation=higher, suspects={})


def _fails_alone(state: CaseState, side: int, failure: Failure) -> CaseState:
    """A BASE that only fails now and then must not turn a slowdown into `fixed`."""
    # If no side has ever worked, the suite may block the GPU or capture a stream on purpose.
    all_fail = len(state.suspects) == len(state.sides) - 1 and not state.evidence.rounds
    if failure.on_device and state.waits and all_fail and not state.lapses:
        return replace(state, waits=False, suspects={}, tries=0)
    if _is_base(state, side):
        if state.evidence.readings(side) or state.lapses:
            return _lapsed(state, failure)
        may_pass = failure.cause not in (Fault.TIMEOUT, Fault.MISSING_MODULE)
        if may_pass and state.tries + 1 < MOST_TRIES:
            return replace(state, suspects={side: failure}, tries=state.tries + 1)
    return _failed(state, side, failure)


def _is_base(state: CaseState, side: int) -> bool:
    """Whether the side is BASE, and another side is left to compare it with."""
    return state.is_patient and side == 0 and len(state.sides) > 1


def _lapsed(state: CaseState, failure: Failure) -> CaseState:
    state = _noted(state, f"BASE fails now and then ({failure.reason})")
    lapses = state.lapses + 1
    return _with(replace(state, lapses=lapses, tries=0), is_abandoned=lapses >= MOST_LAPSES)


def _failed(state: CaseState, side: int, failure: Failure) -> CaseState:
    return _with(replace(state, tries=0), failures={**state.evidence.failures, side: failure})


def _all_skip(outcome: Outcome) -> bool:
    return all(outcome.failures.get(side, Failure("")).skipped for side in outcome.trial.sides)


def _noted(state: CaseState, note: str) -> CaseState:
    notes = state.evidence.notes
    return _with(state, notes=(*notes, note)) if note and note not in notes else state


def _with(state: CaseState, **changes: object) -> CaseState:
    return replace(state, evidence=replace(state.evidence, **changes))  # type: ignore[arg-type]
