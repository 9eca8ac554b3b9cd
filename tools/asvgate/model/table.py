"""A results folder in memory: a few numbers for each reading."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from asvgate.model.history import Commit, Floats, Integers
from asvgate.model.results import Problem

SeriesKey = tuple[str, str, str]
"""Machine, environment and case name."""
UNVERSIONED = -1


class Column(IntEnum):
    VALUE = 0
    """NaN for a blank, and infinite for a failure."""
    LOW = 1
    HIGH = 2
    STARTED_AT = 3
    NUMBER = 4
    FILE = 5
    VERSION = 6


STORED_COLUMNS = int(Column.FILE)
"""The columns that differ from reading to reading of one `Block`."""


@dataclass(frozen=True)
class FileHead:
    machine: str
    env: str
    commit: str
    date: int
    started_at: float
    params: dict[str, str]


@dataclass(frozen=True)
class Block:
    """Files of one machine and environment that list the same cases, in the same versions."""

    files: Integers
    names: list[str]
    versions: list[int]
    numbers: Floats
    """The values, indexed by file, case and `Column`."""


@dataclass
class ResultTable:
    """The loaded results. `Column.FILE` indexes `files`; `Column.VERSION` indexes `versions`."""

    files: list[FileHead] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)
    cases: dict[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)
    """Each case's benchmark and parameters."""
    blocks: list[Block] = field(default_factory=list)
    places: dict[SeriesKey, list[tuple[Block, int]]] = field(default_factory=dict)
    """Each series' blocks, with its place among their cases."""

    def table(self, key: SeriesKey) -> Floats:
        table = np.empty((sum(len(block.files) for block, _ in self.places[key]), len(Column)))
        start = 0
        for block, place in self.places[key]:
            rows = table[start : (start := start + len(block.files))]
            rows[:, :STORED_COLUMNS] = block.numbers[:, place]
            rows[:, Column.FILE], rows[:, Column.VERSION] = block.files, block.versions[place]
        return table

    def commits(self, tie_breaks: dict[str, int]) -> list[Commit]:
        """List the commits by date. Those with equal dates are in the order they were measured."""
        heads = sorted(
            self.files, key=lambda f: (f.date, f.started_at, tie_breaks.get(f.commit, 0))
        )
        return list({head.commit: Commit(head.commit, head.date) for head in heads}.values())
