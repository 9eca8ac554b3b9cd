"""What a result file has no room for: the records of the sidecar."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from asvgate.model.explanation import Explanation
from asvgate.model.numbers import Finite

Positive = Annotated[float, Meta(gt=0, le=1e300)]
SAMPLING, MEANS, MEDIANS = "samples", "means", "medians"
"""The condition that says how a batch pooled its turns. One that lacks it took their medians."""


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
    """Without one, the record stands for every case that started after it."""
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """Case names by reason."""
    failed: dict[str, list[str]] = field(default_factory=dict)
    disturbed: dict[str, list[str]] = field(default_factory=dict)
    """These have values, but the GPU was throttled or shared."""
    versions: dict[str, str] = field(default_factory=dict)
    """Of each benchmark that failed or was skipped, since a result file may keep an older one."""


@dataclass(frozen=True, kw_only=True)
class Batch(_Record):
    """Commits were measured in turns, so that the host treated them alike."""

    id: str
    anchor: str | None = None
    """A commit that was already recorded, and was measured again among them."""
    cases: dict[str, Finite | None]
    """For each case, the anchor's value in this batch over its recorded value."""
    ranges: dict[str, tuple[Positive, Positive]] = field(default_factory=dict)
    """The same for its lowest and highest process, where those differ past the threshold."""
    units: dict[str, list[str]] = field(default_factory=dict)
    """Benchmark names by unit."""
    former_units: dict[str, str] = field(default_factory=dict)
    """For a benchmark whose unit changes with this batch, the one that it had."""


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
    """With `before`, what the pairs read."""
    explanation: Explanation | None = None


@dataclass(frozen=True, kw_only=True)
class Displaced(_Record):
    """A value that gave way to a newer one, or to a new version. It is kept, and not judged."""

    commit: str
    case: str
    version: str | None = None
    value: Finite
    samples: list[Finite]


Record = Measured | Batch | Confirmation | Displaced
