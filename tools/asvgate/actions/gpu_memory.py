"""Judges the peak GPU memory of the cases that a rule names, each as one more case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from asvgate.actions.policy.conclusion import acceptance
from asvgate.actions.policy.criteria import criteria_of
from asvgate.actions.policy.settings_edits import settings_at
from asvgate.explaining.causes.memory import account_for_gpu_memory
from asvgate.explaining.tracing.tracing import Tracer, Tracing
from asvgate.judge.acceptance import ruling
from asvgate.judge.gpu_memory import judge_peaks
from asvgate.measure.session import Build, Session, Suite
from asvgate.model.cases import GPU_MEMORY, Case
from asvgate.model.progress import say
from asvgate.model.verdicts import CaseResult, Doubt, Verdict
from asvgate.project.revisions import Revisions


def gpu_memory_cases(
    session: Session, revisions: Revisions, timed: Sequence[CaseResult]
) -> Iterator[tuple[Case, CaseResult]]:
    """Each case that is to be measured, with the result that stands until it has been."""
    if session.hardware.gpu is None:
        return
    # A change cannot take away the rule that would judge it.
    settings = session.project.settings, settings_at(session.project, revisions.base)
    for each in timed:
        if each.was_compared and any(one.gates_gpu_memory(each.case.name) for one in settings):
            case = Case(each.case.name + GPU_MEMORY, 0, (), {"unit": "bytes"})
            result = CaseResult(case, each.env, Verdict.UNDECIDED, gates=each.gates)
            yield each.case, replace(result, note="it was not measured", doubt=Doubt.UNMEASURED)


def judge_gpu_memory(
    session: Session,
    revisions: Revisions,
    builds: Sequence[Build],
    suite: Suite,
    cases: Sequence[tuple[Case, CaseResult]],
) -> Iterator[CaseResult]:
    """In processes of their own, once the timing is over."""
    project, tracer = session.project, Tracer(session, builds, suite)
    criteria = criteria_of(project, revisions)
    for timed, result in cases:
        say(f"Measuring {result.case.name}", "dim")
        tracing = Tracing(tracer, timed, 0.0, 0.0)
        own = [replace(c, higher_is_better=False) for c in criteria(result.case.name, "bytes")]
        peaks = tracing.gpu_memory()
        if not isinstance(peaks, str) and judge_peaks(own, *peaks)[0] is not Verdict.SAME:
            # An autotuner can choose another workspace in each process.
            peaks = tracing.gpu_memory()
        if isinstance(peaks, str):
            yield replace(result, note=peaks)
            continue
        verdict, estimate, criterion = judge_peaks(own, *peaks)
        result = replace(result, verdict=verdict, estimate=estimate, note="", doubt=None)
        if verdict is Verdict.UNDECIDED:
            result = replace(result, note="it differs from process to process", doubt=Doubt.NOISY)
        if verdict is Verdict.SLOWER:
            result = replace(result, explanation=account_for_gpu_memory(peaks[0][0], peaks[1][0]))
            if entry := acceptance(project, revisions, result.case):
                result = ruling(result, entry, criterion)
        yield result
