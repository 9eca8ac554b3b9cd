"""The answer at the top of a page: is anything slower? It agrees with `asvgate check`."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from asvgate.model.history import BudgetState, Finding, History, State
from asvgate.model.numbers import count
from asvgate.output.report import Row, Severity
from asvgate.output.reports.history import gap_rows, undirected_rows


class Tone(StrEnum):
    BAD = auto()
    UNSURE = auto()
    GOOD = auto()
    QUIET = auto()


TONES: dict[State | BudgetState, Tone] = {
    State.OPEN: Tone.BAD,
    State.PENDING: Tone.UNSURE,
    State.FIXED: Tone.GOOD,
    BudgetState.BROKEN: Tone.BAD,
    BudgetState.UNSURE: Tone.UNSURE,
    BudgetState.UNMEASURED: Tone.UNSURE,
    BudgetState.KEPT: Tone.GOOD,
}


@dataclass(frozen=True)
class Banner:
    tone: Tone
    headline: str
    badge: str
    silent: Sequence[Row]
    """The cases that failed at the newest commit, or stopped giving values there."""


def tone_of(state: State | BudgetState) -> Tone:
    return TONES.get(state, Tone.QUIET)


def shade_of(finding: Finding) -> Tone:
    """The colour of a finding's figures. A slowdown is never green, even once it is fixed."""
    return Tone.QUIET if finding.state is State.FIXED else tone_of(finding.state)


def verdict_of(history: History) -> Banner:
    silent = sorted(gap_rows(history), key=lambda row: row.level.value)
    opened, pending = (len(history.groups_in(s)) for s in (State.OPEN, State.PENDING))
    broken = sum(check.state is BudgetState.BROKEN for check in history.budgets)
    lost = sum(row.level is Severity.ERROR for row in silent)
    unread = len({problem.path for problem in history.problems})
    faults = _counted({"open regression": opened, "broken budget": broken})
    undecided = len(undirected_rows(history))
    doubts = _counted(
        {"unmeasured case": lost, "undecided case": undecided, "unreadable file": unread}
    )
    if faults or doubts:
        tone = Tone.BAD if faults else Tone.UNSURE
        return Banner(tone, ", ".join(faults + doubts), (faults + doubts)[0], silent)
    if not any(len(series.values) for series in history.series):
        return Banner(Tone.QUIET, "No results yet", "no results", silent)
    if pending:
        headline = f"No open regression, {pending:,} pending"
        return Banner(Tone.UNSURE, headline, f"{pending:,} pending", silent)
    return Banner(Tone.GOOD, "No open regression", "no regression", silent)


def verdict_on(history: History, machine: str) -> Banner:
    """The verdict for one machine alone. A single value of each case clears nothing."""
    own = dataclasses.replace(
        history,
        series=tuple(each for each in history.series if each.machine == machine),
        groups=tuple(each for each in history.groups if machine in each.machines),
        budgets=tuple(b for b in history.budgets if b.series and b.series.machine == machine),
        problems=tuple(each for each in history.problems if each.path.parent.name == machine),
    )
    banner = verdict_of(own)
    if banner.tone is Tone.GOOD and all(len(each.values) < 2 for each in own.series):
        return Banner(Tone.QUIET, "Nothing to compare yet", "nothing to compare", banner.silent)
    return banner


def _counted(numbers: dict[str, int]) -> list[str]:
    return [count(number, noun) for noun, number in numbers.items() if number]
