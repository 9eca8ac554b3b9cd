"""A judged history as plain data, for `check` to report and for the site to draw."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

import numpy as np
from numpy.typing import NDArray

from asvgate.model.cases import Case
from asvgate.model.explanation import Explanation
from asvgate.model.numbers import magnitude
from asvgate.model.results import Problem
from asvgate.model.settings import Budget, Criterion, Note
from asvgate.model.units import is_cost
from asvgate.model.verdicts import Estimate

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

DISTURBED = "disturbed"
"""The suspect of a marker whose value was taken while the GPU was throttled or shared."""


@dataclass(frozen=True)
class Commit:
    hash: str
    date: int
    """Milliseconds since 1970."""
    subject: str = ""
    tags: tuple[str, ...] = ()
    affects_speed: bool = True
    """False if it changes none of the configured `paths`."""
    author: str = ""

    @property
    def label(self) -> str:
        return self.tags[0] if self.tags else self.hash[:8]


class MarkerKind(StrEnum):
    BREAK = auto()
    """Declared, or the benchmark's method changed: values do not compare across it."""
    CONDITIONS = auto()
    """The driver, a library or the like changed."""
    HOST = auto()
    """The anchor shows that the host's own speed changed."""


@dataclass(frozen=True)
class Marker:
    position: int
    """Of the first commit measured after the change."""
    kind: MarkerKind
    text: str
    suspects: tuple[str, ...] = ()
    """The changed conditions that could explain a step here."""


@dataclass(frozen=True)
class Gap:
    """A commit for which the case was tried, and gave no value."""

    position: int
    failed: bool
    """Otherwise it was skipped."""
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Series:
    """One case on one machine in one environment. The arrays have an entry a value."""

    machine: str
    env: str
    case: Case
    criterion: Criterion
    positions: Integers
    """Into `History.commits`, rising. Empty if the case never gave a value."""
    values: Floats
    """As measured, and all finite."""
    lows: Floats
    """With `highs`, the stored 99% interval; NaN where there is none."""
    highs: Floats
    host: Floats
    """How much the host inflated each value, going by the anchors; 1 where nothing is known."""
    stretches: Integers
    """Values compare only if they have the same number here."""
    started_at: Floats
    batches: Integers
    """Numbered oldest first; -1 for a value that has none."""
    reworded: frozenset[int] = frozenset()
    """The stretches that only an edit of the benchmark parts from the last."""
    version: str | None = None
    """The benchmark's, when the last value was measured."""
    markers: tuple[Marker, ...] = ()
    gaps: tuple[Gap, ...] = ()
    conditions: tuple[tuple[int, Mapping[str, str]], ...] = ()
    """What the values were measured under. Each holds from the value at its index on."""
    earlier_units: Mapping[int, str] = field(default_factory=dict)
    """By number in `stretches`, where the values are not in the case's present unit."""
    improvements: tuple[tuple[int, int, float, float], ...] = ()
    """Lasting steps for the better: the indices of the values on either side, and the levels."""
    retired: str = ""
    """Why the series has ended, if the branch has dropped its case or its environment."""

    @property
    def corrected(self) -> Floats:
        """The values that are judged."""
        return self.values / self.host

    def unit_at(self, index: int) -> str:
        return self.earlier_units.get(int(self.stretches[index]), self.case.unit)


class State(StrEnum):
    """Worst first. Only the first fails `check`."""

    OPEN = auto()
    PENDING = auto()
    """Not certain enough, or there is another explanation; `check --confirm` settles it."""
    EARLIER = auto()
    """It would be open or pending, but it came no later than `--since`."""
    YARDSTICK = auto()
    """In a peer library's case, and no commit moved that library's pin."""
    ACCEPTED = auto()
    FIXED = auto()
    REFUTED = auto()
    """Measured again in pairs, and not there."""
    SUPERSEDED = auto()
    """Before a break, so that nothing tells whether it is still there."""
    RETIRED = auto()
    """The branch has dropped its case or its environment."""


