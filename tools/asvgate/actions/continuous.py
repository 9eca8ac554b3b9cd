"""Has asv measure both commits, then runs `asvgate compare`. Only the pairs decide a verdict."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from asvgate.actions.compare import judge_revisions
from asvgate.actions.job import Job, Judging
from asvgate.actions.policy.criteria import without_excluded
from asvgate.actions.request import (
    Location,
    Request,
    Texts,
)
from asvgate.explaining.cases import Explaining
from asvgate.measure.builds import Build
from asvgate.measure.session import Session, Suite
from asvgate.model import stopping
from asvgate.model.cases import Case, exactly
from asvgate.model.numbers import count, quantity
from asvgate.model.progress import progress, say
from asvgate.model.results import Reading
from asvgate.model.samples import fault_in
from asvgate.model.verdicts import Estimate
from asvgate.output.reports.comparison import comparison_report
from asvgate.output.results import CompareResult
from asvgate.project.asv_api.environments import config_for
from asvgate.project.asv_api.screening import MACHINE, run_asv
from asvgate.project.compiler_caches import CACHE_VARIABLES
from asvgate.project.revisions import resolve_revisions
from asvgate.runners.kinds import needs_the_tree
from asvgate.store.folder import read_commit


def continuous(
    base: str,
    head: str | None = "HEAD",
    *,
    config: Location | None = None,
    bench: Texts = None,
    threshold: float | None = None,
    strict: bool = False,
    allow_inconclusive: bool = False,
    deadline: float | None = None,
    pull_request: bool = False,
    force: bool = False,
    all: bool = False,
    explain: bool = True,
    profiles: Location | None = None,
    **shared: Unpack[Judging],
) -> CompareResult:
    """Have asv measure both commits, then check its result with pairs. Nothing is stored."""
    job = Job.of(config, bench, threshold, shared)
    selective = not (all or force or job.options.quick)
    revisions = resolve_revisions(job.project, base, head)
    selection = without_excluded(job.project, revisions, job.selection)
    request = Request(selection, pull_request, force, selective=selective, strict=strict)
    explaining = Explaining.asked(explain, profiles)
    with stopping.deadline(deadline), job.session() as session:
        comparison = judge_revisions(
            session, revisions, request, None if job.options.quick else screen_with_asv, explaining
        )
    report = comparison_report("continuous", comparison, job.repeated, strict, allow_inconclusive)
    return CompareResult.of(report.timed(session.spent))


def screen_with_asv(
    session: Session, builds: Sequence[Build], suite: Suite, cases: Sequence[Case]
) -> dict[Case, Estimate]:
    """Have asv measure both builds. Leave out the cases that lack a valid value on either."""
    with session.spending("sampling"):
        sides = [_read_with_asv(session, build, suite, cases) for build in builds]
    found = {}
    for case in cases:
        readings = [side[case.name] for side in sides if case.name in side]
        samples = [s for reading in readings for s in (reading.value, *(reading.samples or ()))]
        if len(readings) == len(sides) and not fault_in(samples, case):
            before, after = (reading.value or 0.0 for reading in readings)
            found[case] = Estimate(before, after, after / before if before else None)
            values = f"{quantity(before, case.unit)} -> {quantity(after, case.unit)}"
        else:
            values = "no value on one side or both"
        say(f"asv | {case.name}: {values}", "dim")
    return found


def _read_with_asv(
    session: Session, build: Build, suite: Suite, cases: Sequence[Case]
) -> dict[str, Reading]:
    """Run `asv run` on one build, in that side's own environment.

    `asv continuous` would give both sides HEAD's environment, and would build them again.
    """
    if build.settings is None or needs_the_tree(session.project):
        return {}
    project, environment = build.settings.project, build.settings.environment
    scratch = Path(tempfile.mkdtemp(dir=session.scratch))
    workspace = session.trees.workspace(build, suite, 0)
    session.redactor.shorten(Path(workspace.place.tree))
    replaced = {"results_dir": str(scratch / "results"), "benchmark_dir": workspace.place.suite}
    config = config_for(project, build.folder) | replaced | {"branches": [build.commit]}
    wanted = "|".join(exactly(session.redactor.original_name(case)) for case in cases)
    arguments = [f"{build.commit}^!", "-E", environment.spec, "-b", wanted, "--record-samples"]
    own = {name: workspace.variables[name] for name in ("TMPDIR", *CACHE_VARIABLES)}

    title = f"Measuring {count(len(cases), 'case')} on {build.commit[:8]} with asv"

    def run() -> str:
        os.environ.update(own)
        with progress(title, len(cases)) as advance:
            return run_asv(
                project.folder, config, arguments, session.options, scratch, advance, len(cases)
            )

    (error,) = session.reaper.in_forks([run], 1)
    if error:
        say(f"asv | {session.redactor.masker.text(error)}", "dim")
    return read_commit(scratch / "results", MACHINE, build.commit)[0].get(environment.name, {})
