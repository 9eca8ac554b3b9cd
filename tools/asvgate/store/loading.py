"""Loads a results folder one file at a time, keeping only a few numbers for each reading."""

import json
import math
from array import array
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

import msgspec
import numpy as np

from asvgate.model.cases import case_name
from asvgate.model.results import Problem
from asvgate.model.table import STORED_COLUMNS, UNVERSIONED, Block, Column, FileHead, ResultTable
from asvgate.store.cache import cached
from asvgate.store.folder import result_files
from asvgate.store.parsing import read_result

# Sums and products of anything larger overflow, and nothing real measures it.
_LARGEST = 1e100
_IDENTITY = attrgetter("benchmark", "params", "version")
_NUMBERS = attrgetter("value", "low", "high", "started_at", "number")
_PARTS = msgspec.msgpack.Decoder(tuple[bytes, bytes, bytes])


def load_store(
    results_dir: Path, machine: str | None = None, cache_dir: Path | None = None
) -> tuple[ResultTable, set[str]]:
    """Load the results of one machine, or of all. Also return every machine that has results."""
    store, machines = ResultTable(), set()
    blocks: dict[tuple[str, str, bytes], tuple[list[int], array[float]]] = {}
    for item in _digests(results_dir, cache_dir):
        if isinstance(item, Problem):
            store.problems.append(item)
            continue
        head, layout, numbers = item
        machines.add(head.machine)
        if machine in (None, head.machine):
            files, rows = blocks.setdefault((head.machine, head.env, layout), ([], array("d")))
            files.append(len(store.files))
            rows.frombytes(numbers)
            store.files.append(head)
    versions: dict[str, int] = {}
    for (name, env, layout), (files, rows) in blocks.items():
        cases = json.loads(layout)
        block = Block(
            files=np.array(files),
            names=[case_name(benchmark, params) for benchmark, params, _ in cases],
            versions=[
                UNVERSIONED if version is None else versions.setdefault(version, len(versions))
                for *_, version in cases
            ],
            numbers=np.frombuffer(rows).reshape(len(files), len(cases), STORED_COLUMNS),
        )
        store.blocks.append(block)
        for place, (case, (benchmark, params, _)) in enumerate(
            zip(block.names, cases, strict=True)
        ):
            store.cases.setdefault(case, (benchmark, tuple(params)))
            store.places.setdefault((name, env, case), []).append((block, place))
    store.versions = list(versions)
    return store, machines


def _digests(
    results_dir: Path, cache_dir: Path | None
) -> Iterator[tuple[FileHead, bytes, bytes] | Problem]:
    with cached(_digest, cache_dir, results_dir) as read:
        for path in result_files(results_dir):
            if isinstance(path, Problem):
                yield path
                continue
            try:
                head, layout, numbers = _PARTS.decode(read(path))
            except ValueError as error:
                yield Problem(path, str(error))
            else:
                yield FileHead(*json.loads(head)), layout, numbers


def _digest(path: Path) -> bytes:
    """Reduce a result file to three parts: its head and its cases as JSON, and its numbers."""
    result = read_result(path)
    readings = list(result.readings.values())
    cells = [math.nan if each is None else each for r in readings for each in _NUMBERS(r)]
    numbers = np.frombuffer(array("d", cells)).reshape(-1, STORED_COLUMNS)
    values, interval = numbers[:, Column.VALUE], numbers[:, Column.LOW : Column.HIGH + 1]
    values[np.abs(values) > _LARGEST] = math.inf
    values[[at for at, reading in enumerate(readings) if reading.value is None]] = math.inf
    interval[~(np.abs(interval) <= _LARGEST).all(axis=1)] = math.nan
    counts = numbers[:, Column.STARTED_AT :]
    counts[np.isnan(counts)] = 0
    newest = float(numbers[:, Column.STARTED_AT].max(initial=0))
    params = {key: str(value or "") for key, value in result.params.items() if key != "machine"}
    head = result.machine, result.env, result.commit, result.date, newest, params
    texts = [json.dumps(part).encode() for part in (head, list(map(_IDENTITY, readings)))]
    return msgspec.msgpack.encode((*texts, numbers.tobytes()))
