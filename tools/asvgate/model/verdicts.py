"""A comparison's result, as plain data."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from asvgate.model.cases import Case
from asvgate.model.errors import Exit
from asvgate.model.explanation import Explanation
from asvgate.model.footprints import Change
from asvgate.model.samples import Clock


class Verdict(StrEnum):
    """Worst first."""

    SLOWER = "slower"
    FAILED = "failed"
    UNDECIDED = "undecided"
    ACCEPTED = "accepted"
    FASTER = "faster"
    FIXED = "fixed"
    NEW = "new"
    REMOVED = "removed"
    SAME = "same"
    UNAFFECTED = "unaffected"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Estimate:
    before: float | None = None
    after: float | None = None
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    """`low` and `high` bound the ratio, at the confidence on which the verdict rests."""
    pairs: int = 0
    uncertainty: float | None = None
    """The fraction by which a slowdown may exceed `ratio`, going by its interval or its means."""

    @property
    def values(self) -> tuple[float, float]:
        """Before and after, with zero for one that is missing."""
        return self.before or 0.0, self.after or 0.0


@dataclass(frozen=True)
class Clocks:
    """The two estimates of a case that leaves work on the GPU. The worse one is reported."""

    host: Estimate
    """The time on the host, as the suite's runner measures it."""
    complete: Estimate
    """The time until the GPU has finished the work."""
    worse: Clock


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    estimate: Estimate = Estimate()
    alarming: bool = False
    """The estimate is past the threshold, and every observation is slower."""
    tolerable: bool = False
    """Undecided, but estimated within the threshold, with three times the threshold ruled out."""
    marginal: bool = False
    """Undecided, with 1.5 times the threshold ruled out."""
    clocks: Clocks | None = None


class Doubt(Enum):
    """Why an undecided case keeps a run from passing."""

    NOISY = auto()
    UNMEASURED = auto()


_UNANSWERED = (Verdict.UNDECIDED, Verdict.REMOVED)
_COMPARED = (Verdict.SLOWER, Verdict.UNDECIDED, Verdict.ACCEPTED, Verdict.FASTER, Verdict.SAME)


@dataclass(frozen=True)
class CaseResult:
    case: Case
    env: str
    verdict: Verdict
    estimate: Estimate = Estimate()
    note: str = ""
    output: str = ""
    gates: bool = True
    """False for a yardstick: a peer library whose pin did not move."""
    explanation: Explanation | None = None
    doubt: Doubt | None = None
    ran_own_copy: bool = False
    """BASE could not run HEAD's copy of the benchmark."""
    reached_by: tuple[Change, ...] = ()
    """The changes that caused it to be timed, if the run selected its cases."""
    clocks: Clocks | None = None

    @property
    def was_compared(self) -> bool:
        return self.verdict in _COMPARED

    @property
    def severity(self) -> tuple[int, bool]:
        """A sort key that puts the worst result first."""
        return list(Verdict).index(self.verdict), self.doubt is None

    @property
    def is_regression(self) -> bool:
        return self.verdict is Verdict.SLOWER and self.gates

    @property
    def is_lost(self) -> bool:
        """It fails on HEAD, or has a value on BASE and is skipped on HEAD."""
        newly_skipped = self.verdict is Verdict.SKIPPED and self.estimate.before is not None
        return self.verdict is Verdict.FAILED or newly_skipped


@dataclass(frozen=True)
class Comparison:
    base: str
    head: str
    results: tuple[CaseResult, ...]
    notices: tuple[str, ...] = ()
    unchanged: bool = False
    """Nothing that can affect speed differs, so nothing was measured."""
    commits: int = 1
    """The number of commits after `base`, up to and including `head`."""
    labels: tuple[str, ...] = ()
    """What to call `base` and `head`, if not by their hashes."""
    proposed: tuple[str, str] | None = None
    """A pull request's fork point and tip, where `head` is a trial merge that only GitHub has."""
    quick: bool = False
    """Each case ran once on each side, so only failures count."""
    stopped: str = ""
    """What ended the run early, such as "the deadline"."""
    is_selective: bool = False
    """Only the cases that the change can reach were to be timed."""
    dry_run: bool = False
    """The cases were selected, but none was timed."""
    unreached: tuple[str, ...] = ()
    """The changed functions that none of the cases reaches."""
    listed: tuple[int, int] = (0, 0)
    """The number and a checksum of the cases that were asked for, over all shards."""
    is_shard: bool = False
    """This covers only a part of the cases, so having nothing to compare is no error."""
    missing_shards: int = 0

    @property
    def doubts(self) -> set[Doubt]:
        return {each.doubt for each in self.results if each.doubt and each.gates}

    @property
    def is_incomplete(self) -> bool:
        """Whether a case fails on HEAD, or there was nothing to compare."""
        # A fixed case counts as judged: BASE could not run it, so it cannot hide a slowdown.
        cleared = (Verdict.FIXED, Verdict.UNAFFECTED)
        judged = any(each.was_compared or each.verdict in cleared for each in self.results)
        is_lost = bool(self.missing_shards) or any(each.is_lost for each in self.results)
        return is_lost or not (judged or self.unchanged or self.is_shard)

    def status(self, strict: bool = False, allow_inconclusive: bool = False) -> Exit:
        """Return the exit status. It is 0 only if every case that both commits have was cleared."""
        results = self.results
        doubts = self.doubts - ({Doubt.NOISY} if allow_inconclusive else set())
        compared = (
            self.unchanged
            or self.is_shard
            or any(each.was_compared or each.verdict is Verdict.UNAFFECTED for each in results)
        )
        unanswered = not compared or any(r.verdict in _UNANSWERED and r.gates for r in results)
        return Exit.of(
            regressed=any(each.is_regression for each in results),
            unmeasured=self.is_incomplete
            or bool(doubts)
            or (strict and not (self.quick or self.dry_run) and unanswered),
        )
