"""Converts pyperf's JSON, which is parsed by pyperf itself."""

import json
import math
from typing import Any

import pyperf

from asvgate.model.results import Reading
from asvgate.project.asv_api.statistics import with_statistics
from asvgate.store.importing.imported import Imported

TOOL = "pyperf"
_KINDS = {
    "second": ("time", "seconds"),
    "byte": ("peakmemory", "bytes"),
    "integer": ("track", "unit"),
}
_CONDITIONS = {"cpu_model_name": "cpu", "cpu_count": "cores", "platform": "platform"}


def convert(document: dict[str, Any]) -> list[Imported]:
    try:
        suite = pyperf.BenchmarkSuite.loads(json.dumps(document))
        return [_imported(benchmark) for benchmark in suite]
    except (KeyError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise ValueError(f"it is not laid out as pyperf does it ({error!r})") from None


def _imported(benchmark: Any) -> Imported:
    name, metadata = benchmark.get_name(), benchmark.get_metadata()
    runs = [run for run in benchmark.get_runs() if run.values]
    if not runs:
        raise ValueError(f"{name} has no values, only warm-ups")
    if not all(math.isfinite(value) for run in runs for value in run.values):
        raise ValueError(f"{name} has a value that is not finite")
    if name == "version":
        raise ValueError("asv cannot store a benchmark named 'version'; rename it")
    dates = benchmark.get_dates()
    started_at = int(dates[0].timestamp() * 1000) if dates else None
    reading = Reading(name, (), None, TOOL, started_at, number=runs[0].get_total_loops())
    python = str(metadata.get("python_version", "")).partition(" ")[0]
    conditions = {ours: str(metadata[key]) for key, ours in _CONDITIONS.items() if key in metadata}
    return Imported(
        TOOL,
        with_statistics(reading, [run.values for run in runs]),
        *_KINDS[benchmark.get_unit()],
        hostname=str(metadata.get("hostname", "")),
        conditions=conditions | ({"python": python} if python else {}),
    )
