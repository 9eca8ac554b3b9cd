"""The group-sequential test: Tukey and McLaughlin's trimmed t test, at a few fixed looks.

docs/method.md states it in full, with its measured error rates.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.special import bdtrc, stdtrit

from asvgate.judge.criterion import is_worse, judge_values, scaled
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Decision, Estimate, Verdict

Pair = tuple[float, float]
"""A value before, and one after."""

LOOKS = {4: 4, 6: 6, 8: 6, 12: 6, 18: 6, 24: 8, 36: 12, 48: 24}
"""The numbers of pairs at which a case is tested, and the origins over which they are spread."""
FEWEST_PAIRS, MOST_PAIRS = min(LOOKS), max(LOOKS)
MOST_ORIGINS = LOOKS[MOST_PAIRS]
FALSE_ALARM_RISK = 0.01
"""The chance that any unchanged case's interval ever clears zero, in any statistic."""
MISS_RISK = 0.025
"""The chance, at one look, of calling a slowdown of exactly the threshold the same."""
STATISTICS = 3
_ONE_TRIMMED_IN = 6
_BIMODAL_RISK = 0.001
_SIZE_RISK = 0.025


def decide(observations: Sequence[Pair], criterion: Criterion, family: int) -> Decision:
    """One look at independent observations of a case, in a suite of `family` cases."""
    if not observations:
        return Decision(Verdict.UNDECIDED)
    scale = Scale.of(observations, criterion)
    changes = sorted(scale.change(*each) for each in observations)
    count, centre = len(changes), trimmed_mean(changes)
    reads = scale.reads(centre)
    is_alarming = reads is Verdict.SLOWER and changes[0] > 0
    if count < FEWEST_PAIRS:
        return Decision(Verdict.UNDECIDED, scale.estimate(centre), is_alarming)

    strict = half_width(changes, FALSE_ALARM_RISK / (family * len(LOOKS) * STATISTICS))
    agreeing = sum(each / centre > 0.5 for each in changes) if centre else 0
    is_significant = abs(centre) > strict and _outlasts_luck(agreeing, count, family)
    if reads is not Verdict.SAME and is_significant:
        estimate = scale.estimate(centre, strict)
        if reads is Verdict.SLOWER and scale.is_logarithmic:
            reach = min(half_width(changes, _SIZE_RISK), 700)
            estimate = replace(estimate, uncertainty=math.expm1(reach))
        return Decision(reads, estimate, is_alarming)

    lenient = half_width(changes, MISS_RISK)
    is_same, is_marginal, is_bounded = (scale.is_within(n, centre + lenient) for n in (1, 1.5, 3))
    if is_same:
        return Decision(Verdict.SAME, scale.estimate(centre, lenient))
    is_tolerable = is_bounded and reads is not Verdict.SLOWER
    estimate = scale.estimate(centre, lenient if is_tolerable else strict)
    return Decision(Verdict.UNDECIDED, estimate, is_alarming, is_tolerable, is_marginal)


def step_down(family: int, blamed: int) -> int:
    """The family for the next case, once others have been blamed: Benjamini and Hochberg's levels.

    The first case is held to the whole family, so the run's own verdict is no easier to reach.
    """
    return math.ceil(family / (blamed + 1))


def fewest_to_blame(family: int) -> int:
    """How many observations a change takes, if they all agree."""
    return math.ceil(math.log(family / _BIMODAL_RISK, 4))


def _outlasts_luck(agreeing: int, count: int, family: int) -> bool:
    """Whether more observations show the change than bimodal processes would give by chance.

    Where each process lands on one of two levels, up to one pair in four has HEAD on the slow
    level and BASE on the fast one. A run of such pairs has no variance for a t test to go by.
    """
    return bool(bdtrc(agreeing - 1, count, 1 / 4) <= _BIMODAL_RISK / family)


def trimmed_mean(ordered: Sequence[float]) -> float:
    trim = len(ordered) // _ONE_TRIMMED_IN
    return statistics.fmean(ordered[trim : len(ordered) - trim])


def half_width(ordered: Sequence[float], risk: float) -> float:
    """How far the true value may lie from the trimmed mean, at this risk on each side."""
    count, trim = len(ordered), len(ordered) // _ONE_TRIMMED_IN
    kept = count - 2 * trim
    winsorized = [min(max(each, ordered[trim]), ordered[-1 - trim]) for each in ordered]
    mean = statistics.fmean(winsorized)
    variance = math.fsum((each - mean) ** 2 for each in winsorized) / (kept * (kept - 1))
    return -float(stdtrit(kept - 1, risk)) * math.sqrt(variance)


@dataclass(frozen=True)
class Scale:
    """Changes as log ratios, or as differences once a value is not positive. Worse is upward."""

    before: float
    is_logarithmic: bool
    criterion: Criterion

    @classmethod
    def of(cls, pairs: Sequence[Pair], criterion: Criterion) -> "Scale":
        before = statistics.median(first for first, _ in pairs)
        return cls(before, min(map(min, pairs)) > 0, criterion)

    def change(self, before: float, after: float) -> float:
        step = math.log(after) - math.log(before) if self.is_logarithmic else after - before
        return self._sign * step

    def reads(self, change: float) -> Verdict:
        """What a change would be called if it were exact."""
        return judge_values(self.criterion, self.before, self.after(change))

    def is_within(self, thresholds: float, change: float) -> bool:
        return not is_worse(scaled(self.criterion, thresholds), self.before, self.after(change))

    def after(self, change: float) -> float:
        step = self._sign * change
        return self.before * math.exp(min(step, 700)) if self.is_logarithmic else self.before + step

    def estimate(self, change: float, reach: float | None = None) -> Estimate:
        # Or a value of exactly 3 would come back from its logarithm as 3.0000000000000004.
        before, after = self.before, float(f"{self.after(change):.14g}")
        if not before:
            return Estimate(before, after)
        if reach is None:
            return Estimate(before, after, after / before)
        low, high = sorted(self.after(change + each) / before for each in (-reach, reach))
        ratio = after / before
        return Estimate(before, after, ratio, min(low, ratio), max(high, ratio))

    @property
    def _sign(self) -> int:
        return -1 if self.criterion.higher_is_better else 1
