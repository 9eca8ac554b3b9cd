"""Interpreters that have imported the suite, and the workers that come from them.

Parents are numbered. The sides' parents of one number, their *origin*, share a hash seed and
their addresses, which then cancel within a pair. Each origin has others.
"""

import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from asvgate.measure.builds import Build
from asvgate.measure.layout import shifts
from asvgate.measure.machine.limits import free_memory
from asvgate.measure.processes import Process, Question, ask_all, end_all
from asvgate.measure.reaper import Reaper
from asvgate.measure.redactor import Redactor
from asvgate.measure.suite import Suite
from asvgate.measure.trees import Trees
from asvgate.model.options import MeasureOptions
from asvgate.model.samples import Failure
from asvgate.project.compiler_caches import NO_GRAPH_CACHES
from asvgate.project.project import Project
from asvgate.runners.kinds import runner_for, runner_settings
from asvgate.runners.messages import Discover, Preload, Probe, Share

_MOST_IDLE = 48
_LEAST_FREE_MEMORY = 0.2
_MOST_FAILED_STARTS = 8
_SHARING = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
}
"""Unless the user has set them. JAX and TensorFlow would reserve most of the GPU's memory, and
`torch.cuda.is_available()` would start CUDA, after which a parent cannot fork."""


@dataclass(frozen=True)
class Source:
    """What a parent imports."""

    build: Build
    suite: Suite
    modules: tuple[str, ...] = ()


@dataclass(frozen=True)
class Order:
    """A request for one worker a side. They are started in the order given."""

    sources: Mapping[int, Source]
    origin: int
    slot: int
    fresh: bool = False
    """The workers must be new interpreters, not forks."""

    @property
    def keys(self) -> list[tuple[Source, int, int]]:
        return [(source, self.origin, self.slot) for source in self.sources.values()]


class Parents:
    def __init__(
        self,
        project: Project,
        options: MeasureOptions,
        reaper: Reaper,
        trees: Trees,
        redactor: Redactor,
        recorded: Mapping[Path, str] | None = None,
    ) -> None:
        """With `recorded`, its workers record what they use of those folders, and time nothing."""
        self._recorded = recorded and [[str(folder), name] for folder, name in recorded.items()]
        self._project, self._options = project, options
        self._reaper, self._trees, self._redactor = reaper, trees, redactor
        self.launch_method = options.launch_method or project.config["launch_method"] or "auto"
        self.is_server = self.launch_method == "forkserver"
        self._live: dict[tuple[Source, int, int], Process] = {}
        """By source, origin and slot. The longest unused comes first."""
        self._starting: dict[Process, Source] = {}
        self._failed_starts: Counter[Source] = Counter()
        self._unforkable: set[Source] = set()
        self._seed = random.randrange(1, 1 << 31)

    @property
    def are_alive(self) -> bool:
        return bool(self._live)

    def will_fork(self, order: Order) -> bool:
        """If one side cannot be forked then none is, so that all are treated alike."""
        may_fork = self.launch_method != "spawn" and not order.fresh
        return may_fork and self._unforkable.isdisjoint(order.sources.values())

    def preload(self, orders: Sequence[Order]) -> None:
        """Start the parents that these will be forked from, without waiting for them."""
        keys = [key for order in filter(self.will_fork, orders) for key in order.keys]
        if not all(key in self._live for key in keys):
            self._make_room(keys)
        for key in keys:
            self._live[key] = self._take(*key)

    def workers(self, orders: Sequence[Order]) -> list[dict[int, Process]]:
        """Start the workers. One that fails to start answers every request with the reason."""
        self.preload(orders)
        self._wait()
        groups = list(map(self._group, orders))
        self._wait()
        return groups

    def ask(self, order: Order, request: Discover | Share | Probe, timeout: float) -> list[Any]:
        """Start a worker for each side, send it this one request, and end it."""
        (workers,) = self.workers([order])
        replies = ask_all({side: Question(w, request, timeout) for side, w in workers.items()})
        end_all(workers.values())
        return list(replies.values())

    def close(self) -> None:
        self._wait()
        end_all(self._live.values())
        self._live.clear()
        self._seed = random.randrange(1, 1 << 31)

    def _group(self, order: Order) -> dict[int, Process]:
        """Forks, or else new interpreters. A parent that cannot fork serves as one."""
        if self.will_fork(order):
            return {s: self._live[k].fork() for s, k in zip(order.sources, order.keys, strict=True)}
        start = self._start if order.fresh else self._take
        return {side: start(each, order.origin, order.slot) for side, each in order.sources.items()}

    def _take(self, source: Source, origin: int, slot: int) -> Process:
        parent = self._live.pop((source, origin, slot), None)
        if parent and (not parent.ending or self._failed_starts[source] >= _MOST_FAILED_STARTS):
            return parent
        return self._start(source, origin, slot)

    def _start(self, source: Source, origin: int, slot: int) -> Process:
        build, git, seed = source.build, self._project.git, self._seed + origin
        workspace = self._trees.workspace(build, source.suite, slot)
        place = workspace.place
        self._redactor.shorten(Path(place.tree))
        variables = {"PYTHONHASHSEED": str(seed), **_SHARING, **workspace.variables, **shifts(seed)}
        if self._recorded:
            variables |= NO_GRAPH_CACHES
        cwd = Path(tempfile.mkdtemp(dir=place.temporary))
        python = build.interpreter.executable
        parent = Process.start(self._reaper, python, variables, cwd, self._redactor)
        parent.send(
            Preload(
                runner=runner_for(self._project),
                place=place,
                modules=list(source.modules),
                settings=runner_settings(self._project, self._options),
                cores=list(self._options.cpu_affinity),
                is_server=self.is_server and bool(source.modules),
                home=str(build.folder),
                own_modules=sorted(build.modules or ()),
                checkout=None if git.is_bare or build.modules is None else str(git.path),
                recorded=self._recorded or None,
            )
        )
        self._starting[parent] = source
        return parent

    def _wait(self) -> None:
        """Wait until all parents have finished importing."""
        while self._starting:
            parent, source = self._starting.popitem()
            can_fork = parent.receive(self._project.config["install_timeout"])
            if isinstance(can_fork, Failure):
                parent.ending = replace(can_fork, at_import=True)
                self._failed_starts[source] += 1
            elif not can_fork:
                self._unforkable.add(source)

    def _make_room(self, needed: Iterable[tuple[Source, int, int]]) -> None:
        kept = set(needed)
        idle = [key for key, each in self._live.items() if key not in kept and not each.forks]
        idle = [key for key in idle if self._live[key] not in self._starting]
        while idle and (len(idle) > _MOST_IDLE or free_memory() < _LEAST_FREE_MEMORY):
            end_all([self._live.pop(idle.pop(0))])
