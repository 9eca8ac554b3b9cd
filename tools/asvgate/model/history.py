"""A judged history as plain data, for `check` to report and for the site to draw."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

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
"""A marker has this suspect if its value was measured while the GPU was throttled or shared."""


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
    """Values cannot be compared across it. It was declared, or the benchmark has changed."""
    CONDITIONS = auto()
    """The driver, a library or the like changed."""
    HOST = auto()
    """The anchor shows that the host's own speed changed."""


@dataclass(frozen=True)
class Marker:
    position: int
    """The position of the first commit that was measured after the change."""
    kind: MarkerKind
    text: str
    suspects: tuple[str, ...] = ()
    """The changed conditions that could explain a step here."""


@dataclass(frozen=True)
class Gap:
    """A commit for which the case was tried, and gave no value."""

    position: int
    failed: bool
    """True if the case failed, and False if it was skipped."""
    reason: str = ""


class Anchors(NamedTuple):
    """One case's anchor reading in each batch. Index -1 is "no batch". Larger is worse."""

    is_measured: NDArray[np.bool_] = np.array([True])
    """Whether the case was part of the batch."""
    positions: Integers = np.array([-1])
    moves: Floats = np.array([math.nan])
    """The logarithm of the anchor's new reading over its stored value, or NaN if there is none.
    Where its processes disagree the best one counts, since bad luck only slows a process."""
    widths: Floats = np.array([0.0])
    """The distance between the anchor's best and worst process, or 0 if they agree."""
    common: Floats = np.array([math.nan])
    """The median move of all the batch's cases, or NaN if it has too few."""


@dataclass(frozen=True, eq=False)
class Series:
    """One case on one machine in one environment. Each array has one entry for each value."""

    machine: str
    env: str
    case: Case
    criterion: Criterion
    positions: Integers
    """Rising indices into `History.commits`. It is empty if the case never gave a value."""
    values: Floats
    """The values as they were measured. All are finite."""
    lows: Floats
    highs: Floats
    """`lows` and `highs` bound the stored 99% interval. They are NaN where there is none."""
    host: Floats
    """The factor by which the anchors show that the host inflated each value, or else 1."""
    stretches: Integers
    """Each value's stretch. Only values of the same stretch can be compared."""
    started_at: Floats
    batches: Integers
    """Each value's batch, numbered oldest first, or -1 if it has none."""
    anchors: Anchors = field(default_factory=Anchors)
    reworded: frozenset[int] = frozenset()
    """The stretches that differ from the newest only by an edit of the benchmark."""
    version: str | None = None
    """The benchmark's version when the last value was measured."""
    markers: tuple[Marker, ...] = ()
    gaps: tuple[Gap, ...] = ()
    conditions: tuple[tuple[int, Mapping[str, str]], ...] = ()
    """The conditions of measuring. Each entry applies from the value at its index onwards."""
    earlier_units: Mapping[int, str] = field(default_factory=dict)
    """The unit of each stretch whose values are not in the case's present unit."""
    improvements: tuple[tuple[int, int, float, float], ...] = ()
    """Lasting steps for the better: the indices of the values on either side, and the levels."""
    retired: str = ""
    """Why the series has ended, if the branch has dropped its case or its environment."""

    @property
    def corrected(self) -> Floats:
        """The values without the effect of the host."""
        return self.values / self.host

    def unit_at(self, index: int) -> str:
        return self.earlier_units.get(int(self.stretches[index]), self.case.unit)


class State(StrEnum):
    """The state of a finding, worst first. Only `OPEN` fails `check`."""

    OPEN = auto()
    PENDING = auto()
    """It is not certain, or has another explanation. `check --confirm` settles it."""
    EARLIER = auto()
    """It would be open or pending, but it came no later than `--since`."""
    YARDSTICK = auto()
    """The case times a peer library, and no commit moved that library's pin."""
    ACCEPTED = auto()
    FIXED = auto()
    REFUTED = auto()
    """It was measured again in pairs, and they did not show it."""
    SUPERSEDED = auto()
    """It lies before a break, so nothing tells whether it is still there."""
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
    """How many commits may be to blame. If only one, that is `bad`."""
    before: float
    after: float
    ratio: float | None
    """After / before, taken from the pairs if confirmed. It is None if `before` is zero."""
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
    """The log odds that the level changed, judged by the stored values alone."""
    evidence: float = 0.0
    """The log Bayes factor from its own series, without the prior or other machines."""
    left: float | None = None
    """The best level since, if part of it was undone. Later slowdowns do not count."""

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
        if self.fixed_by:
            return 1.0
        return self.left / self.before if self.left is not None and self.before else self.ratio

    @property
    def importance(self) -> tuple[bool, float]:
        """A sort key: costs rank above counts and diagnostics, and then by how much remains."""
        return is_cost(self.unit), magnitude(self.ratio if self.fixed_by else self.ratio_left)


@dataclass(frozen=True)
class FindingGroup:
    """The findings that one cause explains. They all have the same state."""

    findings: tuple[Finding, ...]
    """The most important first."""
    good: str
    bad: str
    """`good` and `bad` bound the intersection of the findings' ranges."""
    commits: int
    """How many commits may be to blame."""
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
        """The first explanation that names a cause, or else the first of any kind."""
        found = [each.explanation for each in self.findings if each.explanation]
        return min(found, key=lambda each: not each.cause, default=None)


class BudgetState(StrEnum):
    BROKEN = auto()
    UNSURE = auto()
    """The value is over the limit, but noise or a slow host could explain that."""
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
    """The value in the budget's unit, which is the case's own or GB/s."""
    note: str = ""


@dataclass(frozen=True)
class MachineSummary:
    name: str
    commits: int
    """How many commits have a result file."""
    newest: int
    """The position of the newest of them."""
    measured_at: int | None
    """When anything was last measured, in milliseconds since 1970."""
    conditions: Mapping[str, str]
    """The conditions under which the newest commit was measured."""


@dataclass(frozen=True)
class History:
    commits: tuple[Commit, ...]
    """Oldest first: the branch's first-parent line, or without git the measured commits."""
    by_date: bool
    """Whether the commits are ordered by date, because there is no git history."""
    machines: tuple[MachineSummary, ...]
    series: tuple[Series, ...]
    findings: tuple[Finding, ...]
    groups: tuple[FindingGroup, ...]
    """The same findings grouped by cause, the worst state first and then the most important."""
    reworded: tuple[Finding, ...]
    """Slowdowns that an edit of their benchmark may hide. Only pairs can tell."""
    budgets: tuple[BudgetCheck, ...]
    files: int
    """How many result files were read."""
    problems: tuple[Problem, ...]
    """The files that could not be read."""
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
