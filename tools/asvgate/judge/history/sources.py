"""The sidecar records of one machine and environment, as arrays for fast look-up."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from asvgate.judge.history.provenance import Provenance
from asvgate.judge.history.readings import Anchors
from asvgate.model.history import Floats, Integers
from asvgate.model.records import Batch
from asvgate.model.table import FileHead

_FEWEST_CASES = 3
"""A batch needs this many cases before their median move is taken as the host's."""


class AnchorTable:
    """The anchor readings of each batch. Each array has an extra last entry for "no batch"."""

    def __init__(
        self, batches: Sequence[Batch], index: Mapping[str, int], is_rate: Callable[[str], bool]
    ) -> None:
        self._positions = _padded([index.get(batch.anchor or "", -1) for batch in batches])
        self._columns: dict[str, int] = {}
        places: dict[tuple[str, ...], NDArray[np.int64]] = {}
        rows = []
        for batch in batches:
            if (names := tuple(batch.cases)) not in places:
                own = [self._columns.setdefault(name, len(self._columns)) for name in names]
                places[names] = np.array(own, dtype=np.int64)
            rows.append(places[names])
        ratios = np.full((len(batches) + 1, len(self._columns) + 1), np.nan)
        self._covered, self._widths = np.zeros(ratios.shape, dtype=bool), np.zeros(ratios.shape)
        self._covered[-1] = True
        for number, (batch, row) in enumerate(zip(batches, rows, strict=True)):
            self._covered[number, row] = True
            ratios[number, row] = np.array(list(batch.cases.values()), dtype=float)
        # A slow host lowers a rate, so the cases are pooled by how much slower they read.
        signs = np.array([-1.0 if is_rate(name) else 1.0 for name in self._columns] + [1.0])
        self._moves = np.log(np.where(ratios > 0, ratios, np.nan)) * signs
        counts = np.count_nonzero(~np.isnan(self._moves), axis=1)
        middles = np.sort(self._moves)[np.arange(len(counts)), [(counts - 1) // 2, counts // 2]]
        self._common = np.where(counts >= _FEWEST_CASES, middles.mean(axis=0), np.nan)
        for number, batch in enumerate(batches):
            for name in batch.ranges.keys() & batch.cases.keys():
                cell = number, self._columns[name]
                best, worst = sorted(np.log(batch.ranges[name]) * signs[cell[1]])
                self._moves[cell], self._widths[cell] = best, worst - best

    def covers(self, case: str) -> NDArray[np.bool_]:
        return self._covered[:, self._columns.get(case, -1)]

    def of(self, case: str) -> Anchors:
        column = self._columns.get(case, -1)
        return Anchors(
            self._positions, self._moves[:, column], self._widths[:, column], self._common
        )


class Sources:
    """Tells which run and batch stored each value.

    A run is a `Measured` record, known by its index in `runs`. -1 stands for no run or no batch.
    """

    def __init__(
        self,
        provenance: Provenance,
        heads: Mapping[int, FileHead],
        index: Mapping[str, int],
        is_rate: Callable[[str], bool],
    ) -> None:
        """`heads` are by file number, and `index` gives each commit's position."""
        head = next(iter(heads.values()))
        where = head.machine, head.env
        self.batches = [b for b in provenance.batches.values() if (b.machine, b.env) == where]
        self.anchors = AnchorTable(self.batches, index, is_rate)

        own = [provenance.measured.get((*where, each.commit), []) for each in heads.values()]
        self.runs = [record for records in own for record in records]
        counts = np.array([len(records) for records in own], dtype=np.int64)
        self._files, self._ends, self._counts = np.array(list(heads)), counts.cumsum(), counts
        numbers = {batch.id: number for number, batch in enumerate(self.batches)}
        self.batch_of = _padded([numbers.get(run.batch or "", -1) for run in self.runs])
        self._began = np.array([run.at for run in self.runs] + [0], dtype=float)

        self._params = _numbered([each.params for each in heads.values()])
        self._conditions = _numbered([run.conditions for run in self.runs])
        self.disturbed: dict[str, dict[int, str]] = {}
        """For each case, the runs that were disturbed and the cause."""
        for number, run in enumerate(self.runs):
            for cause, cases in run.disturbed.items():
                for case in cases:
                    self.disturbed.setdefault(case, {})[number] = cause

    def runs_of(self, case: str, files: Integers, started_at: Floats) -> Integers:
        """Return the run that stored each of a case's readings, as `Provenance.source` does."""
        found = np.full(len(files), -1)
        rows = np.searchsorted(self._files, files)
        began, covers = np.where(started_at > 0, started_at, np.inf), self.anchors.covers(case)
        age, waiting = 1, np.flatnonzero(self._counts[rows])
        while len(waiting):
            runs = self._ends[rows[waiting]] - age
            fits = (self._began[runs] <= began[waiting]) & covers[self.batch_of[runs]]
            found[waiting[fits]] = runs[fits]
            age, waiting = age + 1, waiting[~fits & (self._counts[rows[waiting]] > age)]
        return found

    def settings_of(self, files: Integers, runs: Integers) -> Integers:
        """Number the readings, so that those with the same recorded conditions share a number."""
        params = self._params[np.searchsorted(self._files, files)]
        return params * (len(self.runs) + 1) + self._conditions[runs]


def _padded(numbers: Sequence[int]) -> Integers:
    return np.array([*numbers, -1], dtype=np.int64)


def _numbered(tables: Sequence[Mapping[str, str]]) -> Integers:
    seen: dict[tuple[tuple[str, str], ...], int] = {}
    return _padded([seen.setdefault(tuple(table.items()), len(seen)) for table in tables])
