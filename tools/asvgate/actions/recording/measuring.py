"""Builds a batch's commits and its anchor, and lets a `Recorder` measure them."""

from collections.abc import Callable, Mapping, Sequence

from asvgate.actions.recording.batch import BuiltCommit, RecordedBatch, Recorder
from asvgate.actions.recording.coverage import Work
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import Session
from asvgate.model.cases import Case
from asvgate.model.samples import Evidence
from asvgate.model.stopping import Stopped


def record_batch(
    session: Session,
    recorder: Recorder,
    work: Work,
    anchor: str | None,
    rounds: int,
    advance: Callable[[], None],
) -> RecordedBatch:
    """If it is stopped, it first stores the cases that it has finished.

    `advance` is called once for each case of each commit.
    """
    conditions = session.hardware.conditions()
    builds = session.build(recorder.environment, [*work.commits, *filter(None, [anchor])])
    scheduler = Scheduler(session, builds)
    ticks = [_spread(advance, len(work.commits) / rounds)]
    stops: list[Stopped] = []

    def measure(cases: Sequence[Case]) -> Mapping[Case, Evidence]:
        try:
            if not stops:
                return scheduler.measure(cases, rounds, ticks.pop() if ticks else lambda: None)
        except Stopped as stop:
            stops.append(stop)
        states = ((case, scheduler.states.get(case)) for case in cases)
        return {
            case: state.evidence
            for case, state in states
            if state and not state.trials and state.evidence != Evidence()
        }

    commits = [
        BuiltCommit(
            each.commit, session.project.git.date(each.commit), {**conditions, **each.versions}
        )
        for each in builds[: len(work.commits)]
    ]
    recorded = recorder.record(commits, anchor, work.cases, measure)
    if stops:
        raise stops[0]
    return recorded


def _spread(advance: Callable[[], None], steps: float) -> Callable[[], None]:
    """A function that calls `advance` `steps` times a call, on average."""
    owed = 0.5

    def tick() -> None:
        nonlocal owed
        owed += steps
        while owed >= 1:
            owed -= 1
            advance()

    return tick
