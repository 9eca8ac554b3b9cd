"""Checks the newest values against the absolute limits set for their machine."""

import math
from collections.abc import Iterator, Sequence

from asvgate.model.cases import Case
from asvgate.model.history import DISTURBED, BudgetCheck, BudgetState, Commit, Series
from asvgate.model.machines import names_model
from asvgate.model.settings import Budget


def in_budget_units(budget: Budget, case: Case, value: float) -> float:
    """Convert a value to the budget's unit. Raise ValueError if it cannot be made a rate."""
    if budget.min_gb_per_s is None or case.unit == "GB/s":
        return value
    if case.unit != "seconds" or case.bytes_moved is None:
        raise ValueError("min_gb_per_s needs a case in GB/s, or in seconds with `bytes_moved`")
    return case.bytes_moved / value / 1e9 if value else math.inf


def is_kept(budget: Budget, case: Case, value: float) -> bool:
    found = in_budget_units(budget, case, value)
    return found >= (budget.min_gb_per_s or 0) if budget.max is None else found <= budget.max


def check_budgets(
    budgets: Sequence[Budget], series: Sequence[Series], commits: Sequence[Commit]
) -> Iterator[BudgetCheck]:
    known = dict.fromkeys(each.machine for each in series)
    for budget in budgets:
        own = [each for each in series if each.case.name == budget.case and len(each.values)]
        if not (machines := [name for name in known if names_model(budget.machine, name)]):
            yield BudgetCheck(budget, BudgetState.ABSENT, note=f"no results from {budget.machine}")
        for machine in machines:
            found = [each for each in own if each.machine == machine]
            if not found:
                note = f"{machine} has no value for a case of this name"
                yield BudgetCheck(budget, BudgetState.UNMEASURED, note=note)
            yield from (_check(budget, each, commits[each.positions[-1]].hash) for each in found)


def _check(budget: Budget, series: Series, commit: str) -> BudgetCheck:
    value = float(series.values[-1])
    try:
        shown = in_budget_units(budget, series.case, value)
    except ValueError as error:
        return BudgetCheck(budget, BudgetState.UNMEASURED, series, commit, note=str(error))

    def kept(*values: float) -> bool:
        return any(is_kept(budget, series.case, each) for each in values)

    state, note = BudgetState.BROKEN, ""
    if kept(value):
        state = BudgetState.KEPT
    elif kept(series.corrected[-1]):
        state, note = BudgetState.UNSURE, "the anchor shows that the host was slow"
    elif any(DISTURBED in m.suspects for m in series.markers if m.position == series.positions[-1]):
        state, note = BudgetState.UNSURE, "the GPU was throttled or shared"
    elif kept(series.lows[-1], series.highs[-1]):
        state, note = BudgetState.UNSURE, "the limit lies inside the value's 99% interval"
    return BudgetCheck(budget, state, series, commit, shown, note)
