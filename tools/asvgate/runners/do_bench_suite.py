"""Runs scripts that use `do_bench`, `do_bench_cudagraph` or `perf_report` of `triton.testing`.

Those three are replaced by stand-ins, which return made-up times until the script reaches the
case that is to be measured.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import itertools
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import triton.testing

from . import parameters
from .do_bench_calls import CallSite, name_of, spelt
from .do_bench_timing import Call, timed
from .protocol import Body, Choice, Contents, Found, Place, Sample, Skip, Traits
from .scripts import Script, imported_by, is_test, reported_by_a_fork
from .suite_files import SuiteFiles

_T = TypeVar("_T")
_USES_TRITON = re.compile(rb"\b(do_bench|do_bench_cudagraph|perf_report)\b")
_HAS_A_MAIN = re.compile(rb"""__name__ *== *["']__main__""")
_UNIT_IN_BRACKETS = re.compile(r"(?i)[(\[]([mµμun]?s|\w*sec\w*|\w+/\w+|\w*flops|\w?i?b)[)\]]")
_A_GAIN = re.compile(r"(?i)speed.?up")
_FIRST = "#1"
"""The label of the first call, where no variable distinguishes it from later calls."""


class _Left(BaseException):
    """Raised to stop a script, or one point of a plot, once its case has been sampled."""


class _Plot(NamedTuple):
    """A `Benchmark` of a `perf_report`. Each point of the plot is a case."""

    function: Callable[..., Any]
    benchmark: Any
    keywords: dict[str, Any]
    """The keyword arguments that the script gave to `run`."""

    @property
    def axes(self) -> list[list[str]]:
        return [list(map(repr, each)) for each in (self.benchmark.x_vals, self.benchmark.line_vals)]

    @property
    def points(self) -> list[Callable[[], Any]]:
        """A function for each point, which returns the value that would be plotted."""
        pairs = itertools.product(self.benchmark.x_vals, self.benchmark.line_vals)
        return [functools.partial(self._value, x, line) for x, line in pairs]

    def _value(self, x: Any, line: Any) -> Any:
        plot = self.benchmark
        values = x if isinstance(x, (list, tuple)) else [x] * len(plot.x_names)
        xs = dict(zip(plot.x_names, values, strict=True))
        result = self.function(**xs, **{plot.line_arg: line}, **plot.args, **self.keywords)
        with contextlib.suppress(TypeError):
            result, _, _ = result
        return math.nan if result is None else float(result)


class _StandIns:
    """Replaces Triton's timing functions, and sends their calls to the current handlers."""

    def __init__(self) -> None:
        self.script: Path | None = None
        self._on_call: Callable[[Call, CallSite], Any] | None = lambda call, _: self.pass_over(call)
        self._on_plot: Callable[[_Plot, CallSite], None] | None = None
        self._makes_one_call = False
        self._passed_over = 0
        testing = triton.testing
        testing.do_bench = self._for_timer(testing.do_bench)
        testing.do_bench_cudagraph = self._for_timer(testing.do_bench_cudagraph)
        testing.Mark.run = self._for_run(testing.Mark.run)

    @contextlib.contextmanager
    def answering(
        self,
        on_call: Callable[[Call, CallSite], Any] | None,
        on_plot: Callable[[_Plot, CallSite], None] | None = None,
    ) -> Iterator[None]:
        """Sets the handlers for a block. If `on_call` is None, Triton's own timers are called."""
        outer, self._on_call, self._on_plot = (self._on_call, self._on_plot), on_call, on_plot
        try:
            yield
        finally:
            self._on_call, self._on_plot = outer

    def pass_over(self, call: Call, milliseconds: Callable[[int], float] = lambda _: 1.0) -> Any:
        self._passed_over += 1
        if self._makes_one_call:
            call.fn()
        return call.answer(milliseconds)

    def sparingly(self, work: Callable[[], _T]) -> _T:
        """Runs `work`. If it fails, retries with one real call of each timed function."""
        before = self._passed_over
        try:
            return work()
        except Exception:
            if self._makes_one_call or self._passed_over == before:
                raise
        self._makes_one_call = True
        try:
            return work()
        except Exception:
            self._makes_one_call = False
            raise

    def _for_timer(self, timer: Any) -> Any:
        @functools.wraps(timer)
        def stand_in(*args: Any, **kwargs: Any) -> Any:
            on_call, site = self._on_call, CallSite(sys._getframe(1), self.script)
            if on_call is None or site.is_a_tuners:
                return timer(*args, **kwargs)
            bound = inspect.signature(timer).bind(*args, **kwargs)
            bound.apply_defaults()
            call = Call(**{k: v for k, v in bound.arguments.items() if k in Call._fields})
            with self.answering(None):
                return self.pass_over(call) if site.is_an_imports else on_call(call, site)

        return stand_in

    def _for_run(self, run: Any) -> Any:
        @functools.wraps(run)
        def stand_in(mark: Any, *args: Any, **kwargs: Any) -> Any:
            given = inspect.signature(run).bind(mark, *args, **kwargs)
            layout = inspect.signature(mark._run).parameters
            keywords = {
                k: v for k, v in given.arguments.get("kwargs", {}).items() if k not in layout
            }
            is_one = isinstance(mark.benchmarks, triton.testing.Benchmark)
            on_plot, site = self._on_plot, CallSite(sys._getframe(1), self.script)
            if on_plot and not site.is_an_imports:
                for each in [mark.benchmarks] if is_one else mark.benchmarks:
                    on_plot(_Plot(mark.fn, each, keywords), site)
            if given.arguments.get("return_df"):
                return run(triton.testing.Mark(lambda **_: 1.0, mark.benchmarks), return_df=True)
            return None

        return stand_in


