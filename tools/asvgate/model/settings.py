"""The settings as data. Field names are the file's keys, and annotations its types."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum

from asvgate.model.cases import GPU_MEMORY
from asvgate.model.numbers import Finite, change
from asvgate.model.samples import Clock
from asvgate.model.units import UNDIRECTED, is_rate

FORMAT = 1


class RunnerName(StrEnum):
    ASV = "asv"
    PYTEST = "pytest-benchmark"
    CODSPEED = "pytest-codspeed"
    PYPERF = "pyperf"
    DO_BENCH = "do_bench"

    @property
    def is_pytest(self) -> bool:
        return self in (RunnerName.PYTEST, RunnerName.CODSPEED)

    @property
    def distributions(self) -> tuple[str, ...]:
        """What an environment needs for it, beyond what asv and the project install."""
        return () if self in (RunnerName.ASV, RunnerName.DO_BENCH) else (self.value,)


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise ValueError(message)


def _require_pattern(pattern: str, key: str = "bench") -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{key} {pattern!r} is not a regular expression: {error}") from None


def require_threshold(threshold: float) -> None:
    _require(0 < threshold <= 1, f"threshold is a fraction (0.05 for 5%), not {threshold:g}")


SET_BETTER = (
    "it is not known which way is better, so a move either way counts: "
    'set `better` to "lower" or "higher" in a [[rule]] of asvgate.toml'
)


@dataclass(frozen=True)
class Criterion:
    """What counts as worse for one case."""

    threshold: float
    floor: float = 0.0
    """Differences up to this, in the case's unit, never count."""
    higher_is_better: bool = False
    is_directed: bool = True
    """If not, neither the case nor a rule says which way is better, and that is a guess."""

    @property
    def directions(self) -> list["Criterion"]:
        """The criteria that a case must meet so that a wrong guess cannot pass a slowdown."""
        reverse = replace(self, higher_is_better=not self.higher_is_better)
        return [self] if self.is_directed else [self, reverse]


@dataclass(frozen=True)
class Rule:
    bench: str
    threshold: Finite | None = None
    floor: Finite | None = None
    better: str | None = None
    gpu_memory: bool | None = None
    """Whether a comparison judges their peak GPU memory too."""
    history: bool | None = None
    """False leaves its cases out of the history's findings."""

    def __post_init__(self) -> None:
        _require_pattern(self.bench)
        if self.threshold is not None:
            require_threshold(self.threshold)
        _require(self.floor is None or self.floor >= 0, "floor cannot be negative")
        _require(self.better in (None, "lower", "higher"), "better is 'lower' or 'higher'")


@dataclass(frozen=True)
class Acceptance:
    """A slowdown that was meant: of one case, between two commits, up to a size."""

    case: str
    after: str
    """The last commit without the slowdown."""
    commit: str
    """A commit with it."""
    reason: str
    ratio: Finite | None = None
    """After / before; absent where the baseline was zero."""
    value: Finite | None = None
    """The accepted value itself, where there is no ratio."""
    uncertainty: Finite | None = None
    """The fraction by which the ratio may have been measured too kindly."""
    host_ratio: Finite | None = None
    complete_ratio: Finite | None = None
    """If the case leaves work on the GPU, the ratio of the clock that slowed less than `ratio`."""

    def __post_init__(self) -> None:
        _require(bool(self.reason.strip()), "reason cannot be empty")
        _require((self.ratio is None) != (self.value is None), "give either ratio or value")
        _require(self.ratio is None or self.ratio > 0, "ratio must be above zero")
        if self.uncertainty is not None:
            _require(self.ratio is not None, "uncertainty goes with ratio, not with value")
            _require(self.uncertainty >= 0, "uncertainty cannot be negative")
        for key in ("host_ratio", "complete_ratio"):
            if (ratio := getattr(self, key)) is not None:
                _require(self.ratio is not None, f"{key} goes with ratio, not with value")
                _require(ratio > 0, f"{key} must be above zero")

    def ratio_on(self, clock: Clock) -> float | None:
        return (self.host_ratio if clock == "host" else self.complete_ratio) or self.ratio

    @property
    def size(self) -> str:
        """`+30.0% give or take 2.1%`, or the value."""
        doubt = f" give or take {self.uncertainty:.1%}" if self.uncertainty else ""
        return (change(self.ratio) or f"{self.value:g}") + doubt


@dataclass(frozen=True)
class Budget:
    """An absolute limit for one case on one kind of machine."""

    machine: str
    case: str
    max: Finite | None = None
    """In the case's unit."""
    min_gb_per_s: Finite | None = None
    method: str = ""

    def __post_init__(self) -> None:
        limits = [limit for limit in (self.max, self.min_gb_per_s) if limit is not None]
        _require(len(limits) == 1, "give either max or min_gb_per_s")
        _require(limits[0] >= 0, "a budget cannot be negative")


@dataclass(frozen=True)
class Break:
    """A commit from which values do not compare with earlier ones."""

    commit: str
    reason: str
    bench: str = ""
    machine: str | None = None

    def __post_init__(self) -> None:
        _require_pattern(self.bench)


