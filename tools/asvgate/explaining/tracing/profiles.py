"""A trace as a pstats file, for `python -m pstats`, SnakeViz or gprof2dot."""

import marshal
import statistics
from collections.abc import Iterable
from typing import Any

from asvgate.explaining.traces import OUTSIDE, Cost, Trace


def pstats_bytes(trace: Trace) -> bytes:
    """For one call of the benchmark, as the mean of the rounds, without the profiler's cost."""

    def key(name: str) -> tuple[str, int, str]:
        function = trace.functions[name]
        return function.file or "~", function.line or 0, name

    rounds, stats = trace.profiles, dict[Any, Any]()
    for name in dict.fromkeys(name for each in rounds for name in each.functions):
        calls, seconds = _mean(each.functions.get(name, Cost()) for each in rounds)
        own = statistics.fmean(each.own_seconds.get(name, 0.0) for each in rounds)
        stats[key(name)] = (calls, calls, own, seconds, {})
    for caller, callee in dict.fromkeys(edge for each in rounds for edge in each.edges):
        if caller != OUTSIDE:
            calls, seconds = _mean(each.edges.get((caller, callee), Cost()) for each in rounds)
            all_calls, _, own, _, callers = stats[key(callee)]
            callers[key(caller)] = (calls, calls, own * calls / (all_calls or 1), seconds)
    return marshal.dumps(stats)


def _mean(costs: Iterable[Cost]) -> tuple[float, float]:
    calls, seconds, _ = map(statistics.fmean, zip(*costs, strict=True))
    return int(calls) if calls.is_integer() else calls, seconds
