"""Makes as many calls of a case as timing it would, for a `UsageRecorder` to watch."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from .protocol import SHORTEST_RUN_SECONDS, Body
from .recorder import UsageRecorder

_SAMPLE_SECONDS, _PROBE_SECONDS = 0.012, 0.0003
_MOST_OVERHEAD = 20


class Rehearsal:
    """A parent imports the suite inside it, and each of its workers is then probed once."""

    def __init__(self, roots: list[list[str]]) -> None:
        self._recorder = UsageRecorder(roots)

    def __enter__(self) -> None:
        self._recorder.watch_imports()

    def __exit__(self, *error: object) -> None:
        self._recorder.end_imports()

    def probe(self, run: Callable[[Callable[[Body], None]], None], with_imports: bool) -> Any:
        """`run` sets the case up, hands its body to a function, and closes it."""
        with self._recorder.case() as usage:
            run(lambda body: _rehearse(body, self._recorder))
        return [usage, self._recorder.imports() if with_imports else None]


def _rehearse(body: Body, recorder: UsageRecorder) -> None:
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
