"""Finds where the level of a series changes, and how certain each change is.

A cut is a place where the level may change. Cuts are proposed on values that are corrected for the
host. Each is then tested with the whole model, and the weakest is dropped until all that remain
have evidence. This is backward elimination.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from asvgate.judge.history.bimodal import MEMORY, BimodalNoise, SecondLevel
from asvgate.judge.history.likelihood import (
    Fits,
    Noise,
    batch_levels,
    fit,
    size_prior,
)
from asvgate.judge.history.readings import Observed, median
from asvgate.judge.history.segments import segment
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


class _BayesFactor(NamedTuple):
    evidence: float
    """The log Bayes factor for two levels against one."""
    pooled: float
    old: float
    new: float


def accounts_of(family: Sequence[tuple[Series, Observed]]) -> list[Callable[[], "Account"]]:
    """Return a function for each series that fits its `Account`.

    The series are those of one machine and environment. Together they give the prior for the noise
    of each.
    """
    draws = [[np.abs(each[-MEMORY:]) for each in observed.scales()] for _, observed in family]
    usual = [
        median(
            np.array([*(_SCALE * median(each) for each in own if len(each) >= _FEW), guess, guess])
        )
        for own, guess in zip(zip(*draws, strict=True), _USUAL_NOISE, strict=True)
    ]
    found = [_noise(*both, own, usual) for both, own in zip(family, draws, strict=True)]
    bimodal, prior = BimodalNoise([each[2] for each in found]), -math.log(_RARITY + len(family) / 3)
    return [
        functools.partial(Account, series, observed, corrected, noise, second, bimodal, prior)
        for (series, observed), (corrected, noise, second) in zip(family, found, strict=True)
    ]


def _noise(
    series: Series, observed: Observed, draws: Sequence[Floats], usual: Sequence[float]
) -> tuple[Floats, Noise, SecondLevel | None]:
    """Return the values corrected for the host, a first estimate of the noise, and any second
    level.
    """
    least = series.criterion.threshold / 10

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


class Account:
    """The fitted model of one series: its levels, and how the host affected each value."""

    def __init__(
        self,
        series: Series,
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
        self._series, self._stretches = series, series.stretches
        self._levels, self._labels = corrected.copy(), np.arange(len(corrected))
        self._starts = corrected.copy()
        parts = [np.flatnonzero(series.stretches == each) for each in np.unique(series.stretches)]
        tested = [self._tested(self._proposed(members)) for members in parts]

        self.host = np.ones(len(corrected))
        """The factor by which the host inflated each value."""
        if observed.anchors.max() >= 0:
            readings = observed.readings(np.arange(len(corrected)))
            firsts, labels = np.unique(self._labels, return_inverse=True)
            if len(firsts) > 1:
                # Each test saw only two segments, so their levels need not agree with each other.
                starts = self._levels[None, firsts]
                found = fit(readings, labels[None, readings.commits], starts, noise)
                self._levels = found.levels[0, labels]
            residuals = readings.logs - self._levels[readings.commits]
            hosts = observed.common + batch_levels(readings, residuals, self._noise)
            self._corrected = observed.logs - hosts[observed.batches]
            sign = -1 if series.criterion.higher_is_better else 1
            self.host = np.exp(sign * (hosts - hosts[0]))[observed.batches]
        values = series.values / self.host
        self.stretches = [list(self._described(each, values)) for each in tested]
        """The levels of each stretch, oldest first."""

    def odds_between(self, before: Level, after: Level) -> float:
        """Return the log odds that two levels differ, whatever lies between them."""
        evidence = self._compared(before.members, after.members).evidence
        return self._odds(before.members, after.members, evidence)

    def against_anchors(self) -> Floats:
        """Return each value as a direct comparison with the anchor of its batch gives it.

        The fitted hosts lean towards no change, which hides a small step in a batch of one commit.
        Where the comparison is more than the threshold away from the fit, the anchor was probably
        unlucky, and the fit is used.
        """
        series, observed = self._series, self._observed
        found = series.values / self.host
        heights = found.copy()
        for level in itertools.chain(*self.stretches):
            heights[level.members] = level.value
        at = np.flatnonzero(observed.anchors[observed.batches] >= 0)
        batches, sign = observed.batches[at], -1 if series.criterion.higher_is_better else 1
        anchors, moves = observed.anchors[batches], (observed.moves + observed.widths / 2)[batches]
        gaps = observed.logs[at] - observed.logs[anchors] - moves
        direct = heights[anchors] * np.exp(sign * gaps)
        is_near = np.abs(direct / found[at] - 1) <= series.criterion.threshold
        found[at[is_near]] = direct[is_near]
        return found

    def is_gradual(self, before: Level, after: Level) -> bool:
        """Say whether a line fits the values around a change about as well as a step does."""
        reach = min(len(before.members), len(after.members))
        logs = self._corrected[np.r_[before.members[-reach:], after.members[:reach]]]
        line = np.arange(2 * reach) - reach + 0.5
        slope, step = (abs(each @ logs) / math.sqrt(each @ each) for each in (line, np.sign(line)))
        return bool(reach > 1 and step**2 - slope**2 < (3 * self._noise.reading) ** 2)

    def _proposed(self, members: Integers) -> list[Integers]:
        logs, scale = self._corrected[members], self._noise.reading
        if len(np.unique(self._observed.batches[members])) > len(members) / 2:
            scale *= math.sqrt(2)  # Most values carry the noise of an anchor of their own.
        unsteadiness, noise = self._observed.unsteadiness[members], self._noise
        found = segment(logs, unsteadiness, noise._replace(reading=scale))
        segments = np.split(members, list(found)[1:])
        for each, level in zip(segments, found.values(), strict=True):
            self._set(each, level)
            self._starts[each] = level
        return segments

    def _tested(self, segments: list[Integers]) -> list[tuple[Integers, float, int, int]]:
        """Drop the weak cuts. Return each segment with its cut's evidence and credible range."""
        tests = [self._compared(*each) for each in itertools.pairwise(segments)]
        while tests and self._merit(weakest := min(tests, key=self._merit)) < _LEAST_EVIDENCE:
            del tests[at := tests.index(weakest)]
            segments[at : at + 2] = [np.concatenate(segments[at : at + 2])]
            self._set(segments[at], weakest.pooled)
            for near in range(max(at - 1, 0), min(at + 1, len(tests))):
                tests[near] = self._compared(*segments[near : near + 2])
        cuts = [(math.inf, 0, 0)]
        for at, (evidence, _, old, new) in enumerate(tests):
            both, cut = np.concatenate(segments[at : at + 2]), len(segments[at])
            places = np.arange(max(1, cut - _NEAR), min(len(both), cut + _NEAR + 1))
            credible = np.array([cut])
            if new - old > 5 * self._noise.least and len(places) > 1:
                fits = self._fit(segments[at], segments[at + 1], both[places]).evidence
                total, order = np.logaddexp.reduce(fits), np.argsort(-fits)
                evidence += total - fits[cut - places[0]]
                enough = np.searchsorted(np.exp(fits - total)[order].cumsum(), _CREDIBLE)
                credible = places[order[: enough + 1]]
                segments[at : at + 2] = np.split(both, credible[:1])
            self._set(segments[at], old)
            self._set(segments[at + 1], new)
            cuts.append((evidence, int(both[credible.min() - 1]), int(both[credible.max()])))
        return [(members, *cut) for members, cut in zip(segments, cuts, strict=True)]

    def _merit(self, test: _BayesFactor) -> float:
        """Score a cut. A large slowdown is worth checking on less evidence than a small one."""
        return test.evidence + 2 * math.log(max((test.new - test.old) / self._noise.least / 20, 1))

    def _set(self, members: Integers, level: float) -> None:
        self._levels[members], self._labels[members] = level, members[0]

    def _compared(self, before: Integers, after: Integers) -> _BayesFactor:
        found = self._fit(before, after, np.array([after[0], before[0], after[-1] + 1]))
        old, new = found.levels[0, :2].tolist()
        null = 1 + int(found.evidence[1:].argmax())
        evidence = float(found.evidence[0] - found.evidence[null]) + size_prior(new - old)
        return _BayesFactor(evidence, float(found.levels[null, 2 - null]), old, new)

    def _fit(self, before: Integers, after: Integers, firsts: Integers) -> Fits:
        """Fit two segments once for each value in `firsts` at which the second may begin."""
        readings = self._observed.readings(np.concatenate([before[-_WINDOW:], after[:_WINDOW]]))
        labels = self._labels[readings.commits]
        is_own = (labels == before[0]) | (labels == after[0])
        # An anchor that lies in another segment has a level of its own.
        others, numbers = np.unique(labels[~is_own], return_inverse=True)
        labels[~is_own] = 2 + numbers
        labels = np.where(is_own, readings.commits >= firsts[:, None], labels)
        # The fit has several peaks. Starting from an earlier test's result would hand on a bad one.
        starts = [median(self._starts[each]) for each in (before[-_WINDOW:], after[:_WINDOW])]
        levels = np.tile(np.r_[starts, self._levels[others]], (len(firsts), 1))
        return fit(readings, labels, levels, self._noise)

    def _odds(self, before: Integers, after: Integers, evidence: float) -> float:
        """Return the log odds of a change, against noise with either one level or two."""
        low, high = sorted(self._levels[[before[-1], after[0]]])
        height = max(high - low, self._noise.least)
        own = np.flatnonzero(self._stretches == self._stretches[after[0]])
        since = own[own >= after[0]][:MEMORY]
        stays = np.abs(self._levels[since] - self._levels[after[0]]) < height / 2
        runs = own[own <= before[-1]][-MEMORY:], since[np.logical_and.accumulate(stays)]
        sides = (self._corrected[each] for each in runs)
        centred = (side - (low + high) / 2 for side in sides)
        earlier, later = (side[np.abs(side) < 1.2 * height] > 0 for side in centred)
        if len(earlier) and len(later):
            luck = self._bimodal.evidence(
                earlier, later, height, self._noise.reading, self._second
            ) + math.log(_SIZE_SHARE)
            evidence = -np.logaddexp(-evidence, -luck)
        return float(evidence + self.prior)

    def _described(
        self, tested: list[tuple[Integers, float, int, int]], values: Floats
    ) -> Iterator[Level]:
        """Yield the levels. A brief dip is left out, or its end would look like a slowdown."""
        heights = [self._levels[members[0]] for members, *_ in tested]
        before, dip = None, None
        for at, (members, evidence, good, bad) in enumerate(tested):
            is_inner = 0 < at < len(tested) - 1 and len(members) <= BRIEF
            if is_inner and heights[at] < min(heights[at - 1], heights[at + 1]):
                dip = good
                continue
            if before is not None and dip is not None:
                evidence, good, dip = self._compared(before, members).evidence, dip, None
            strays = np.abs(self._corrected[members] - heights[at])
            value = median(values[members[strays <= strays.min() + 4 * self._noise.reading]])
            odds = math.inf if before is None else self._odds(before, members, evidence)
            yield Level(before := members, value, good, bad, odds)
