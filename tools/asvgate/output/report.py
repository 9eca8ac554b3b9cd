"""What a verb found, in a shape that every format can show."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from asvgate.model.errors import Exit
from asvgate.model.explanation import Explanation


class Severity(Enum):
    FAILURE = auto()
    """A regression or a broken budget."""
    ERROR = auto()
    """Something that should have been measured and was not."""
    WARNING = auto()
    NOTICE = auto()
    """Worth seeing, and no cause for alarm."""
    PASS = auto()
    SKIP = auto()

    @property
    def is_quiet(self) -> bool:
        return self in (Severity.PASS, Severity.SKIP)


@dataclass(frozen=True)
class Row:
    """One line of a report. Its text is unescaped, since each format escapes it differently."""

    name: str
    status: str
    level: Severity
    cells: Mapping[str, str] = field(default_factory=dict)
    """The cells by column title. Columns appear in the order in which rows first fill them."""
    note: str = ""
    output: str = ""
    """What the benchmark or the build printed."""
    command: str = ""
    """A command that reproduces or follows up the finding."""
    explanation: Explanation | None = None
    members: tuple[str, ...] = ()
    """A line for each case that the row stands for, the most important first."""

    @property
    def summary(self) -> str:
        figures = ", ".join(f"{title} {text}" for title, text in self.cells.items() if text)
        return "; ".join(part for part in (self.status, figures, self.note) if part)


@dataclass(frozen=True)
class Report:
    verb: str
    headline: str
    status: Exit
    rows: tuple[Row, ...] = ()
    """Worst first."""
    notices: tuple[str, ...] = ()
    """Shown right under the headline."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """The verb's own keys of the JSON."""
    inconclusive: bool = False
    """A slowdown of some case is neither shown nor ruled out."""
    seconds: Mapping[str, float] = field(default_factory=dict)
    """Where the time went, by activity."""

    def timed(self, seconds: Mapping[str, float]) -> "Report":
        return replace(self, seconds={name: round(each, 2) for name, each in seconds.items()})

    @property
    def timing(self) -> str:
        """The last line of a report on something measured."""
        parts = ", ".join(f"{each:,.1f} s {name}" for name, each in self.seconds.items())
        return f"Time: {parts}." if parts else ""

    def briefly(self) -> "Report":
        """The headline and what fails, without a table. Notices stay if it could not measure."""
        failing = (row for row in self.rows if row.level in (Severity.FAILURE, Severity.ERROR))
        rows = tuple(replace(row, cells={}, note=row.summary.partition("; ")[2]) for row in failing)
        notices = self.notices if self.status is Exit.UNMEASURED else ()
        return replace(self, rows=rows, notices=notices, seconds={})


def columns_of(rows: list[Row]) -> list[str]:
    """The titles under which at least one of the rows has something."""
    titles = dict.fromkeys(title for row in rows for title in row.cells)
    return [title for title in titles if any(row.cells.get(title) for row in rows)]


def first_members(row: Row, most: int) -> tuple[str, ...]:
    rest = len(row.members) - most
    return row.members if rest < 2 else (*row.members[:most], f"and {rest:,} more")
