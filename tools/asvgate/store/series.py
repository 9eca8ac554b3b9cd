"""Builds series from what is stored: their values in order, their breaks and their markers."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

import numpy as np

from asvgate.model.cases import Case
from asvgate.model.history import (
    DISTURBED,
    Anchors,
    Floats,
    Gap,
    Integers,
    Marker,
    MarkerKind,
    Series,
)
from asvgate.model.machines import names_model
from asvgate.model.records import Batch, Measured
from asvgate.model.settings import Break, Criterion
from asvgate.model.table import UNVERSIONED, Column, ResultTable
from asvgate.store.provenance import Provenance, conditions_of, reason_for

_FEWEST_CASES = 3
"""A batch needs this many cases before their median move is taken as the host's."""

_Conditions = tuple[tuple[int, Mapping[str, str]], ...]


class SeriesBuilder:
    """Builds the series of one machine and environment, which `where` names.

    A value's *source* is its result file together with the run that stored it. Each file has a
    source for each of its runs, newest first, and a last one for values that no run accounts for.
    """

    def __init__(
        self,
        store: ResultTable,
        provenance: Provenance,
        where: tuple[str, str],
        criteria: Mapping[str, Criterion],
        index: Mapping[str, int],
    ) -> None:
        """`criteria` has one for each of the cases, and `index` gives each commit's position."""
        self._store, self._provenance = store, provenance
        self._where, self._criteria = where, criteria
        self._positions = np.array([index.get(head.commit, -1) for head in store.files])
        self._batches = [b for b in provenance.batches.values() if (b.machine, b.env) == where]
        self._anchors = dict(_anchors(self._batches, criteria, index))
        self._newest_source = np.zeros(len(store.files), dtype=np.int64)
        self._runs: list[Measured | None] = []
        self._stated: list[Mapping[str, str]] = []
        for file, head in enumerate(store.files):
            if (head.machine, head.env) == where:
                runs = [*reversed(provenance.measured.get((*where, head.commit), [])), None]
                self._newest_source[file] = len(self._runs)
                self._runs += runs
                self._stated += [conditions_of(head, run) for run in runs]
        numbers = {batch.id: number for number, batch in enumerate(self._batches)}
        self._batch = np.array([numbers.get(r.batch or "", -1) if r else -1 for r in self._runs])
        self._began = np.array([run.at if run else 0 for run in self._runs], dtype=float)
        _, self._setting = np.unique(list(map(repr, self._stated)), return_inverse=True)
        self._changes: dict[bytes, tuple[_Conditions, list[Marker]]] = {}
        self._disturbed: dict[str, dict[int, str]] = {}
        for source, run in enumerate(self._runs):
            for cause, names in run.disturbed.items() if run else ():
                for name in names:
                    self._disturbed.setdefault(name, {})[source] = cause

    def build(self, case: Case, breaks: Sequence[tuple[int, Break]], retired: str = "") -> Series:
        """`breaks` are all the declared ones, each with the position of its commit."""
        (machine, env), name = self._where, case.name
        table, positions = self._one_row_a_commit(self._store.table((machine, env, name)))
        sources = self._sources(name, table)
        valid = np.isfinite(table[:, Column.VALUE])
        if case.benchmark.get("type") == "time":
            valid &= table[:, Column.VALUE] > 0  # Nothing takes no time: the clock failed.
        gaps = tuple(self._gaps(name, positions[~valid], table[~valid], sources[~valid]))
        if not valid.all():
            table, positions, sources = table[valid], positions[valid], sources[valid]

        markers = [
            Marker(position, MarkerKind.BREAK, entry.reason)
            for position, entry in breaks
            if re.search(entry.bench, name)
            and (entry.machine is None or names_model(entry.machine, machine))
        ]
        eras = np.searchsorted(sorted(each.position for each in markers), positions, "right")
        codes, units = self._units(case, self._batch[sources], table[:, Column.STARTED_AT])
        methods = {"unit": codes, **_methods(case, table)}
        for what, method in methods.items():
            text, changed = f"the benchmark's {what} changed", positions[1:][np.diff(method) != 0]
            markers += [Marker(position, MarkerKind.BREAK, text) for position in changed.tolist()]
        stretches = eras
        if markers:
            stretches = np.unique([eras, *methods.values()], axis=1, return_inverse=True)[1]
        is_reworded = (eras == eras[-1:]) & (codes == 0) & (stretches != stretches[-1:])
        earlier = zip(stretches[codes > 0].tolist(), codes[codes > 0].tolist(), strict=True)
        last = int(table[-1, Column.VERSION]) if len(table) else UNVERSIONED

        conditions, changes = self._conditions(positions, sources)
        causes = self._disturbed.get(name, {})
        markers += changes + [
            Marker(int(positions[at]), MarkerKind.CONDITIONS, causes[sources[at]], (DISTURBED,))
            for at in (np.flatnonzero(np.isin(sources, list(causes))) if causes else ())
        ]
        return Series(
            machine=machine,
            env=env,
            case=case,
            criterion=self._criteria[name],
            positions=positions,
            values=table[:, Column.VALUE].copy(),
            lows=table[:, Column.LOW].copy(),
            highs=table[:, Column.HIGH].copy(),
            host=np.ones(len(table)),
            stretches=stretches,
            started_at=table[:, Column.STARTED_AT].copy(),
            batches=self._batch[sources],
            anchors=self._anchors[name],
            reworded=frozenset(stretches[is_reworded].tolist()),
            version=None if last == UNVERSIONED else self._store.versions[last],
            markers=tuple(sorted(markers, key=attrgetter("position"))),
            gaps=gaps,
            conditions=conditions,
            earlier_units={stretch: units[code] for stretch, code in earlier},
            retired=retired,
        )

    def _one_row_a_commit(self, table: Floats) -> tuple[Floats, Integers]:
        """Sort the rows by commit. Of several for one commit, keep the best by `Reading.rank`."""
        positions = self._positions[table[:, Column.FILE].astype(int)]
        order = positions.argsort()
        if (positions[order[1:]] == positions[order[:-1]]).any():
            values, tie_breaks = table[:, Column.VALUE], table[:, Column.FILE]
            ranks = (table[:, Column.STARTED_AT], ~np.isnan(values), np.isfinite(values))
            order = np.lexsort((tie_breaks, *ranks, positions))
        positions = positions[order]
        keep = (positions >= 0) & (np.diff(positions, append=-1) != 0)
        return table.take(order[keep], axis=0), positions[keep]

    def _sources(self, case: str, table: Floats) -> Integers:
        """Return the source of each row, by the rule of `Provenance.source`."""
        found: Integers = self._newest_source[table[:, Column.FILE].astype(int)]
        started = np.where(table[:, Column.STARTED_AT] > 0, table[:, Column.STARTED_AT], np.inf)
        is_absent = ~self._anchors[case].is_measured[self._batch]
        while (is_wrong := (self._began[found] > started) | is_absent[found]).any():
            found += is_wrong
        return found

    def _gaps(
        self, case: str, positions: Integers, table: Floats, sources: Integers
    ) -> Iterator[Gap]:
        values = table[:, Column.VALUE].tolist()
        for position, value, source in zip(positions.tolist(), values, sources, strict=True):
            if explained := reason_for(self._runs[source], case):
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
        if self._provenance.units.get(benchmark, set()) - {case.unit}:
            for at, (number, began) in enumerate(zip(batches, started_at, strict=True)):
                batch = self._batches[number] if number >= 0 else None
                unit = self._provenance.unit_of(benchmark, batch, began) or case.unit
                codes[at] = units.setdefault(unit, len(units))
        return codes, list(units)

    def _conditions(
        self, positions: Integers, sources: Integers
    ) -> tuple[_Conditions, list[Marker]]:
        """Return `Series.conditions` and their markers. Cases measured together share them."""
        starts = np.flatnonzero(np.diff(self._setting[sources], prepend=-1))
        key = np.array([starts, sources[starts], sources[starts - 1]]).tobytes()
        if key not in self._changes:
            stated = tuple((at, self._stated[sources[at]]) for at in starts.tolist())
            batches, markers = self._batch[sources], []
            for (_, old), (at, new) in itertools.pairwise(stated):
                if changed := tuple(name for name in sorted(new) if _differs(name, old, new)):
                    text = ", ".join(f"{name} {old[name]} to {new[name]}" for name in changed)
                    # Within a batch only the commits differ, so whatever changed is theirs.
                    own = () if 0 <= batches[at] == batches[at - 1] else changed
                    markers.append(Marker(int(positions[at]), MarkerKind.CONDITIONS, text, own))
            self._changes[key] = stated, markers
        return self._changes[key]


