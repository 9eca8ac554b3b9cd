"""The report of `explain`: a comparison's, in which a slowdown is a finding and no failure."""

from collections.abc import Sequence
from dataclasses import replace

from asvgate.model.errors import Exit
from asvgate.model.explanation import NOT_TRACED
from asvgate.model.numbers import count
from asvgate.model.verdicts import Comparison
from asvgate.output.report import Report, Row, Severity
from asvgate.output.reports.comparison import comparison_report


def explanation_report(comparison: Comparison, options: Sequence[str], worktree: bool) -> Report:
    report = comparison_report("explain", comparison, options, worktree=worktree)
    rows = sorted(map(_relevelled, report.rows), key=lambda row: row.level is not Severity.ERROR)
    traced = [row for row in rows if row.explanation and row.level is not Severity.ERROR]
    causes = sum(bool(row.explanation and row.explanation.cause) for row in traced)
    left_out = sum(row.level is Severity.ERROR for row in rows)
    commits = " to ".join(comparison.labels)
    headline = f"Traced {count(len(traced), 'case')}, {commits}: a cause was found for {causes:,}"
    headline += f"; {left_out:,} could not be traced." if left_out else "."
    status = Exit.of(regressed=False, unmeasured=bool(left_out) or not traced)
    return replace(report, headline=headline, status=status, rows=tuple(rows))


def _relevelled(row: Row) -> Row:
    if row.explanation is None:
        return row if row.level is Severity.SKIP else replace(row, level=Severity.ERROR)
    if row.explanation.summary == NOT_TRACED:
        return replace(row, level=Severity.ERROR, command="")
    is_circular = row.command.startswith("asvgate explain ")
    level = Severity.WARNING if row.level is Severity.FAILURE else Severity.NOTICE
    return replace(row, level=level, command="" if is_circular else row.command)
