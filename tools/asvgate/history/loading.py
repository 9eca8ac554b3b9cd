"""Boils a results folder down to a few numbers a reading, a file at a time."""

import math
from array import array
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import numpy as np

from asvgate.cases import Selection
from asvgate.errors import UsageError
from asvgate.history.model import Commit, Floats
from asvgate.results.documents import Problem
from asvgate.results.folder import read_folder
from asvgate.results.model import Reading, ResultFile

SeriesKey = tuple[str, str, str]
"""Machine, environment and case name."""

UNVERSIONED = -1
# Sums and products of anything larger overflow, and nothing real measures it.
_LARGEST = 1e100


class Column(IntEnum):
    FILE = 0
    VALUE = 1
    """NaN for a blank, and infinite for a failure."""
    LOW = 2
    HIGH = 3
    STARTED_AT = 4
    VERSION = 5
    NUMBER = 6


@dataclass(frozen=True)
class FileHead:
    machine: str
    env: str
    commit: str
    date: int
    started_at: float
    params: dict[str, str]


@dataclass
class Store:
    """What has been read. `Column.FILE` indexes `files`, and `Column.VERSION` is `versions`'."""

    files: list[FileHead] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    versions: dict[str, int] = field(default_factory=dict)
    cases: dict[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)
    """Each case's benchmark and parameters, selected or not."""
    rows: dict[SeriesKey, "array[float]"] = field(default_factory=dict)

    def table(self, key: SeriesKey) -> Floats:
        return np.array(self.rows[key]).reshape(-1, len(Column))

    def commits(self, tie_breaks: dict[str, int]) -> list[Commit]:
        """By date. Commits of one second fall in the order in which they were measured."""
        heads = sorted(
            self.files, key=lambda f: (f.date, f.started_at, tie_breaks.get(f.commit, 0))
        )
        return list({head.commit: Commit(head.commit, head.date) for head in heads}.values())


def load_store(results_dir: Path, selection: Selection, machine: str | None) -> Store:
    store = Store()
    chosen: set[str] = set()
    others: set[str] = set()
    for item in read_folder(results_dir):
        if isinstance(item, Problem):
            store.problems.append(item)
        elif machine not in (None, item.machine):
            others.add(item.machine)
        else:
            for name in item.readings.keys() - store.cases.keys():
                store.cases[name] = item.readings[name].benchmark, item.readings[name].params
                if name in selection:
                    chosen.add(name)
            _add(store, item, chosen)
    if others and not store.files:
        raise UsageError(f"No results are from {machine}; there are: {', '.join(sorted(others))}.")
    return store


def _add(store: Store, result: ResultFile, chosen: set[str]) -> None:
    machine, file = result.machine, len(store.files)
    newest = 0.0
    for name, reading in result.readings.items():
        if name not in chosen:
            continue
        version = UNVERSIONED
        if reading.version is not None:
            version = store.versions.setdefault(reading.version, len(store.versions))
        low, high = reading.interval or (math.nan, math.nan)
        started_at = reading.started_at or 0.0
        newest = max(newest, started_at)
        if (rows := store.rows.get(key := (machine, result.env, name))) is None:
            rows = store.rows[key] = array("d")
        rows.extend((file, _value(reading), low, high, started_at, version, reading.number or 0))
    params = {key: str(value or "") for key, value in result.params.items() if key != "machine"}
    store.files.append(FileHead(machine, result.env, result.commit, result.date, newest, params))


def _value(reading: Reading) -> float:
    return math.inf if reading.value is None or abs(reading.value) > _LARGEST else reading.value
