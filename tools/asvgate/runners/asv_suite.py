"""Runs asv's benchmarks through asv_runner's own objects, so that they behave as under asv."""

from __future__ import annotations

import contextlib
import gc
import importlib
import inspect
import math
import pickle
import statistics
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import asv_plugins, parameters
from .protocol import (
    Body,
    Choice,
    Contents,
    Found,
    Place,
    Reported,
    RunLength,
    Sample,
    Skip,
    Traits,
)

with asv_plugins.found_by_name():
    from asv_runner._aux import update_sys_path
    from asv_runner.benchmarks.mark import SkipNotImplemented
    from asv_runner.benchmarks.time import TimeBenchmark
    from asv_runner.benchmarks.timeraw import TimerawBenchmark
    from asv_runner.discovery import disc_benchmarks, get_benchmark_from_name

_CACHE = "cache.pickle"
_STORED = (str, int, float, list, dict)
_USUAL_SAMPLE_SECONDS, _USUAL_WARM_UP_SECONDS = 0.01, 0.1
_OVERSHOOT = 1.2
"""asv_runner raises `number` in steps, until a sample is at least as long as `sample_time`."""
_HOOK_SAMPLE_SECONDS = 0.002


class AsvRunner:
    def __init__(self, place: Place, settings: dict[str, Any]) -> None:
        self._place, self._suite, self._attributes = place, place.suite, settings
        update_sys_path(place.suite)

    def preload(self, modules: Sequence[str]) -> None:
        # The first benchmark compiles large regular expressions. Do that once, before forking.
        TimeBenchmark("", _has_hook, [])
        for module in modules:
            if module:
                importlib.import_module(module)
            else:
                list(disc_benchmarks(self._suite, ignore_import_errors=True))

    def discover(self) -> Contents:
        return Contents([self._found(each) for each in disc_benchmarks(self._suite)])

    def _found(self, benchmark: Any) -> Found:
        entry = {
            key: value
            for key, value in vars(benchmark).items()
            if isinstance(value, _STORED) and not key.startswith("_")
        }
        entry["params"] = parameters.stable(benchmark.params, self._place)
        is_renamed = hasattr(benchmark.func, "benchmark_name")
        return Found(
            entry,
            module="" if is_renamed else benchmark._attr_sources[-1].__name__,
            timeout=benchmark.timeout,
            shared=benchmark.setup_cache_key,
            shared_timeout=benchmark.setup_cache_timeout,
            tidy=_has_hook(benchmark),
            whole_process=benchmark.type == "peakmemory",
        )

    def share(self, name: str) -> None:
        cache = get_benchmark_from_name(self._suite, name).do_setup_cache()
        Path(_CACHE).write_bytes(pickle.dumps(cache))

    def open(self, choice: Choice, hold: Callable[[Body], None]) -> None:
        benchmark = get_benchmark_from_name(self._suite, choice.name, self._attributes)
        axes = parameters.stable(benchmark.params, self._place)
        benchmark.set_param_idx(parameters.position(axes, choice))
        arguments = _arguments(benchmark)
        reason = _set_up(benchmark)
        try:
            if reason is not None:
                raise Skip(reason)
            with contextlib.ExitStack() as closing:
                hold(_body(benchmark, arguments, choice.whole, closing))
        except SkipNotImplemented as skip:
            raise Skip(str(skip)) from None
        finally:
            benchmark.do_teardown()


RUNNER = AsvRunner


def _has_hook(benchmark: Any) -> bool:
    return callable(getattr(benchmark.func, "sampling", None))


def _arguments(benchmark: Any) -> tuple[Any, ...]:
    cache = None if benchmark.setup_cache_key is None else pickle.loads(Path(_CACHE).read_bytes())
    if hasattr(benchmark, "set_cache"):
        benchmark.set_cache(cache)
        return tuple(benchmark._build_params())
    if cache is not None:
        benchmark.insert_param(cache)
    return tuple(benchmark._current_params)


def _set_up(benchmark: Any) -> str | None:
    """Runs the setups, and returns why they skip the case, which asv_runner only prints."""
    setups, reasons = benchmark._setups, ["skipped for these parameters"]

    def run_all(*arguments: Any) -> None:
        try:
            for setup in setups:
                setup(*arguments)
        except NotImplementedError as error:
            reasons.append(repr(error))
            raise

    benchmark._setups = [run_all]
    skipped = benchmark.do_setup()
    benchmark._setups = setups
    return reasons[-1] if skipped else None


