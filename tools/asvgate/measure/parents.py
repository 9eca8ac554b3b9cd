"""Interpreters that have imported the suite, and the workers that come from them.

Parents are numbered. The sides' parents of one number, their *origin*, share a hash seed, which
then cancels within a pair. Each origin has another.
"""

import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from asvgate.measure.builds import Build
from asvgate.measure.layout import fixed_addresses, shifts
from asvgate.measure.processes import Process, end_all
from asvgate.measure.reaper import Reaper
from asvgate.measure.redactor import Redactor
from asvgate.model.options import MeasureOptions
from asvgate.model.samples import Failure, Fidelity
from asvgate.project.project import Project
from asvgate.runners.kinds import runner_settings
from asvgate.runners.messages import Preload, Ready

_MOST_IDLE = 24
_LEAST_FREE_MEMORY = 0.2
_MOST_FAILED_STARTS = 8
_QUICK = {"number": 1, "repeat": 1, "warmup_time": 0, "rounds": 1}


@dataclass(frozen=True)
class Source:
    """What a parent imports."""

    build: Build
    runner: str
    suite: Path
    module: str | None
    """Empty for the whole suite, and None for nothing: it will only list the suite."""


@dataclass(frozen=True)
class Order:
    """For one worker a side. They are started in the order given."""

    sources: Mapping[int, Source]
    origin: int
    fresh: bool = False
    """New interpreters, and no forks."""