class DoBenchRunner:
    def __init__(self, place: Place, settings: dict[str, Any]) -> None:
        self._place, self._suite = place, SuiteFiles(place, settings)
        self._stand_ins = _StandIns()
        self._plots: dict[str, _Plot] = {}
        """The plots that a reused worker can open without running their script again."""
        os.environ["MPLBACKEND"] = "agg"

    def preload(self, modules: Sequence[str]) -> None:
        (module,) = modules
        Script(self._suite.suite / module, self._suite).preload()

    def discover(self) -> Contents:
        files = self._suite.named or scripts(self._suite)
        if sum(b"import torch" in file.read_bytes() for file in files) > 1:
            with contextlib.suppress(ImportError):
                importlib.import_module("torch")  # Otherwise each fork would spend seconds on it.
        return Contents([each for file in files for each in self._listed(file)])

    def share(self, name: str) -> None:
        pass

    def open(self, choice: Choice, hold: Callable[[Body], None]) -> None:
        if plot := self._plots.get(choice.name):
            os.chdir(self._suite.root)
            self._open_point(plot, choice, hold)
            return
        script = Script(self._suite.file_of(choice.name), self._suite)
        interruption = _Interruption()

        def on_plot(name: str, plot: _Plot, site: CallSite) -> None:
            if name == choice.name:
                self._plots.update({} if site.is_in_a_context else {name: plot})
                interruption.make(lambda: self._open_point(plot, choice, hold))

        def on_call(name: str, label: str, index: int, call: Call, site: CallSite) -> None:
            wanted = choice.position[0] if choice.position else (choice.params or [_FIRST])[0]
            if name == choice.name and wanted in (index, label):
                interruption.make(lambda: _hold_call(hold, call))

        if not interruption.during(lambda: self._run(script, on_plot, on_call)):
            raise Skip("the script ends without timing it", "UNKNOWN_PARAMETERS")

    def _run(
        self,
        script: Script,
        on_plot: Callable[[str, _Plot, CallSite], None],
        on_call: Callable[[str, str, int, Call, CallSite], None],
    ) -> None:
        """Runs the script, and passes each plot and timer call to a handler with its name. A call
        also has a label and an index, which distinguish it from others of that name."""
        seen: Counter[Any] = Counter()
        kinds: dict[str, str] = {}

        def named(own: str, kind: str) -> str:
            is_free = kinds.setdefault(own, kind) == kind
            return f"{script.name}.{own}" + f" {kind}" * (not is_free)

        def numbered(key: Any) -> str:
            seen[key] += 1
            return f" #{seen[key]}" * (seen[key] > 1)

        def plotted(plot: _Plot, site: CallSite) -> None:
            name = named(plot.benchmark.plot_name or name_of(plot.function), "plot")
            on_plot(name + numbered(name), plot, site)

        def called(call: Call, site: CallSite) -> Any:
            name = named(name_of(call.fn), "call")
            ((label,),) = parameters.stable([[site.variables]], self._place)
            label = (label + numbered((name, label))).strip() or _FIRST
            seen[name, None] += 1
            on_call(name, label, seen[name, None] - 1, call, site)
            return self._stand_ins.pass_over(call)

        def run() -> None:
            seen.clear()
            with self._stand_ins.answering(called, plotted):
                script.run()

        self._stand_ins.script = script.path
        self._stand_ins.sparingly(run)

    def _listed(self, file: Path) -> list[Found]:
        script = Script(file, self._suite)

        def work(report: Callable[[Any], None]) -> None:
            def on_plot(name: str, plot: _Plot, site: CallSite) -> None:
                report([*self._plot_entry(name, plot), None])

            def on_call(name: str, label: str, index: int, call: Call, site: CallSite) -> None:
                report([self._suite.entry(name, "do_bench", [site.source]), {}, label])

            self._run(script, on_plot, on_call)

        reported, has_ended = reported_by_a_fork(work)
        if not has_ended:
            # List the failed script as a case, so that opening it reports the error.
            reported.append([self._suite.entry(script.name, "do_bench", []), {}, None])
        found: dict[str, Found] = {}
        labels: dict[str, dict[str, None]] = {}
        module = str(file.relative_to(self._suite.suite))
        for entry, direction, label in reported:
            found.setdefault(entry["name"], Found(entry, module, **direction))
            labels.setdefault(entry["name"], {}).update({label: None} if label else {})
        for name, axis in labels.items():
            if axis.keys() - {_FIRST}:
                found[name].entry.update(params=[list(axis)], param_names=["call"])
        return list(found.values())

    def _plot_entry(self, name: str, plot: _Plot) -> tuple[dict[str, Any], dict[str, bool]]:
        """Returns the plot's entry for benchmarks.json, and what `Found` says of its direction."""
        benchmark, fixed = plot.benchmark, {**plot.benchmark.args, **plot.keywords}
        # Leave out the decorator, so that adding a point does not change the benchmark's version.
        body = re.sub(r"(?ms)\A.*?^(?=def )", "", self._suite.source(plot.function))
        arguments = ", ".join(f"{key}={spelt(value)}" for key, value in fixed.items())
        label = benchmark.ylabel.strip()
        in_brackets = _UNIT_IN_BRACKETS.search(label)
        entry = self._suite.entry(name, "do_bench", [body, arguments]) | {
            "type": "track",
            "unit": in_brackets[1] if in_brackets else label or "unit",
            "params": parameters.stable(plot.axes, self._place),
            "param_names": [", ".join(benchmark.x_names), benchmark.line_arg],
        }
        direction = self._direction(plot)
        if "higher_is_better" not in direction and _A_GAIN.search(label):
            direction = {"higher_is_better": True}
        return entry, direction

    def _direction(self, plot: _Plot) -> dict[str, bool]:
        """Whether shorter times raise the plotted value, or only their ratio moves it. This is
        tested with made-up times, since axis labels are often missing or copied from elsewhere."""
        for point in plot.points:
            with contextlib.suppress(Exception):
                quick, figures = self._fed(point, lambda at: 0.01 * (1 + at))
                if quick and math.isfinite(quick):
                    slow = self._fed(point, lambda at: 10.0 * (1 + at))[0] if figures else quick
                    if not math.isclose(quick, slow, rel_tol=1e-6):
                        return {"higher_is_better": quick > slow}
                    uneven = self._fed(point, _stretch)[0] if len(figures) > 1 else quick
                    return {"is_ratio": not math.isclose(quick, uneven, rel_tol=1e-6)}
        return {}

    def _fed(
        self, point: Callable[[], float], milliseconds: Callable[[int], float]
    ) -> tuple[float, list[tuple[int, int]]]:
        """Returns the point's value for made-up times, and each time's call and quantile index."""
        figures: list[tuple[int, int]] = []

        def on_call(call: Call, site: CallSite) -> Any:
            first, number = len(figures), figures[-1][0] + 1 if figures else 0
            figures.extend((number, each) for each in range(call.figures))
            return self._stand_ins.pass_over(call, lambda at: milliseconds(first + at))

        def run() -> float:
            figures.clear()
            with self._stand_ins.answering(on_call):
                return point()

        return self._stand_ins.sparingly(run), figures

    def _open_point(self, plot: _Plot, choice: Choice, hold: Callable[[Body], None]) -> None:
        """Opens a point of a plot. Most points are proportional to one time or to its inverse. To
        find which, each time is scaled by a different factor, and the value then moves by one."""
        axes = parameters.stable(plot.axes, self._place)
        point = plot.points[parameters.position(axes, choice)]
        before, figures = self._fed(point, _some_time)
        after = self._fed(point, lambda at: _some_time(at) * _stretch(at))[0] if figures else before
        for (at, (number, figure)), power in itertools.product(enumerate(figures), (1, -1)):
            if before > 0 and math.isclose(after, before * _stretch(at) ** power, rel_tol=1e-6):
                conversion = before / (_some_time(at) / 1000) ** power, power
                holding = functools.partial(_hold_call, hold, figure=figure, conversion=conversion)
                self._open_call(point, number, holding)
                return
        with self._stand_ins.answering(None):
            hold(_WholePoint(point))

    def _open_call(
        self, point: Callable[[], Any], number: int, hold: Callable[[Call], None]
    ) -> None:
        numbers, interruption = itertools.count(), _Interruption()

        def on_call(call: Call, site: CallSite) -> Any:
            if next(numbers) == number:
                interruption.make(lambda: hold(call))
            return self._stand_ins.pass_over(call)

        with self._stand_ins.answering(on_call):
            if not interruption.during(point):
                raise ValueError("its calls of do_bench differ from one run to the next")


