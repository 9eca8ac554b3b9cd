"""Rounds as pairs of values, and where their scatter comes from: samples, or parents."""

import itertools
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from scipy.special import fdtri

from asvgate.judge.intervals import trimmed_error
from asvgate.judge.rule import Axis
from asvgate.model.samples import Measurement, Round, log_ratios, outer_quarter, paired
from asvgate.model.settings import Criterion

Pair = tuple[float, float]
_FEWEST_SAMPLES = 8


@dataclass(frozen=True)
class PairedRound:
    round: Round
    before: Measurement
    after: Measurement

    @cached_property
    def typical(self) -> Pair:
        return paired(self.before, self.after)

    @property
    def mean(self) -> Pair:
        return self.before.mean or 0.0, self.after.mean or 0.0


def sample_noise(taken: Sequence[PairedRound]) -> float:
    """The standard error of a pair's `typical` ratio; 0 if one has too few samples to tell."""
    ratios = [log_ratios(each.before, each.after) or [] for each in taken]
    if min(map(len, ratios)) < _FEWEST_SAMPLES:
        return 0.0
    errors = (trimmed_error(each, outer_quarter(len(each))) for each in ratios)
    return math.hypot(*errors) / math.sqrt(len(taken))


def grouped(taken: Sequence[PairedRound], key: Callable[[Round], int]) -> list[list[PairedRound]]:
    groups: dict[int, list[PairedRound]] = {}
    for each in taken:
        groups.setdefault(key(each.round), []).append(each)
    return list(groups.values())


def is_inherited(taken: Sequence[PairedRound], criterion: Criterion, level: float) -> bool:
    """Whether forks of one parent agree far better than forks of different ones."""
    groups = grouped(taken, lambda each: each.origin)
    if not 1 < len(groups) < len(taken):
        return False
    axis = Axis.of([each.typical for each in taken], criterion)
    changes = [[axis.worsening(*each.typical) for each in group] for group in groups]
    within = sum(statistics.pvariance(each) * len(each) for each in changes)
    between = statistics.pvariance([*itertools.chain(*changes)]) * len(taken) - within
    across, inside = len(groups) - 1, len(taken) - len(groups)
    return bool(between / across > fdtri(across, inside, 1 - level) * within / inside)


def merged(pairs: Sequence[Pair]) -> Pair:
    before = statistics.median(first for first, _ in pairs)
    if min(map(min, pairs)) <= 0:
        return before, statistics.median(second for _, second in pairs)
    return before, before * math.exp(statistics.median(math.log(b / a) for a, b in pairs))
