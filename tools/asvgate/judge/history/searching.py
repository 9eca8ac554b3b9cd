"""Finds the changes in all the series of one machine and environment."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from asvgate.judge.criterion import is_worse, scaled
from asvgate.judge.history.changes import Change, Survey, survey
from asvgate.judge.history.levels import LONG_RUN
from asvgate.judge.history.modes import Habits, best_processes, jumps_about, raised_floor
from asvgate.judge.history.noise import median
from asvgate.model.history import Floats, Series
from asvgate.model.numbers import magnitude
from asvgate.model.settings import Criterion, Settings

_WEIGHT_RANGE = 2.0
_NEARBY = 2
_RECENT = 200
# A step is in doubt while luck would give one like it to this share of histories.
_LUCK = 0.001


def weights_of(widths: Floats) -> Floats | None:
    """A narrow interval counts for more, as in asv, but a lucky one cannot outvote the rest."""
    known = widths > 0
    if not known.any():
        return None
    usual = median(widths[known])
    return (usual / np.where(known, widths, usual)).clip(1 / _WEIGHT_RANGE, _WEIGHT_RANGE)


def search(family: Sequence[Series], settings: Settings) -> list[Survey]:
    """What each series did. The indices are into the whole series."""
    surveys = [_search(series, settings) for series in family]

    @functools.cache
    def habits() -> Habits:
        curves = [_upward(series) for series in family]
        return Habits.of(curves, min(series.criterion.threshold for series in family))

    plain = [
        (series, found.changes, at, int(series.positions[change.bad]))
        for series, found in zip(family, surveys, strict=True)
        for at, change in enumerate(found.changes)
        if change.is_plain and change.before and not change.is_drift
    ]
    # Luck seldom strikes several series at the same commit.
    together = Counter(position for *_, position in plain)
    for series, changes, at, position in plain:
        step = changes[at]
        height, quiet = magnitude(step.after / step.before), step.bad - step.start
        expected = habits().expected_runs(height, quiet, step.held)
        is_own = step.stop - step.bad < LONG_RUN and jumps_about(
            _upward(series), series.criterion.threshold, height
        )
        if is_own or min(expected, 0.5) ** together[position] > _LUCK:
            changes[at] = dataclasses.replace(step, may_be_luck=True)
    return surveys


def _upward(series: Series) -> Floats:
    return series.corrected * (-1 if series.criterion.higher_is_better else 1)


def _search(series: Series, settings: Settings) -> Survey:
    """Each stretch is searched alone."""
    whole = Survey([], [])
    values, widths = series.corrected, series.highs - series.lows
    for stretch in range(series.stretches.max(initial=-1) + 1):
        members = np.flatnonzero(series.stretches == stretch)
        criterion = series.criterion
        if stretch in series.earlier_units:
            criterion = settings.criterion(series.case.name, series.earlier_units[stretch])
        weights = weights_of(widths[members])
        changes, improvements = survey(values[members], weights, criterion)
        if stretch == series.stretches[-1]:
            bests = (best_processes(series) / series.host)[members]
            changes = _with_a_raised_floor(bests, values[members], criterion, changes)
        if series.origins and stretch == series.stretches[-1]:
            rival = series.values[members] / series.origins.rival[members]
            changes += _only_by_the_rival(rival, values[members], weights, criterion, changes)
        whole.changes.extend(_moved(change, members) for change in changes)
        whole.improvements.extend(
            (int(members[good]), int(members[bad]), old, new)
            for good, bad, old, new in improvements
        )
    return whole


def _with_a_raised_floor(
    bests: Floats, values: Floats, criterion: Criterion, found: list[Change]
) -> list[Change]:
    """One more change, if only the best values show it, since the last one that stands."""
    start = max((change.bad for change in found if change.fixed_at is None), default=0)
    start = max(start, len(bests) - _RECENT)
    sign = -1 if criterion.higher_is_better else 1
    if (rise := raised_floor(sign * bests[start:], criterion.threshold)) is None:
        return found
    bad, before, after = start + rise[0], sign * rise[1], sign * rise[2]
    means = float(values[start:bad].mean()), float(values[bad:].mean())
    if not is_worse(criterion, before, after) or not is_worse(scaled(criterion, 0.25), *means):
        return found
    step = Change(
        bad - 1, bad, before, after, len(bests) - bad, start, len(bests), 0, is_faint=True
    )
    return [*(change for change in found if change.bad != bad), step]


def _only_by_the_rival(
    rival: Floats, fit: Floats, weights: Floats | None, criterion: Criterion, found: list[Change]
) -> Iterator[Change]:
    """Standing steps that the fit takes for the host's, on an anchor that is in doubt."""
    hidden = (rival - fit) / np.abs(np.where(fit == 0, 1, fit))
    hidden *= -1 if criterion.higher_is_better else 1
    if hidden[-1] - hidden[0] <= criterion.threshold / 2:
        return
    known = [change.bad for change in found if change.fixed_at is None]
    for change in survey(rival, weights, criterion).changes:
        share = median(hidden[change.bad : change.stop]) - median(hidden[change.start : change.bad])
        is_new = all(abs(change.bad - bad) > _NEARBY for bad in known)
        if is_new and change.fixed_at is None and share > criterion.threshold / 2:
            yield dataclasses.replace(change, is_rivals=True)


def _moved(change: Change, members: np.ndarray) -> Change:
    return dataclasses.replace(
        change,
        good=int(members[change.good]),
        bad=int(members[change.bad]),
        start=int(members[change.start]),
        stop=int(members[change.stop - 1]) + 1,
        fixed_at=None if change.fixed_at is None else int(members[change.fixed_at]),
    )
