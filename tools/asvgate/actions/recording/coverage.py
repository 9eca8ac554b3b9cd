"""What one machine has already recorded, and so what a run still has to measure."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from asvgate.model.cases import Case
from asvgate.model.records import Batch, Measured
from asvgate.model.results import Problem, ResultFile
from asvgate.model.table import UNVERSIONED, Column, ResultTable
from asvgate.store.catalogue import Catalogue
from asvgate.store.loading import load_store
from asvgate.store.provenance import Provenance, reason_for
from asvgate.store.sidecar import read_records

Names = frozenset[str]
_NONE: Names = frozenset()


@dataclass(frozen=True)
class Work:
    """Commits that lack the same cases, and are few enough to be built at once."""

    commits: list[str]
    cases: list[Case]


@dataclass
class Coverage:
    """What is recorded, by (environment, commit). Only each benchmark's present version counts."""

    valued: dict[tuple[str, str], Names] = field(default_factory=dict)
    tried: dict[tuple[str, str], Names] = field(default_factory=dict)
    """Cases that failed or were skipped for a recorded reason."""
    anchors: dict[str, str] = field(default_factory=dict)
    """By environment, the commit that last served as the anchor."""
    damaged: list[Problem] = field(default_factory=list)
    _sets: dict[Names, Names] = field(default_factory=dict)
    """Most commits have the same cases, and share one set."""

    @classmethod
    def read(
        cls, machine_dir: Path, catalogue: Catalogue, cache_dir: Path | None = None
    ) -> "Coverage":
        coverage, provenance = cls(), Provenance.of(read_records(machine_dir))
        for batch in provenance.batches.values():
            coverage._note_anchor(batch)
        store, _ = load_store(machine_dir.parent, machine_dir.name, cache_dir)
        coverage.damaged = [
            each for each in store.problems if each.path.is_relative_to(machine_dir)
        ]
        for block in store.blocks:
            present = [
                version == UNVERSIONED
                or store.versions[version] == catalogue.get(store.cases[name][0], {}).get("version")
                for name, version in zip(block.names, block.versions, strict=True)
            ]
            for file, rows in zip(block.files.tolist(), block.numbers, strict=True):
                head, has_value = store.files[file], np.isfinite(rows[:, Column.VALUE])
                where = head.machine, head.env, head.commit
                tried = [
                    name
                    for at in np.flatnonzero(~has_value & present)
                    for name, began in [(block.names[at], rows[at, Column.STARTED_AT])]
                    if reason_for(provenance.source(*where, name, began), name)
                ]
                coverage._add(coverage.tried, where[1:], tried)
                valued = itertools.compress(block.names, (has_value & present).tolist())
                coverage._add(coverage.valued, where[1:], valued)
        for (_, env, commit), runs in provenance.measured.items():
            # Without its file, as after damage, a commit is measured again in full.
            for run in runs if (env, commit) in coverage.valued else ():
                coverage._add(coverage.tried, (env, commit), _tried_in(run, store, catalogue))
        return coverage

    def note(self, batch: Batch, results: Iterable[ResultFile]) -> None:
        self._note_anchor(batch)
        for result in results:
            valued = (name for name, reading in result.readings.items() if reading.has_value)
            self._add(self.valued, (result.env, result.commit), valued)

    def _add(
        self, table: dict[tuple[str, str], Names], key: tuple[str, str], names: Iterable[str]
    ) -> None:
        joined = table.get(key, _NONE).union(names)
        table[key] = self._sets.setdefault(joined, joined)

    def _note_anchor(self, batch: Batch) -> None:
        """Keep a batch's anchor for the next batch, unless it served badly.

        It is replaced if it gave nothing, if its processes disagreed on most of several cases, or
        if some of its values are now in another unit.
        """
        read = sum(ratio is not None for ratio in batch.cases.values())
        if (
            batch.anchor
            and read
            and len(batch.ranges) <= max(read / 2, 2)
            and not batch.former_units
        ):
            self.anchors[batch.env] = batch.anchor
        elif batch.anchor:
            self.anchors.pop(batch.env, None)

    def with_values(self, cases: Sequence[Case], env: str, commits: Sequence[str]) -> list[Case]:
        """Return the cases that have a value for any of these commits."""
        names = _NONE.union(*{self.valued.get((env, commit), _NONE) for commit in commits})
        return [case for case in cases if case.name in names]

    def missing(
        self, env: str, commits: Sequence[str], cases: Sequence[Case], size: int, retry: bool
    ) -> Iterator[Work]:
        """Yield the missing work, newest first, in even batches of at most `size` commits."""
        groups: dict[tuple[Case, ...], list[str]] = {}
        for commit in reversed(commits):
            tried = _NONE if retry else self.tried.get((env, commit), _NONE)
            done = self.valued.get((env, commit), _NONE) | tried
            if lacking := tuple(case for case in cases if case.name not in done):
                groups.setdefault(lacking, []).append(commit)
        for lacking, group in groups.items():
            each = math.ceil(len(group) / math.ceil(len(group) / size))
            for start in range(0, len(group), each):
                yield Work(group[start : start + each][::-1], list(lacking))

    def anchor_for(self, env: str, work: Work, line: Mapping[str, int]) -> str | None:
        """Choose as the anchor the recorded commit of `line` that has the most of these cases.

        The last anchor is used again for as long as possible. Every batch is then compared with the
        same commit, whereas a chain of anchors would add up their errors.
        """
        wanted = {case.name for case in work.cases}
        ranks = {
            commit: (covered, commit == self.anchors.get(env), line[commit])
            for (name, commit), valued in self.valued.items()
            if name == env and commit in line and commit not in work.commits
            if (covered := len(valued.intersection(wanted)))
        }
        return max(ranks, key=ranks.__getitem__, default=None)


def _tried_in(run: Measured, store: ResultTable, catalogue: Catalogue) -> Iterator[str]:
    """Yield the cases that failed or were skipped in a run, in their present version.

    A failure does not replace an older value, so the result file may not show it.
    """
    for name in itertools.chain(*run.failed.values(), *run.skipped.values()):
        benchmark = store.cases[name][0] if name in store.cases else ""
        if run.versions.get(benchmark, "") == catalogue.get(benchmark, {}).get("version"):
            yield name
