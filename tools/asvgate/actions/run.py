"""Records whatever the history lacks."""

import contextlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

from asvgate.actions.measuring import Measuring, measure_options
from asvgate.actions.recording.batch import Recorder
from asvgate.actions.recording.commits import (
    CommitChoice,
    choose_commits,
    choose_recent,
    short_hashes,
)
from asvgate.actions.recording.coverage import Coverage
from asvgate.actions.recording.discovery import discover
from asvgate.actions.recording.listed import CatalogueUpdate
from asvgate.actions.recording.measuring import record_batch
from asvgate.actions.recording.methods import next_catalogue
from asvgate.actions.recording.ranges import choose_range
from asvgate.actions.recording.summary import Summary
from asvgate.actions.request import (
    Location,
    Texts,
    load_project,
    selection_of,
    texts,
)
from asvgate.measure.machine.identity import machine_record
from asvgate.measure.session import Session, open_session
from asvgate.model.cases import Case, Selection, Shard, cases_of
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.numbers import count
from asvgate.model.options import MeasureOptions
from asvgate.model.progress import progress, say
from asvgate.output.report import Report
from asvgate.output.results import RunResult
from asvgate.project.asv_api.environments import Environment
from asvgate.project.project import Project
from asvgate.project.trunk import Trunk
from asvgate.store.catalogue import Catalogue, read_catalogue
from asvgate.store.writing import write_machine

ROUNDS = 3
"""Three is the fewest processes whose median ignores one outlier."""


@dataclass(frozen=True)
class RunOptions:
    rounds: int = ROUNDS
    """Fresh processes for each commit."""
    shard: Shard = Shard()
    machine: str | None = None
    environments: Sequence[str] = ()
    """asv's `--environment` values."""
    retry: bool = False
    """Whether cases that failed or were skipped count as missing."""
    measuring: MeasureOptions = field(default_factory=MeasureOptions)


def run(
    revisions: str | None = None,
    *,
    last: int | None = None,
    rounds: int = ROUNDS,
    shard: str = "1/1",
    retry: bool = False,
    config: Location | None = None,
    bench: Texts = None,
    environments: Texts = None,
    machine: str | None = None,
    steps: int | None = None,
    date_period: str | None = None,
    dry_run: bool = False,
    **measuring: Unpack[Measuring],
) -> RunResult:
    """Record the missing results of `revisions` (A..B, COMMIT^! or ALL), or of recent commits."""
    if any(number is not None and number < 1 for number in (rounds, last, steps)):
        raise UsageError("--rounds, --last and --steps must be at least 1.")
    project, how, selection = load_project(config), measure_options(measuring), selection_of(bench)
    rounds = 1 if how.quick else rounds
    options = RunOptions(rounds, Shard.parse(shard), machine, texts(environments), retry, how)
    commits = choose_range(project, revisions, last, steps, date_period)
    if how.quick or dry_run:
        commits = commits or choose_commits(project, None, 1)
        return RunResult.of(_rehearse(project, commits, selection, options))
    return RunResult.of(record(project, commits, selection, options))


def _rehearse(
    project: Project, commits: CommitChoice, selection: Selection, options: RunOptions
) -> Report:
    """Records into a folder that is thrown away."""
    with tempfile.TemporaryDirectory(prefix="asvgate-results-") as scratch:
        elsewhere = replace(project, config=project.config | {"results_dir": scratch})
        report = record(elsewhere, commits, selection, options)
    ran, failed, skipped = (
        sum(entry[key] for entry in report.data["commits"])
        for key in ("values", "failed", "skipped")
    )
    where = (
        commits.commits[0][:8] if len(commits.commits) == 1 else f"{len(commits.commits)} commits"
    )
    headline = (
        f"On {where}, {count(ran, 'case')} ran, {failed:,} failed and {skipped:,} were skipped."
    )
    return replace(report, headline=headline, notices=("Nothing was stored.",))


def record(
    project: Project,
    commits: Sequence[str] | CommitChoice | None,
    selection: Selection,
    options: RunOptions | None = None,
) -> Report:
    """Measure and store the missing results of `commits`, which are full hashes, oldest first.

    None means the recent commits, and any whose result files are damaged.
    """
    options = options or RunOptions()
    try:
        with open_session(project, options.environments, options.measuring) as session:
            return _record(session, commits, selection, options).timed(session.spent)
    except OSError as error:
        raise CannotMeasure(
            f"Recording stopped: {error}. What was stored before is intact; "
            "run this again to measure the rest."
        ) from None


