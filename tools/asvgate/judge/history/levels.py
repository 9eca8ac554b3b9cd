"""Finds where the level of a series changes, and how certain each change is.

A cut is a place where the level may change. Cuts are proposed on values that are corrected for the
host. Each is then tested with the whole model, and the weakest is dropped until all that remain
have evidence. This is backward elimination.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asvgate.judge.history.bimodal import MEMORY, BimodalNoise, SecondLevel
from asvgate.judge.history.likelihood import Noise, Readings, batch_levels, fit, mixture, size_prior
from asvgate.judge.history.readings import Observed, median
from asvgate.model.history import Floats, Integers, Series

BRIEF = 2
"""A level of at most this many values may consist of outliers alone."""
_WINDOW = 40
"""A cut is tested on this many values to each side."""
_NEAR = 6
"""A cut may move by this many values to where it fits best."""
_CREDIBLE = 0.9
_LEAST_EVIDENCE = 0.5
_RARITY = 30
"""The prior odds that a commit changes a series are 1 to this number plus a third of the machine's
series. With more series, chance produces more changes, so each needs more evidence."""
_USUAL_NOISE = 0.01, 0.02
"""The noise assumed for a reading and for a batch, until the machine's series show theirs."""
_FEW, _WIDEST = 4, 0.05
_SCALE = 1.4826
"""Multiplied by the median absolute deviation, this gives a standard deviation."""
_SIZE_SHARE = 0.25
"""The share of all changes that are about as large as any given one."""
_PENALTY, _PER_VALUE = 3.5, 0.8
"""The penalty for a cut, in units of log likelihood. It is low, because each cut is tested
afterwards. It is lowest near the ends of the series, where a change has few values to show it."""
_ROWS, _LEVELS = 512, 300
"""The size of a block of values, and the most candidate levels."""


class Level(NamedTuple):
    """A flat segment of a series, and the change with which it begins."""

    members: Integers
    """The indices of its values."""
    value: float
    good: int
    bad: int
    """The change probably lies between the values at the indices `good` and `bad`."""
    odds: float
    """The posterior log odds that there is a change."""
    dip: float | None = None
    """The level of a brief dip just before it, unless that was a single value."""


class _BayesFactor(NamedTuple):
    evidence: float
    """The log Bayes factor for two levels against one."""
    pooled: float
    old: float
    new: float


def accounts_of(family: Sequence[Series]) -> dict[Series, Callable[[], "Account"]]:
    """Return a function for each series that fits its `Account`.

    The series are those of one machine and environment. Together they give the prior for the noise
    of each.
    """
    observed = [Observed(each) for each in family]
    draws = [[np.abs(each[-MEMORY:]) for each in one.scales()] for one in observed]
    shown = ([_SCALE * median(own[at]) for own in draws if len(own[at]) >= _FEW] for at in (0, 1))
    usual = [median(np.r_[own, _USUAL_NOISE[at], _USUAL_NOISE[at]]) for at, own in enumerate(shown)]
    found = [_noise(*both, usual) for both in zip(observed, draws, strict=True)]
    bimodal, prior = BimodalNoise([each[2] for each in found]), -math.log(_RARITY + len(family) / 3)
    return {
        one.series: functools.partial(Account, one, *first, bimodal, prior)
        for one, first in zip(observed, found, strict=True)
    }