@dataclass(frozen=True)
class Note:
    """What a maintainer knows of the findings at one commit."""

    commit: str
    text: str
    link: str | None = None
    bench: str = ""

    def __post_init__(self) -> None:
        _require_pattern(self.bench)
        is_web = self.link is None or bool(re.fullmatch(r"https?://[^\s\"<>]+", self.link))
        _require(is_web, "link is an address that begins with https:// or http://")


@dataclass(frozen=True)
class Inherited:
    """What asv.conf.json says of regressions. A pattern may name a branch, as `NAME@BRANCH`."""

    thresholds: tuple[tuple[str, float], ...] = ()
    first_commits: tuple[tuple[str, str | None], ...] = ()
    branch: str = ""

    def threshold_of(self, name: str) -> float | None:
        """The loosest that matches, as in asv."""
        return max((each for key, each in self.thresholds if self._fits(key, name)), default=None)

    def starts_of(self, name: str) -> list[str | None]:
        """None leaves the case out."""
        return [commit for key, commit in self.first_commits if self._fits(key, name)]

    def _fits(self, pattern: str, name: str) -> bool:
        return any(re.search(pattern, each) for each in (name, f"{name}@{self.branch}"))


@dataclass(frozen=True)
class Settings:
    format: int = FORMAT
    threshold: float = 0.05
    time_budget: Finite | None = None
    """Seconds after which a comparison stops adding pairs. By default it grows with the suite."""
    paths: tuple[str, ...] = ()
    """Git pathspecs of all that can affect speed; empty means everything."""
    exclude: tuple[str, ...] = ()
    """Regular expressions for the cases that comparisons leave out."""
    pinned: str | None = None
    """The hardware model that measuring requires while ASVGATE_PIN is set."""
    peer: str | None = None
    """Measure only the benchmarks that declare this peer, if any does."""
    workers: int | None = None
    """Most worker processes alive at once; one a core by default."""
    max_builds: int = 8
    borrow: bool = False
    """Environments use the packages of the Python that runs asvgate, and install only the rest."""
    rule: tuple[Rule, ...] = ()
    accept: tuple[Acceptance, ...] = ()
    budget: tuple[Budget, ...] = ()
    break_: tuple[Break, ...] = ()
    note: tuple[Note, ...] = ()
    runner: RunnerName = RunnerName.ASV
    """The tool that the suite is written for."""
    runner_files: tuple[str, ...] = ()
    """Patterns, from `benchmark_dir`, for the files that the runner should run."""
    runner_args: tuple[str, ...] = ()
    """More arguments for pytest, or for each script."""
    inherited: Inherited = field(default=Inherited(), metadata={"is_key": False})
    flagged_threshold: float | None = field(default=None, metadata={"is_key": False})
    """`--threshold`, in place of the default and of asv's."""
    factor: float | None = field(default=None, metadata={"is_key": False})
    """asv's `--factor`, in place of `threshold`: a time that many times longer, or a rate lower."""

    def __post_init__(self) -> None:
        _require(self.format == FORMAT, f"format {self.format} needs another release of asvgate")
        require_threshold(self.threshold)
        for pattern in self.exclude:
            _require_pattern(pattern, "exclude")
        if self.factor is not None:
            _require(1 <= self.factor < 1e9, f"--factor is 1.1 for 10%, not {self.factor:g}")
        _require((self.time_budget or 0) >= 0, "time_budget cannot be negative")
        _require(self.workers is None or self.workers >= 1, "workers must be at least 1")
        _require(self.max_builds >= 3, "max_builds must be at least 3, which a bisect needs")

    def overridden(self, threshold: float | None, factor: float | None) -> "Settings":
        """By the command line. Rules still hold."""
        flagged = replace(self, flagged_threshold=threshold, factor=factor)
        if threshold is None:
            return flagged
        return replace(
            flagged, threshold=threshold, inherited=replace(self.inherited, thresholds=())
        )

    def gates_gpu_memory(self, name: str) -> bool:
        said = [r for r in self.rule if r.gpu_memory is not None and re.search(r.bench, name)]
        return bool(said and said[-1].gpu_memory)

    def is_left_out(self, name: str) -> bool:
        """Of the history's findings, by the last rule that says."""
        said = [r.history for r in self.rule if r.history is not None and re.search(r.bench, name)]
        return said[-1:] == [False]

    def criterion(self, name: str, unit: str) -> Criterion:
        """Rules apply in order, so a later one overrides what it names of an earlier one."""
        threshold, floor, higher = None, 0.0, is_rate(unit)
        is_directed = not unit.endswith(UNDIRECTED)
        for rule in self.rule:
            own = name.removesuffix(GPU_MEMORY) if rule.gpu_memory else name
            if re.search(rule.bench, name) or re.search(rule.bench, own):
                threshold = threshold if rule.threshold is None else rule.threshold
                floor = floor if rule.floor is None else rule.floor
                higher = higher if rule.better is None else rule.better == "higher"
                is_directed |= rule.better is not None
        if threshold is None and self.factor is not None:
            threshold = 1 - 1 / self.factor if higher else self.factor - 1
        if threshold is None:
            threshold = self.inherited.threshold_of(name) or self.threshold
        return Criterion(threshold, floor, higher, is_directed)
