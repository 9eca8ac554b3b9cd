"""The model of a history, and how well an account of its changes fits the readings.

    reading = level of its commit + level of its batch + noise

All are logarithms, and larger is worse. An anchor is one more reading of its commit, in a later
batch. The noise and the batches' levels are Student's t with a share of far outliers, which in
some series gather on a second level.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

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


class Noise(NamedTuple):
    reading: float
    batch: float
    """`reading` and `batch` are the scales of the two Student's t distributions."""
    least: float
    """Neither scale is taken to be smaller."""
    second: float = 0.0
    """The height of the second level, if there is one."""
    spikes: float = SPIKES


@dataclass(frozen=True)
class Readings:
    """The observations, sorted by batch. `commits` index the values of the series."""

    logs: Floats
    """Each reading's logarithm, minus the level that its batch is expected to have."""
    commits: Integers
    batches: Integers
    """Each reading's batch, numbered from 0 without a gap."""
    unsteadiness: Floats
    """The extra variance of a reading whose processes disagree."""
    uncertainty: Floats
    """For each batch, the variance of its expected level."""
    odd: Floats
    """For each batch, the chance that its level is far from the expected one."""


class Fits(NamedTuple):
    """The results of `fit`, with a row for each hypothesis."""

    evidence: Floats
    """The logarithm of the marginal likelihood, by Laplace's approximation."""
    levels: Floats


class Mixture(NamedTuple):
    """How likely some residuals are under the model of the noise."""

    density: Floats
    usual: Floats
    """The chance that each residual is not an outlier."""
    weights: Floats
    """Each residual's weight in a step of least squares."""


def mixture(
    residuals: Floats, variance: Floats | float, spikes: Floats | float, second: float = 0.0
) -> Mixture:
    def student(squares: Floats) -> tuple[Floats, Floats]:
        """Return the density of Student's t with 5 degrees of freedom, and the weights."""
        near = 5 * variance / (5 * variance + squares)
        return 0.3796 / np.sqrt(variance) * near * near * near, near * (1.2 / variance)

    squares = residuals * residuals
    core, weights = student(squares)
    core *= 1 - spikes
    slow = 2 / math.pi * _SPIKE_SIZE / (_SPIKE_SIZE**2 + squares)
    if second:
        slow = (1 - _ON_SECOND) * slow + _ON_SECOND * student((residuals - second) ** 2)[0]
    quick = 4 / math.pi * _DIPS * _DIP_SIZE**3 / (_DIP_SIZE**2 + squares) ** 2
    density = core + np.where(residuals > 0, spikes * slow, quick)
    usual = core / density
    return Mixture(density, usual, usual * weights + _VAGUE)


def size_prior(change: float) -> float:
    """Return the log density of a change's size, which has a Cauchy prior."""
    return -math.log(math.pi * _CHANGE_SIZE * (1 + (change / _CHANGE_SIZE) ** 2))


def _spike_share(residuals: Floats, usual: Floats) -> Floats:
    """Estimate the share of spikes along the last axis. The first spike does not count."""
    count = ((1 - usual) * (residuals > 0)).sum(axis=-1, keepdims=True) - 1
    return np.asarray(count / (usual.shape[-1] + _PRIOR_SPIKE_READINGS)).clip(SPIKES, 0.5)


def batch_levels(readings: Readings, residuals: Floats, noise: Noise) -> Floats:
    """Return the likeliest level of each batch, given each reading minus its commit's level.

    Outliers give the likelihood several peaks, so the search starts from several places.
    """
    batch, edges = readings.batches, _edges(readings.batches)
    own = noise.reading**2 + readings.unsteadiness, noise.spikes, noise.second
    between = noise.batch**2 + readings.uncertainty, readings.odd

    def total(values: Floats) -> Floats:
        return np.add.reduceat(values, edges, axis=-1)

    low, high = (each.reduceat(residuals, edges, axis=-1) for each in (np.minimum, np.maximum))
    sizes = np.diff(edges, append=len(batch))
    starts = [np.zeros_like(low), low, high, total(residuals) / sizes][: 1 + sizes.max()]
    hosts = np.array(starts + [low - noise.second] * bool(noise.second))
    weights = mixture(residuals - hosts[..., batch], *own).weights
    precision = total(weights) + mixture(np.abs(hosts), *between).weights
    hosts = total(weights * residuals) / precision
    fits = total(np.log(mixture(residuals - hosts[..., batch], *own).density))
    fits += np.log(mixture(np.abs(hosts), *between).density / np.sqrt(precision + 1 / between[0]))
    return np.asarray(np.choose(fits.argmax(axis=0), hosts))


