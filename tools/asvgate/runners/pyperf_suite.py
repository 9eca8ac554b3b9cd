"""Runs pyperf scripts as one of pyperf's own workers would, with pyperf's timing loops."""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyperf

from .protocol import Body, Choice, Contents, Found, Place, RunLength, Sample, Skip, Traits
from .pyperf_scripts import scripts
from .scripts import Script, reported_by_a_fork
from .suite_files import SuiteFiles

# Scripts look for `--worker`, and leave their result files and reports alone if it is there.
_AS_A_WORKER = ["--worker", "--loops", "1", "--warmups", "0", "--values", "1"]
_KINDS = {"byte": ("memory", "bytes"), "integer": ("track", "unit")}
_OVERSHOOT = 2
"""pyperf doubles its loops until a value takes `min_time`."""
_UNSUPPORTED = {
    **dict.fromkeys(("tracemalloc", "track_memory"), "only times are taken"),
    **dict.fromkeys(("hook", "profile"), "asvgate does not run pyperf's hooks"),
    "affinity": "give asvgate --cpu-affinity instead",
    "compare_to": "give asvgate --base-python and --head-python instead",
}
_NOTABLE_SECONDS = 2e-4


class PyperfRunner:
    def __init__(self, place: Place, settings: dict[str, Any]) -> None:
        self._suite = SuiteFiles(place, settings)
        self._function: Any = None
        for name in ("bench_func", "bench_time_func", "bench_async_func"):
            setattr(pyperf.Runner, name, self._noting(getattr(pyperf.Runner, name)))
        # Every kind of benchmark calls `_main`. It is None so that a call outside `_run` fails.
        pyperf.Runner._main = None

    def _noting(self, method: Any) -> Any:
        def note(runner: Any, name: str, *args: Any, **kwargs: Any) -> Any:
            self._function = args[0] if args else None
            return method(runner, name, *args, **kwargs)

        return note

    def preload(self, modules: Sequence[str]) -> None:
        (module,) = modules
        Script(self._suite.suite / module, self._suite, _AS_A_WORKER).preload()

    def discover(self) -> Contents:
        found = [
            Found(entry, module=str(script.relative_to(self._suite.suite)))
            for script in self._suite.named or scripts(self._suite)
            for entry in self._entries(script)
        ]
        return Contents(found)

    def _entries(self, script: Path) -> list[dict[str, Any]]:
        entries, has_ended = reported_by_a_fork(
            lambda report: self._run(script, lambda _, task: report(self._entry(script, task)))
        )
        if not (has_ended and entries):
            # List the failed script as a case, so that opening it reports the error.
            entries.append(self._suite.entry(self._suite.dotted(script), "pyperf", []))
        return entries

    def _entry(self, script: Path, task: Any) -> dict[str, Any]:
        function, self._function = self._function, None
        while isinstance(function, functools.partial):
            function = function.func
        texts = (task.metadata.get(f"timeit_{part}", "") for part in ("setup", "stmt", "teardown"))
        entry = self._suite.entry(self._name(script, task), "pyperf", [function, *texts])
        if task.metadata["unit"] in _KINDS:
            entry["type"], entry["unit"] = _KINDS[task.metadata["unit"]]
        return entry

    def share(self, name: str) -> None:
        pass

    def open(self, choice: Choice, hold: Callable[[Body], None]) -> None:
        script = self._suite.file_of(choice.name)
        held: list[Any] = []
        errors: list[BaseException] = []

        def meet(runner: Any, task: Any) -> None:
            if not held and choice.name in (self._name(script, task), self._suite.dotted(script)):
                held.append(task)
                try:
                    hold(_Loops(self._options(runner), task))
                except BaseException as error:  # `timeit` would turn it into a bare exit.
                    errors.append(error)
                    raise SystemExit from None

        self._run(script, meet)
        if errors:
            raise errors[0]
        if not held:
            raise Skip("the script ends without timing it")

    def _options(self, runner: Any) -> Any:
        """Returns pyperf's options, from the script's `Runner` and the project's `runner_args`."""
        options = runner.argparser.parse_known_args(self._suite.arguments)[0]
        for name, instead in _UNSUPPORTED.items():
            if getattr(options, name, None):
                raise ValueError(f"pyperf's --{name.replace('_', '-')} would be ignored: {instead}")
        return options

    def _name(self, script: Path, task: Any) -> str:
        return f"{self._suite.dotted(script)}.{task.name}"

    def _run(self, script: Path, meet: Callable[[Any, Any], None]) -> None:
        names = set()

        def main(runner: Any, task: Any) -> Any:
            if task.name in names:
                raise ValueError(f"{script.name} has two benchmarks named {task.name!r}")
            names.add(task.name)
            meet(runner, task)
            return _placeholder(task.name)

        pyperf.Runner._main = main
        pyperf.Runner._created.clear()
        Script(script, self._suite, _AS_A_WORKER).run()


RUNNER = PyperfRunner


def _placeholder(name: str) -> Any:
    """Returns a made-up result, for a script that goes on to print what it measured."""
    return pyperf.Benchmark([pyperf.Run([1.0], metadata={"name": name}, collect_metadata=False)])


class _Loops:
    """Samples with a pyperf task's function, which runs some loops and returns their seconds."""

    def __init__(self, options: Any, task: Any) -> None:
        self._loop = functools.partial(task.task_func, task)
        self._inner, self._fewest = task.inner_loops or 1, 1
        self._loops, values = options.loops, options.values
        warmups = 1 if options.warmups is None else options.warmups
        value = 0.0 if self._loops else options.min_time * _OVERSHOOT
        if task.metadata["unit"] in _KINDS:
            self.traits = Traits("track", repeatable=False, warm_up=None)
        elif self._loops and warmups == 0:
            self.traits = Traits("hook", timings=values, warm_up=None, looped=False)
        else:
            self.traits = Traits(
                "hook",
                run=RunLength(warmups * value, values * value, values + warmups - 1),
                resets=not self._loops and all(self._sets_up() for _ in range(2)),
                looped=not self._loops,
            )

    def _sets_up(self) -> bool:
        """Whether most of a call is untimed setup, which must not count as the cost of a loop."""
        self._fewest, started = 1, time.perf_counter()
        timed = self._loop(1)
        if time.perf_counter() - started - timed <= max(timed, _NOTABLE_SECONDS):
            return False
        # Noise in the setup could lead to so few loops that they would mostly time the timer.
        self._fewest = math.ceil(_NOTABLE_SECONDS / max(timed, 1e-7))
        return True

    def sample(self, count: int) -> Sample:
        wanted = max(math.ceil(count / self._inner), self._fewest)
        loops, repeats = (self._loops, count) if self._loops else (wanted, 1)
        total = sum(float(self._loop(loops)) for _ in range(repeats))
        value = total / (loops * repeats * self._inner)
        if not self.traits.repeatable:
            return Sample([value])
        return Sample([value], loops * self._inner, loops * repeats * self._inner, total)

    def prepare(self) -> None:
        """Runs one loop to show how long the setup takes, since the setup cannot be run alone."""
        self._loop(1)

    def call(self, around: Callable[[], Any], number: int = 1) -> Any:
        with around():
            return self._loop(number)