def _anchors(
    batches: Sequence[Batch], criteria: Mapping[str, Criterion], index: Mapping[str, int]
) -> Iterator[tuple[str, Anchors]]:
    columns = {name: at for at, name in enumerate(criteria)}
    ratios = np.full((len(batches) + 1, len(columns)), np.nan)
    for row, batch in zip(ratios, batches, strict=False):
        row[:] = np.fromiter(map(batch.cases.get, columns, itertools.repeat(-np.inf)), float)
    # A slow host lowers a rate, so the cases are pooled by how much slower they read.
    signs = np.array([-1 if each.higher_is_better else 1 for each in criteria.values()])
    moves, widths = np.log(np.where(ratios > 0, ratios, np.nan)) * signs, np.zeros(ratios.shape)
    counts = np.count_nonzero(ratios > 0, axis=1)
    middles = np.sort(moves)[np.arange(len(counts)), [(counts - 1) // 2, counts // 2]]
    common = np.where(counts >= _FEWEST_CASES, middles.mean(axis=0), np.nan)
    for number, batch in enumerate(batches):
        for name in batch.ranges.keys() & batch.cases.keys() & columns.keys():
            best, worst = sorted(np.log(batch.ranges[name]) * signs[at := columns[name]])
            moves[number, at], widths[number, at] = best, worst - best
    places = np.array([*(index.get(batch.anchor or "", -1) for batch in batches), -1])
    for name, at in columns.items():
        yield name, Anchors(ratios[:, at] != -np.inf, places, moves[:, at], widths[:, at], common)


def _methods(case: Case, table: Floats) -> dict[str, Floats]:
    """For each way in which the benchmark may have changed, number the values by their variant."""
    versions, loops = table[:, Column.VERSION], table[:, Column.NUMBER]
    methods = {"version": _filled(versions, np.flatnonzero(versions != UNVERSIONED))}
    # asv keeps a benchmark's version when its fixed loop count is edited.
    if isinstance(fixed := case.benchmark.get("number"), int) and fixed > 0:
        methods["loop count"] = _filled(1.0 * (loops == fixed), np.flatnonzero(loops > 0))
    return methods


def _filled(values: Floats, known: Integers) -> Floats:
    """Fill each unknown entry from the next known one, or from the last if none follows."""
    if len(known) in (0, len(values)):
        return values
    return values[known.take(np.searchsorted(known, np.arange(len(values))), mode="clip")]


def _differs(name: str, old: Mapping[str, str], new: Mapping[str, str]) -> bool:
    shorter, longer = sorted((old.get(name, new[name]), new[name]), key=len)
    # Plain asv stores Python's version without its last part.
    return shorter != longer and not (name == "python" and longer.startswith(f"{shorter}."))
