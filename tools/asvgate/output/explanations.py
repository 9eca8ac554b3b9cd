"""An explanation as rows of raw text, which each format escapes in its own way."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from asvgate.model.explanation import (
    Explanation,
    FunctionChange,
    KernelChange,
    resource_changes,
    short_kernel_name,
)
from asvgate.model.numbers import quantity
from asvgate.output.report import Row

Detail = tuple[str, str, str]
"""A name, its figures before and after, and the difference."""

_MOST_OF_A_KIND = 4
_WIDEST_NAME = 60
_MACHINE_CODE = {True: "changed", False: "the same", None: "not compared"}
_QUERY = re.compile("cu(Ctx|Device).*Get")
"""torch makes several with every operation, so they only repeat the other rows."""


def explanation_json(explanation: Explanation | None) -> dict[str, Any]:
    """The key of a case or a finding, which is absent if it was not traced."""
    return {"explanation": asdict(explanation)} if explanation else {}


def detail_rows(explanation: Explanation) -> list[Detail]:
    """The first few of each list; the JSON has more."""
    calls = [each for each in explanation.cuda if not _QUERY.match(each.name)] or explanation.cuda
    lists: list[list[Detail]] = [
        [(c.name, _calls(c.calls_before, c.calls_after), "") for c in calls],
        [_kernel(each) for each in explanation.kernels],
        [row for each in explanation.kernels[:_MOST_OF_A_KIND] for row in _machine_code(each)],
        [(c.name, *_span(c.bytes_before, c.bytes_after, "bytes")) for c in explanation.copies],
        [
            (f"peak GPU memory ({m.name})", *_span(m.bytes_before, m.bytes_after, "bytes"))
            for m in explanation.gpu_memory
            if m.bytes_before != m.bytes_after
        ],
        [_function(each) for each in explanation.functions],
        [
            (
                " in ".join(dict.fromkeys((each.name, each.file))),
                *_span(each.seconds_before, each.seconds_after),
            )
            for each in explanation.native
        ],
        [
            (f"{m.file}:{m.line} {m.code}".strip(), *_span(m.bytes_before, m.bytes_after, "bytes"))
            for m in explanation.memory
        ],
    ]
    return [row for rows in lists for row in rows[:_MOST_OF_A_KIND]]


def details(explanation: Explanation) -> str:
    """All but the summary, in columns."""
    rows = [tuple(" ".join(cell.split()) for cell in row) for row in detail_rows(explanation)]
    names = max((len(row[0]) for row in rows if len(row[0]) <= _WIDEST_NAME), default=0)
    figures = max((len(row[1]) for row in rows), default=0)
    lines = [f"{row[0]:{names}}   {row[1]:{figures}}   {row[2]}".rstrip() for row in rows]
    for first in explanation.functions[:1]:
        if len(first.path) > 1:
            lines.append(f"path: {' > '.join((*first.path, first.name))}")
    return "\n".join((*lines, *explanation.missing))


def in_full(explanation: Explanation | None) -> str:
    return f"{explanation.summary}\n{details(explanation)}".strip() if explanation else ""


def by_cause(rows: Iterable[Row]) -> list[tuple[Explanation, list[Row]]]:
    """The explained rows, so that each cause is told once, in the first one's figures."""
    groups: dict[object, tuple[Explanation, list[Row]]] = {}
    for row in rows:
        if found := row.explanation:
            key = row.status, row.cells.get("commit"), found.cause or found
            groups.setdefault(key, (found, []))[1].append(row)
    return list(groups.values())


def others_with_the_cause(rows: list[Row]) -> str:
    return f"The same holds for {', '.join(row.name for row in rows[1:])}." if rows[1:] else ""


def _function(change: FunctionChange) -> Detail:
    name = change.name + " (changed)" * change.changed
    seconds, difference = _span(change.seconds_before, change.seconds_after)
    if change.calls_before == change.calls_after:
        return name, seconds, difference
    return name, _calls(change.calls_before, change.calls_after), difference


def _kernel(change: KernelChange) -> Detail:
    name, shapes = short_kernel_name(change.name), (change.shape_before, change.shape_after)
    seconds, difference = _span(change.seconds_before, change.seconds_after)
    launches = _calls(change.calls_before, change.calls_after, "launches")
    figures = seconds if change.calls_before == change.calls_after else launches
    shape = " -> ".join(dict.fromkeys(filter(None, shapes)))
    return name, figures, f"{difference} on the GPU, {shape}"


def _machine_code(change: KernelChange) -> list[Detail]:
    """Nothing for a kernel that is only launched more often."""
    before, after = change.resources_before, change.resources_after
    is_repeated = change.calls_before != change.calls_after and not change.code_changed
    if not before or not after or is_repeated:
        return []
    name = f"machine code of {short_kernel_name(change.name)}"
    figures = ", ".join(resource_changes(before, after, all_of_them=True))
    return [(name, _MACHINE_CODE[change.code_changed], figures)]


def _calls(before: float, after: float, noun: str = "calls") -> str:
    figures = (f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in (before, after))
    return f"{' -> '.join(figures)} {noun}"


def _span(before: float, after: float, unit: str = "seconds") -> tuple[str, str]:
    figures = " -> ".join(quantity(value, unit) if value else "0" for value in (before, after))
    return figures, quantity(after - before, unit, signed=True)
