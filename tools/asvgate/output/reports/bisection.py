"""A bisect as a report. Like grep, it exits 0 if a culprit is found and 1 if there is none."""

import math
from collections.abc import Sequence
from typing import Any

from asvgate.model.bisection import Bisection, Culprit, is_worse
from asvgate.model.cases import exactly
from asvgate.model.errors import Exit
from asvgate.model.numbers import count, magnitude
from asvgate.model.verdicts import Verdict
from asvgate.output.commands import command_line, once_located
from asvgate.output.report import Report, Row, Severity
from asvgate.output.reports.comparison import case_json, estimate_cells
from asvgate.project.git import Git

_FOUND, _NONE = Exit.PASSED, Exit.REGRESSED
_CLEARED = (Verdict.SAME, Verdict.FASTER)


def bisect_report(git: Git, bisection: Bisection, options: Sequence[str]) -> Report:
    ranges: dict[tuple[str, str], list[Culprit]] = {}
    for finding in bisection.culprits:
        ranges.setdefault((finding.good, finding.bad), []).append(finding)
    explained = {(finding.result.case, finding.result.env) for finding in bisection.culprits}
    others = [result for result in bisection.ends if (result.case, result.env) not in explained]
    rows = [_row(git, bisection, finding, options) for finding in bisection.culprits]
    rows += [
        Row(
            result.case.name,
            result.verdict.value,
            Severity.PASS if result.verdict in _CLEARED else Severity.WARNING,
            estimate_cells(result.case, result.estimate),
            "no commit was confirmed as the cause" if is_worse(result) else result.note,
            result.output,
        )
        for result in others
    ]
    tried = [r for r in others if r.verdict is not Verdict.SKIPPED or r.is_lost]
    span = f"from {git.label(bisection.good)} to {git.label(bisection.bad)}"
    if ranges:
        named = ", ".join(_name(git, findings[0]) for findings in ranges.values())
        status, headline = _FOUND, f"Found {count(len(ranges), 'culprit')} {span}: {named}."
    elif tried and all(result.verdict in _CLEARED for result in tried):
        status, headline = _NONE, f"No culprit: nothing is slower {span}."
    else:
        status, headline = Exit.UNMEASURED, f"Could not tell what happened {span}."
    data = {
        "good": bisection.good,
        "bad": bisection.bad,
        "comparisons": bisection.comparisons,
        "culprits": [_as_json(git, bisection, findings) for findings in ranges.values()],
        "cases": [case_json(result) for result in bisection.ends],
    }
    return Report("bisect", headline, status, tuple(rows), tuple(bisection.doubts), data)


def _name(git: Git, finding: Culprit) -> str:
    ends = (finding.good, finding.bad) if finding.between else (finding.bad,)
    return "..".join(map(git.label, ends))


def _share(bisection: Bisection, finding: Culprit) -> float | None:
    """Return the culprit's share of the whole slowdown, in logarithms so that shares add up."""
    part = finding.result
    whole = next(
        r for r in bisection.ends if (r.case, r.env) == (part.case, part.env)
    ).estimate.ratio
    ratio = part.estimate.ratio
    if ratio is None or whole is None or min(ratio, whole) <= 0 or whole == 1:
        return None
    return math.log(ratio) / math.log(whole)


def _row(git: Git, bisection: Bisection, finding: Culprit, options: Sequence[str]) -> Row:
    result, share = finding.result, _share(bisection, finding)
    several = sum(each.result.case == result.case for each in bisection.culprits) > 1
    cells = {"commit": _name(git, finding), **estimate_cells(result.case, result.estimate)}
    cells["share"] = f"{share:.0%}" if several and share is not None else ""
    notes = [f"{finding.bad[:8]} {git.subject(finding.bad)}", result.note]
    if finding.between:
        notes.append(
            f"or one of {count(len(finding.between), 'commit')} before it that cannot be tested"
        )
    ends = [finding.good[:12], finding.bad[:12]]
    chosen = [*ends, "-b", exactly(result.case.name), *options]
    is_slower = result.verdict is Verdict.SLOWER
    command = (
        once_located(result.explanation, chosen) if is_slower else command_line("compare", *chosen)
    )
    note = "; ".join(filter(None, notes))
    return Row(
        result.case.name,
        result.verdict.value,
        Severity.FAILURE,
        cells,
        note,
        result.output,
        command,
        result.explanation,
    )


def _as_json(git: Git, bisection: Bisection, findings: list[Culprit]) -> dict[str, Any]:
    worst = max(findings, key=lambda finding: magnitude(finding.result.estimate.ratio))
    return {
        "good": worst.good,
        "bad": worst.bad,
        "ratio": worst.result.estimate.ratio,
        "share": _share(bisection, worst),
        "subject": git.subject(worst.bad),
        "untestable": worst.between,
        "cases": [case_json(each.result) | {"share": _share(bisection, each)} for each in findings],
    }
