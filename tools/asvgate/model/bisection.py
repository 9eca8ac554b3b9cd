"""What a bisect found, as plain data."""

from dataclasses import dataclass, field

from asvgate.model.verdicts import CaseResult, Verdict


@dataclass(frozen=True)
class Culprit:
    good: str
    bad: str
    result: CaseResult
    """The comparison of `good` with `bad`, from new pairs that the search did not use."""
    between: tuple[str, ...] = ()
    """Commits in the range that could not be tested."""


@dataclass
class Bisection:
    good: str
    bad: str
    ends: list[CaseResult] = field(default_factory=list)
    culprits: list[Culprit] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    comparisons: int = 0


def is_worse(result: CaseResult) -> bool:
    broke = result.verdict is Verdict.FAILED and result.estimate.before is not None
    return broke or result.verdict is Verdict.SLOWER
