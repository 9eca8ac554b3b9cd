"""The rows of the budgets page: each limit, its newest value, and the margin between them."""

from dataclasses import dataclass

from asvgate.model.cases import Case
from asvgate.model.history import BudgetCheck, BudgetState
from asvgate.model.settings import Budget
from asvgate.output.site.section import Section


@dataclass(frozen=True)
class BudgetLine:
    check: BudgetCheck
    case: Case | None
    """From any machine, so that a budget without results still has a title and a unit."""

    @property
    def unit(self) -> str:
        if self.check.budget.max is None:
            return "GB/s"
        return self.case.unit if self.case else "unit"

    @property
    def margin(self) -> str:
        """How far the value lies from the limit, as a share of the limit."""
        budget, value = self.check.budget, self.check.value
        limit = budget.min_gb_per_s if budget.max is None else budget.max
        if value is None or not limit:
            return ""
        side = "to spare" if self.check.state is BudgetState.KEPT else "past it"
        return f"{abs(value / limit - 1):,.1%} {side}"


def budgets_by_machine(section: Section) -> dict[str, list[BudgetLine]]:
    """Worst first. A machine that has no results goes by the name that its budgets give it."""
    cases = {each.case.name: each.case for each in section.history.series}
    states, found = list(BudgetState), dict[str, list[BudgetLine]]()
    for check in sorted(section.history.budgets, key=lambda check: states.index(check.state)):
        name = check.series.machine if check.series else check.budget.machine
        found.setdefault(name, []).append(BudgetLine(check, cases.get(check.budget.case)))
    return found


def limit_for(budget: Budget, case: Case) -> float | None:
    """The limit in the case's own unit, for a chart to draw. None if it cannot be converted."""
    if budget.max is not None:
        return budget.max
    if case.unit == "GB/s":
        return budget.min_gb_per_s
    if case.unit == "seconds" and case.bytes_moved and budget.min_gb_per_s:
        return case.bytes_moved / budget.min_gb_per_s / 1e9
    return None
