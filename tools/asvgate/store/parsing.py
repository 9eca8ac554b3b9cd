"""Reads one result file, in asv's format 1 or 2."""

import functools
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from asvgate.model.cases import case_name
from asvgate.model.masking import Masker, environment_masker
from asvgate.model.results import Reading, ResultFile
from asvgate.store.documents import expect, number, read_document

MAX_CASES = 1_000_000
STATISTICS = ("ci_99_a", "ci_99_b", "q_25", "q_75", "number", "repeat")
_LAST_DATE = 253_402_300_800_000

_TITLES = ("result", *(f"stats_{key}" for key in STATISTICS), "samples")
_Numbers = list[float | None] | None
_One = tuple[float | None] | None
_reading = functools.partial(tuple.__new__, Reading)
_Row = Mapping[str, Any]


class _Cells(msgspec.Struct, array_like=True, gc=False):
    """A row's `_TITLES` columns. msgspec caches its analysis of a Struct, but of no other type."""

    result: _Numbers
    low: _Numbers
    high: _Numbers
    q25: _Numbers
    q75: _Numbers
    number: _Numbers
    repeat: _Numbers
    samples: list[Any] | None


class _OneCase(msgspec.Struct, array_like=True, gc=False):
    result: _One
    low: _One
    high: _One
    q25: _One
    q75: _One
    number: _One
    repeat: _One
    samples: tuple[Any] | None


def read_result(path: Path) -> ResultFile:
    """Read a result file and mask the secrets in its names. Raises ValueError with the cause."""
    document = read_document(path)
    version = document.get("version")
    if version not in (1, 2):
        raise ValueError(f'"version" is {version!r:.40}; asv\'s result formats are 1 and 2')
    commit = expect(document.get("commit_hash"), str, '"commit_hash"')
    if not re.fullmatch(r"\w[\w.+-]*", commit):
        raise ValueError(f'"commit_hash" is {commit!r:.60}, which names no commit')
    params = expect(document.get("params"), dict, '"params"')
    params["machine"] = folder_name(params.get("machine", path.parent.name), '"machine"')
    python = str(document.get("python") or params.get("python", ""))
    requirements = expect(document.get("requirements") or {}, dict, '"requirements"')
    readings: dict[str, Reading] = {}
    rows, masker = (
        dict(_rows_1(document) if version == 1 else _rows_2(document)),
        environment_masker(),
    )
    for name, row in zip(masker.names(list(rows)), rows.values(), strict=True):
        for reading in _readings(name, row, MAX_CASES - len(readings), masker):
            readings[case_name(name, reading.params)] = reading
    return ResultFile(
        commit=commit,
        env=expect(document.get("env_name") or _env(python, requirements), str, '"env_name"'),
        date=_timestamp(document.get("date"), '"date"'),
        params=params,
        python=python,
        readings=readings,
        requirements=requirements,
        env_vars=expect(document.get("env_vars") or {}, dict, '"env_vars"'),
        durations=expect(document.get("durations") or {}, dict, '"durations"'),
        path=path,
    )


def parameter_axes(name: str, params: Any, room: int = MAX_CASES) -> list[list[str]]:
    """Return a benchmark's `params` as strings, if they make at most `room` cases."""
    what = f"the params of {name}"
    axes = [[str(v) for v in expect(axis, list, what)] for axis in expect(params or [], list, what)]
    if math.prod(map(len, axes)) > room:
        raise ValueError(f"{what} take the file past the limit of {MAX_CASES:,} cases")
    return axes


def _rows_2(document: Mapping[str, Any]) -> Iterator[tuple[str, _Row]]:
    titles = expect(document.get("result_columns"), list, '"result_columns"')
    columns = [expect(title, str, "a column's name") for title in titles]
    if "result" not in columns:
        raise ValueError('"result_columns" lacks "result"')
    for name, row in expect(document.get("results"), dict, '"results"').items():
        cells = row if type(row) is list else expect(row or [], list, f"the row of {name}")
        yield name, dict(zip(columns, cells, strict=False))


