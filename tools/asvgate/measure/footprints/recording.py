"""Records footprints, each in a process of its own. That needs no quiet, so all cores take part."""

import contextlib
import contextvars
import math
import queue
import statistics
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from asvgate.measure.discovery import Task
from asvgate.measure.installs import misimported
from asvgate.measure.parents import Order, Parents, Source
from asvgate.measure.processes import end_all
from asvgate.measure.session import MOST_SLOTS, Session
from asvgate.model.cases import Case
from asvgate.model.footprints import ANY, Imports, Usage
from asvgate.model.samples import Failure, Fault
from asvgate.runners.messages import Open, Probe, Share

RECORDING_SLOT = 100
"""And up. What is written while footprints are recorded stays out of the trees that are timed."""
_MOST_CONTEXTS = 2 * MOST_SLOTS
"""On the GPU at once: as many as timing has."""
_PATIENCE_SECONDS, _PATIENCE_MEDIANS = 10.0, 3
"""A case is slow if it takes longer than both. A postponed case starts again, which would be a
waste where most are as slow, as with cold compilers."""
_TIMEOUTS = 3
"""A slow case may take this many of its timeouts to be recorded."""
_WORTH_A_PARENT = 4
"""The cases that a module must have left, for one more core to import it."""


@dataclass(frozen=True)
class Recording:
    usage: Usage
    imports: Imports


def record(
    session: Session,
    tasks: Sequence[Task],
    roots: Mapping[Path, str],
    may_postpone: bool,
) -> Iterator[tuple[Case, Recording | Failure]]:
    """As each one ends. One that runs out of memory is tried again when the others are done.

    With `may_postpone`, a slow one is stopped, and fails as `POSTPONED`.
    """
    most = _MOST_CONTEXTS if session.hardware.gpu else session.workers
    count = min(1 if session.takes_one_worker else session.workers, most, len(tasks))
    crowded = set[Case]()
    for case, found in _in_lanes(session, tasks, roots, may_postpone, count):
        if isinstance(found, Failure) and found.cause is Fault.OUT_OF_MEMORY and count > 1:
            crowded.add(case)
        else:
            yield case, found
    if again := [task for task in tasks if task.case in crowded]:
        yield from _in_lanes(session, again, roots, may_postpone, 1)


def _in_lanes(
    session: Session,
    tasks: Sequence[Task],
    roots: Mapping[Path, str],
    may_postpone: bool,
    count: int,
) -> Iterator[tuple[Case, Recording | Failure]]:
    work = _Backlog(tasks, may_postpone)
    lanes = [_Lane(session, work, RECORDING_SLOT + at, roots) for at in range(count)]
    threads = [
        threading.Thread(target=contextvars.copy_context().run, args=[lane.run], daemon=True)
        for lane in lanes
    ]
    try:
        for thread in threads:
            thread.start()
        for _ in tasks:
            if isinstance(done := work.done.get(), BaseException):
                raise done
            yield done
        for thread in threads:
            thread.join()
    finally:
        work.cancel()


class _Backlog:
    """What the lanes share."""

    def __init__(self, tasks: Sequence[Task], may_postpone: bool) -> None:
        self.first, self._may_postpone = tasks[0].source, may_postpone
        self.durations: list[float] = []
        """The seconds that the recordings so far took, or had taken when they were stopped."""
        self.done = queue.SimpleQueue[tuple[Case, Recording | Failure] | BaseException]()
        self.imports: dict[Source, Imports] = {}
        self._waiting: dict[Source, deque[Task]] = {}
        self._begun: set[Source] = set()
        self._lock = threading.Lock()
        for task in tasks:
            self._waiting.setdefault(task.source, deque()).append(task)

    @property
    def patience(self) -> float:
        usual = statistics.median(self.durations or [0])
        return max(_PATIENCE_SECONDS, _PATIENCE_MEDIANS * usual) if self._may_postpone else math.inf

    def take(self, current: Source | None) -> Task | None:
        with self._lock:
            if current is None or not self._waiting.get(current):
                worthwhile = (
                    source
                    for source, tasks in self._waiting.items()
                    if len(tasks) >= (_WORTH_A_PARENT if source in self._begun else 1)
                )
                current = min(worthwhile, key=self._begun.__contains__, default=None)
            if current is None:
                return None
            self._begun.add(current)
            return self._waiting[current].popleft()

    def cancel(self) -> None:
        with self._lock:
            self._waiting.clear()


class _Lane:
    """One core's share: it has its own tree and parent, and one worker at a time."""

    def __init__(
        self, session: Session, work: _Backlog, slot: int, roots: Mapping[Path, str]
    ) -> None:
        self._session, self._work, self._slot = session, work, slot
        tree = Path(session.trees.workspace(work.first.build, work.first.suite, slot).place.tree)
        session.redactor.shorten(tree)
        self._parents = Parents(
            session.project,
            session.options,
            session.reaper,
            session.trees,
            session.redactor,
            recorded={tree: "", **roots},
        )
        self._caches: dict[str, tuple[str, Usage | Failure]] = {}
        self._cache_folders = contextlib.ExitStack()

    def run(self) -> None:
        source = None
        try:
            while task := self._work.take(source):
                if task.source != source:
                    self._leave_module()
                source = task.source
                with self._session.folder() as folder:
                    self._work.done.put((task.case, self._record(task, folder)))
            self._leave_module()
        except BaseException as error:
            self._work.done.put(error)

    def _leave_module(self) -> None:
        self._parents.close()
        self._caches.clear()
        self._cache_folders.close()

    def _record(self, task: Task, folder: str) -> Recording | Failure:
        name, shared = task.case.benchmark["name"], task.found.shared
        # A peak of memory takes in all that the process did, even what the case never uses.
        before = Usage(programs=frozenset([ANY] * task.found.whole_process))
        if shared is not None:
            if shared not in self._caches:
                kept = self._cache_folders.enter_context(self._session.folder())
                self._caches[shared] = kept, self._ask(task, Share(name, kept))
            folder, made = self._caches[shared]
            if isinstance(made, Failure):
                return made
            before |= made
        usage = self._ask(task, Open(task.choice(task.found, by_position=False), folder, 0.0))
        if isinstance(usage, Failure):
            return usage
        return Recording(usage | before, self._work.imports[task.source])

    def _ask(self, task: Task, request: Share | Open) -> Usage | Failure:
        probe = Probe(request, {"with_imports": task.source not in self._work.imports})
        (workers,) = self._parents.workers([Order({0: task.source}, 0, self._slot)])
        patience, limit = self._work.patience, max(_TIMEOUTS * task.timeout, task.shared_timeout)
        started, reply = time.monotonic(), workers[0].ask(probe, min(patience, limit))
        is_late = isinstance(reply, Failure) and reply.cause is Fault.TIMEOUT
        if is_late or not isinstance(reply, Failure):
            self._work.durations.append(time.monotonic() - started)
        end_all(workers.values())
        if isinstance(reply, Failure):
            return replace(reply, cause=Fault.POSTPONED) if is_late and patience < limit else reply
        git, build = self._session.project.git, task.source.build
        if file := misimported(git, None, build.modules or frozenset(), reply.strays):
            return Failure(f"it imports {self._session.redactor.masker.text(file)}")
        usage, imports = reply.probed
        if imports is not None:
            self._work.imports.setdefault(
                task.source, msgspec.convert(imports, Imports, str_keys=True)
            )
        return msgspec.convert(usage, Usage)
