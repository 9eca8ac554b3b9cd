"""The keys of `check --json`."""

from typing import Any

from asvgate.model.history import BudgetCheck, Finding, FindingGroup, History, State
from asvgate.output.explanations import explanation_json

_KEYS = {state: str(state) for state in State} | {State.OPEN: "regressions"}
EMPTY: dict[str, Any] = {
    key: [] for key in (*_KEYS.values(), "groups", "budgets", "retired_series")
} | {"series": 0}


def document(history: History) -> dict[str, Any]:
    markers: dict[tuple[int, str, str], list[str]] = {}
    for series in history.series:
        for marker in series.markers:
            key = marker.position, series.machine, marker.kind
            markers.setdefault(key, []).append(marker.text)
    return {
        "groups": [_group(group) for group in history.groups_in(State.OPEN)],
        **{key: [finding_json(f) for f in history.in_state(state)] for state, key in _KEYS.items()},
        "budgets": [_budget(check) for check in history.budgets],
        "markers": [
            {
                "commit": history.commits[position].hash,
                "machine": machine,
                "kind": kind,
                "series": len(texts),
                "text": texts[0],
            }
            for (position, machine, kind), texts in sorted(markers.items())
        ],
        "series": sum(1 for series in history.series if len(series.values) and not series.retired),
        "retired_series": [
            {"name": s.case.name, "env": s.env, "machine": s.machine, "note": s.retired}
            for s in history.series
            if s.retired
        ],
        "files": history.files,
        "unreadable": [{"path": str(p.path), "reason": p.reason} for p in history.problems],
    }


def _group(group: FindingGroup) -> dict[str, Any]:
    return {
        "good": group.good,
        "bad": group.bad,
        "cases": group.cases,
        "machines": group.machines,
        "commits": group.commits,
        "ratio_left": group.worst.ratio_left,
        "confirmed": group.confirmed,
    }


def finding_json(finding: Finding) -> dict[str, Any]:
    series = finding.series
    return {
        "name": series.case.name,
        "env": series.env,
        "machine": series.machine,
        "good": finding.good,
        "bad": finding.bad,
        "ratio": finding.ratio,
        "before": finding.before,
        "after": finding.after,
        "now": finding.now,
        "ratio_now": finding.ratio_now,
        "ratio_left": finding.ratio_left,
        "certainty": round(finding.certainty, 4),
        "unit": finding.unit,
        "kind": "drift" if finding.is_drift else "step",
        "confirmed": finding.confirmed,
        "fixed_by": finding.fixed_by,
        "note": finding.note,
        **explanation_json(finding.explanation),
    }


def _budget(check: BudgetCheck) -> dict[str, Any]:
    return {
        "name": check.budget.case,
        "env": check.series.env if check.series else None,
        "machine": check.series.machine if check.series else check.budget.machine,
        "state": check.state,
        "commit": check.commit,
        "value": check.value,
        "max": check.budget.max,
        "min_gb_per_s": check.budget.min_gb_per_s,
        "note": check.note,
    }