def _rows_1(document: Mapping[str, Any]) -> Iterator[tuple[str, _Row]]:
    """Yield the rows of a format 1 file, in the shape of format 2.

    Format 1 has a bare value or an object for each benchmark, and a separate table for each of the
    other columns.
    """
    keys = {"version": "benchmark_version", "profile": "profiles"}
    tables = {
        column: expect(document.get(keys.get(column, column)) or {}, dict, f"the {column} table")
        for column in ("version", "profile", "started_at", "duration")
    }
    for name, entry in expect(document.get("results"), dict, '"results"').items():
        row = dict(entry) if isinstance(entry, dict) else {"result": entry}
        for column in ("result", "stats"):
            if not isinstance(row.get(column), list):
                row[column] = [row.get(column)]
        if row.get("samples") and not row.get("params"):
            samples = expect(row["samples"], list, f"the samples of {name}")
            row["samples"] = samples if isinstance(samples[0], list | None) else [samples]
        stats = [dict(expect(each or {}, dict, f"the stats of {name}")) for each in row["stats"]]
        for each in stats:
            interval = expect(each.get("ci_99") or [], list, f"the interval of {name}")
            each.update(zip(STATISTICS[:2], interval, strict=False))
        row |= {f"stats_{key}": [each.get(key) for each in stats] for key in STATISTICS}
        yield name, row | {column: table.get(name) for column, table in tables.items()}


def _readings(name: str, row: _Row, room: int, masker: Masker) -> list[Reading]:
    """Turn one row into a reading for each of its cases.

    A long history has millions of rows, so error messages are built only for a row that is wrong.
    """
    params = row.get("params")
    combinations: list[tuple[str, ...]] = [()]
    if params:
        combinations = list(
            itertools.product(*map(masker.names, parameter_axes(name, params, room)))
        )
    version, started_at, duration = row.get("version"), row.get("started_at"), row.get("duration")
    if not (started_at is None or (type(started_at) is int and 0 <= started_at < _LAST_DATE)):
        started_at = _timestamp(started_at, f"the start of {name}")
    if not (duration is None or type(duration) is float):
        duration = number(duration, f"the duration of {name}")
    version, profile = None if version is None else str(version), row.get("profile")
    blank = [None] * len(combinations)
    if not params:  # Most rows hold one case, and are read in one go.
        try:
            one = msgspec.convert(tuple(map(row.get, _TITLES)), _OneCase)
        except ValueError:
            pass
        else:
            value, *rest = [each and each[0] for each in msgspec.structs.astuple(one)]
            return [_reading((name, (), value, version, started_at, duration, *rest, profile))]
    try:
        typed = msgspec.structs.astuple(msgspec.convert(tuple(map(row.get, _TITLES)), _Cells))
        cells = list(zip(combinations, *[blank if c is None else c for c in typed], strict=True))
    except ValueError:
        columns = [_column(name, title, row.get(title), blank) for title in _TITLES]
        cells = list(zip(combinations, *columns, strict=True))
    shared = version, started_at, duration
    return [_reading((name, *each[:2], *shared, *each[2:], profile)) for each in cells]


def _column(name: str, title: str, cells: Any, blank: list[Any]) -> list[Any]:
    if cells is None or cells == [None]:
        return blank
    if len(expect(cells, list, f"the {title} of {name}")) != len(blank):
        raise ValueError(
            f"{name} has {len(blank)} cases and {len(cells)} values in its {title} column"
        )
    return [each if title == "samples" else number(each, f"a {title} of {name}") for each in cells]


def _timestamp(value: Any, what: str) -> int:
    found = number(value, what)
    if found is None or not 0 <= found < _LAST_DATE:
        raise ValueError(f"{what} should be milliseconds since 1970, and is {found}")
    return int(found)


def _env(python: str, requirements: Mapping[str, Any]) -> str:
    """The name that `asv update` gives to an environment from before they had names."""
    return "-".join([f"py{python}", *(f"{k}{v or ''}" for k, v in sorted(requirements.items()))])


def folder_name(value: Any, what: str) -> str:
    name = expect(value, str, what)
    if name in ("", ".", "..") or re.search(r"[/\\\0]", name):
        raise ValueError(f"{what} is {name!r:.60}, which cannot name a folder")
    return name
