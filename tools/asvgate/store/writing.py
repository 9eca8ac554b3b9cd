"""Writes ordinary format 2 files, which plain asv reads. Each write is atomic."""

import fcntl
import itertools
import json
import math
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from asvgate.model.records import Displaced
from asvgate.model.results import Reading, ResultFile, is_same_commit, result_path
from asvgate.project.files import write_atomically
from asvgate.store.parsing import STATISTICS, read_result
from asvgate.store.sidecar import write_records

COLUMNS = (
    *("result", "params", "version", "started_at", "duration"),
    *(f"stats_{key}" for key in STATISTICS),
    *("samples", "profile"),
)


def write_result(results_dir: Path, result: ResultFile) -> Path:
    """Replace the file for this machine, commit and environment."""
    with _editing(results_dir, result) as (path, _):
        write_atomically(path, _text(result))
    return path


def _text(result: ResultFile) -> str:
    benchmarks: dict[str, list[Reading]] = {}
    for reading in result.readings.values():
        benchmarks.setdefault(reading.benchmark, []).append(reading)
    document = {
        "commit_hash": result.commit,
        "env_name": result.env,
        "date": result.date,
        "params": result.params,
        "python": result.python,
        "requirements": result.requirements,
        "env_vars": result.env_vars,
        "result_columns": COLUMNS,
        "results": {name: _row(benchmarks[name]) for name in sorted(benchmarks)},
        "durations": result.durations,
        "version": 2,
    }
    return json.dumps(document)


def update_result(results_dir: Path, result: ResultFile) -> Path:
    """Add what was just measured to the stored file. A failure or a skip replaces no value."""
    return join_result(results_dir, result, lambda reading: reading.has_value)[0]


def join_result(
    results_dir: Path, result: ResultFile, rank: Callable[[Reading], Any]
) -> tuple[Path, int]:
    """Keep each case's reading of the highest `rank`; among equals, the one from `result`.

    Values that are no longer in the file go to the sidecar. Return the file's path and the number
    of those values.
    """
    with _editing(results_dir, result) as (path, stored):
        old, new = stored.readings, result.readings
        candidates = sorted([*old.values(), *new.values()], key=rank)
        shapes = {reading.benchmark: row_shape(reading) for reading in candidates}
        best = {each.name: each for each in candidates if row_shape(each) == shapes[each.benchmark]}
        kept = {(name, each.version, each.value) for name, each in best.items()}
        displaced = [
            _displaced(result, each)
            for each in candidates
            if each.has_value and (each.name, each.version, each.value) not in kept
        ]
        if displaced:
            write_records(results_dir, displaced)
        # Keep the cases in their original order, which is the order of their parameters.
        readings = {name: best[name] for name in {**old, **new} if name in best}
        durations = {**result.durations, **stored.durations}
        newer = max(result, stored, key=lambda each: _last_start(each.readings.values()))
        write_atomically(path, _text(replace(newer, readings=readings, durations=durations)))
    return path, len(displaced)


def _last_start(readings: Iterable[Reading]) -> float:
    return max((reading.started_at or 0 for reading in readings), default=0)


def _displaced(result: ResultFile, reading: Reading) -> Displaced:
    samples = reading.samples if isinstance(reading.samples, list) else []
    return Displaced(
        machine=result.machine,
        env=result.env,
        at=int(reading.started_at or 0),
        commit=result.commit,
        case=reading.name,
        version=reading.version,
        value=reading.value or 0.0,
        samples=[each for each in samples if isinstance(each, int | float) and math.isfinite(each)],
    )


@contextmanager
def _editing(results_dir: Path, result: ResultFile) -> Iterator[tuple[Path, ResultFile]]:
    """Lock the machine's folder, and yield the path and the stored content of `result`'s file."""
    (results_dir / result.machine).mkdir(parents=True, exist_ok=True)
    # The folder itself is locked, since a lock file would end up in git.
    folder = os.open(results_dir / result.machine, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        path, stored = _place(results_dir, result)
        yield path, stored or replace(result, readings={}, durations={})
    finally:
        os.close(folder)


def _place(results_dir: Path, result: ResultFile) -> tuple[Path, ResultFile | None]:
    """Find the result's file, and return its path and what it holds.

    It has asv's usual name, unless another commit has the same first eight digits. The name then
    has the whole hash.

    A file that cannot be read counts as empty. It is kept as `NAME.damaged`, which nothing reads.
    """
    where = results_dir, result.machine, result.commit, result.env
    usual, whole = result_path(*where), result_path(*where, digits=len(result.commit))
    path = whole if whole.exists() else usual
    try:
        stored = read_result(path) if path.exists() else None
    except ValueError:
        shutil.copy(path, path.with_name(f"{path.name}.damaged"))
        return path, None
    if stored and not is_same_commit(stored.commit, result.commit):
        return whole, None
    return path, stored


def write_machine(results_dir: Path, record: Mapping[str, Any]) -> None:
    """Write machine.json, without which asv ignores the machine's folder."""
    text = json.dumps({**record, "version": 1}, indent=4, sort_keys=True)
    write_atomically(results_dir / record["machine"] / "machine.json", text)


def row_shape(reading: Reading) -> tuple[str | None, int]:
    """What the cases of a benchmark must have in common to be stored in its one row."""
    return reading.version, len(reading.params)


def _row(readings: Sequence[Reading]) -> list[Any]:
    first = readings[0]
    if any(row_shape(reading) != row_shape(first) for reading in readings):
        raise ValueError(f"{first.benchmark} has readings of two versions")
    by_params = {reading.params: reading for reading in readings}
    axes = [list(dict.fromkeys(axis)) for axis in zip(*by_params, strict=True)]
    blank = Reading(first.benchmark, (), math.nan)
    cells = [by_params.get(params, blank) for params in itertools.product(*axes)]

    def column(field: str, kind: type | None = None) -> list[Any] | None:
        values = [getattr(cell, field) for cell in cells]
        if all(value is None for value in values):
            return None
        return [kind(v) if kind and v and math.isfinite(v) else v for v in values]

    row = [
        column("value"),
        axes,
        first.version,
        int(_last_start(readings)) or None,
        max((each.duration for each in readings if each.duration is not None), default=None),
        *(column(field) for field in ("low", "high", "q25", "q75")),
        *(column(field, int) for field in ("number", "repeat")),
        column("samples"),
        next((reading.profile for reading in readings if reading.profile), None),
    ]
    while row[-1] is None:
        row.pop()
    return row
