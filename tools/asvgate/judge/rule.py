"""The decision rule. docs/method.md gives its reasons and its measured error rates."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from asvgate.judge.criterion import judge_values
from asvgate.judge.intervals import centre, clearing_interval, interval
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Decision, Estimate, Verdict

FEWEST_PAIRS = 4
MOST_PAIRS = 48
SUITE_RISK = 0.004
"""Bounds the chance that any unchanged case's interval ever clears zero, over all looks."""
MISS_RISK = 0.01
"""The chance, at one look, of calling a slowdown of exactly the threshold the same."""
_LUCK_RISK = 0.001
_SIZE_RISK = 0.025


def pairs_to_blame(family: int) -> int:
    """The fewest pairs on which a change is believed, in a suite of `family` cases.

    Where each process lands on one of two levels, a pair is unlucky one time in four, and a run
    of unlucky pairs has no scatter to give it away.
    """
    return math.ceil(math.log(family / _LUCK_RISK, 4))


def decide(
    pairs: Sequence[tuple[float, float]], criterion: Criterion, family: int, noise: float = 0.0
) -> Decision:
    """Judge (before, after) values, each from a pair of fresh processes.

    `noise` is the standard deviation of a pair's log ratio by its own samples, if that is known.
    """
    if not pairs:
        return Decision(Verdict.UNDECIDED)
    scale = Axis.of(pairs, criterion)
    changes = [scale.worsening(*pair) for pair in pairs]
    count, typical = len(changes), centre(changes)
    reads = scale.reads(typical)
    needed = pairs_to_blame(family)
    alarming = reads is Verdict.SLOWER and min(changes) > 0
    if count < FEWEST_PAIRS:
        return Decision(Verdict.UNDECIDED, scale.estimate(typical, None, count), alarming=alarming)
    # The looks from `needed` pairs to the most get shares of the risk that add up to one.
    share = 1 / count / math.log((MOST_PAIRS + FEWEST_PAIRS + 0.5) / (needed - 0.5))
    strict = interval(changes, SUITE_RISK / family * share)
    if count >= needed and reads is Verdict.SLOWER and strict[0] > 0:
        estimate = scale.estimate(typical, strict, count)
        if scale.logarithmic:
            reach = clearing_interval(changes, _SIZE_RISK)[1] - typical
            estimate = replace(estimate, uncertainty=math.expm1(min(max(reach, 0), 700)))
        return Decision(Verdict.SLOWER, estimate, settled=True)
    if count >= needed and reads is Verdict.FASTER and strict[1] < 0:
        return Decision(Verdict.FASTER, scale.estimate(typical, strict, count), settled=True)
    lenient = clearing_interval(changes, MISS_RISK, noise)
    if scale.reads(lenient[1]) is Verdict.SLOWER:
        estimate = scale.estimate(typical, strict, count)
        return Decision(Verdict.UNDECIDED, estimate, count >= MOST_PAIRS, alarming)
    promising = reads is Verdict.FASTER
    settled = not promising or count >= 2 * needed
    second, worst = sorted(changes)[-2:]
    is_lone = scale.reads(worst / 3) is Verdict.SLOWER and scale.reads(second) is not Verdict.SLOWER
    lone = scale.estimate(worst, None, 1).ratio if is_lone else None
    estimate = scale.estimate(typical, lenient, count)
    return Decision(Verdict.SAME, estimate, settled, promising=promising, outlier=lone)


@dataclass(frozen=True)
class Axis:
    """Log ratios, or plain differences once a value is zero or negative. Worse is upward."""

    before: float
    logarithmic: bool
    sign: int
    criterion: Criterion

    @classmethod
    def of(cls, pairs: Sequence[tuple[float, float]], criterion: Criterion) -> "Axis":
        before = statistics.median(first for first, _ in pairs)
        sign = -1 if criterion.higher_is_better else 1
        return cls(before, min(map(min, pairs)) > 0, sign, criterion)

    def reads(self, worsening: float) -> Verdict:
        return judge_values(self.criterion, self.before, self._after(worsening))

    def worsening(self, before: float, after: float) -> float:
        return self.sign * (
            math.log(after) - math.log(before) if self.logarithmic else after - before
        )

    def estimate(self, typical: float, bounds: tuple[float, float] | None, count: int) -> Estimate:
        if bounds:
            typical = min(max(typical, bounds[0]), bounds[1])
        after = self._after(typical)
        if not self.before:
            return Estimate(self.before, after, pairs=count)
        low, high = sorted(self._after(b) / self.before for b in bounds) if bounds else (None, None)
        return Estimate(self.before, after, after / self.before, low, high, count)

    def _after(self, worsening: float) -> float:
        step = self.sign * worsening
        return self.before * math.exp(min(step, 700)) if self.logarithmic else self.before + step
