"""What a kind of suite has to provide: discover, open, sample and close."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

SHORTEST_RUN_SECONDS = 0.025
"""Of calls that are timed in a full-length run, even if the suite's runner would time fewer."""


class Skip(Exception):
    """The case does not apply here. `cause` is the name of a `Fault`."""

    def __init__(self, reason: str, cause: str = "SKIP") -> None:
        super().__init__(reason)
        self.cause = cause


class Reported(Exception):
    """A failure that needs no traceback. `report` is the runner's own account of it, if any."""

    def __init__(self, reason: str, report: str = "") -> None:
        super().__init__(reason)
        self.report = report


class Place(NamedTuple):
    """Where a side's copy of the project lies."""

    tree: str
    suite: str
    temporary: str


class Found(NamedTuple):
    """A benchmark, and what the scheduler has to know before it opens one of its cases."""

    entry: dict[str, Any]
    """For benchmarks.json."""
    module: str = ""
    """The part of the suite that its runner would import for it; empty for all."""
    timeout: float | None = None
    shared: str | None = None
    """Names data that is made once, by `Runner.share`, for all benchmarks with the same name."""
    shared_timeout: float | None = None
    tidy: bool = False
    """It declares that it leaves nothing behind, so others like it may follow in its process."""
    whole_process: bool = False
    """Its value takes in all that the process did since it started, as a peak of memory does."""
    fingerprints: dict[str, dict[str, str]] | None = None
    """Of the parameters that are named by position; see `positional_ids`."""
    higher_is_better: bool | None = None
    """If the runner knows, which is more than the unit's name may tell."""
    is_ratio: bool = False
    """Its value sets times against each other, so that it may be better either way."""


class Contents(NamedTuple):
    benchmarks: list[Found]
    left_out: Sequence[str] = ()
    """The names of benchmarks that the project's own settings deselect."""


class Choice(NamedTuple):
    """One case of a benchmark."""

    name: str
    params: list[str]
    """As `discover` spelt them."""
    position: Sequence[int] | None = None
    """Its index among the benchmark's cases, and their number. They replace `params` where no
    two processes spell those alike."""
    whole: bool = False
    """The one sample is to be a whole measurement, taken exactly as the suite's runner does."""
    fingerprints: dict[str, dict[str, str]] | None = None
    """As `Found.fingerprints`."""
    waits: bool = True
    """For the GPU, around each sample."""


class RunLength(NamedTuple):
    """What the suite's own runner does with a case in one process."""

    warm_up: float = 0.0
    """The seconds of calls that it throws away first."""
    seconds: float = 0.0
    """Those that it then times, at least."""
    timings: int = 1
    """The timings that it takes, at least, unless they outlast `max_time`."""
    max_time: float = math.inf


class Traits(NamedTuple):
    """How an open case may be sampled."""

    kind: str = "time"
    repeatable: bool = True
    """If not, it gives one sample, and nothing may have run before it in its process."""
    timings: int | None = None
    """Only this many count, from the very first call on."""
    warm_up: float | None = 0.0
    """The seconds of calls that it asks for before any counts; None for not even one call."""
    run: RunLength = RunLength()
    sample_seconds: float | None = None
    """The length of a sample, if it asks for one."""
    resets: bool = False
    """Every sample starts with untimed work, such as a setup, which `prepare` can do early."""
    looped: bool = True
    """A sample's count is the calls in one timing. Otherwise it is a number of timings."""
    conversion: tuple[float, int] = (1.0, 1)
    """A factor and a power. The case's value is `factor * seconds ** power`, as for a rate."""


class Sample(NamedTuple):
    values: list[Any]
    """For a timing one value: the seconds of a typical call."""
    number: int = 1
    """The calls in one timing, as asv stores it."""
    calls: int = 1
    seconds: float | None = None
    """Of all the calls together; None where the case does not let us see them."""
    tail: float = 0.0
    """The seconds for which the GPU then went on with their work."""


class Body(Protocol):
    """A case that is set up."""

    traits: Traits

    def sample(self, count: int) -> Sample: ...

    def prepare(self) -> None:
        """Do now the untimed work with which the next sample would start."""
        return

    def call(self, around: Callable[[], AbstractContextManager[Any]], number: int = 1) -> Any:
        """Run the timed part alone inside `around()`, for a tracer."""


class Runner(Protocol):
    """A module for a kind of suite has one class like this, named `RUNNER`."""

    def __init__(self, place: Place, settings: dict[str, Any]) -> None: ...

    def preload(self, modules: Sequence[str]) -> None:
        """Import some `Found.module`s, for the workers that are forked afterwards."""

    def discover(self) -> Contents: ...

    def share(self, name: str) -> None:
        """Leave this benchmark's shared data in the working directory, where it will be opened."""

    def open(self, choice: Choice, hold: Callable[[Body], None]) -> None:
        """Set the case up, call `hold`, which samples it, and then close it. May raise `Skip`."""
