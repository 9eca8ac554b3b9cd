"""From a request to a `Comparison`: every environment, the policy, and what HEAD removed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Unpack

from asvgate.actions.explaining import Explaining, explained
from asvgate.actions.job import Job, Judging
from asvgate.actions.pairs.comparison import BASE, build_both, compare_builds
from asvgate.actions.policy.conclusion import acceptance, conclude, yardsticks
from asvgate.actions.policy.paths import is_unchanged
from asvgate.actions.policy.suite_edits import SuiteEdits
from asvgate.actions.request import (
    Location,
    Request,
    Texts,
)
from asvgate.actions.stored import judge_stored
from asvgate.measure.builds import Build
from asvgate.measure.session import Session, Suite
from asvgate.model.cases import Case
from asvgate.model.errors import UsageError
from asvgate.model.verdicts import CaseResult, Comparison, Estimate, Verdict
from asvgate.output.reports.comparison import comparison_report
from asvgate.output.results import CompareResult
from asvgate.project.revisions import Revisions, open_revisions

Screen = Callable[[Session, Sequence[Build], Suite, Sequence[Case]], dict[Case, Estimate]]
"""Another reading of the cases, for the pairs to answer."""


def compare(
    base: str | None = None,
    head: str | None = "HEAD",
    *,
    config: Location | None = None,
    bench: Texts = None,
    threshold: float | None = None,
    strict: bool = False,
    pull_request: bool = False,
    force: bool = False,
    pairs: int = 0,
    worktree: bool = False,
    stored: bool = False,
    machine: str | None = None,
    base_python: Location | None = None,
    head_python: Location | None = None,
    explain: bool = True,
    profiles: Location | None = None,
    **shared: Unpack[Judging],
) -> CompareResult:
    """Measure two commits in pairs, and tell for each case whether `head` is slower.

    With `base_python` and `head_python`, what is installed in those is measured instead.
    """
    pythons = tuple(str(each) for each in (base_python, head_python) if each)
    if len(pythons) == 1 or (pythons and (stored or worktree)):
        raise UsageError(
            "--base-python and --head-python go together, without --stored or --worktree."
        )
    if base is None and not pythons:
        raise UsageError("Name BASE, the commit or branch to compare with: asvgate compare main")
    if stored and worktree:
        raise UsageError("Uncommitted work has no stored results: give --stored or --worktree.")
    job = Job.of(config, bench, threshold, shared)
    job = replace(job, options=replace(job.options, pythons=pythons))
    if stored and job.options.quick:
        raise UsageError("--stored runs nothing, not even once: give --stored or --quick.")
    request = Request(job.selection, pull_request, force or bool(pythons), pairs)
    warn = not (stored or pythons)
    with open_revisions(job.project, base or "HEAD", head, worktree, warn) as revisions:
        explaining = Explaining.asked(explain, profiles)
        if stored:
            comparison = judge_stored(job.project, revisions, request, machine)
        else:
            with job.session() as session:
                comparison = judge_revisions(session, revisions, request, explaining=explaining)
    repeated = list(job.repeated)
    if pythons:
        comparison = replace(comparison, labels=pythons, commits=1)
        repeated += ["--base-python", pythons[0], "--head-python", pythons[1]]
    report = comparison_report("compare", comparison, strict, repeated, worktree)
    return CompareResult.of(report if stored else report.timed(session.spent))


def judge_revisions(
    session: Session,
    revisions: Revisions,
    request: Request,
    screen: Screen | None = None,
    explaining: Explaining = Explaining(wanted=False),
) -> Comparison:
    project, suite = session.project, _suite_for(session, revisions)
    unchanged = not request.force and is_unchanged(project, revisions)
    left = project.settings.time_budget
    checkout = revisions.head if revisions.uncommitted else "HEAD"
    accepted = cache(partial(acceptance, project, revisions))
    results: list[CaseResult] = []
    compared: list[Build] = []
    notices: dict[str, None] = {}
    for position, environment in enumerate(session.environments):
        builds = build_both(session, environment, revisions.base, revisions.head, checkout)
        notices |= dict.fromkeys(f"{build.note}." for build in builds if build.note)
        edits = SuiteEdits.between(session, builds, suite)
        cases = request.among(edits.cases, edits.leaves_the_subset)
        if unchanged:
            results += [CaseResult(case, environment.name, Verdict.SKIPPED) for case in cases]
            continue
        first_look = screen(session, builds, suite, cases) if screen else {}
        compared += builds
        started = time.monotonic()
        found = compare_builds(
            session,
            builds,
            cases,
            suite=suite,
            family=len(cases) * len(session.environments),
            seconds=left / (len(session.environments) - position),
            fewest=request.fewest,
            first_look=first_look,
            accepted=accepted,
            sizing=request.sizing,
            yardsticks=yardsticks(
                project, revisions, [case for case in cases if not edits.adds_a_peer(case)]
            ),
        )
        left -= time.monotonic() - started
        found = [
            CaseResult(case, environment.name, Verdict.REMOVED, gates=edits.removes(case))
            for case in filter(request.chooses, edits.gone(found))
        ] + edits.with_new_skips(session, builds[BASE], found)
        notices |= dict.fromkeys(edits.notices(found))
        results += found
    quick = session.options.quick
    judged = list(map(_without_speed, results)) if quick else results
    comparison = conclude(project, revisions, judged, unchanged, list(notices))
    if quick:
        return replace(comparison, quick=True)
    traced = explained(session, compared, comparison.results, explaining, suite)
    return replace(comparison, results=tuple(traced))


def _without_speed(result: CaseResult) -> CaseResult:
    """One call a side shows that a case runs, and no more."""
    if not result.was_compared:
        return result
    estimate = Estimate(result.estimate.before, result.estimate.after)
    return replace(result, verdict=Verdict.UNDECIDED, estimate=estimate, note="")


def _suite_for(session: Session, revisions: Revisions) -> Suite:
    """HEAD's suite. For a commit of the checkout's past that is today's, as in the history."""
    if session.suite.commit is None:
        return session.suite
    if revisions.uncommitted:
        return replace(session.suite, commit=revisions.head)
    if session.project.git.is_ancestor(revisions.head, session.suite.commit):
        return session.suite
    return session.suite_of(revisions.head) or session.suite
