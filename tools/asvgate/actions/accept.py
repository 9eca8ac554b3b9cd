"""Turns the slowdowns of a verdict into entries of asvgate.toml."""

import json
import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, Unpack, get_args

from asvgate.actions.check import environment_names, on_branch
from asvgate.actions.compare import judge_revisions
from asvgate.actions.history import judge_project
from asvgate.actions.job import Job, Judging
from asvgate.actions.policy.criteria import without_excluded
from asvgate.actions.request import (
    Location,
    Request,
    Texts,
    load_project,
    selection_of,
    texts,
)
from asvgate.judge.acceptance import uncertainty_of
from asvgate.model.cases import Selection
from asvgate.model.errors import CannotMeasure, Exit, UsageError
from asvgate.model.history import Finding, FindingGroup, History, State
from asvgate.model.masking import environment_masker
from asvgate.model.numbers import count, magnitude
from asvgate.model.samples import Clock
from asvgate.model.settings import Acceptance
from asvgate.output.reports.comparison import comparison_report
from asvgate.output.reports.history_json import finding_json
from asvgate.output.results import Result
from asvgate.project.files import read_text
from asvgate.project.project import Project
from asvgate.project.revisions import resolve_revisions
from asvgate.project.settings_file import add_entries

_MAX_BYTES = 64 << 20


def accept(
    base: str | None = None,
    head: str | None = "HEAD",
    *,
    reason: str,
    from_file: Location | None = None,
    group: str | None = None,
    branch: str | None = None,
    machine: str | None = None,
    config: Location | None = None,
    bench: Texts = None,
    threshold: float | None = None,
    **shared: Unpack[Judging],
) -> Result:
    """Record in asvgate.toml the slowdowns since `base`, or those in a `--json` file.

    Or else those of the history's open `group`, which is named by a commit of its range.
    """
    if [base, from_file, group].count(None) != 2:
        raise UsageError(
            "Give BASE to measure the slowdown, --from FILE to read it, "
            "or --group COMMIT to take it from the history."
        )
    if not reason.strip():
        raise UsageError("--reason cannot be empty: it is shown wherever the slowdown is.")
    project, selection = load_project(config), selection_of(bench)
    if from_file is not None:
        found = _read_verdict(Path(from_file))
    elif group is not None:
        judged = on_branch(load_project(config, threshold), branch)
        names = environment_names(judged, texts(shared.get("environments")))
        history = judge_project(judged, selection, machine, branch=branch, environments=names)
        found = _group_verdict(history, project.git.resolve(group))
    else:
        found = _measure_verdict(Job.of(config, bench, threshold, shared), str(base), head)
    lines = [f"Accepted {e.case}: {e.size}" for e in _record(project, found, selection, reason)]
    if left := _unmeasured(found, selection):
        lines += [
            f"That report has no verdict for {count(left, 'case')}, which may be slower too. "
            "Give BASE in place of --from to measure every case."
        ]
    return Result.done("accept", *lines, f"Commit {project.settings_path} with the change.")


def _measure_verdict(job: Job, base: str, head: str | None) -> Any:
    revisions = resolve_revisions(job.project, base, head)
    request = Request(without_excluded(job.project, revisions, job.selection), sizing=True)
    with job.session() as session:
        comparison = judge_revisions(session, revisions, request)
    report = comparison_report("compare", comparison, job.repeated, allow_inconclusive=True)
    if comparison.stopped or report.status is Exit.UNMEASURED:
        raise CannotMeasure(f"{report.headline} `asvgate compare` shows why.")
    return report.data


def _group_verdict(history: History, commit: str) -> Any:
    """A report on part of the history may narrow a group less, and name a commit beside it."""
    index = {each.hash: at for at, each in enumerate(history.commits)}

    def holds(ends: FindingGroup | Finding) -> bool:
        return index[ends.good] < index.get(commit, -1) <= index[ends.bad]

    groups = sorted(filter(holds, history.groups_in(State.OPEN)), key=lambda each: each.commits)
    findings = groups[0].findings if groups else list(filter(holds, history.in_state(State.OPEN)))
    if not findings:
        raise UsageError(f"No open regression lies at {commit[:8]}. `asvgate check` lists them.")
    ends = {"good": groups[0].good, "bad": groups[0].bad} if groups else {}
    return {"regressions": [finding_json(each) | ends for each in findings]}


def _read_verdict(path: Path) -> Any:
    try:
        return json.loads(read_text(path, _MAX_BYTES))
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from None


def _record(project: Project, verdict: Any, selection: Selection, reason: str) -> list[Acceptance]:
    """Record the slowdowns in `verdict`, which is what `--json` writes."""
    masked = environment_masker().name
    try:
        slowdowns = ({**each, "name": masked(each["name"])} for each in _slowdowns(verdict))
        found = [_entry(each, reason) for each in slowdowns if each["name"] in selection]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise UsageError(
            f"That is not the JSON of compare, continuous or check ({error!r})."
        ) from None
    # One entry serves all environments and machines, so the largest slowdown stands.
    found.sort(key=lambda entry: magnitude(entry.ratio or 1) + math.log1p(entry.uncertainty or 0))
    entries = {(entry.case, entry.after): entry for entry in found}
    if not entries:
        message = "No selected case is slower, so there is nothing to accept."
        if verdict.get("pending"):
            message += " Settle what is pending with `asvgate check --confirm`."
        raise UsageError(message)
    add_entries(
        project.settings_path,
        "accept",
        list(entries.values()),
        replaces=lambda new, old: new.after == old.after,
    )
    return list(entries.values())


def _slowdowns(verdict: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    if "regressions" in verdict:
        return list(verdict["regressions"])
    ends = {"good": verdict["base"], "bad": verdict["head"]}
    return [c | ends for c in verdict["cases"] if c["verdict"] == "slower" and c.get("gates", True)]


def _unmeasured(verdict: Mapping[str, Any], selection: Selection) -> int:
    cases = () if "regressions" in verdict else verdict["cases"]
    return sum(c.get("doubt") == "unmeasured" and c.get("name", "") in selection for c in cases)


def _entry(slowdown: Mapping[str, Any], reason: str) -> Acceptance:
    entry = partial(Acceptance, slowdown["name"], slowdown["good"], slowdown["bad"], reason)
    if (ratio := slowdown["ratio"]) and ratio > 0:
        uncertainty = uncertainty_of(ratio, slowdown.get("uncertainty") or 0)
        clocks = slowdown.get("clocks") or {}
        lesser = {
            f"{clock}_ratio": _rounded(max(clocks[clock]["ratio"] or ratio, 1))
            for clock in get_args(Clock)
            if clocks and clock != clocks["worse"]
        }
        return entry(ratio=_rounded(ratio), uncertainty=uncertainty, **lesser)
    return entry(value=float(slowdown["after"]))


def _rounded(ratio: float) -> float:
    return float(f"{ratio:.4g}")
