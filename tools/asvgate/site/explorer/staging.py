"""A copy of the results that asv can publish whole, and whose names its explorer shows as text.

asv passes over format 1 and over files outside their machine's folder, runs out of memory on an
infinite value, and pastes names into its pages as HTML.
"""

import contextlib
import dataclasses
import functools
import html
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from asvgate.console import printable
from asvgate.history.inventory import guess_unit
from asvgate.history.model import Commit
from asvgate.results.catalogue import read_catalogue, write_catalogue
from asvgate.results.documents import Problem, read_document
from asvgate.results.folder import read_folder
from asvgate.results.merging import merge_result
from asvgate.results.model import Reading, ResultFile
from asvgate.results.writing import write_machine

# The explorer shows one name as HTML here and as text there, so no escape would suit both.
_LOOKALIKES = str.maketrans('<>"', "\u2039\u203a\u201d")
_LARGEST = 1e100


@functools.cache
def inert(text: str) -> str:
    return printable(text).translate(_LOOKALIKES)


def stage(source: Path, target: Path) -> list[Commit]:
    """Returns the measured commits, by date. Unreadable files are for the judge to name."""
    commits: dict[str, Commit] = {}
    machines: dict[str, dict[str, str]] = {}
    axes: dict[str, dict[tuple[str, ...], None]] = {}
    for item in read_folder(source):
        if isinstance(item, Problem):
            continue
        commits[item.commit] = Commit(item.commit, item.date)
        if item.machine not in machines:
            machines[item.machine] = _machine_record(item)
        for reading in item.readings.values():
            axes.setdefault(reading.benchmark, {})[reading.params] = None
        merge_result(target, _cleaned(item))
    for record in machines.values():
        write_machine(target, record)
    catalogue = None
    with contextlib.suppress(ValueError):
        catalogue = read_catalogue(source)
    entries = catalogue or {name: _guessed(name, list(cases)) for name, cases in axes.items()}
    write_catalogue(target, {inert(name): _entry(entry) for name, entry in entries.items()})
    return sorted(commits.values(), key=lambda commit: commit.date)


def _machine_record(result: ResultFile) -> dict[str, str]:
    assert result.path is not None
    record: dict[str, Any] = {}
    with contextlib.suppress(ValueError):
        record = read_document(result.path.with_name("machine.json"))
    return _inert_table(record | {"machine": result.machine})


def _cleaned(result: ResultFile) -> ResultFile:
    return dataclasses.replace(
        result,
        params=_inert_table(result.params),
        env_vars=_inert_table(result.env_vars),
        readings={name: _reading(reading) for name, reading in result.readings.items()},
    )


def _reading(reading: Reading) -> Reading:
    """Only what the explorer draws, which also spares asv reading every sample three times."""
    value = None if reading.value is None or abs(reading.value) > _LARGEST else reading.value
    low, high = (reading.interval or (None, None)) if math.isfinite(value or 0) else (None, None)
    name = inert(reading.benchmark)
    return Reading(
        name, reading.params, value, reading.version, reading.started_at, None, low, high
    )


def _guessed(name: str, cases: list[tuple[str, ...]]) -> dict[str, Any]:
    alike = [case for case in cases if len(case) == len(cases[-1])]
    params = [list(dict.fromkeys(axis)) for axis in zip(*alike, strict=True)]
    return {"name": name, "params": params, "unit": guess_unit(name)}


def _entry(entry: Mapping[str, Any]) -> dict[str, Any]:
    texts = {
        key: inert(str(entry[key])) for key in ("name", "pretty_name", "unit") if entry.get(key)
    }
    given = entry.get("param_names")
    names = [inert(str(name)) for name in given] if isinstance(given, list) else []
    names += [f"param{at + 1}" for at in range(len(names), len(entry["params"]))]
    return {
        **texts,
        "code": html.escape(str(entry.get("code") or "")),
        "params": entry["params"],
        "param_names": names[: len(entry["params"])],
        "type": entry.get("type"),
        "version": entry.get("version"),
    }


def _inert_table(table: Mapping[str, Any]) -> dict[str, str]:
    return {inert(key): "" if value is None else inert(str(value)) for key, value in table.items()}
