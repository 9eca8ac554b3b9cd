"""The report on the terminal: in full, or as much of it as fits one screen."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rich import box
from rich.table import Table
from rich.text import Text

from asvgate.model.errors import Exit
from asvgate.model.numbers import count
from asvgate.output.console import printable, show
from asvgate.output.explanations import by_cause, in_full
from asvgate.output.report import Report, Row, Severity, columns_of, first_members

_STYLES = {
    Severity.FAILURE: "bold red",
    Severity.ERROR: "red",
    Severity.WARNING: "yellow",
    Severity.NOTICE: "cyan",
    Severity.PASS: "",
    Severity.SKIP: "dim",
}
_MOST_NAMES = 3
_SCREEN_LINES = 40
_SCREEN_NOTICES, _SCREEN_ROWS, _SCREEN_DETAIL = 6, 10, 8
_SCREEN_MEMBERS = 3
_FRAME_LINES = 5
"""The lines for the headline, the table's heading, the count of what is left out, and the time."""


@dataclass(frozen=True)
class _Entry:
    """The details that are printed below the table for a group of rows."""

    rows: Sequence[Row]
    cause: str = ""

    def title(self, names_all: bool) -> str:
        first = self.rows[0]
        if len(self.rows) > _MOST_NAMES and not names_all:
            return f"{first.status}: {count(len(self.rows), 'case')}, such as {first.name}"
        return f"{first.status}: {', '.join(row.name for row in self.rows)}"

    def lines(self) -> list[str]:
        texts = [
            *((row.note, "  ") for row in self.rows),
            (self.cause, "  "),
            *(("\n".join(row.members), "  ") for row in self.rows),
            *((row.output, "  | ") for row in self.rows),
            *((row.command, "  $ ") for row in self.rows),
        ]
        indented = (textwrap.indent(t, m, lambda _: True) for t, m in dict.fromkeys(texts) if t)
        return [line for text in indented for line in text.split("\n")]

    def shortened(self) -> "_Entry":
        """Keep the start of the cause and the end of the output, which say the most."""
        first, *others = self.rows
        output = "\n".join(first.output.split("\n")[-_SCREEN_DETAIL:])
        rows = [
            replace(first, output=output, members=first_members(first, _SCREEN_MEMBERS)),
            *(replace(row, note="", output="", command="", members=()) for row in others),
        ]
        return _Entry(rows, "\n".join(self.cause.split("\n")[:_SCREEN_DETAIL]))


def print_report(report: Report, one_screen: bool = False) -> None:
    passed_in = "bold yellow" if report.inconclusive else "bold green"
    style = passed_in if report.status is Exit.PASSED else "bold red"
    show(Text(printable(report.headline), style=style))
    notices, entries = report.notices, list(_entries(report.rows))
    rows = [row for row in report.rows if row.level is not Severity.SKIP]
    left_out: list[str] = []
    if one_screen:
        left_out += [count(len(notices[_SCREEN_NOTICES:]), "notice")] * (
            len(notices) > _SCREEN_NOTICES
        )
        notices = notices[:_SCREEN_NOTICES]
        if len(rows) > _SCREEN_ROWS:
            loud = sum(not row.level.is_quiet for row in rows)
            rows, hidden = rows[: min(loud, _SCREEN_ROWS)], rows[min(loud, _SCREEN_ROWS) :]
            left_out += [
                f"{n:,} {status}" for status, n in Counter(r.status for r in hidden).items()
            ]
        fitting = _fitting(entries, _SCREEN_LINES - _FRAME_LINES - len(notices) - len(rows))
        is_cut = [each.lines() for each in fitting] != [each.lines() for each in entries]
        entries, left_out = fitting, left_out + ["some details"] * is_cut
    for notice in notices:
        show(Text(printable(notice), style="yellow"))
    if columns_of(rows):
        show(_table(rows), wrap=True)
    for entry in entries:
        level = entry.rows[0].level
        # Without a table, as in a dry run, nothing else would name these cases.
        names_all = not (one_screen or columns_of(rows) or level is Severity.SKIP)
        show(Text(printable(entry.title(names_all)), style=_STYLES[level]))
        if lines := entry.lines():
            show("\n".join(lines))
    if left_out:
        show(f"Not shown: {', '.join(left_out)}. -v and --json have everything.")
    if report.timing:
        show(Text(report.timing, style="dim"))


def _entries(rows: Sequence[Row]) -> Iterator[_Entry]:
    """Worst first. Rows with one cause, or the same remarks, share an entry."""
    found = [_Entry(members, in_full(cause)) for cause, members in by_cause(rows)]
    has_table = bool(columns_of([row for row in rows if row.level is not Severity.SKIP]))
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in (row for row in rows if not row.explanation):
        if row.note or row.output or row.command or not (has_table or row.level.is_quiet):
            groups.setdefault((row.status, row.note, row.output), []).append(row)
    found += map(_Entry, groups.values())
    yield from sorted(found, key=lambda entry: entry.rows[0].level.value)


def _fitting(entries: Sequence[_Entry], lines: int) -> list[_Entry]:
    if sum(1 + len(each.lines()) for each in entries) <= lines:
        return list(entries)
    kept: list[_Entry] = []
    for entry in (each.shortened() for each in entries):
        if (lines := lines - 1 - len(entry.lines())) < 0 and kept:
            break
        kept.append(entry)
    return kept


def _table(rows: list[Row]) -> Table:
    titles = columns_of(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("", no_wrap=True)
    table.add_column("case", overflow="fold", min_width=20)
    for title in titles:
        table.add_column(title, justify="right", overflow="fold")
    for row in rows:
        texts = (row.status, row.name, *(row.cells.get(title, "") for title in titles))
        table.add_row(*(Text(printable(text)) for text in texts), style=_STYLES[row.level])
    return table
