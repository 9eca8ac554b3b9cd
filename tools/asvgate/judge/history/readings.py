"""A series as the model sees it: its values and its anchors, as logarithms."""

import numpy as np

from asvgate.judge.history.likelihood import Noise, Readings, mixture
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


class Observed:
    """The readings of a series. Its batches are numbered from 0 without a gap."""

    def __init__(self, series: Series) -> None:
        values, is_rate = series.values, series.criterion.higher_is_better
        self.series, self.sign, self._unit = series, -1 if is_rate else 1, _unit_near_zero(values)
        self.logs = self.log(values)
        size = np.hypot(values, self._unit) if self._unit else values
        batches = np.full(len(values), -1) if self._unit else series.batches
        narrow = float(np.sort(np.fmax((series.highs - series.lows) / size, 0))[len(values) // 4])
        self.scatter = _WIDTH * narrow
        """The noise of one value, estimated from the narrower of the stored intervals."""
        # Bad luck only slows a process, so a value is in doubt by its distance from the best one.
        doubts = np.abs(values - (series.highs if is_rate else series.lows)) / size
        # Only the interval of a value from a batch is known to span its processes.
        self.unsteadiness = (_WIDTH * np.fmax(doubts - 2 * narrow, 0) * (batches >= 0)) ** 2

        present, self.batches = _renumbered(batches + 1)
        _, wanted, moves, widths, common = (each[present - 1] for each in series.anchors)
        at = np.minimum(np.searchsorted(series.positions, wanted), len(values) - 1)
        # An anchor is unusable if its value was replaced after this batch was compared with it.
        is_read = (series.positions[at] == wanted) & ~np.isnan(moves) & (batches[at] < present - 1)
        self._read, self._anchors = np.flatnonzero(is_read), np.where(is_read, at, -1)
        self._anchor_logs, self._anchor_doubts = self.logs[at] + moves, (_WIDTH * widths) ** 2
        self._odd = np.where(np.isnan(common), _ODD_DAYS, _ODD_CASES)
        parents = np.where(is_read, self.batches[at], -1)
        self.common = _chained(np.where(is_read & ~np.isnan(common), common, 0), parents)
        """Each batch's level relative to the oldest batch, estimated from all the cases."""
        self._own = _chained(np.where(is_read, moves, 0), parents)
        """The same level, estimated from this case's anchors alone."""
        self.has_anchors = bool(len(self._read))

    def log(self, values: Floats) -> Floats:
        """Put values on the model's scale, on which larger is worse."""
        return self.sign * (np.arcsinh(values / self._unit) if self._unit else np.log(values))

    def scales(self) -> tuple[Floats, Floats]:
        """Return samples of the noise of a reading, and of a batch.

        They are differences between neighbours, so a real step spoils only one of them.
        """
        is_together = np.diff(self.batches) == 0
        moves = np.diff(self.logs - self._own[self.batches])
        moves = moves[is_together] if 2 * is_together.sum() >= len(moves) else moves / 2**0.5
        moves -= median(moves) * (len(moves) > 2)
        return moves / 2**0.5, np.diff((self._own - self.common)[self._read]) / 2**0.5

    def readings(self, members: Integers) -> Readings:
        """Return the readings of these values, and of the anchors of their batches."""
        present, numbers = _renumbered(self.batches[members])
        read = present[anchored := np.flatnonzero(self._anchors[present] >= 0)]
        common, blank = self.common[present], np.zeros(len(present), dtype=np.int64)
        columns = [
            (common, self._anchor_logs[read], self.logs[members]),
            (blank - 1, self._anchors[read], members),
            (np.arange(len(present)), anchored, numbers),
            (_uncertainty(common), self._anchor_doubts[read], self.unsteadiness[members]),
            (self._odd[present], np.zeros(len(read) + len(members))),
        ]
        order = np.concatenate(columns[2]).argsort(kind="stable")
        found = Readings._make(np.concatenate(each)[order] for each in columns)
        return found._replace(logs=found.logs - common[found.batches])

    def hosts(self, noise: Noise) -> Floats:
        """Estimate each batch's level from the anchors alone, before any change is known."""
        read, half, found = self._read, _RECENT // 2, self.common.copy()
        apart, lasting = (self._own - self.common)[read], np.zeros(len(read))
        if len(read) > half:
            recent = np.pad(apart, half, mode="reflect")
            lasting = np.sort(np.lib.stride_tricks.sliding_window_view(recent, _RECENT))[:, half]
            usual = median(lasting)
            lasting = np.where(np.abs(lasting - usual) > 2 * noise.batch, lasting, usual)
        # The host and the anchor's noise share the rest. An outlier goes to the likelier of them.
        rest, host = apart - lasting, noise.batch**2 + _uncertainty(self.common)[read]
        both = host + noise.reading**2 + self._anchor_doubts[read]
        is_usual = mixture(rest, both, noise.spikes, noise.second)[1] > 0.5
        is_hosts = (rest < 0) | (self._odd[read] > noise.spikes)
        found[read] += lasting + rest * np.where(is_usual, host / both, is_hosts)
        return found


def median(values: Floats) -> float:
    """Return the median, or 0 for no values. NumPy's takes ten times as long on short arrays."""
    ordered = np.sort(values) if len(values) else np.zeros(1)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _uncertainty(common: Floats) -> Floats:
    """Return the variance of one case's move in each batch, given the moves of all cases."""
    return (_FEEL * (common - median(common))) ** 2


def _unit_near_zero(values: Floats) -> float:
    """Return the unit in which arcsinh stands in for the logarithm, or 0 if all values have one.

    arcsinh is linear near zero and logarithmic far from it. Without negative values it is scaled
    so that every ratio among the others counts in full, however small they are.
    """
    if values.min() > 0:
        return 0
    sizes = np.abs(values[values != 0])
    return float(sizes.min() / 2 if values.min() == 0 and len(sizes) else median(sizes)) or 1


def _renumbered(numbers: Integers) -> tuple[Integers, Integers]:
    """Return the distinct numbers and the rank of each, far sooner than `np.unique` does."""
    is_present = np.bincount(numbers) > 0
    return np.flatnonzero(is_present), is_present.cumsum()[numbers] - 1


def _chained(moves: Floats, parents: Integers) -> Floats:
    """Add to each batch's move that of its anchor's batch, and so on back to the first."""
    moves, parents = np.append(moves, 0), np.append(parents, -1)
    while parents.max() >= 0:
        moves, parents = moves + moves[parents], parents[parents]
    return moves[:-1]
