"""A series as the model sees it: its values and its anchors, as logarithms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asvgate.judge.history.likelihood import Noise, Readings, batch_levels
from asvgate.model.history import Floats, Integers, Series

_FEEL = 0.5
"""How far one case's move may be from the move of all cases, as a share of that move."""
_ODD_DAYS, _ODD_CASES = 0.05, 0.002
"""The chance that the host is far slower or faster than expected for one case. The first applies to
a batch with too few cases to tell what the host did, and the second to the others."""
_WIDTH = 0.4
"""The standard deviation of the median of a few processes, as a share of their range."""
_RECENT = 7
"""If a case has moved in most of this many batches, the next is expected to show that too."""


class Anchors(NamedTuple):
    """One case's anchor reading in each batch. Index -1 is "no batch". Larger is worse."""

    positions: Integers
    moves: Floats
    """The logarithm of the anchor's new reading over its stored value, or NaN if there is none.
    Where its processes disagree the best one counts, since bad luck only slows a process."""
    widths: Floats
    """The distance between the anchor's best and worst process, or 0 if they agree."""
    common: Floats
    """The median move of all the batch's cases, or NaN if it has too few."""


@dataclass(frozen=True)
class Observed:
    """A series in logarithms.

    `logs`, `unsteadiness` and `batches` have an entry for each value, and the later arrays have one
    for each batch.
    """

    scatter: float
    """The noise of one value, estimated from the narrower of the stored intervals."""
    logs: Floats
    unsteadiness: Floats
    batches: Integers
    anchors: Integers
    """The index of the anchor's value; -1 if the batch has no reading of one."""
    moves: Floats
    widths: Floats
    odd: Floats
    common: Floats
    """The batch's level relative to the oldest batch, estimated from all the cases."""
    own: Floats
    """The same level, estimated from this case's anchors alone."""

    @classmethod
    def of(cls, series: Series, anchors: Anchors) -> "Observed":
        values = series.values
        sign = -1 if series.criterion.higher_is_better else 1
        is_positive = values.min() > 0
        logs, size = (np.log(values), values) if is_positive else _near_logarithms(values)
        widths = np.nan_to_num((series.highs - series.lows) / size)
        batches = series.batches if is_positive else np.full(len(values), -1)
        narrow = float(np.sort(widths)[len(widths) // 4])
        # Bad luck only slows a process, so a value is in doubt by its distance from the best one.
        best = series.highs if series.criterion.higher_is_better else series.lows
        doubts = np.nan_to_num(np.abs(values - best) / size)
        # Only the interval of a value from a batch is known to span its processes.
        excess = np.maximum(doubts - 2 * narrow, 0) * (batches >= 0)

        present, numbers = np.unique(batches, return_inverse=True)
        wanted, moves, spans, common = (each[present] for each in anchors)
        at = np.searchsorted(series.positions, wanted).clip(max=len(values) - 1)
        # An anchor is unusable if its value was replaced after this batch was compared with it.
        is_read = (series.positions[at] == wanted) & ~np.isnan(moves) & (batches[at] < present)
        parents = np.where(is_read, numbers[at], -1)
        chains = (
            _chained(np.where(is_read, each, 0), parents) for each in (np.nan_to_num(common), moves)
        )
        return cls(
            _WIDTH * narrow,
            sign * logs,
            (_WIDTH * excess) ** 2,
            numbers,
            np.where(is_read, at, -1),
            moves,
            spans,
            np.where(np.isnan(common), _ODD_DAYS, _ODD_CASES),
            *chains,
        )

    def scales(self) -> tuple[Floats, Floats]:
        """Return samples of the noise of a reading, and of a batch.

        They are differences between neighbours, so a real step spoils only one of them.
        """
        is_together = np.diff(self.batches) == 0
        moves = np.diff(self.logs - self.own[self.batches])
        moves = moves[is_together] if 2 * is_together.sum() >= len(moves) else moves / 2**0.5
        moves -= median(moves) * (len(moves) > 2)
        return moves / 2**0.5, np.diff((self.own - self.common)[self.anchors >= 0]) / 2**0.5

    def readings(self, members: Integers) -> Readings:
        """Return the readings of these values, and of the anchors of their batches."""
        present, numbers = np.unique(self.batches[members], return_inverse=True)
        anchored = np.flatnonzero(self.anchors[present] >= 0)
        read = present[anchored]
        anchors = self.anchors[read]
        batches = np.concatenate([numbers, anchored])
        order = batches.argsort(kind="stable")
        logs = np.concatenate([self.logs[members], self.logs[anchors] + self.moves[read]])
        unsteadiness = np.r_[self.unsteadiness[members], (_WIDTH * self.widths[read]) ** 2]
        common = self.common[present]
        return Readings(
            (logs - common[batches])[order],
            np.concatenate([members, anchors])[order],
            batches[order],
            unsteadiness[order],
            (_FEEL * (common - median(common))) ** 2,
            self.odd[present],
        )

    def hosts(self, noise: Noise) -> Floats:
        """Estimate each batch's level from the anchors alone, before any change is known."""
        read = np.flatnonzero(self.anchors >= 0)
        if not len(read):
            return self.own
        apart = (self.own - self.common)[read]
        half = _RECENT // 2
        recent = np.pad(apart, half, mode="reflect")
        lasting = np.sort(np.lib.stride_tricks.sliding_window_view(recent, _RECENT))[:, half]
        usual = median(lasting)
        lasting = np.where(np.abs(lasting - usual) > 2 * noise.batch, lasting, usual)
        lasting *= len(read) > half
        common, numbers = self.common[read] - median(self.common), np.arange(len(read))
        unsteadiness, uncertainty = (_WIDTH * self.widths[read]) ** 2, (_FEEL * common) ** 2
        alone = Readings(apart, numbers, numbers, unsteadiness, uncertainty, self.odd[read])
        found = self.common.copy()
        found[read] += lasting + batch_levels(alone, apart - lasting, noise)
        return found


def median(values: Floats) -> float:
    """Return the median, or 0 for no values. NumPy's takes ten times as long on short arrays."""
    ordered = np.sort(values) if len(values) else np.zeros(1)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _near_logarithms(values: Floats) -> tuple[Floats, Floats]:
    """Stand in for logarithms where some values are zero or less. Also return each value's size.

    arcsinh is linear near zero and logarithmic far from it. Without negative values it is scaled
    so that every ratio among the others counts in full, however small they are.
    """
    sizes = np.abs(values[values != 0])
    unit = (sizes.min() / 2 if values.min() == 0 and len(sizes) else median(sizes)) or 1
    return np.arcsinh(values / unit), np.hypot(values, unit)


def _chained(moves: Floats, parents: Integers) -> Floats:
    """Add to each batch's move that of its anchor's batch, and so on back to the first."""
    moves, parents = np.append(moves, 0), np.append(parents, -1)
    while parents.max() >= 0:
        moves, parents = moves + moves[parents], parents[parents]
    return moves[:-1]