def _record(
    session: Session,
    commits: Sequence[str] | CommitChoice | None,
    selection: Selection,
    options: RunOptions,
) -> Report:
    # This runs under the lock, so that a run that waited does not repeat the other's work.
    project = session.project
    machine = machine_record(session.hardware, project.results_dir, options.machine)
    machine_dir = project.results_dir / machine["machine"]
    choice = choose_recent(project, machine_dir) if commits is None else commits
    choice = choice if isinstance(choice, CommitChoice) else CommitChoice(list(choice))

    catalogue, update, cases = _survey(session, choice.commits, selection)
    update.write()
    if not (machine_dir / "machine.json").exists():
        write_machine(project.results_dir, machine)

    coverage = Coverage.read(machine_dir, catalogue, project.cache_dir)
    tip = project.git.find(project.branch)
    on_branch = project.git.commits(tip) if tip else []
    line = {commit: at for at, commit in enumerate(dict.fromkeys(on_branch + choice.commits))}
    wanted = choice.commits
    if commits is None:
        damaged = {hash8 for problem in coverage.damaged for hash8 in short_hashes(problem.path)}
        wanted = [each for each in line if each in choice.commits or each[:8] in damaged]

    settings = project.settings
    size = max(min(settings.max_builds, settings.workers or settings.max_builds) - 1, 1)
    outdated = {case.name for found in cases.values() for case in found if update.is_outdated(case)}
    shares = {
        env: [case for case in found if case in options.shard and case.name not in outdated]
        for env, found in cases.items()
    }
    plan = [
        (environment, work)
        for environment, share in shares.items()
        for work in coverage.missing(environment.name, wanted, share, size, options.retry)
    ]
    yardsticks = {case.name for found in cases.values() for case in found if case.peers}
    summary = Summary(machine["machine"], choice, yardsticks, coverage.damaged, sorted(outdated))
    total = sum(len(work.commits) * len(work.cases) for _, work in plan)
    title = f"Measuring {count(total, 'missing value')} on {machine['machine']}"
    with progress(title, total) if plan else contextlib.nullcontext(lambda: None) as advance:
        for environment, work in plan:
            anchor = coverage.anchor_for(environment.name, work, line)
            names = " ".join(commit[:8] for commit in work.commits)
            say(
                f"{names}: {count(len(work.cases), 'case')}"
                + (f", anchor {anchor[:8]}" if anchor else "")
            )
            recorder = Recorder(
                project.results_dir, settings, machine, environment, catalogue, update.former_units
            )
            stored = record_batch(session, recorder, work, anchor, options.rounds, advance)
            coverage.note(stored.batch, (result for _, result in stored.commits))
            update.admit(coverage.with_values(work.cases, environment.name, work.commits))
            summary.add(stored)
    # A killed run may have stored a changed benchmark's first values without updating
    # benchmarks.json.
    former = update.former_units
    for environment, share in shares.items():
        resumed = (case for case in share if case.benchmark["name"] not in former)
        update.admit(coverage.with_values(list(resumed), environment.name, wanted))
    # A shard may hold only cases that this machine skips, which is no fault of the shard's.
    has_values = options.shard.count > 1 or any(
        coverage.with_values(share, environment.name, wanted)
        for environment, share in shares.items()
    )
    return summary.report(has_values=has_values)


def _survey(
    session: Session, commits: Sequence[str], selection: Selection
) -> tuple[Catalogue, CatalogueUpdate, dict[Environment, list[Case]]]:
    """Return the suite's entries, the update to benchmarks.json, and each environment's cases."""
    try:
        stored = read_catalogue(session.project.results_dir) or {}
    except ValueError as error:
        say(f"Rewriting benchmarks.json, because {error}.", "yellow")
        stored = {}
    found = {
        environment: discover(session, environment, commits) for environment in session.environments
    }
    cases = {environment: cases_of(entries) for environment, entries in found.items()}
    chosen = set(selection.among([case for each in cases.values() for case in each]))
    catalogue = next_catalogue(stored, (entry for each in found.values() for entry in each))
    update = CatalogueUpdate.of(Trunk.of(session.project), stored, catalogue)
    return (
        catalogue,
        update,
        {env: [case for case in each if case in chosen] for env, each in cases.items()},
    )
