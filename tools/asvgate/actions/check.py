"""Judges the recorded history, after settling its findings in pairs if asked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from asvgate.actions.history import judge_folder, judge_project
from asvgate.actions.request import (
    Location,
    Texts,
    load_project,
    repeated_options,
    selection_of,
    texts,
)
from asvgate.model.errors import CannotMeasure, Exit, UsageError
from asvgate.model.history import History
from asvgate.output.reports.history import Repeated, history_report
from asvgate.output.results import CheckResult
from asvgate.project.asv_api.environments import list_environments
from asvgate.project.project import Project, find_config, settings_in


def check(
    *,
    confirm: bool = False,
    results: Location | None = None,
    branch: str | None = None,
    config: Location | None = None,
    bench: Texts = None,
    environments: Texts = None,
    machine: str | None = None,
    here: bool = False,
    threshold: float | None = None,
    time_budget: float | None = None,
    explain: bool = True,
    since: str | None = None,
) -> CheckResult:
    """Find the open regressions in the recorded history, and the broken budgets.

    `here` judges only the results of the machine that it runs on. With `since`, a commit or a
    date, only what came later fails.
    """
    folder, selection = Path(results) if results else None, selection_of(bench)
    specs = texts(environments)
    if folder and confirm:
        raise UsageError("--confirm stores its answers, and --results DIR is only read. Omit one.")
    if folder and not folder.is_dir():
        raise UsageError(f"--results {folder} is not a folder.")
    if here and machine:
        raise UsageError("--here and --machine both choose a machine: give one of them.")
    machine = _this_machine() if here else machine
    chosen = [
        ("--machine", machine),
        ("--branch", branch),
        *(("-b", each) for each in texts(bench)),
    ]
    options = Repeated(
        repeated_options(config, threshold, environments=specs),
        [word for name, value in chosen if value for word in (name, value)],
        ["--since", since] if since else [],
    )
    if folder and not config and not find_config():
        settings = settings_in(Path.cwd(), threshold)
        history = judge_folder(
            folder, settings, selection, machine, environments=specs, since=since
        )
        return CheckResult.of(history_report(history))
    project = on_branch(load_project(config, threshold, time_budget), branch)
    judge = partial(
        judge_project,
        project,
        selection,
        machine,
        results_dir=folder,
        branch=branch,
        environments=environment_names(project, specs),
        since=since,
    )
    notices, stopped = (
        _confirm(project, judge(), machine, specs, explain) if confirm else ([], False)
    )
    report = history_report(judge(), options)
    if stopped and report.status is not Exit.REGRESSED:
        report = replace(report, status=Exit.UNMEASURED)
    return CheckResult.of(replace(report, notices=(*notices, *report.notices)))


def on_branch(project: Project, branch: str | None) -> Project:
    """Return the project with this branch's settings, since asv's patterns may name a branch."""
    if branch in (None, "HEAD"):
        return project
    inherited = replace(project.settings.inherited, branch=str(branch))
    return replace(project, settings=replace(project.settings, inherited=inherited))


def environment_names(project: Project, specs: Sequence[str]) -> set[str]:
    """Resolve `-E` values to names. A full name is taken as given, since nothing is built."""
    names = {spec for spec in specs if "-py" in spec and ":" not in spec}
    if others := [spec for spec in specs if spec not in names]:
        names |= {environment.name for environment in list_environments(project, others)}
    return names


# Plain judging runs on any machine, and should not pay for loading what measures.
def _this_machine() -> str:
    from asvgate.measure.machine.identity import Hardware

    return Hardware.detect().name


def _confirm(
    project: Project, history: History, machine: str | None, specs: Sequence[str], explain: bool
) -> tuple[list[str], bool]:
    """Confirm the findings. Return the notices, and whether measuring was impossible."""
    from asvgate.actions.recording.confirmation import confirm
    from asvgate.explaining.cases import Explaining

    try:
        return confirm(project, history, machine, specs, explaining=Explaining(explain)), False
    except CannotMeasure as error:
        return [f"Not confirmed: {error}"], True
