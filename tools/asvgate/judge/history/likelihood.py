"""The probability of a series' readings, given the places where its level changes.

    reading = level of its commit + level of its batch + noise

All are logarithms, and larger is worse. An anchor is one more reading of its commit, in a later
batch. The noise and the batches' levels are Student's t with a share of far outliers, which in
some series gather on a second level.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from asvgate.model.history import Floats, Integers

SPIKES = 0.01
"""The share of readings that are far too slow, unless a series shows that it has more."""
_DIPS = 0.001
"""The share of readings that are far too quick. Bad luck seldom makes code faster."""
_SPIKE_SIZE, _DIP_SIZE, _CHANGE_SIZE = 0.3, 0.1, 0.2
"""The typical sizes of a spike, a dip and a real change, as logarithms."""
_ON_SECOND = 0.8
"""The share of the spikes that land on the second level, in a series that has one."""
_PRIOR_READINGS, _PRIOR_SPIKE_READINGS = 4, 12
"""How many readings the priors for a scale and for the share of spikes are worth."""
_VAGUE = 1e-3
"""The precision given to a level that has no readings."""
_STARTS = 5
"""The search for a batch's level starts from this many of its readings at most."""


class Noise(NamedTuple):
    reading: float
    batch: float
    """`reading` and `batch` are the scales of the two Student's t distributions."""
    least: float
    """Neither scale is taken to be smaller."""
    second: float = 0.0
    """The height of the second level, if there is one."""
    spikes: float = SPIKES


class Readings(NamedTuple):
    """The observations, batch by batch.

    Each batch begins with its prior, written as one more reading: it reads 0, and has no commit.
    """

    logs: Floats
    """Each reading's logarithm, minus the level that its batch is expected to have."""
    commits: Integers
    """The index of the commit's value in the series, or -1 for a prior."""
    batches: Integers
    """Each reading's batch, numbered from 0 without a gap."""
    unsteadiness: Floats
    """The extra variance of a reading whose processes disagree, or of an uncertain prior."""
    odd: Floats
    """For a prior, the chance that the batch is far from it in either direction. Otherwise 0."""


def mixture(
    residuals: NDArray[Any],
    variance: NDArray[Any],
    spikes: Floats | float,
    second: float,
    odd: Floats | float = 0.0,
) -> tuple[Floats, Floats, Floats]:
    """Return each residual's density, its chance of being no outlier, and its weight in a fit."""
    squares, share = residuals * residuals, np.where(odd, odd, spikes).astype(residuals.dtype)
    # Student's t with 5 degrees of freedom has the density `peak * near ** 3`.
    peak, near = 0.3796 / np.sqrt(variance), 5 * variance / (5 * variance + squares)
    core = near * near * near * (peak * (1 - share))
    slow = 2 / math.pi * _SPIKE_SIZE * share / (_SPIKE_SIZE**2 + squares)
    if second:
        gathered = peak * (5 * variance / (5 * variance + (residuals - second) ** 2)) ** 3
        slow = (1 - _ON_SECOND) * slow + _ON_SECOND * share * gathered
    quick = 4 / math.pi * _DIPS * _DIP_SIZE**3 / (_DIP_SIZE**2 + squares) ** 2
    is_slow = ((residuals > 0) | (odd > 0)).astype(residuals.dtype)
    density = core + is_slow * slow + (1 - is_slow) * quick
    usual = core / density
    return density, usual, usual * near * (1.2 / variance) + _VAGUE


def size_prior(change: float) -> float:
    """Return the log density of a change's size, which has a Cauchy prior."""
    return -math.log(math.pi * _CHANGE_SIZE * (1 + (change / _CHANGE_SIZE) ** 2))


