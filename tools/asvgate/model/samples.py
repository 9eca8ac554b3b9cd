"""Measurements, failures and requests for more rounds, as plain data."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any, Literal

from asvgate.model.cases import Case

Clock = Literal["host", "complete"]
"""The time that the suite's runner reads, and the time until the GPU has done the work."""


@dataclass(frozen=True)
class Measurement:
    """One case in one process."""

    samples: tuple[float, ...]
    number: int
    """The number of calls in each sample."""
    mean: float | None = None
    """The mean over all the calls of a full-length run, including rare slow ones."""
    complete: "Measurement | None" = None
    """The times until the GPU finished, if the case uses one. The other fields time the host."""

    @property
    def value(self) -> float:
        return statistics.median(self.samples)


class Fault(Enum):
    ERROR = auto()
    TIMEOUT = auto()
    MISSING_MODULE = auto()
    OUT_OF_MEMORY = auto()
    SKIP = auto()
    UNKNOWN_PARAMETERS = auto()
    """The side has the benchmark, but not with these parameters."""
    UNMATCHED_PARAMETERS = auto()
    """The side may have these parameters under another name, but no match could be made."""
    CONTESTED = auto()
    """Several processes write their `setup` or `setup_cache` data to the same path."""
    POSTPONED = auto()
    """Its first call took so long that it was interrupted, to let other cases go first."""


@dataclass(frozen=True)
class Failure:
    """Why a side has no value for a case."""

    reason: str
    cause: Fault = Fault.ERROR
    output: str = ""
    at_import: bool = False
    on_device: bool = False
    """The process may have been using the GPU."""

    @property
    def kind(self) -> str:
        """The error's class, such as `OSError`."""
        return self.reason.partition(":")[0]

    @property
    def skipped(self) -> bool:
        return self.cause in (Fault.SKIP, Fault.UNKNOWN_PARAMETERS, Fault.UNMATCHED_PARAMETERS)


class Isolation(IntEnum):
    """How well a case is isolated from others. Each level costs more than the one before."""

    REUSED = 0
    """Its workers may have run other cases."""
    FORK = 1
    """Its workers run no other case, but may be forks of an interpreter that imported the suite."""
    NEW_INTERPRETER = 2
    ONE_PAIR = 3
    """Its workers are new interpreters, and no other pair is alive."""
    ONE_PROCESS = 4
    """Its workers are new interpreters, and the sides run one after the other."""
    NO_PARENTS = 5
    """No parent is alive either, since one keeps what its imports took, such as a port."""


@dataclass(frozen=True)
class Round:
    """One process for each side, sampled in turns. Any two of its sides make a pair."""

    sides: tuple[Measurement | None, ...]
    """Each side's measurement, or None if that side failed."""
    origin: int
    """Identifies the parent processes of its workers. Forks of one parent are correlated."""
    data: int
    """Identifies its `setup_cache` result, which may be random. Most origins have their own."""
    isolation: Isolation = Isolation.NEW_INTERPRETER
    is_full: bool = True
    """Each process made at least as many calls as one of the suite's own runner would."""
    disturbance: str = ""
    """What else affected the GPU meanwhile."""


@dataclass(frozen=True)
class Evidence:
    """All that is known of one case so far. Sides are numbered as the builds were given."""

    rounds: tuple[Round, ...] = ()
    failures: Mapping[int, Failure] = field(default_factory=dict)
    own_copies: frozenset[int] = frozenset()
    """The sides that run their own commit's copy of the benchmark."""
    notes: tuple[str, ...] = ()
    is_abandoned: bool = False
    """BASE fails too often for more rounds to be worth trying."""

    @property
    def disturbance(self) -> str:
        return next((each.disturbance for each in self.rounds if each.disturbance), "")

    def readings(self, side: int) -> list[Measurement]:
        return [reading for each in self.rounds if (reading := each.sides[side]) is not None]


class Priority(IntEnum):
    """The most urgent comes first."""

    REQUIRED = 0
    """The round is taken even after the time budget is spent."""
    IN_DOUBT = 1
    """The run cannot pass without it."""
    OPTIONAL = 2
    REDUNDANT = 3
    """Changes that reach its case have already failed the run, through another case."""
    MARGINAL = 4
    """It could only show a slowdown that is barely past the threshold."""


@dataclass(frozen=True)
class Need:
    """The rounds that a case needs next: one from each of these origins."""

    origins: tuple[int, ...]
    isolation: Isolation = Isolation.FORK
    """The lowest level of isolation that is acceptable."""
    is_full: bool = True
    priority: Priority = Priority.REQUIRED
    own_data: bool = False
    """Each origin must run `setup_cache` for itself, however slow that is."""
    confirms: bool = False
    """These are the few rounds that stand between a slowdown and its verdict."""


def fault_in(samples: list[Any], case: Case) -> Failure | None:
    """Return a Failure if a sample is invalid. A time of zero would look like a huge gain."""
    if not samples:
        return Failure("it returned no samples")
    for sample in samples:
        if not isinstance(sample, int | float):
            return Failure(f"it returned {sample!r:.80}, which is not a number")
        if math.isnan(sample) and case.benchmark.get("type") != "time":
            return Failure("it returned nan", Fault.SKIP)
        if case.unit == "seconds" and not 0 < sample < math.inf:
            return Failure(f"invalid timing sample {sample!r}: a time is finite and above zero")
        if not math.isfinite(sample):
            return Failure(f"it returned {sample!r}")
    return None
