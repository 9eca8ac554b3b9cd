"""GitHub annotations, which appear on the run's page and beside the lines that they name."""

from asvgate.model.errors import Exit
from asvgate.output.console import defuse, printable
from asvgate.output.explanations import by_cause, in_full, others_with_the_cause
from asvgate.output.report import Report, Row, Severity

_KINDS = {"error": (Severity.FAILURE, Severity.ERROR), "warning": (Severity.WARNING,)}
_MOST_OF_A_KIND = 10


def render(report: Report) -> str:
    lines = []
    for kind, levels in _KINDS.items():
        found = _of_rows([row for row in report.rows if row.level in levels])
        if kind == "warning":
            found = [({"title": "asvgate"}, notice) for notice in report.notices] + found
        elif not found and report.status is not Exit.PASSED:
            found = [({"title": "asvgate"}, report.headline)]
        if len(found) > _MOST_OF_A_KIND:
            kept = _MOST_OF_A_KIND - 1
            found[kept:] = [({"title": "asvgate"}, f"{len(found) - kept:,} more; see the log.")]
        for properties, message in found:
            listed = ",".join(f"{key}={_property(text)}" for key, text in properties.items())
            lines.append(f"::{kind} {listed}::{_escape(message)}\n")
    return "".join(lines)


def _of_rows(rows: list[Row]) -> list[tuple[dict[str, str], str]]:
    """Make one annotation for each cause, on its line, and one for each row without a cause."""
    found = []
    for explanation, members in by_cause(rows):
        first, place = members[0], {"file": explanation.file, "line": explanation.line}
        properties = {key: str(value) for key, value in place.items() if value}
        texts = (first.summary, in_full(explanation), others_with_the_cause(members), first.command)
        found.append(({**properties, "title": first.name}, "\n".join(filter(None, texts))))
    plain = (row for row in rows if not row.explanation)
    return found + [({"title": row.name}, f"{row.summary}\n{row.command}".strip()) for row in plain]


def _property(text: str) -> str:
    return _escape(text).replace(":", "%3A").replace(",", "%2C")


def _escape(text: str) -> str:
    return defuse(printable(text)).replace("%", "%25").replace("\n", "%0A")
