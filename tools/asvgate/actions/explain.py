"""Measures the chosen cases, and explains each one, slower or not."""

from typing import Unpack

from asvgate.actions.compare import judge_revisions
from asvgate.actions.job import Job, Judging
from asvgate.actions.request import (
    Location,
    Request,
    Texts,
    texts,
)
from asvgate.explaining.cases import Explaining
from asvgate.model.errors import UsageError
from asvgate.output.reports.explanation import explanation_report
from asvgate.output.results import CompareResult
from asvgate.project.revisions import open_revisions


def explain(
    base: str,
    head: str | None = "HEAD",
    *,
    bench: Texts = None,
    config: Location | None = None,
    threshold: float | None = None,
    worktree: bool = False,
    profiles: Location | None = None,
    **shared: Unpack[Judging],
) -> CompareResult:
    """Tell what each case does differently on `head`. The status is 0 unless it could not."""
    if not texts(bench):
        raise UsageError("Choose the cases to explain with -b REGEX; `-b .` takes them all.")
    job = Job.of(config, bench, threshold, shared)
    if job.options.quick:
        raise UsageError("One call a side gives nothing to explain: leave out --quick.")
    request = Request(job.selection, force=True)
    explaining = Explaining.asked(True, profiles, thorough=True)
    with open_revisions(job.project, base, head, worktree) as revisions, job.session() as session:
        comparison = judge_revisions(session, revisions, request, explaining=explaining)
    return CompareResult.of(
        explanation_report(comparison, job.repeated, worktree).timed(session.spent)
    )
