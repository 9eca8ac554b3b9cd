"""A comparison's result, as plain data."""

from dataclasses import dataclass
from enum import StrEnum

from asvgate.model.cases import Case
from asvgate.model.errors import Exit
from asvgate.model.explanation import Explanation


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
    """The fraction by which a slowdown may well be larger, by its pairs or their means."""


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    estimate: Estimate = Estimate()
    settled: bool = False
    """More pairs would not be worth their time."""
    alarming: bool = False
    """Every pair so far is slower, so it must not pass for lack of time."""
    promising: bool = False
    """It is no slower and reads faster, which the pairs do not prove."""
    outlier: float | None = None
    """The ratio of a slow pair that the others did not bear out."""
    by_mean: bool = False
    """It rests on the mean of long runs, since the typical call says otherwise."""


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

    @property
    def was_compared(self) -> bool:
        return self.verdict in _COMPARED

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
    """How many lie after `base`, up to `head`."""
    labels: tuple[str, ...] = ()
    """What to call `base` and `head`, if not by their hashes."""
    proposed: tuple[str, str] | None = None
    """A pull request's fork point and tip, where `head` is a trial merge that only GitHub has."""
    suspects: int = 0
    """How many undecided cases read past their threshold, or have no reading."""
    quick: bool = False
    """Each case ran once a side, so only failures count."""

    @property
    def is_inconclusive(self) -> bool:
        """Whether the lack of a slower case says little."""
        counting = [result for result in self.results if result.gates] or self.results
        decided = any(r.was_compared and r.verdict is not Verdict.UNDECIDED for r in counting)
        return not self.unchanged and (self.suspects > 0 or not decided)

    def status(self, strict: bool) -> Exit:
        results, strict = self.results, strict and not self.quick
        # A case that BASE could not run at all leaves nothing to compare, and nothing to hide.
        fixed = not strict and any(result.verdict is Verdict.FIXED for result in results)
        judged = self.unchanged or fixed or any(result.was_compared for result in results)
        doubtful = strict and any(r.verdict in _UNANSWERED and r.gates for r in results)
        return Exit.of(
            regressed=any(result.is_regression for result in results),
            unmeasured=doubtful or not judged or any(result.is_lost for result in results),
        )