@dataclass(frozen=True)
class Finding:
    """One case got worse between two commits."""

    series: Series
    state: State
    good: str
    bad: str
    commits: int
    """How many may be to blame: 1 means `bad` itself."""
    before: float
    after: float
    ratio: float | None
    """After / before; None where the baseline is zero. From the pairs, if confirmed."""
    is_drift: bool = False
    confirmed: bool = False
    fixed_by: str | None = None
    note: str = ""
    """Why it is in this state."""
    paired: Estimate | None = None
    """What the pairs that confirmed or refuted it read. Older records have only the ratio."""
    explanation: Explanation | None = None
    now: float | None = None
    """Where the series stands at the end of its stretch, if that is no longer at `after`."""
    earlier_unit: str | None = None
    odds: float = math.inf
    """The log odds that the level changed, going by the stored values."""
    evidence: float = 0.0
    """The part of those that its own series gives: the log Bayes factor."""
    left: float | None = None
    """The best level since, if some of it was undone. Later slowdowns do not count."""

    @property
    def unit(self) -> str:
        return self.earlier_unit or self.series.case.unit

    @property
    def certainty(self) -> float:
        """The probability that the change is real. It is 1 once pairs have confirmed it."""
        return 1.0 if self.confirmed else (1 + math.tanh(self.odds / 2)) / 2

    @property
    def ratio_now(self) -> float | None:
        return self.now / self.before if self.now is not None and self.before else None

    @property
    def ratio_left(self) -> float | None:
        """How much of it remains today."""
        return self.left / self.before if self.left is not None and self.before else self.ratio

    @property
    def importance(self) -> tuple[bool, float]:
        """A cost comes before a count or a diagnostic, and then what remains decides."""
        return is_cost(self.unit), magnitude(self.ratio_left)


@dataclass(frozen=True)
class FindingGroup:
    """The findings that one cause explains. They have one state."""

    findings: tuple[Finding, ...]
    """The most important first."""
    good: str
    bad: str
    """With `good`, the intersection of their ranges."""
    commits: int
    """How many may be to blame."""
    notes: tuple[Note, ...] = ()

    @property
    def worst(self) -> Finding:
        return self.findings[0]

    @property
    def state(self) -> State:
        return self.worst.state

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(each.series.case.name for each in self.findings))

    @property
    def machines(self) -> list[str]:
        return sorted({each.series.machine for each in self.findings})

    @property
    def confirmed(self) -> bool:
        return any(each.confirmed for each in self.findings)

    @property
    def explanation(self) -> Explanation | None:
        """The first that names a cause, or else the first."""
        found = [each.explanation for each in self.findings if each.explanation]
        return min(found, key=lambda each: not each.cause, default=None)


class BudgetState(StrEnum):
    BROKEN = auto()
    UNSURE = auto()
    """Over, but within its interval of the limit, or only since the host was slow."""
    UNMEASURED = auto()
    """The machine has results, but no value for this case."""
    KEPT = auto()
    ABSENT = auto()
    """No such machine has results."""


@dataclass(frozen=True)
class BudgetCheck:
    """A budget against the newest value of one series."""

    budget: Budget
    state: BudgetState
    series: Series | None = None
    commit: str | None = None
    value: float | None = None
    """In the budget's own unit: the case's, or GB/s."""
    note: str = ""


@dataclass(frozen=True)
class MachineSummary:
    name: str
    commits: int
    """How many have a result file."""
    newest: int
    """The position of the newest of them."""
    measured_at: int | None
    """When anything was last measured, in milliseconds since 1970."""
    conditions: Mapping[str, str]
    """Those of the newest commit."""


@dataclass(frozen=True)
class History:
    commits: tuple[Commit, ...]
    """Oldest first: the branch's first-parent line, or without git the measured commits."""
    by_date: bool
    """Whether they are ordered by date for want of git."""
    machines: tuple[MachineSummary, ...]
    series: tuple[Series, ...]
    findings: tuple[Finding, ...]
    groups: tuple[FindingGroup, ...]
    """The same findings by their causes: the worst state first, and then the most important."""
    reworded: tuple[Finding, ...]
    """Slowdowns that an edit of their benchmark may hide. Only pairs can tell."""
    budgets: tuple[BudgetCheck, ...]
    files: int
    """How many result files were read."""
    problems: tuple[Problem, ...]
    """The files that could not be."""
    notices: tuple[str, ...]
    """What was left out, and why."""

    def in_state(self, state: State) -> list[Finding]:
        return [finding for finding in self.findings if finding.state is state]

    def groups_in(self, *states: State) -> list[FindingGroup]:
        return [group for group in self.groups if group.state in states]


@dataclass(frozen=True)
class Branch:
    name: str
    commits: tuple[Commit, ...]
    """Its first-parent line, oldest first."""
    is_shallow: bool = False
