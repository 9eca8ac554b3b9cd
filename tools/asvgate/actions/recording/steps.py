"""Confirms each step between neighbouring releases in pairs, even if it was soon undone."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import replace

from asvgate.actions.history import judge_project
from asvgate.actions.recording.confirmation import confirm
from asvgate.judge.criterion import is_worse
from asvgate.model.cases import Selection, exactly
from asvgate.model.history import Finding, History, State
from asvgate.model.numbers import change, count, quantity
from asvgate.model.records import Confirmation
from asvgate.output.commands import command_line
from asvgate.output.report import Report, Row, Severity
from asvgate.project.project import Project
from asvgate.store.sidecar import read_records


def with_steps_confirmed(
    report: Report, project: Project, selection: Selection, commits: list[str]
) -> Report:
    """Adds the slowdowns that `commits` brought to the report of recording them."""
    machine = report.data["machine"]
    history = judge_project(project, selection, machine)
    answered = {
        (each.env, each.case, each.version, each.good, each.bad)
        for each in read_records(project.results_dir / machine)
        if isinstance(each, Confirmation)
    }
    # Steps that need no pairs are passed too, since each limits the search for its neighbours.
    steps = []
    for step in _steps(history):
        key = step.series.env, step.series.case.name, step.series.version, step.good, step.bad
        steps.append(replace(step, confirmed=key in answered or step.bad not in commits))
    notices = confirm(
        project, replace(history, findings=tuple(steps), groups=(), reworded=()), machine
    )
    history = judge_project(project, selection, machine)
    labels = {commit.hash: commit.label for commit in history.commits}
    found = [each for each in history.findings if each.confirmed and each.bad in commits]
    rows = [_row(each, labels[each.good], labels[each.bad], project) for each in found]
    return replace(
        report,
        headline=f"{report.headline} Pairs confirm {count(len(found), 'slowdown')}.",
        rows=(*report.rows, *rows),
        notices=(*report.notices, *notices),
    )


def _steps(history: History) -> Iterator[Finding]:
    for series in history.series:
        hashes = [history.commits[position].hash for position in series.positions]
        points = zip(hashes, series.corrected.tolist(), series.stretches, strict=True)
        for (good, before, stretch), (bad, after, then) in itertools.pairwise(points):
            if stretch == then and is_worse(series.criterion, before, after):
                yield Finding(series, State.PENDING, good, bad, 1, before, after, None)


def _row(finding: Finding, good: str, bad: str, project: Project) -> Row:
    name = finding.series.case.name
    cells = {
        "releases": f"{good} to {bad}",
        "before": quantity(finding.before, finding.unit),
        "after": quantity(finding.after, finding.unit),
        "change": change(finding.ratio),
    }
    options = ["-b", exactly(name), "--config", os.path.relpath(project.config_path)]
    command = command_line("compare", good, bad, *options)
    return Row(
        name, "slower", Severity.NOTICE, cells, finding.note, "", command, finding.explanation
    )
