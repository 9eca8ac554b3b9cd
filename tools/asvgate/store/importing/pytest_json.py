"""pytest-benchmark's JSON, from `--benchmark-json` or `--benchmark-save`."""

import datetime
import re
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from asvgate.model.results import Reading
from asvgate.project.asv_api.statistics import with_statistics
from asvgate.runners.node_ids import split_node_id
from asvgate.store.importing.imported import Imported

TOOL = "pytest-benchmark"
# A quick function gets a hundred thousand rounds, too many to keep in git.
_MOST_SAMPLES = 100

_Seconds = Annotated[float, msgspec.Meta(ge=0, lt=1e9)]


@dataclass(frozen=True)
class _Stats:
    median: Annotated[float, msgspec.Meta(gt=0, lt=1e9)]
    rounds: int | None = None
    iterations: int | None = None
    q1: _Seconds | None = None
    q3: _Seconds | None = None
    data: tuple[_Seconds, ...] = ()


@dataclass(frozen=True)
class _Test:
    fullname: str
    stats: _Stats


@dataclass(frozen=True)
class _Saved:
    benchmarks: tuple[_Test, ...]
    machine_info: dict[str, Any]
    commit_info: dict[str, Any] = field(default_factory=dict)
    datetime: str = ""


def convert(document: dict[str, Any], suite: str) -> list[Imported]:
    try:
        saved = msgspec.convert(document, _Saved, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"it is not laid out as pytest-benchmark does it: {error}") from None
    if not saved.benchmarks:
        raise ValueError("it holds no benchmarks")
    machine, commit = saved.machine_info, str(saved.commit_info.get("id"))
    cpu = machine["cpu"] if isinstance(machine.get("cpu"), dict) else {}
    conditions = {
        "cpu": cpu.get("brand_raw") or cpu.get("brand"),
        "cores": cpu.get("count"),
        "kernel": machine.get("release"),
        "python": machine.get("python_version"),
    }
    return [
        Imported(
            TOOL,
            _reading(test, suite, _milliseconds(saved.datetime)),
            "time",
            "seconds",
            hostname=str(machine.get("node", "")),
            conditions={key: str(value) for key, value in conditions.items() if value},
            commit=commit if re.fullmatch("[0-9a-f]{40,64}", commit) else None,
            dirty=bool(saved.commit_info.get("dirty")),
        )
        for test in saved.benchmarks
    ]


def _reading(test: _Test, suite: str, started_at: int | None) -> Reading:
    stats, (name, params) = test.stats, split_node_id(test.fullname.removeprefix(f"{suite}/"))
    reading = Reading(name, params, None, TOOL, started_at, number=stats.iterations)
    if stats.data:
        spread = stats.data[:: -(-len(stats.data) // _MOST_SAMPLES)]
        reading = with_statistics(reading, [spread])
        low, high = (min(reading.low or 0, stats.median), max(reading.high or 0, stats.median))
        reading = reading._replace(low=low, high=high)
    return reading._replace(value=stats.median, q25=stats.q1, q75=stats.q3, repeat=stats.rounds)


def _milliseconds(text: str) -> int | None:
    if not text:
        return None
    moment = datetime.datetime.fromisoformat(text)
    # Before version 5, pytest-benchmark wrote UTC without a time zone.
    return int(moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp() * 1000)
