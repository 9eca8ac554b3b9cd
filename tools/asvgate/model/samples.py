"""What sampling yields, as plain data."""

import math
import statistics
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from asvgate.model.cases import Case

LONG_RUN_SECONDS = 0.026
"""Of calls. Whatever comes back within 25 ms shows in a run this long."""
IN_SHARED_DATA = "preparing its data: "
UNKNOWN_PARAMETERS = "it does not have these parameters"


@dataclass(frozen=True)
class Measurement:
    """One case in one process."""

    samples: tuple[float, ...]
    number: int
    """Calls behind each sample."""
    mean: float | None = None
    """The seconds a call over the whole of a long run, rare slow calls included."""

    @property
    def value(self) -> float:
        return statistics.median(self.samples)


@dataclass(frozen=True)
class Failure:
    """Why a side has no value for a case."""

    reason: str
    skipped: bool = False
    output: str = ""
    at_import: bool = False

    @property
    def is_timeout(self) -> bool:
        return self.reason.removeprefix(IN_SHARED_DATA).startswith("timed out")

    @property
    def lacks_a_module(self) -> bool:
        reason = self.reason.removeprefix(IN_SHARED_DATA)
        return reason.startswith(("ImportError", "ModuleNotFoundError"))


class Fidelity(IntEnum):
    """How near a round's processes came to those of the suite's own runner."""

    HOSTED = 0
    """They had run other cases."""
    FIRST = 1
    """They had not, but may be forks, and were warmed up briefly."""
    FAITHFUL = 2


@dataclass(frozen=True)
class Round:
    """One process a side, sampled in turns."""

    sides: tuple[Measurement | None, ...]
    """None for a side that failed."""
    origin: int
    """Rounds with the same one come from the same interpreters, and share their luck."""
    draw: int
    """As `origin`, for data that the case was given."""
    fidelity: Fidelity = Fidelity.FIRST


@dataclass(frozen=True)
class Wish:
    """What a case's next rounds should be like."""

    rounds: int
    seconds: float = 0.0
    """Of calls in each process, for a mean."""
    independent: bool = False
    """Each from an origin and a draw that the case has not had."""
    fidelity: Fidelity = Fidelity.HOSTED
    """The least that will do."""
    once: bool = False
    """`seconds` is asked of the first round alone."""


@dataclass
class Evidence:
    """All that is known of one case so far. Sides are numbered as the builds were given."""

    rounds: list[Round] = field(default_factory=list)
    failures: dict[int, Failure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    disturbance: str = ""
    """Set if something else kept affecting the GPU; no commit may then be blamed."""
    is_abandoned: bool = False
    """A side fails too often for more rounds to be worth trying."""

    def readings(self, side: int) -> list[Measurement]:
        return [reading for each in self.rounds if (reading := each.sides[side]) is not None]

    def is_whole(self, taken: Round) -> bool:
        return all(each or side in self.failures for side, each in enumerate(taken.sides))


def paired(before: Measurement, after: Measurement) -> tuple[float, float]:
    """One pair of processes as two values with the usual ratio of neighbouring samples.

    Neighbours were taken a few milliseconds apart, so whatever the host was doing cancels. The mean
    of their middle half is steadier than their median, and as deaf to a few interruptions.
    """
    if (ratios := log_ratios(before, after)) is None:
        return before.value, after.value
    trim = outer_quarter(len(ratios))
    middle = statistics.fmean(ratios[trim : len(ratios) - trim])
    return before.value, before.value * math.exp(middle)


def log_ratios(before: Measurement, after: Measurement) -> list[float] | None:
    """Of neighbouring samples, in order of size; None if they cannot be matched."""
    if len(before.samples) != len(after.samples) or min(before.samples + after.samples) <= 0:
        return None
    return sorted(math.log(b / a) for a, b in zip(before.samples, after.samples, strict=True))


def outer_quarter(count: int) -> int:
    return (count + 2) // 4 if count > 2 else 0


def fault_in(samples: list[Any], case: Case) -> Failure | None:
    """Refuses what is not a measurement: a zero time would otherwise read as a huge gain."""
    if not samples:
        return Failure("it returned no samples")
    for sample in samples:
        if not isinstance(sample, int | float):
            return Failure(f"it returned {sample!r:.80}, which is not a number")
        if math.isnan(sample) and case.benchmark.get("type") != "time":
            return Failure("it returned nan", skipped=True)
        if case.unit == "seconds" and not 0 < sample < math.inf:
            return Failure(f"invalid timing sample {sample!r}: a time is finite and above zero")
        if not math.isfinite(sample):
            return Failure(f"it returned {sample!r}")
    return None