def _noise(
    observed: Observed, draws: Sequence[Floats], usual: Sequence[float]
) -> tuple[Floats, Noise, SecondLevel | None]:
    """Return the values corrected for the host, a guess at the noise, and any second level."""
    least = observed.series.criterion.threshold / 10

    def shrunk(scale: float, count: int, prior: float) -> float:
        share = count / (count + _FEW)
        return math.pow(max(scale, least), share) * math.pow(max(prior, least), 1 - share)

    priors = max(usual[0], min(observed.scatter, _WIDEST)), max(usual[1], least)
    reading, batch = (
        shrunk(_SCALE * median(own), len(own), prior)
        for own, prior in zip(draws, priors, strict=True)
    )
    noise = Noise(reading, min(batch, 2 * priors[1]), least)
    corrected = observed.logs - observed.hosts(noise)[observed.batches]
    # Half of the moves may be jumps between two levels, which the smaller half is free of.
    smaller = np.sort(draws[0])[: (len(draws[0]) + 1) // 2]
    calm = min(reading, shrunk(3 * _SCALE * median(smaller), len(smaller), priors[0]))
    if second := SecondLevel.of(corrected, 5 * calm):
        share = min(second.up / (second.up + second.down), 0.5)
        noise = Noise(calm, min(batch, priors[1]), least, second.height, share)
    return corrected, noise, second


def _segment(logs: Floats, unsteadiness: Floats, noise: Noise) -> dict[int, float]:
    """Return each segment's level, keyed by the index of its first value.

    This is optimal partitioning, over candidate levels that lie one scale of the noise apart. It
    works on a block of values at once, and takes one pass for each cut in the block.
    """
    # With the median among them, a flat series does not waver between two levels.
    scale, middle = noise.reading, median(logs)
    while len(levels := middle + np.unique(np.round((logs - middle) / scale)) * scale) > _LEVELS:
        scale *= 2
    totals = np.zeros((len(levels), len(logs) + 1))
    residuals = (logs - levels[:, None]).astype(np.float32)
    variance = (noise.reading**2 + unsteadiness).astype(np.float32)
    losses = -np.log(mixture(residuals, variance, noise.spikes, noise.second)[0])
    np.cumsum(losses, axis=1, dtype=float, out=totals[:, 1:])
    best, last = np.zeros(len(logs) + 1), np.zeros(len(logs) + 1, dtype=int)
    at = np.arange(len(logs) + 1)
    penalty = _PENALTY + _PER_VALUE * np.log(np.minimum(at, at[::-1]).clip(1))
    entry = np.full((len(levels), 1), _PENALTY)
    for start in range(0, len(logs), _ROWS):
        rows = slice(start + 1, start + 1 + _ROWS)
        costs = (sums := totals[:, rows]) + entry
        while True:
            best[rows] = costs.min(axis=0)
            entries = np.minimum.accumulate(best[rows] + penalty[rows] - sums, axis=1)
            entries = np.minimum(entries, entry)
            costs = sums + entries
            if (costs.min(axis=0) > best[rows] - 1e-9).all():
                break
        last[rows], entry = costs.argmin(axis=0), entries[:, -1:]
    found, stop = {}, len(logs)
    while stop:
        level = last[stop]
        stop = int((best[:stop] + penalty[:stop] - totals[level, :stop]).argmin())
        found[stop] = float(levels[level])
    return dict(reversed(found.items()))


class Account:
    """The fitted model of one series: its levels, and how the host affected each value."""

    def __init__(
        self,
        observed: Observed,
        corrected: Floats,
        noise: Noise,
        second: SecondLevel | None,
        bimodal: BimodalNoise,
        prior: float,
    ) -> None:
        """`prior` is the log odds of a change at one commit."""
        self._observed, self._corrected, self._noise = observed, corrected, noise
        self._second, self._bimodal, self.prior = second, bimodal, prior
        series, self._starts, self._levels = observed.series, corrected.copy(), corrected.copy()
        stretches = range(series.stretches.max() + 1)
        parts = [np.flatnonzero(series.stretches == each) for each in stretches]
        tested = [self._tested(self._proposed(members)) for members in parts]
        if observed.has_anchors:
            series = replace(series, host=self._host([*itertools.chain(*tested)]))
        self.series = series
        """The series, with the effect of the host filled in."""
        self.stretches = [list(self._described(each)) for each in tested]
        """The levels of each stretch, oldest first."""

    def odds_between(self, before: Level, after: Level) -> float:
        """Return the log odds that two levels differ, whatever lies between them."""
        evidence = self._compared(before.members, after.members).evidence
        return self._odds(before.members, after.members, evidence)

    def evidence_of_return(
        self, before: Integers, slow: Integers, back: Integers, old: float, new: float
    ) -> float:
        """Return the log Bayes factor for a fix between the values `slow` and the values `back`.

        The slowdown from `before` to `slow` is known to be as from `old` to `new`. Values that are
        better than the old level count as if they lay on it, so a wild one proves no more.
        """
        size = np.diff(self._observed.log(np.array([old, new])))
        earlier = np.r_[before[-_WINDOW // 2 :], slow[-_WINDOW // 2 :]]
        readings, labels, starts = self._window(earlier, back[-_WINDOW:])
        starts[0] = median(self._starts[earlier] - size * (earlier >= slow[0]))
        is_slow, is_back = (np.isin(readings.commits, each) for each in (slow, back))
        overshoot = is_back * max(starts[0] - median(self._corrected[back]), 0)
        shifts = overshoot - size * [is_slow | is_back, is_slow]
        readings = readings._replace(logs=readings.logs + shifts)
        fits, _ = fit(readings, np.tile(labels, (2, 1)), np.tile(starts, (2, 1)), self._noise)
        return float(fits[1] - fits[0])

    def is_gradual(self, before: Level, after: Level) -> bool:
        """Say whether a line fits the values around a change about as well as a step does."""
        reach = min(len(before.members), len(after.members))
        logs = self._corrected[np.r_[before.members[-reach:], after.members[:reach]]]
        line = np.arange(2 * reach) - reach + 0.5
        slope, step = (abs(each @ logs) / math.sqrt(each @ each) for each in (line, np.sign(line)))
        return bool(reach > 1 and step**2 - slope**2 < (3 * self._noise.reading) ** 2)

    def _proposed(self, members: Integers) -> list[Integers]:
        observed, noise = self._observed, self._noise
        if np.count_nonzero(np.bincount(observed.batches[members])) > len(members) / 2:
            # Most values carry the noise of an anchor of their own.
            noise = noise._replace(reading=noise.reading * math.sqrt(2))
        found = _segment(self._corrected[members], observed.unsteadiness[members], noise)
        segments = np.split(members, list(found)[1:])
        for each, level in zip(segments, found.values(), strict=True):
            self._starts[each] = self._levels[each] = level
        return segments

    def _tested(self, segments: list[Integers]) -> list[Level]:
        """Drop the weak cuts and place the others. For now, a level's `odds` is its evidence."""
        tests = [self._compared(*each) for each in itertools.pairwise(segments)]
        while tests and self._merit(weakest := min(tests, key=self._merit)) < _LEAST_EVIDENCE:
            del tests[at := tests.index(weakest)]
            segments[at : at + 2] = [np.concatenate(segments[at : at + 2])]
            self._levels[segments[at]] = weakest.pooled
            for near in range(max(at - 1, 0), min(at + 1, len(tests))):
                tests[near] = self._compared(*segments[near : near + 2])
        cuts = [(0, 0, math.inf)]
        for at, (evidence, _, old, new) in enumerate(tests):
            both, cut = np.concatenate(segments[at : at + 2]), len(segments[at])
            places = np.arange(max(1, cut - _NEAR), min(len(both), cut + _NEAR + 1))
            credible = np.array([cut])
            if new - old > 5 * self._noise.least and len(places) > 1:
                fits, _ = self._fit(segments[at], segments[at + 1], both[places])
                total, order = np.logaddexp.reduce(fits), np.argsort(-fits)
                evidence += total - fits[cut - places[0]]
                enough = np.searchsorted(np.exp(fits - total)[order].cumsum(), _CREDIBLE)
                credible = places[order[: enough + 1]]
                segments[at : at + 2] = np.split(both, credible[:1])
            self._levels[segments[at]], self._levels[segments[at + 1]] = old, new
            cuts.append((int(both[credible.min() - 1]), int(both[credible.max()]), evidence))
        return [Level(each, math.nan, *cut) for each, cut in zip(segments, cuts, strict=True)]

    def _merit(self, test: _BayesFactor) -> float:
        """Score a cut. A large slowdown is worth checking on less evidence than a small one."""
        return test.evidence + 2 * math.log(max((test.new - test.old) / self._noise.least / 20, 1))

    def _compared(self, before: Integers, after: Integers) -> _BayesFactor:
        fits, levels = self._fit(before, after, np.array([after[0], before[0], after[-1] + 1]))
        (old, new), null = levels[0, :2].tolist(), 1 + int(fits[1:].argmax())
        evidence = float(fits[0] - fits[null]) + size_prior(new - old)
        return _BayesFactor(evidence, float(levels[null, 2 - null]), old, new)

    def _fit(self, before: Integers, after: Integers, firsts: Integers) -> tuple[Floats, Floats]:
        """Fit two segments once for each value in `firsts` at which the second may begin."""
        readings, labels, levels = self._window(before, after)
        labels = np.where(labels, labels, readings.commits >= firsts[:, None])
        return fit(readings, labels, np.tile(levels, (len(firsts), 1)), self._noise)

    def _window(self, before: Integers, after: Integers) -> tuple[Readings, Integers, Floats]:
        """Return the readings where two segments meet, their labels, and levels to start from.

        Both segments have the label 0. An anchor that lies elsewhere has a level of its own.
        """
        sides = before[-_WINDOW:], after[:_WINDOW]
        readings = self._observed.readings(np.concatenate(sides))
        labels = np.ones(len(self._levels) + 1, dtype=np.int64)
        labels[before] = labels[after] = labels[-1] = 0
        others = sorted(set(readings.commits[labels[readings.commits] > 0].tolist()))
        labels[others] = 2 + np.arange(len(others))
        # The fit has several peaks. Starting from an earlier test's result would hand on a bad one.
        starts = [*(median(self._starts[each]) for each in sides), *self._levels[others]]
        return readings, labels[readings.commits], np.array(starts)

    def _host(self, levels: Sequence[Level]) -> Floats:
        """Fit the batches to these levels, and return the factor that inflated each value."""
        observed, labels = self._observed, np.zeros(len(self._levels), dtype=np.int64)
        is_long = len(labels) > MEMORY
        if is_long and len(levels) == 1:  # Its anchors alone have already made it flat.
            return np.exp(observed.sign * (observed.logs - self._corrected))
        readings = observed.readings(np.arange(len(labels)))
        if len(levels) > 1:
            # Each test saw only two segments, so their levels need not agree with each other.
            for number, level in enumerate(levels):
                labels[level.members] = number
            starts = self._levels[None, [level.members[0] for level in levels]]
            steps = 1 if is_long else 3  # Long levels start close to their values.
            _, found = fit(readings, labels[None, readings.commits], starts, self._noise, steps)
            self._levels = found[0, labels]
        residuals = readings.logs - np.append(self._levels, 0)[readings.commits]
        hosts = observed.common + batch_levels(readings, residuals, self._noise)
        self._corrected = observed.logs - hosts[observed.batches]
        return np.asarray(np.exp(observed.sign * (hosts - hosts[0]))[observed.batches])

    def _odds(self, before: Integers, after: Integers, evidence: float) -> float:
        """Return the log odds of a change, against noise with either one level or two."""
        low, high = sorted(self._levels[[before[-1], after[0]]])
        height = max(high - low, self._noise.least)
        own = np.flatnonzero(self.series.stretches == self.series.stretches[after[0]])
        since = own[own >= after[0]][:MEMORY]
        stays = np.abs(self._levels[since] - self._levels[after[0]]) < height / 2
        runs = own[own <= before[-1]][-MEMORY:], since[np.logical_and.accumulate(stays)]
        centred = (self._corrected[each] - (low + high) / 2 for each in runs)
        earlier, later = (side[np.abs(side) < 1.2 * height] > 0 for side in centred)
        if len(earlier) and len(later):
            luck = self._bimodal.evidence(earlier, later, height, self._noise.reading, self._second)
            evidence = -np.logaddexp(-evidence, -luck - math.log(_SIZE_SHARE))
        return float(evidence + self.prior)

    def _described(self, tested: Sequence[Level]) -> Iterator[Level]:
        """Yield the levels. A brief dip is left out, or its end would look like a slowdown."""
        heights, values = [self._levels[each.members[0]] for each in tested], self.series.corrected
        before, dip, depth = None, None, None
        for at, (members, _, good, bad, evidence, _) in enumerate(tested):
            strays = np.abs(self._corrected[members] - heights[at])
            value = median(values[members[strays <= strays.min() + 4 * self._noise.reading]])
            is_inner = 0 < at < len(tested) - 1 and len(members) <= BRIEF
            if is_inner and heights[at] < min(heights[at - 1], heights[at + 1]):
                dip, depth = good, value if len(members) > 1 else None
                continue
            if before is not None and dip is not None:
                evidence, good, dip = self._compared(before, members).evidence, dip, None
            odds = math.inf if before is None else self._odds(before, members, evidence)
            yield Level(before := members, value, good, bad, odds, depth)
            depth = None
