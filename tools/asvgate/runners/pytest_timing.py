"""The two ways to call the `benchmark` fixture, timed by pytest-benchmark's own loop."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from typing import Any

from .protocol import RunLength, Sample, Traits

_BRIEF_WARM_UP_SECONDS = 0.25
"""For the brief pairs of a test that asks for a warm-up."""


class Calibrated:
    """`benchmark(target, *args, **kwargs)`."""

    def __init__(self, fixture: Any, target: Any, /, *args: Any, **kwargs: Any) -> None:
        self._fixture, self._target, self._arguments = fixture, target, (args, kwargs)
        self._loop = fixture._make_runner(target, args, kwargs)
        self._timings: list[float] = []
        # It warms up twice: once to calibrate, and once more before the rounds.
        seconds, is_warmed = fixture._max_time, bool(fixture._warmup)
        self.traits = Traits(
            warm_up=min(_BRIEF_WARM_UP_SECONDS, seconds) * is_warmed,
            run=RunLength(2 * seconds * is_warmed, seconds, fixture._min_rounds),
        )

    def sample(self, count: int) -> Sample:
        seconds = self._loop(range(count))
        self._timings.append(seconds / count)
        return Sample([seconds / count], count, count, seconds)

    def prepare(self) -> None:
        pass

    def call(self, around: Callable[[], Any], number: int = 1) -> Any:
        target, (args, kwargs) = self._target, self._arguments
        with around():
            return target(*args, **kwargs)

    def finish(self) -> Any:
        """What the fixture returns to the test, which may go on to read `benchmark.stats`."""
        seconds, result = self._loop(None)
        _report(self._fixture, self._timings or [seconds])
        return result


class Pedantic:
    """`benchmark.pedantic(...)`, which says how many rounds count, from the very first on."""

    def __init__(
        self,
        fixture: Any,
        target: Any,
        args: Any = (),
        kwargs: Any = None,
        setup: Any = None,
        teardown: Any = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> None:
        if setup and iterations > 1:
            raise ValueError("pedantic takes a `setup` only with one iteration a round")
        self._fixture, self._target, self._arguments = fixture, target, (args, kwargs or {})
        self._setup, self._teardown, self._iterations = setup, teardown, iterations
        self._prepared: Any = None
        self._results: list[Any] = []
        self._timings: list[float] = []
        for _ in range(warmup_rounds):
            self._round(iterations)
        self.traits = Traits(timings=rounds, warm_up=None, resets=bool(setup), looped=False)

    def sample(self, count: int) -> Sample:
        number = self._iterations
        timings = [self._round(number) / number for _ in range(count)]
        self._timings += timings
        return Sample([statistics.median(timings)], number, number * count, number * sum(timings))

    def prepare(self) -> None:
        self._prepared = self._prepared or (self._setup and self._setup()) or self._arguments

    def call(self, around: Callable[[], Any], number: int = 1) -> Any:
        target, (args, kwargs) = self._target, self._next_arguments()
        with around():
            self._results = [target(*args, **kwargs)]
        self._tear_down(args, kwargs)
        return self._results[0]

    def finish(self) -> Any:
        timings = self._timings if self._results else [self._round(1)]
        _report(self._fixture, timings or [1.0])
        return self._results[0]

    def _round(self, iterations: int) -> float:
        args, kwargs = self._next_arguments()
        loop = self._fixture._make_runner(self._target, args, kwargs)
        seconds, *self._results = loop(None) if iterations == 1 else [loop(range(iterations))]
        self._tear_down(args, kwargs)
        return float(seconds)

    def _next_arguments(self) -> Any:
        self.prepare()
        arguments, self._prepared = self._prepared, None
        return arguments

    def _tear_down(self, args: Any, kwargs: Any) -> None:
        if self._teardown:
            self._teardown(*args, **kwargs)


def _report(fixture: Any, timings: list[float]) -> None:
    if hasattr(fixture, "_make_stats"):  # pytest-codspeed's has none.
        stats = fixture._make_stats(1)
        for seconds in timings:
            stats.update(seconds)
