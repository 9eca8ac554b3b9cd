"""Judges two commits by their result files, measuring nothing."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from asvgate.actions.policy.conclusion import acceptance, conclude, yardsticks
from asvgate.actions.policy.criteria import criteria_of
from asvgate.actions.request import Request
from asvgate.judge.acceptance import ruling
from asvgate.judge.criterion import allowing_for_host, is_worse, judge_values
from asvgate.measure.machine.identity import Hardware
from asvgate.model.cases import Case, cases_of
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.numbers import change
from asvgate.model.results import Reading
from asvgate.model.samples import fault_in
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import CaseResult, Comparison, Doubt, Estimate, Verdict
from asvgate.project.project import Project
from asvgate.project.revisions import Revisions
from asvgate.store.catalogue import RETIRED, read_catalogue
from asvgate.store.folder import read_commit
from asvgate.store.provenance import Provenance
from asvgate.store.sidecar import read_records

_Side = dict[str, dict[str, Reading]]
_CAVEAT = (
    "Stored values were not measured in pairs, so a change of the host can pass for one of the "
    "code, or hide one. Confirm it without --stored."
)


def judge_stored(
    project: Project, revisions: Revisions, request: Request, machine: str | None
) -> Comparison:
    machine = machine or _machine(project, revisions)
    (first, base), (last, head) = (
        _read(project, machine, commit) for commit in (revisions.base, revisions.head)
    )
    provenance = Provenance.of(read_records(project.results_dir / machine))
    known = {case.name: case for case in cases_of(_benchmarks(project))}
    stored = {n: r for side in (base, head) for each in side.values() for n, r in each.items()}
    cases = request.among([known.get(name) or _unlisted(each) for name, each in stored.items()])
    spared = yardsticks(project, revisions, cases)
    criteria, results = criteria_of(project, revisions), []

    def ruled(result: CaseResult, criterion: Criterion) -> CaseResult:
        if result.verdict is Verdict.UNDECIDED:
            before, after = result.estimate.values
            is_past = is_worse(criterion, before, after)
            return replace(result, doubt=Doubt.NOISY if is_past else None)
        is_slower = result.verdict is Verdict.SLOWER
        entry = acceptance(project, revisions, result.case) if is_slower else None
        return ruling(result, entry, criterion) if entry else result

    for env in sorted(base | head):
        for case in cases:
            before, after = (side.get(env, {}).get(case.name) for side in (base, head))
            if before or after:
                result = CaseResult(case, env, Verdict.SAME, gates=case not in spared)
                judge = partial(_judge, result, head=after, listed=case.name in known)
                host = provenance.host_change(machine, env, case.name, first, last)
                found = (
                    ruled(_allowing_for(host, before, partial(judge, criterion=each)), each)
                    for each in criteria(case.name, case.unit)
                )
                results.append(min(found, key=lambda each: each.severity))
    return conclude(project, replace(revisions, notices=(_CAVEAT,)), results)


def _allowing_for(
    host: float, base: Reading | None, judge: Callable[[Reading | None], CaseResult]
) -> CaseResult:
    raw = judge(base)
    if host == 1 or base is None or not raw.was_compared:
        return raw
    value, low, high = (each and each * host for each in (base.value, base.low, base.high))
    result = judge(base._replace(value=value, low=low, high=high))
    if result.verdict is raw.verdict:
        return result
    note = f"BASE's value is adjusted by {change(host)}, the host's change as the anchor shows it"
    return replace(result, verdict=allowing_for_host(raw.verdict, result.verdict), note=note)


def _judge(
    result: CaseResult,
    base: Reading | None,
    head: Reading | None,
    criterion: Criterion,
    listed: bool,
) -> CaseResult:
    before, after = (
        each.value if each and not fault_in([each.value], result.case) else None
        for each in (base, head)
    )
    result = replace(result, estimate=Estimate(before, after))
    if head is None and not listed:
        return replace(result, verdict=Verdict.REMOVED)
    if head is None or head.is_blank:
        return replace(result, verdict=Verdict.SKIPPED, note="HEAD has no stored value")
    if after is None:
        return replace(
            result, verdict=Verdict.FAILED, note=f"HEAD stored {head.value or 'a failure'}"
        )
    if base is None or base.is_blank:
        return replace(result, verdict=Verdict.NEW)
    if before is None:
        return replace(result, verdict=Verdict.FIXED)
    if base.version and head.version and base.version != head.version:
        return replace(result, verdict=Verdict.NEW, note="the benchmark's version changed")
    verdict = judge_values(criterion, before, after, (base.interval, head.interval))
    estimate = Estimate(before, after, after / before if before else None)
    if base.interval and head.interval and base.interval[0] > 0:
        low, high = head.interval[0] / base.interval[1], head.interval[1] / base.interval[0]
        estimate = replace(estimate, low=low, high=high)
    note = "the intervals overlap" if verdict is Verdict.UNDECIDED else ""
    return replace(result, verdict=verdict, estimate=estimate, note=note)


def _read(project: Project, machine: str, commit: str) -> tuple[str, _Side]:
    """The recorded commit that stands for this one, and its readings."""
    source = commit
    readings, problems = read_commit(project.results_dir, machine, commit)
    if not readings and not problems and project.settings.paths:
        # `run` skips a commit that changes nothing under `paths`, so use the last one that does.
        paths = project.settings.paths
        twin = project.git.run("log", "-1", "--first-parent", "--format=%H", commit, "--", *paths)
        source = twin or commit
        readings, problems = read_commit(project.results_dir, machine, source)
    if problems:
        raise CannotMeasure(f"Cannot read {problems[0].path}: {problems[0].reason}")
    if not readings:
        raise CannotMeasure(
            f"{project.results_dir / machine} holds no results for {commit[:8]}. "
            f"Record them with `asvgate run '{commit[:8]}^!'`, or leave out --stored."
        )
    return source, readings


def _machine(project: Project, revisions: Revisions) -> str:
    """This machine if it has results, or else the only one that has."""
    here = Hardware.detect().name
    names = sorted(path.parent.name for path in project.results_dir.glob("*/machine.json"))
    ends = (revisions.base, revisions.head)
    having = [n for n in names if all(any(read_commit(project.results_dir, n, c)) for c in ends)]
    names = having or names
    if here in names or not names:
        return here
    if len(names) > 1:
        raise UsageError(
            f"Several machines have results; choose with --machine: {', '.join(names)}."
        )
    return names[0]


def _benchmarks(project: Project) -> list[Mapping[str, object]]:
    try:
        entries = (read_catalogue(project.results_dir) or {}).values()
        return [entry for entry in entries if not entry.get(RETIRED)]
    except ValueError as error:
        raise CannotMeasure(
            f"Cannot read {project.results_dir / 'benchmarks.json'}: {error}"
        ) from None


def _unlisted(reading: Reading) -> Case:
    return Case(reading.name, 0, reading.params, {"name": reading.benchmark})
