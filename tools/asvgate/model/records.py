"""The records of the sidecar, which hold what asv's result files cannot."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from asvgate.model.explanation import Explanation
from asvgate.model.numbers import Finite

Positive = Annotated[float, Meta(gt=0, le=1e300)]
SAMPLING, MEANS, MEDIANS = "samples", "means", "medians"
"""The condition that says how a batch pooled each turn's samples. If absent, it took medians."""


@dataclass(frozen=True, kw_only=True)
class _Record:
    machine: str
    env: str
    at: int
    """Milliseconds since 1970."""


@dataclass(frozen=True, kw_only=True)
class Measured(_Record):
    """A commit was about to be measured, under these conditions."""

    commit: str
    conditions: dict[str, str]
    batch: str | None = None
    """The batch's id. Without one, the record applies to every case that started after it."""
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """Case names by reason."""
    failed: dict[str, list[str]] = field(default_factory=dict)
    disturbed: dict[str, list[str]] = field(default_factory=dict)
    """The cases that have values, but were measured while the GPU was throttled or shared."""
    versions: dict[str, str] = field(default_factory=dict)
    """The version of each failed or skipped benchmark. The result file may hold an older one."""


@dataclass(frozen=True, kw_only=True)
class Batch(_Record):
    """Several commits were measured in turns, so that the host's drift affected them alike."""

    id: str
    anchor: str | None = None
    """A commit that was already recorded, and was measured again among them."""
    cases: dict[str, Finite | None]
    """For each case, the anchor's value in this batch divided by its recorded value."""
    ranges: dict[str, tuple[Positive, Positive]] = field(default_factory=dict)
    """That ratio for the lowest and the highest process, if they differ by over the threshold."""
    units: dict[str, list[str]] = field(default_factory=dict)
    """Benchmark names by unit."""
    former_units: dict[str, str] = field(default_factory=dict)
    """The previous unit of each benchmark whose unit changes with this batch."""


@dataclass(frozen=True, kw_only=True)
class Confirmation(_Record):
    """A paired comparison settled whether a case got worse from one commit to another."""

    case: str
    version: str | None = None
    good: str
    bad: str
    measured: list[str]
    """The two commits that were compared: `good` and `bad`, or two near them."""
    threshold: Finite
    slower: bool
    ratio: Finite | None = None
    before: Finite | None = None
    after: Finite | None = None
    """`before` and `after` are the values that the pairs measured."""
    explanation: Explanation | None = None


@dataclass(frozen=True, kw_only=True)
class Displaced(_Record):
    """A value that was replaced by a newer value or version. It is kept, but not judged."""

    commit: str
    case: str
    version: str | None = None
    value: Finite
    samples: list[Finite]


Record = Measured | Batch | Confirmation | Displaced
