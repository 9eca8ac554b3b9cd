"""Changes a list of tables in a TOML text, and keeps every comment and every other line.

tomlkit counts the comment above a table as part of the table before it, and gathers a list's
tables in one place. So it is given one statement at a time, never the whole text.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tomlkit

Table = Mapping[str, Any]
Changes = Mapping[int, Table | None]
"""By position in the list: a table's new content, or None to remove it."""


def edit_tables(text: str, key: str, changes: Changes, added: Sequence[Table]) -> str:
    """`text` must be valid TOML, in which `key` is a list of tables or absent."""
    top, *sections = _sections(text)
    for at, statement in enumerate(top):
        if key in tomllib.loads(statement):
            top[at], added = _edit_inline(statement, key, changes, added), []
    listed = [section for section in sections if tomllib.loads(section[0]) == {key: [{}]}]
    for position, section in enumerate(listed):
        if position in changes:
            section[:] = _edit_section(section, changes[position])
    text = "".join(statement for section in (top, *sections) for statement in section)
    for table in added:
        gap = "\n" if text and not text.endswith("\n\n") else ""
        text += f"{gap}[[{key}]]\n{tomlkit.dumps(table)}"
    return text


def _sections(text: str) -> list[list[str]]:
    """The statements before the first header, then each header with those that follow it.

    A statement is the fewest whole lines that parse, since a value may span several.
    """
    sections: list[list[str]] = [[]]
    statement = ""
    for line in re.findall(r".*\n|.+", text):
        statement += line.removesuffix("\n") + "\n"
        if _parsed(statement) is not None:
            if statement.lstrip().startswith("["):
                sections.append([])
            sections[-1].append(statement)
            statement = ""
    return sections


def _edit_section(section: list[str], table: Table | None) -> list[str]:
    header, *body = section
    edited = ["".join(_comments(header)) if table is None else header]
    unwritten, after_last_key = dict(table or {}), 1
    for statement in body:
        name = next(iter(tomllib.loads(statement)), None)
        if name is None:
            edited.append(statement)
        elif name in unwritten:
            edited.append(_with_value(statement, name, unwritten.pop(name)))
            after_last_key = len(edited)
        else:
            edited.extend(_comments(statement))
    edited.insert(after_last_key, tomlkit.dumps(unwritten))
    return edited


def _with_value(statement: str, name: str, value: Any) -> str:
    if tomllib.loads(statement)[name] == value:
        return statement
    document = tomlkit.parse(statement)
    document[name] = value
    return _with_comments_of(statement, tomlkit.dumps(document))


def _edit_inline(statement: str, key: str, changes: Changes, added: Sequence[Table]) -> str:
    """Edit a list that is written as `key = [{...}, {...}]`."""
    document = tomlkit.parse(statement)
    tables: Any = document[key]
    for position in sorted(changes, reverse=True):
        if changes[position] is None:
            del tables[position]
        else:
            tables[position] = changes[position]
    tables.extend(added)
    return _with_comments_of(statement, tomlkit.dumps(document))


def _with_comments_of(old: str, new: str) -> str:
    """Return the new statement, with any comments that the edit dropped placed above it."""
    lost = Counter(_comments(old)) - Counter(_comments(new))
    return "".join(lost.elements()) + new


def _comments(statement: str) -> Iterator[str]:
    """A `#` starts a comment if the statement means the same without the rest of that line."""
    meaning, end = _parsed(statement), 0
    for mark in re.finditer("#", statement):
        start, line_end = mark.start(), statement.index("\n", mark.start())
        if start >= end and _parsed(statement[:start] + statement[line_end:]) == meaning:
            end = line_end
            yield statement[start : end + 1]


def _parsed(statement: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(statement)
    except tomllib.TOMLDecodeError:
        return None
