"""Makes as many calls of a case as timing it would, for a `UsageRecorder` to watch."""

from __future__ import annotations

import math
import time

from .protocol import SHORTEST_RUN_SECONDS, Body
from .recorder import UsageRecorder

_SAMPLE_SECONDS, _PROBE_SECONDS = 0.012, 0.0003
_MOST_OVERHEAD = 20


def rehearse(body: Body, recorder: UsageRecorder) -> None:
    traits, run = body.traits, body.traits.run
    if not traits.repeatable or traits.timings:
        for _ in range(traits.timings or 1):
            body.sample(1)
        return
    seconds = max(run.warm_up, traits.warm_up or 0) + max(run.seconds, SHORTEST_RUN_SECONDS)
    length = max(run.seconds / run.timings, _SAMPLE_SECONDS)
    body.sample(1)
    began, made, pace = time.perf_counter(), 0, math.inf

    def take(count: float) -> float:
        nonlocal made
        started, count = time.perf_counter(), max(math.ceil(count), 1)
        body.sample(count)
        made += count
        return (time.perf_counter() - started) / count

    def spent() -> float:
        return time.perf_counter() - began

    while spent() < seconds / 2 or (made < run.timings and spent() < run.max_time):
        pace = take(min(length / pace, 10 * made))
    if pace < seconds:
        # Watching slows the calls down, so their number comes from a moment without it.
        with recorder.at_full_speed():
            pace = min(pace, take(_PROBE_SECONDS / pace))
    while made < seconds / pace and spent() < _MOST_OVERHEAD * seconds:
        take(min(length / pace, seconds / pace - made))