def batch_levels(readings: Readings, residuals: Floats, noise: Noise) -> Floats:
    """Return the likeliest level of each batch, given each reading minus its commit's level.

    Outliers give the likelihood several peaks, so the search starts from several of the readings.
    """
    is_prior = readings.commits < 0
    edges = np.flatnonzero(is_prior)
    if len(edges) == 1:
        return residuals[..., :1]
    # Single precision is ample here, and twice as fast on a long history.
    residuals, last = residuals.astype(np.float32), np.bincount(readings.batches) - 1
    picks = edges + np.minimum(np.arange(min(last.max() + 1, _STARTS))[:, None], last)
    starts = residuals.take(picks, axis=-1).swapaxes(0, -2)
    if noise.second:
        starts = np.concatenate([starts, starts[1:].min(axis=0, keepdims=True) - noise.second])
    errors = residuals - starts.take(readings.batches, axis=-1)
    variance = np.where(is_prior, noise.batch**2, noise.reading**2) + readings.unsteadiness
    variance = variance.astype(np.float32)
    density, _, weights = mixture(errors, variance, noise.spikes, noise.second, readings.odd)
    fits, precision, pull = (
        np.add.reduceat(each, edges, axis=-1)
        for each in (np.log(density), weights, weights * errors)
    )
    # One step of least squares improves each start, and its fit with it.
    fits += (pull * pull / precision - np.log(precision + 1 / variance[edges])) / 2
    return np.asarray(np.take_along_axis(starts + pull / precision, fits.argmax(0)[None], 0)[0])


def fit(
    readings: Readings, labels: Integers, levels: Floats, noise: Noise, steps: int = 3
) -> tuple[Floats, Floats]:
    """Fit several hypotheses about the changes at once, by expectation maximisation.

    A hypothesis is a row of `labels`, which gives each reading the number of its commit's level,
    and a row of `levels` to start from. Each gets its own scales and its own share of spikes.
    Return the logarithm of each one's marginal likelihood, by Laplace's method, and its levels.
    """
    batches, is_prior = readings.batches, readings.commits < 0
    edges, kinds = np.flatnonzero(is_prior), np.array([~is_prior, is_prior], dtype=float)
    design = (labels[:, None, :] == np.arange(levels.shape[1])[:, None]) * kinds[0]
    scales = priors = np.array([[noise.reading, noise.batch]]) ** 2
    spikes, vague = np.array([[noise.spikes]]), _VAGUE * np.eye(levels.shape[1])
    residuals = readings.logs - (levels[:, None] @ design)[:, 0]
    for step in range(steps):
        if step < 2:
            errors = residuals - batch_levels(readings, residuals, noise)[:, batches]
        variance = scales @ kinds + readings.unsteadiness
        _, usual, weights = mixture(errors, variance, spikes, noise.second, readings.odd)
        # The levels of the batches are eliminated from the least squares.
        precision = np.add.reduceat(weights, edges, axis=1)
        shares = np.add.reduceat(design * weights[:, None], edges, axis=2) / precision[:, None]
        contrasts = (design - shares.take(batches, axis=2)) * weights[:, None]
        information = contrasts @ design.swapaxes(1, 2) + vague
        levels = levels + np.linalg.solve(information, contrasts @ residuals[:, :, None])[:, :, 0]
        residuals = readings.logs - (levels[:, None] @ design)[:, 0]
        hosts = np.add.reduceat(weights * residuals, edges, axis=1) / precision
        errors = residuals - hosts[:, batches]
        squares = weights * (errors**2 + 1 / precision[:, batches]) @ kinds.T * scales
        scales = (squares + _PRIOR_READINGS * priors) / (usual @ kinds.T + _PRIOR_READINGS)
        scales = np.maximum(scales, noise.least**2)
        count = ((1 - usual) * (errors > 0)) @ kinds[:1].T - 1  # The first spike does not count.
        spikes = (count / (len(batches) - len(edges) + _PRIOR_SPIKE_READINGS)).clip(SPIKES, 0.5)

    variance = scales @ kinds + readings.unsteadiness
    evidence = np.log(mixture(errors, variance, spikes, noise.second, readings.odd)[0]).sum(axis=1)
    # The scales have inverse-gamma priors, and the share of spikes has a beta prior.
    evidence -= _PRIOR_READINGS / 2 * (np.log(scales) + priors / scales).sum(axis=1)
    evidence += (_PRIOR_SPIKE_READINGS * np.log1p(-spikes) - np.log(spikes))[:, 0]
    # The widths of the peak integrate out the levels of the batches, and those of the commits.
    evidence -= np.log(precision + 1 / variance[:, edges]).sum(axis=1) / 2
    unused = (~design.any(axis=2)).sum(axis=1)
    evidence += (unused * math.log(_VAGUE / math.tau) - np.linalg.slogdet(information)[1]) / 2
    return evidence, levels
