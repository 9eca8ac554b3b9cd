"""Makes a cleaned copy of the results, from which asv builds its explorer.

Given the originals, asv would ignore files in format 1 and files outside their machine's folder,
run out of memory on an infinite value, and paste names into its pages as HTML.
"""

import contextlib
import dataclasses
import functools
import html
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from asvgate.model.history import Commit
from asvgate.model.masking import environment_masker
from asvgate.model.results import Problem, Reading, ResultFile, result_path
from asvgate.output.console import printable
from asvgate.output.site.explorer.ordinary import (
    LARGEST,
    OrdinaryFile,
    read_ordinary,
    without_undrawn_columns,
)
from asvgate.store.catalogue import Catalogue, read_catalogue, write_catalogue
from asvgate.store.documents import read_document
from asvgate.store.folder import result_files
from asvgate.store.listing import guess_unit
from asvgate.store.merging import merge_result
from asvgate.store.parsing import read_result
from asvgate.store.writing import row_shape, write_machine

# The explorer shows one name as HTML here and as text there, so no escape would suit both.
_LOOKALIKES = str.maketrans('<>"', "\u2039\u203a\u201d")
# A benchmark's name also goes into addresses as it is; these have full-width forms.
_IN_ADDRESSES = {ord(each): ord(each) + 0xFEE0 for each in "/\\?#%*:|^"}


@functools.cache
def inert(text: str) -> str:
    return printable(text).translate(_LOOKALIKES)


@functools.cache
def _inert_name(benchmark: str) -> str:
    return inert(benchmark).translate(_IN_ADDRESSES)


def stage(source: Path, target: Path) -> list[Commit]:
    """Write the cleaned copy into `target`, and return the measured commits by date.

    Unreadable files are skipped in silence, because judging the history reports them.
    """
    catalogue = None
    with contextlib.suppress(ValueError):
        catalogue = read_catalogue(source)
    commits: dict[str, Commit] = {}
    machines: dict[str, dict[str, str]] = {}
    newest: dict[str, Reading] = {}
    for path in result_files(source):
        if isinstance(path, Problem):
            continue
        if catalogue is not None and (copied := _copy_if_ordinary(path, target)):
            commit, machine = Commit(copied.commit_hash, copied.date), copied.params["machine"]
        else:
            try:
                result = read_result(path)
            except ValueError:
                continue
            commit, machine = Commit(result.commit, result.date), result.machine
            merge_result(target, _cleaned(result))
            for name, reading in result.readings.items() if catalogue is None else ():
                newest[name] = max(newest.get(name, reading), reading, key=lambda each: each.rank)
        commits[commit.hash] = commit
        if machine not in machines:
            machines[machine] = _machine_record(path.parent, machine)
    for record in machines.values():
        write_machine(target, record)
    entries = map(_entry, (catalogue or _guessed(list(newest.values()))).values())
    write_catalogue(target, {entry["name"]: entry for entry in entries})
    return sorted(commits.values(), key=lambda commit: commit.date)


def _copy_if_ordinary(path: Path, target: Path) -> OrdinaryFile | None:
    if (read := read_ordinary(path)) is None:
        return None
    found, content = read
    copy = result_path(target, found.params["machine"], found.commit_hash, found.env_name)
    if (
        copy.exists()
        or any(table != _inert_table(table) for table in (found.params, found.env_vars))
        or any(name != _inert_name(name) for name in found.results)
        or _names_a_secret(found)
    ):
        return None
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(without_undrawn_columns(content))
    return found


def _names_a_secret(found: OrdinaryFile) -> bool:
    masker = environment_masker()
    axes = (axis for row in found.results.values() for axis in row.params or ())
    return any(masker.names(names) != tuple(names) for names in (list(found.results), *axes))


def _machine_record(folder: Path, machine: str) -> dict[str, str]:
    record: dict[str, Any] = {}
    with contextlib.suppress(ValueError):
        record = read_document(folder / "machine.json")
    return _inert_table(record | {"machine": machine})


def _cleaned(result: ResultFile) -> ResultFile:
    return dataclasses.replace(
        result,
        params=_inert_table(result.params),
        env_vars=_inert_table(result.env_vars),
        readings={each.name: each for each in map(_reading, result.readings.values())},
    )


def _reading(reading: Reading) -> Reading:
    """Only what the explorer draws."""
    value = None if reading.value is None or abs(reading.value) > LARGEST else reading.value
    low, high = (reading.interval or (None, None)) if math.isfinite(value or 0) else (None, None)
    name = _inert_name(reading.benchmark)
    return Reading(
        name, reading.params, value, reading.version, reading.started_at, None, low, high
    )


def _guessed(readings: list[Reading]) -> Catalogue:
    """For a folder without a list of benchmarks: each as it was last measured."""
    groups: dict[str, list[Reading]] = {}
    for reading in readings:
        groups.setdefault(reading.benchmark, []).append(reading)
    catalogue = {}
    for name, group in groups.items():
        last = max(group, key=lambda each: each.rank)
        cases = [each.params for each in group if row_shape(each) == row_shape(last)]
        params = [list(dict.fromkeys(axis)) for axis in zip(*cases, strict=True)]
        unit = guess_unit(name)
        catalogue[name] = {"name": name, "params": params, "unit": unit, "version": last.version}
    return catalogue


def _entry(entry: Mapping[str, Any]) -> dict[str, Any]:
    texts = {key: inert(str(entry[key])) for key in ("pretty_name", "unit") if entry.get(key)}
    given = entry.get("param_names")
    names = [inert(str(name)) for name in given] if isinstance(given, list) else []
    names += [f"param{at + 1}" for at in range(len(names), len(entry["params"]))]
    return {
        **texts,
        "name": _inert_name(entry["name"]),
        "code": html.escape(str(entry.get("code") or "")),
        "params": entry["params"],
        "param_names": names[: len(entry["params"])],
        "type": entry.get("type"),
        "version": entry.get("version"),
    }


def _inert_table(table: Mapping[str, Any]) -> dict[str, str]:
    return {inert(key): "" if value is None else inert(str(value)) for key, value in table.items()}