def fit(readings: Readings, labels: Integers, levels: Floats, noise: Noise) -> Fits:
    """Fit several hypotheses about the changes at once, by expectation maximisation.

    A hypothesis is a row of `labels`, which gives each reading the number of its commit's level,
    and a row of `levels` to start from. Each gets its own scales and its own share of spikes.
    """
    batch, edges = readings.batches, _edges(readings.batches)
    design = labels[:, None, :] == np.arange(levels.shape[1])[:, None]
    rows, has_batches = np.arange(len(labels))[:, None], len(edges) > 1
    start = [noise.reading**2, noise.batch**2, noise.spikes]
    scale, spread, spikes = np.multiply.outer(start, np.ones(rows.shape))
    errors = residuals = readings.logs - levels[rows, labels]
    vague = _VAGUE * np.eye(levels.shape[1])
    for step in range(3):
        if has_batches and step < 2:
            hosts = batch_levels(readings, residuals, noise)
            errors = residuals - hosts[:, batch]
        _, usual, weights = mixture(errors, scale + readings.unsteadiness, spikes, noise.second)
        contrasts = design * weights[:, None, :]
        if has_batches:  # Their levels are eliminated from the least squares.
            days = mixture(np.abs(hosts), spread + readings.uncertainty, readings.odd)
            precision = np.add.reduceat(weights, edges, axis=1) + days.weights
            shares = np.add.reduceat(contrasts, edges, axis=2) / precision[:, None, :]
            contrasts -= shares[:, :, batch] * weights[:, None, :]
        information = contrasts @ design.swapaxes(1, 2) + vague
        levels = levels + np.linalg.solve(information, contrasts @ residuals[:, :, None])[:, :, 0]
        errors = residuals = readings.logs - levels[rows, labels]
        blur = np.zeros(1)
        if has_batches:
            hosts = np.add.reduceat(weights * residuals, edges, axis=1) / precision
            errors, blur = residuals - hosts[:, batch], 1 / precision[:, batch]
            squares = days.weights * (hosts**2 + 1 / precision) * spread
            spread = _variance(squares, days.usual, noise.batch, noise.least)
        scale = _variance(weights * (errors**2 + blur) * scale, usual, noise.reading, noise.least)
        spikes = _spike_share(errors, usual)

    found = mixture(errors, scale + readings.unsteadiness, spikes, noise.second)
    evidence = _evidence(found.density, scale, noise.reading)
    evidence += (_PRIOR_SPIKE_READINGS * np.log1p(-spikes) - np.log(spikes))[:, 0]
    if has_batches:
        days = mixture(np.abs(hosts), spread + readings.uncertainty, readings.odd)
        precision += 1 / (spread + readings.uncertainty)
        evidence += _evidence(days.density / np.sqrt(precision), spread, noise.batch)
    unused = (~design.any(axis=2)).sum(axis=1)
    evidence += (unused * math.log(_VAGUE / math.tau) - np.linalg.slogdet(information)[1]) / 2
    return Fits(evidence, levels)


def _edges(batch: Integers) -> Integers:
    return np.searchsorted(batch, np.arange(batch[-1] + 1))


def _variance(squares: Floats, usual: Floats, prior: float, least: float) -> Floats:
    total = squares.sum(axis=1, keepdims=True) + _PRIOR_READINGS * prior**2
    return np.asarray(total / (usual.sum(axis=1, keepdims=True) + _PRIOR_READINGS)).clip(least**2)


def _evidence(densities: Floats, variance: Floats, prior: float) -> Floats:
    """Add up the log densities, and the log density of the variance's inverse-gamma prior."""
    cost = _PRIOR_READINGS / 2 * (np.log(variance) + prior**2 / variance)
    return np.asarray(np.log(densities).sum(axis=1) - cost[:, 0])