RUNNER = DoBenchRunner


class _Interruption:
    """Runs our code inside a script, then stops the script. The script cannot catch our errors."""

    def __init__(self) -> None:
        self._is_made = False
        self._error: BaseException | None = None

    def make(self, work: Callable[[], None]) -> None:
        if not self._is_made:
            self._is_made = True
            try:
                work()
            except BaseException as error:
                self._error = error
        raise _Left

    def during(self, script: Callable[[], Any]) -> bool:
        """Runs the script, and returns whether it was interrupted."""
        try:
            script()
        except BaseException:
            if not self._is_made:
                raise
        if self._error:
            raise self._error
        return self._is_made


class _WholePoint:
    """A point that combines several times, or uses none. It runs as written, once per process."""

    traits = Traits("track", repeatable=False, warm_up=None)

    def __init__(self, point: Callable[[], float]) -> None:
        self._point = point

    def sample(self, count: int) -> Sample:
        return Sample([self._point()])

    def prepare(self) -> None:
        pass

    def call(self, around: Callable[[], Any], number: int = 1) -> Any:
        with around():
            return self._point()


def _hold_call(hold: Callable[[Body], None], call: Call, **how: Any) -> None:
    with timed(call, **how) as body:
        hold(body)


def _some_time(at: int) -> float:
    return 1.0 + at


def _stretch(at: int) -> float:
    """A factor for each time, chosen so that no sum or ratio of times moves by one of them."""
    return 2 + math.log(1 + at)


def scripts(suite: SuiteFiles) -> list[Path]:
    """Finds the files that use Triton's timers, directly or by a helper, but not the helpers."""
    files = [file for file in suite.files() if not is_test(file)]
    imports = {file: set(imported_by(file, suite)) - {file} for file in suite.files()}
    users = {file for file in imports if _USES_TRITON.search(file.read_bytes())}
    while more := {file for file in imports.keys() - users if imports[file] & users}:
        users |= more
    helpers = {each for file in files for each in imports[file]}
    return [
        file
        for file in files
        if file in users and (file not in helpers or _HAS_A_MAIN.search(file.read_bytes()))
    ]
