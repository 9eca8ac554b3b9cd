"""Budgets as rows of a report."""

from collections.abc import Iterator, Sequence

from asvgate.history.model import BudgetCheck, BudgetState
from asvgate.reports.model import Level, Row
from asvgate.reports.numbers import quantity
from asvgate.settings import Budget

_WORDS = {
    BudgetState.BROKEN: ("over budget", Level.FAILURE),
    BudgetState.UNSURE: ("near budget", Level.WARNING),
    BudgetState.UNMEASURED: ("budget unmeasured", Level.WARNING),
    BudgetState.KEPT: ("in budget", Level.PASS),
    BudgetState.ABSENT: ("budget unused", Level.SKIP),
}


def describe_limit(budget: Budget, unit: str) -> str:
    if budget.max is None:
        return f"at least {quantity(budget.min_gb_per_s, 'GB/s')}"
    return f"at most {quantity(budget.max, unit)}"


def budget_rows(checks: Sequence[BudgetCheck]) -> Iterator[Row]:
    for check in checks:
        cells = {}
        if check.series and check.commit:
            unit = "GB/s" if check.budget.max is None else check.series.case.unit
            cells = {
                "after": quantity(check.value, unit),
                "commit": check.commit[:8],
                "machine": check.series.machine,
                "budget": describe_limit(check.budget, unit),
            }
        yield Row(check.budget.case, *_WORDS[check.state], cells, check.note)