class Parents:
    def __init__(
        self,
        project: Project,
        options: MeasureOptions,
        reaper: Reaper,
        scratch: Path,
        redactor: Redactor,
    ) -> None:
        self._project, self._options = project, options
        self._reaper, self._scratch, self._redactor = reaper, scratch, redactor
        self.launch_method = options.launch_method or project.config["launch_method"] or "auto"
        self.may_linger = self.launch_method != "spawn"
        """Whether parents stay alive to be forked."""
        self._live: dict[tuple[Source, int], Process] = {}
        """The longest unused comes first."""
        self._starting: dict[Process, Source] = {}
        self._spares: set[Process] = set()
        """Those that are starting, and that nobody waits for yet."""
        self._leaving: list[Process] = []
        self._broken: dict[Process, Failure] = {}
        self._failures: dict[Source, Failure] = {}
        self._failed_starts: Counter[Source] = Counter()
        self._unforkable: set[Source] = set()
        self._seed = random.randrange(1, 1 << 31)

    def can_fork(self, sources: Iterable[Source]) -> bool:
        return self.may_linger and self._unforkable.isdisjoint(sources)

    def takes_fresh(self, planned: bool, fidelity: Fidelity) -> bool:
        """Whether a round needs new interpreters. Forks are faithful if the project chose them."""
        return planned or (fidelity is Fidelity.FAITHFUL and self.launch_method != "forkserver")

    def origins(self, sources: Iterable[Source]) -> set[int]:
        """Those in which all these parents are alive, and would not have to be waited for."""
        self._spares = {parent for parent in self._spares if not parent.has_replied()}
        ready = [key for key, parent in self._live.items() if parent not in self._spares]
        each = [{origin for had, origin in ready if had == source} for source in sources]
        return set.intersection(*each)

    def preload(self, orders: Iterable[Order]) -> None:
        """Start the parents that these will be forked from, without waiting for them."""
        for order in orders:
            if not order.fresh and self.can_fork(order.sources.values()):
                for source in order.sources.values():
                    self._live[source, order.origin] = self._take(source, order.origin)

    def keep_in_reserve(self, sources: Mapping[int, Source], origins: Iterable[int]) -> None:
        """Start parents on idle cores, in case that they are needed. See `undisturbed`."""
        for origin in origins:
            keys = [(source, origin) for source in sources.values()]
            if self._live.keys().isdisjoint(keys) and not _is_short_of_memory():
                self.preload([Order(sources, origin)])
                self._spares.update(self._live[key] for key in keys if key in self._live)

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """No parent imports during the block."""
        self.wait()
        for parent in self._spares:
            parent.pause()
        yield
        for parent in self._spares:
            parent.resume()

    def wait(self) -> None:
        """Until all but the spare parents are ready."""
        for parent in [each for each in self._starting if each not in self._spares]:
            source = self._starting.pop(parent)
            ready = parent.receive(Ready, self._project.config["install_timeout"])
            if isinstance(ready, Failure):
                self._broken[parent] = self._failures[source] = ready
                self._failed_starts[source] += 1
            elif not ready.forkable:
                self._unforkable.add(source)

    def workers(self, orders: Sequence[Order]) -> list[dict[int, Process | Failure]]:
        self._make_room(orders)
        self.preload(orders)
        self.wait()
        # If one side cannot be forked then none is, so that all are treated alike.
        fresh = [order.fresh or not self.can_fork(order.sources.values()) for order in orders]
        if any(fresh):
            self.see_off()  # A parent that turns worker can no longer reap its forks.
        own = {
            at: {side: self._take(source, order.origin) for side, source in order.sources.items()}
            for at, order in enumerate(orders)
            if fresh[at]
        }
        if any(fresh):
            self.preload(orders)  # In place of those just taken, if others are to be their forks.
        self.wait()
        teams = [
            {side: self._broken.get(each, each) for side, each in own[at].items()}
            if fresh[at]
            else self._forks(order)
            for at, order in enumerate(orders)
        ]
        self.see_off()
        return teams

    def _forks(self, order: Order) -> dict[int, Process | Failure]:
        team = {side: self._live[source, order.origin] for side, source in order.sources.items()}
        asked = {side: parent.fork() for side, parent in team.items() if parent not in self._broken}
        return {side: self._broken.get(parent) or asked[side]() for side, parent in team.items()}

    def dismiss(self, workers: Sequence[Process]) -> None:
        """They end while the next ones are forked, and before those run any code of the suite."""
        for worker in workers:
            worker.dismiss()
        self._leaving += workers

    def see_off(self) -> None:
        end_all(self._leaving)
        self._leaving.clear()

    def close(self) -> None:
        self.see_off()
        for parent in self._spares:
            del self._starting[parent]
            parent.kill()
        self._spares.clear()
        self.wait()
        end_all(self._live.values())
        self._live.clear()
        self._broken.clear()
        self._seed = random.randrange(1, 1 << 31)

    def _take(self, source: Source, origin: int) -> Process:
        parent = self._live.pop((source, origin), None)
        self._spares -= {parent}
        if parent and (parent.is_alive or self._failed_starts[source] >= _MOST_FAILED_STARTS):
            return parent
        self.see_off()
        build, options, git = source.build, self._options, self._project.git
        seed = self._seed + origin
        variables = {"PYTHONHASHSEED": str(seed), **build.interpreter.variables, **shifts(seed)}
        cwd = Path(tempfile.mkdtemp(dir=self._scratch))
        with fixed_addresses():
            parent = Process.start(
                self._reaper, build.interpreter.executable, variables, cwd, self._redactor
            )
        parent.send(
            Preload(
                runner=source.runner,
                suite=str(source.suite),
                module=source.module,
                attributes=runner_settings(self._project)
                or {**options.attributes, **(_QUICK if options.quick else {})},
                cores=list(options.cpu_affinity),
                is_server=self.launch_method == "forkserver" and source.module is not None,
                home=str(build.folder),
                own_modules=sorted(build.modules or ()),
                checkout=None if git.is_bare or build.modules is None else str(git.path),
            )
        )
        self._starting[parent] = source
        return parent

    def _make_room(self, orders: Sequence[Order]) -> None:
        needed = {(source, order.origin) for order in orders for source in order.sources.values()}
        if all(key in self._live for key in needed):
            return
        self.see_off()
        self.wait()
        idle = [k for k, each in self._live.items() if k not in needed and each not in self._spares]
        while idle and (len(idle) > _MOST_IDLE or _is_short_of_memory()):
            end_all([self._live.pop(idle.pop(0))])


def _is_short_of_memory() -> bool:
    memory = psutil.virtual_memory()
    return memory.available < _LEAST_FREE_MEMORY * memory.total
