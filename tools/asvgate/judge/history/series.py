"""Builds one series from what is stored: its values in order, its breaks and its markers."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from asvgate.judge.history.markers import condition_marker, conditions_of
from asvgate.judge.history.provenance import Provenance, reason_for
from asvgate.judge.history.sources import Sources
from asvgate.judge.history.stretches import declared_breaks, methods_of, stretches_of
from asvgate.model.cases import Case
from asvgate.model.history import (
    DISTURBED,
    Floats,
    Gap,
    Integers,
    Marker,
    MarkerKind,
    Series,
)
from asvgate.model.records import Measured
from asvgate.model.settings import Break, Settings
from asvgate.model.table import UNVERSIONED, Column, ResultTable, SeriesKey

_PLACE = attrgetter("position")
_Conditions = tuple[tuple[int, Mapping[str, str]], ...]


@dataclass(frozen=True)
class SeriesBuilder:
    """Builds the series of one machine and environment."""

    store: ResultTable
    provenance: Provenance
    sources: Sources
    settings: Settings
    index: Mapping[str, int]
    """Each commit's position."""
    positions: Integers
    """The position of each file's commit, or -1 if it is not on the branch."""
    breaks: Sequence[tuple[int, Break]]
    """Each declared break, with the position of its commit."""
    _seen: dict[bytes, tuple[_Conditions, list[Marker]]] = field(default_factory=dict)
    """A cache. Cases that were measured together have the same changes of conditions."""
    _settings: dict[int, Mapping[str, str]] = field(default_factory=dict)

    def build(self, key: SeriesKey, case: Case, retired: str = "") -> Series:
        machine, env, name = key
        table, positions = self._one_row_a_commit(self.store.table(key))
        files = table[:, Column.FILE].astype(np.int64)
        runs = self.sources.runs_of(name, files, table[:, Column.STARTED_AT])
        valid = np.isfinite(table[:, Column.VALUE])
        if case.benchmark.get("type") == "time":
            valid &= table[:, Column.VALUE] > 0  # Nothing takes no time: the clock failed.
        gaps: tuple[Gap, ...] = ()
        if not valid.all():
            gaps = tuple(self._gaps(name, positions[~valid], table[~valid], runs[~valid]))
            table, positions = table[valid], positions[valid]
            files, runs = files[valid], runs[valid]

        values, batches = table[:, Column.VALUE].copy(), self.sources.batch_of[runs]
        started_at = table[:, Column.STARTED_AT].copy()
        codes, units = self._units(case, batches, started_at)
        declared = declared_breaks(self.breaks, machine, name)
        methods = methods_of(case, table, codes)
        stretches, breaks = stretches_of(positions, declared, methods)
        eras = np.searchsorted(sorted(each.position for each in declared), positions, "right")
        is_reworded = (eras == eras[-1:]) & (codes == 0) & (stretches != stretches[-1:])
        last = int(table[-1, Column.VERSION]) if len(table) else UNVERSIONED
        version = None if last == UNVERSIONED else self.store.versions[last]
        criterion = self.settings.criterion(name, case.unit)

        conditions, changes = self._conditions(positions, files, runs)
        markers = [*breaks, *changes, *self._disturbances(name, positions, runs)]
        earlier = zip(stretches[codes > 0].tolist(), codes[codes > 0].tolist(), strict=True)
        return Series(
            machine=machine,
            env=env,
            case=case,
            criterion=criterion,
            positions=positions,
            values=values,
            lows=table[:, Column.LOW].copy(),
            highs=table[:, Column.HIGH].copy(),
            host=np.ones(len(values)),
            stretches=stretches,
            started_at=started_at,
            batches=batches,
            reworded=frozenset(stretches[is_reworded].tolist()),
            version=version,
            markers=tuple(sorted(markers, key=_PLACE)),
            gaps=gaps,
            conditions=conditions,
            earlier_units={stretch: units[code] for stretch, code in earlier},
            retired=retired,
        )

    def _one_row_a_commit(self, table: Floats) -> tuple[Floats, Integers]:
        """Sort the rows by commit. Of several for one commit, keep the best by `Reading.rank`."""
        positions = self.positions[table[:, Column.FILE].astype(int)]
        order = positions.argsort()
        if (positions[order[1:]] == positions[order[:-1]]).any():
            values, tie_breaks = table[:, Column.VALUE], table[:, Column.FILE]
            ranks = (table[:, Column.STARTED_AT], ~np.isnan(values), np.isfinite(values))
            order = np.lexsort((tie_breaks, *ranks, positions))
        positions = positions[order]
        keep = positions >= 0
        keep[:-1] &= positions[:-1] != positions[1:]
        return table[order[keep]], positions[keep]

    def _run(self, number: int) -> Measured | None:
        return self.sources.runs[number] if number >= 0 else None

    def _gaps(self, case: str, positions: Integers, table: Floats, runs: Integers) -> Iterator[Gap]:
        values = table[:, Column.VALUE].tolist()
        for position, value, run in zip(positions.tolist(), values, runs.tolist(), strict=True):
            if explained := reason_for(self._run(run), case):
                yield Gap(position, *explained)
            # Plain asv stores a case that was not selected in the same way as a skip.
            elif not math.isnan(value):
                reason = f"its stored time is {value:g}" if math.isfinite(value) else ""
                yield Gap(position, True, reason)

    def _units(
        self, case: Case, batches: Integers, started_at: Floats
    ) -> tuple[Integers, list[str]]:
        """Return each value's unit as an index, and the list of units, the present one first."""
        benchmark, units = case.benchmark["name"], {case.unit: 0}
        codes = np.zeros(len(batches), dtype=np.int64)
        if self.provenance.units.get(benchmark, set()) - {case.unit}:
            for at, (number, began) in enumerate(zip(batches, started_at, strict=True)):
                batch = self.sources.batches[number] if number >= 0 else None
                unit = self.provenance.unit_of(benchmark, batch, began) or case.unit
                codes[at] = units.setdefault(unit, len(units))
        return codes, list(units)

    def _conditions(
        self, positions: Integers, files: Integers, runs: Integers
    ) -> tuple[_Conditions, list[Marker]]:
        settings = self.sources.settings_of(files, runs)
        starts = np.flatnonzero(np.diff(settings, prepend=-2))
        key = np.array([starts, files[starts], runs[starts], runs[starts - 1]]).tobytes()
        if key not in self._seen:
            stated = tuple(
                (at, self._stated(int(settings[at]), files[at], runs[at])) for at in starts.tolist()
            )
            batches = self.sources.batch_of[runs]
            markers = (
                condition_marker(int(positions[at]), old, new, 0 <= batches[at] == batches[at - 1])
                for (_, old), (at, new) in itertools.pairwise(stated)
            )
            self._seen[key] = stated, [marker for marker in markers if marker]
        return self._seen[key]

    def _stated(self, setting: int, file: int, run: int) -> Mapping[str, str]:
        if setting not in self._settings:
            self._settings[setting] = conditions_of(self.store.files[file], self._run(run))
        return self._settings[setting]

    def _disturbances(self, case: str, positions: Integers, runs: Integers) -> Iterator[Marker]:
        if causes := self.sources.disturbed.get(case):
            for position, run in zip(positions.tolist(), runs.tolist(), strict=True):
                if run in causes:
                    yield Marker(position, MarkerKind.CONDITIONS, causes[run], (DISTURBED,))
