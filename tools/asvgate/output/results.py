"""What the API returns: a report's JSON, typed. A key that may be absent has a default."""

import json
from dataclasses import dataclass, field
from typing import Self

import msgspec

from asvgate.model.errors import Exit
from asvgate.model.explanation import Explanation
from asvgate.model.verdicts import Clocks, Verdict
from asvgate.output.formats import strict_json
from asvgate.output.report import Report


@dataclass(frozen=True, kw_only=True)
class Result:
    schema: int
    command: str
    status: Exit
    """The command line's exit status."""
    summary: str
    notices: tuple[str, ...]
    error: str | None = None
    """What could not be done, if the rest of the work succeeded."""
    seconds: dict[str, float] = field(default_factory=dict)
    """Where the time went: building, starting, selecting and sampling."""
    report: Report = field(repr=False, compare=False)
    """The report that the output formats render."""

    @classmethod
    def of(cls, report: Report) -> Self:
        return msgspec.convert(json.loads(strict_json.render(report)) | {"report": report}, cls)

    @classmethod
    def done(cls, verb: str, *lines: str, error: str | None = None, **data: object) -> Self:
        """Build the result of a verb that gives no verdict and only says what it did."""
        status = Exit.of(regressed=False, unmeasured=error is not None)
        return cls.of(Report(verb, "\n".join(lines), status, data={**data, "error": error}))


@dataclass(frozen=True, kw_only=True)
class _ChangedCase:
    name: str
    env: str
    unit: str
    before: float | None
    after: float | None
    ratio: float | None
    """After / before; None where either is missing, or `before` is zero."""
    note: str
    explanation: Explanation | None = None


@dataclass(frozen=True, kw_only=True)
class CaseEntry(_ChangedCase):
    verdict: Verdict
    low: float | None
    high: float | None
    """`low` and `high` bound the ratio."""
    pairs: int
    gates: bool
    """False for a case that times a peer library whose version did not change."""
    doubt: str | None = None
    """Why an undecided case keeps the run from passing: "noisy" or "unmeasured"."""
    reached_by: tuple[str, ...] = ()
    """A few of the changes that caused the case to be timed."""
    uncertainty: float | None = None
    """For a slowdown, the fraction by which it may exceed `ratio`."""
    clocks: Clocks | None = None
    """For a case that leaves work on the GPU, the time on the host and the time to completion."""
    share: float | None = None
    """For a case of a culprit, that commit's share of the whole slowdown."""


@dataclass(frozen=True, kw_only=True)
class CompareResult(Result):
    base: str
    head: str
    measured: bool
    cases: tuple[CaseEntry, ...]
    """Worst first."""
    stopped: str | None = None
    """What ended the run early: "the deadline", or a signal's name."""


@dataclass(frozen=True, kw_only=True)
class CulpritEntry:
    good: str
    bad: str
    subject: str
    ratio: float | None
    share: float | None
    untestable: tuple[str, ...]
    cases: tuple[CaseEntry, ...]


@dataclass(frozen=True, kw_only=True)
class BisectResult(Result):
    good: str
    bad: str
    comparisons: int
    culprits: tuple[CulpritEntry, ...]
    cases: tuple[CaseEntry, ...]
    """The comparison of the range's two ends, `good` and `bad`."""


@dataclass(frozen=True, kw_only=True)
class FindingEntry(_ChangedCase):
    machine: str
    good: str
    bad: str
    kind: str
    confirmed: bool
    fixed_by: str | None
    now: float | None = None
    ratio_now: float | None = None
    """`now` and `ratio_now` give the series' current level, if it has moved on from `after`."""
    ratio_left: float | None = None
    """How much of the slowdown remains, not counting later ones."""
    certainty: float = 1.0
    """The probability of a change, going by the stored values."""


@dataclass(frozen=True, kw_only=True)
class GroupEntry:
    good: str
    bad: str
    cases: tuple[str, ...]
    machines: tuple[str, ...]
    commits: int
    """The number of commits that may be to blame."""
    ratio_left: float | None
    """The `ratio_left` of the group's most important finding."""
    confirmed: bool


@dataclass(frozen=True, kw_only=True)
class RetiredEntry:
    name: str
    env: str
    machine: str
    note: str


@dataclass(frozen=True, kw_only=True)
class BudgetEntry:
    name: str
    env: str | None
    machine: str
    state: str
    commit: str | None
    value: float | None
    max: float | None
    min_gb_per_s: float | None
    note: str


@dataclass(frozen=True, kw_only=True)
class MarkerEntry:
    commit: str
    machine: str
    kind: str
    series: int
    text: str


@dataclass(frozen=True, kw_only=True)
class UnreadableEntry:
    path: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class CheckResult(Result):
    regressions: tuple[FindingEntry, ...]
    pending: tuple[FindingEntry, ...]
    yardstick: tuple[FindingEntry, ...]
    accepted: tuple[FindingEntry, ...]
    fixed: tuple[FindingEntry, ...]
    refuted: tuple[FindingEntry, ...]
    superseded: tuple[FindingEntry, ...]
    budgets: tuple[BudgetEntry, ...]
    markers: tuple[MarkerEntry, ...]
    series: int
    files: int
    unreadable: tuple[UnreadableEntry, ...]
    groups: tuple[GroupEntry, ...] = ()
    """The open findings by their causes, the most important first."""
    earlier: tuple[FindingEntry, ...] = ()
    retired: tuple[FindingEntry, ...] = ()
    retired_series: tuple[RetiredEntry, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CommitEntry:
    commit: str
    env: str
    anchor: str | None
    values: int
    failed: int
    skipped: int


@dataclass(frozen=True, kw_only=True)
class RunResult(Result):
    machine: str
    commits: tuple[CommitEntry, ...]
    releases: dict[str, str] = field(default_factory=dict)
    """Each version's commit. Only `releases` fills this in."""


@dataclass(frozen=True, kw_only=True)
class PublishResult(Result):
    folder: str
    """The folder that holds the site's index.html."""
