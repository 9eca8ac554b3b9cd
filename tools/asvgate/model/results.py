"""One result file as data: what one machine measured for one commit in one environment."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from asvgate.model.cases import case_name

_LONGEST_ENV_NAME = 127


class Reading(NamedTuple):
    """One case in one file. A tuple, since a long history has millions of them."""

    benchmark: str
    params: tuple[str, ...]
    value: float | None
    """As in asv, this is None for a failure, and NaN if the case was skipped or not selected."""
    version: str | None = None
    started_at: float | None = None
    """Milliseconds since 1970."""
    duration: float | None = None
    low: float | None = None
    """`low` and `high` are the 99% interval. Either may be infinite."""
    high: float | None = None
    q25: float | None = None
    q75: float | None = None
    number: float | None = None
    """Calls in a sample."""
    repeat: float | None = None
    samples: Sequence[float] | None = None
    profile: str | None = None

    @property
    def name(self) -> str:
        return case_name(self.benchmark, self.params)

    @property
    def has_value(self) -> bool:
        return self.value is not None and math.isfinite(self.value)

    @property
    def is_blank(self) -> bool:
        return self.value is not None and math.isnan(self.value)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 99% interval, if a finite one is stored."""
        if self.low is None or self.high is None or not math.isfinite(self.high - self.low):
            return None
        return self.low, self.high

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """A sort key: a value beats a failure, which beats a blank. Ties go to the newer."""
        return self.has_value, not self.is_blank, self.started_at or 0


@dataclass(frozen=True)
class ResultFile:
    commit: str
    env: str
    date: int
    """The commit's date, in milliseconds since 1970."""
    params: Mapping[str, Any]
    """The machine's record, the Python version and the requirements: asv's key for a series."""
    python: str
    readings: Mapping[str, Reading]
    """By case name."""
    requirements: Mapping[str, Any] = field(default_factory=dict)
    env_vars: Mapping[str, Any] = field(default_factory=dict)
    durations: Mapping[str, Any] = field(default_factory=dict)
    path: Path | None = field(default=None, compare=False)
    """Where it was read from."""

    @property
    def machine(self) -> str:
        return str(self.params["machine"])


def is_same_commit(first: str, second: str) -> bool:
    """Say whether two hashes name one commit. Either may be abbreviated."""
    return first.startswith(second) or second.startswith(first)


def result_path(results_dir: Path, machine: str, commit: str, env: str, digits: int = 8) -> Path:
    """Return the path that asv gives a result file. asv itself always uses 8 `digits`."""
    if len(env) > _LONGEST_ENV_NAME:
        env = "env-" + hashlib.md5(env.encode(), usedforsecurity=False).hexdigest()
    name = re.sub(r"[/\\\0]", "_", f"{commit[:digits]}-{env}.json")
    return results_dir / machine / name


@dataclass(frozen=True)
class Problem:
    """A file that could not be used."""

    path: Path
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"
