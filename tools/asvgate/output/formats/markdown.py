"""Markdown for a pull request's comment or a job summary."""

import re

from asvgate.model.explanation import Explanation
from asvgate.output.console import printable
from asvgate.output.explanations import by_cause, details, others_with_the_cause
from asvgate.output.report import Report, Row, columns_of, first_members

# GitHub takes 65,536 characters; the rest is room for a workflow's own marker and link.
LIMIT = 64_000
_MOST_CHARACTERS = 1_000
_MOST_NOTICES, _MOST_MEMBERS = 15, 10


def render(report: Report) -> str:
    """As many rows as fit, worst first, and a count of the rest."""
    fits, too_many = 0, len(report.rows) + 1
    while too_many - fits > 1:
        middle = (fits + too_many) // 2
        if len(_page(report, middle).encode()) <= LIMIT:
            fits = middle
        else:
            too_many = middle
    return _page(report, fits)


def _page(report: Report, shown: int) -> str:
    rows = report.rows[:shown]
    loud = [row for row in rows if not row.level.is_quiet]
    quiet = [row for row in rows if row.level.is_quiet]
    parts = [f"### asvgate {report.verb}: {_text(report.headline)}"]
    parts += [_notice(notice) for notice in report.notices[:_MOST_NOTICES]]
    if len(report.notices) > _MOST_NOTICES:
        parts.append(f"> {len(report.notices) - _MOST_NOTICES:,} more notices are in the log.")
    if loud:
        parts.append(_table(loud))
    parts += [_cause(explanation, members) for explanation, members in by_cause(loud)]
    parts += [_details(row) for row in loud if row.output or row.command or row.members]
    if quiet:
        parts.append(_folded(f"{len(quiet):,} unchanged or skipped", _table(quiet)))
    if left := report.rows[shown:]:
        statuses = [row.status for row in left]
        counts = ", ".join(f"{statuses.count(each):,} {each}" for each in dict.fromkeys(statuses))
        parts.append(f"{len(left):,} more did not fit: {counts}.")
    if report.timing:
        parts.append(report.timing)
    return "\n\n".join(parts) + "\n"


def _notice(notice: str) -> str:
    """Render a notice. Any lines after its first are for pasting, so they go in a code block."""
    sentence, _, code = notice.partition("\n")
    return f"> {_text(sentence)}" + (f"\n\n{_fenced(code[: 2 * _MOST_CHARACTERS])}" if code else "")


def _table(rows: list[Row]) -> str:
    titles = columns_of(rows)
    noted = ["note"] if any(row.note for row in rows) else []
    lines = [
        ["", "case", *titles, *noted],
        ["---", "---", *["--:"] * len(titles), *["---"] * len(noted)],
    ]
    for row in rows:
        status = row.status if row.level.is_quiet else f"**{row.status}**"
        cells = [_text(row.cells.get(title, "")) for title in titles]
        lines.append([status, _code(row.name), *cells, *[_text(row.note)] * len(noted)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cause(explanation: Explanation, rows: list[Row]) -> str:
    sentences = f"{explanation.summary} {others_with_the_cause(rows)}"
    figures = details(explanation)[: 4 * _MOST_CHARACTERS]
    return f"{_code(rows[0].name)}: {_text(sentences)}" + (
        f"\n\n{_fenced(figures)}" if figures else ""
    )


def _details(row: Row) -> str:
    members = "\n".join(line[:_MOST_CHARACTERS] for line in first_members(row, _MOST_MEMBERS))
    texts = members, row.output[-2 * _MOST_CHARACTERS :], row.command
    blocks = [_fenced(text) for text in texts if text]
    return _folded(f"{row.status}: {_code(row.name)}", "\n\n".join(blocks))


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _text(raw: str) -> str:
    """Escape text with character references, which are inert in both Markdown and HTML."""
    text = " ".join(printable(raw[:_MOST_CHARACTERS]).split())
    text = re.sub(r"[][\\`*_<>&|~$!#@]|:(?=\S)", lambda found: f"&#{ord(found[0])};", text)
    # GitHub looks for mentions and issue numbers after decoding; a zero-width space hides them.
    return re.sub("&#(64|35);", r"\g<0>&#8203;", text)


def _code(raw: str) -> str:
    text = " ".join(printable(raw[:_MOST_CHARACTERS]).split())
    # An underscore inside a word starts no emphasis, so usual names stay searchable as they are.
    risky = r"[][\\`*<>&|~$!#@:]|(?<![^\W_])_|_(?![^\W_])"
    return f"<code>{re.sub(risky, lambda found: f'&#{ord(found[0])};', text)}</code>"


def _fenced(raw: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", raw))])
    return f"{fence}text\n{printable(raw)}\n{fence}"
