"""Runs pytest-codspeed's benchmarks: tests that use its fixture, and tests that have its mark."""

from __future__ import annotations

import ast
import functools
import gc
import os
import random
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from time import perf_counter
from typing import Any

from .protocol import Place, RunLength
from .pytest_suite import PytestRunner, Takeover
from .pytest_timing import Calibrated, Pedantic

_MARKS = ("codspeed_benchmark", "benchmark")
"""pytest-codspeed's fixtures have the same names as its marks."""
_WALLTIME_WARM_UP_SECONDS, _WALLTIME_SECONDS = 1.0, 3.0
_FEWEST_ROUNDS = 5


class CodspeedRunner(PytestRunner):
    tool, plugin = "pytest-codspeed", "pytest_codspeed"

    def __init__(self, place: Place, settings: dict[str, Any]) -> None:
        super().__init__(place, settings)
        os.environ.pop("CODSPEED_ENV", None)  # Otherwise the plugin would measure as well.

    def is_benchmark(self, item: Any) -> bool:
        return hasattr(item, "function") and (_has_fixture(item) or _mark(item) is not None)

    def declares(self, test: Any, marks: Sequence[ast.AST]) -> bool:
        names = (getattr(node, "attr", "") for each in marks for node in ast.walk(each))
        return super().declares(test, marks) or any(name in _MARKS for name in names)

    def take_over(self, item: Any, takeover: Takeover) -> None:
        call = takeover.through(functools.partial(_calibrated, item))
        if not _has_fixture(item):
            item.runtest = functools.partial(call, item, item.runtest)
            return
        pedantic = takeover.through(functools.partial(_pedantic, item))
        # Where pytest-benchmark is installed too, `benchmark` is its fixture.
        for module in ("pytest_codspeed.plugin", "pytest_benchmark.fixture"):
            if find_spec(module.partition(".")[0]):
                fixture = import_module(module).BenchmarkFixture
                fixture.__call__, fixture.pedantic = call, pedantic


RUNNER = CodspeedRunner


def _has_fixture(item: Any) -> bool:
    return any(name in getattr(item, "fixturenames", ()) for name in _MARKS)


def _mark(item: Any) -> Any:
    return next(filter(None, map(item.get_closest_marker, _MARKS)), None)


def _calibrated(item: Any, fixture: Any, target: Any, /, *args: Any, **kwargs: Any) -> Calibrated:
    body = Calibrated(_Stopwatch(fixture), target, *args, **kwargs)
    body.traits = body.traits._replace(run=_run_length(item))
    return body


def _pedantic(
    item: Any,
    fixture: Any,
    target: Any,
    args: Any = (),
    kwargs: Any = None,
    setup: Any = None,
    *rest: Any,
    **options: Any,
) -> Pedantic:
    setup = setup and functools.partial(setup, *args, **kwargs or {})
    return Pedantic(_Stopwatch(fixture), target, args, kwargs, setup, *rest, **options)


def _run_length(item: Any) -> RunLength:
    """How long pytest-codspeed would run the test. Outside walltime mode it makes just one call."""

    def option(name: str) -> Any:
        return item.config.getoption(f"--codspeed-{name}", None)

    is_walltime, mark = option("mode") == "walltime", _mark(item)
    warm_up = option("warmup-time") or _WALLTIME_WARM_UP_SECONDS * is_walltime
    seconds = (mark and mark.kwargs.get("max_time")) or option("max-time")
    return RunLength(warm_up, seconds or _WALLTIME_SECONDS * is_walltime, _FEWEST_ROUNDS)


class _Stopwatch:
    """Stands in for the fixture in `pytest_timing`, and times calls as pytest-codspeed does."""

    _max_time, _warmup, _min_rounds = 0.0, False, _FEWEST_ROUNDS

    def __init__(self, fixture: Any) -> None:
        self._fixture = fixture
        random.seed(0)
        gc.collect()

    def _make_runner(self, target: Any, args: Any, kwargs: Any) -> Callable[[Any], Any]:
        def loop(calls: range | None) -> Any:
            was_enabled, result = gc.isenabled(), None
            gc.disable()
            try:
                started = perf_counter()
                if calls is None:
                    result = target(*args, **kwargs)
                for _ in calls or ():
                    target(*args, **kwargs)
                seconds = perf_counter() - started
            finally:
                if was_enabled:
                    gc.enable()
            return (seconds, result) if calls is None else seconds

        return loop

    def __getattr__(self, name: str) -> Any:
        return getattr(self._fixture, name)