def _body(
    benchmark: Any, arguments: tuple[Any, ...], whole: bool, closing: contextlib.ExitStack
) -> Body:
    if _has_hook(benchmark) and not whole:
        owner = getattr(benchmark.func, "__self__", None)
        hook = benchmark.func.sampling(*([] if owner is None else [owner]), *arguments)
        return _Hooked(closing.enter_context(hook))
    is_timed, function = type(benchmark).run is TimeBenchmark.run, benchmark.func
    if is_timed and (inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)):
        raise Reported("it has a `yield`, so a call only makes a generator and times no work")
    if is_timed and not whole:
        return _Timed(benchmark, arguments)
    return _Whole(benchmark, arguments)


class _Whole(Body):
    """A benchmark that asv_runner measures by itself, once in each process."""

    def __init__(self, benchmark: Any, arguments: tuple[Any, ...]) -> None:
        self._benchmark, self._arguments = benchmark, arguments
        kind = "timeraw" if isinstance(benchmark, TimerawBenchmark) else str(benchmark.type)
        self.traits = Traits(kind, repeatable=False, warm_up=None)

    def sample(self, count: int) -> Sample:
        value = self._benchmark.do_run()
        if isinstance(value, dict) and {"samples", "number"} <= value.keys():
            return Sample(list(value["samples"]), value["number"])
        return Sample([value])

    def call(self, around: Callable[[], Any], number: int = 1) -> Any:
        self._benchmark.redo_setup()
        function, arguments = self._benchmark.func, self._arguments
        # The collector is off, as in timeit. The result is kept, so that a memory trace sees it.
        is_collecting = gc.isenabled()
        if isinstance(self._benchmark, TimeBenchmark):
            gc.disable()
        with around():
            result = function(*arguments)
        if is_collecting:
            gc.enable()
        return result


class _Timed(_Whole):
    """Samples with asv_runner's own timer, which runs teardown and setup between timings."""

    def __init__(self, benchmark: Any, arguments: tuple[Any, ...]) -> None:
        super().__init__(benchmark, arguments)
        resets = bool(benchmark._setups)
        isolated = resets and getattr(benchmark, "_setup_isolates_timed_calls", False)
        self._number = benchmark.number or int(isolated)
        interleaved = isolated and self._number > 1
        timer = benchmark._get_interleaved_timer if interleaved else benchmark._get_timer
        self._timer = timer(*arguments)
        asked, is_cold = benchmark.warmup_time, benchmark.warmup_time == 0 and self._number > 0
        if asked < 0:
            asked = 0.0 if sys.implementation.name == "cpython" else 1.0
        length = benchmark.sample_time
        fewest, most, max_time = _repeats(benchmark)
        sample = 0.0 if self._number else length * _OVERSHOOT
        warm_up = max(asked, _USUAL_WARM_UP_SECONDS * (benchmark.warmup_time < 0))
        self.traits = Traits(
            self.traits.kind,
            timings=most if is_cold else None,
            warm_up=None if is_cold else asked,
            run=RunLength(
                warm_up + sample, most * sample, most, math.inf if fewest == most else max_time
            ),
            sample_seconds=None if length == _USUAL_SAMPLE_SECONDS or self._number else length,
            resets=resets,
            looped=not self._number,
        )

    def sample(self, count: int) -> Sample:
        number, repeats = (self._number, count) if self._number else (count, 1)
        timings = [self._timer.timeit(number) for _ in range(repeats)]
        return Sample([statistics.median(timings) / number], number, number * repeats, sum(timings))

    def prepare(self) -> None:
        self._benchmark.redo_setup()
        self._benchmark._redo_setup_next = False


def _repeats(benchmark: Any) -> tuple[int, int, float]:
    """Returns the fewest and the most samples in one process, and its time limit in seconds."""
    repeat = benchmark.repeat
    if isinstance(repeat, (tuple, list)):
        return int(repeat[0]), int(repeat[1]), float(repeat[2])
    if repeat:
        return int(repeat), int(repeat), math.inf
    return (1, 5, 10.0) if benchmark.rounds > 1 else (1, 10, 20.0)


class _Hooked(Body):
    """Samples with a benchmark's `sampling` hook, which makes some calls and returns their time."""

    traits = Traits("hook", warm_up=None, sample_seconds=_HOOK_SAMPLE_SECONDS)

    def __init__(self, sample: Callable[[int], float]) -> None:
        self._sample = sample

    def sample(self, count: int) -> Sample:
        seconds = self._sample(count)
        return Sample([seconds / count], count, count, seconds)

    def call(self, around: Callable[[], Any], number: int = 1) -> Any:
        with around():
            return self._sample(number)
