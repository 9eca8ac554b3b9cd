"""How each case is run, as far as that has been learnt, and what each side runs for it."""

import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from asvgate.measure.parents import Order, Source
from asvgate.measure.processes import Process, end_all
from asvgate.measure.session import Session
from asvgate.model.cases import Case
from asvgate.model.samples import Failure
from asvgate.runners.messages import Done, Share
from asvgate.runners.protocol import Choice, Found

_DEAR_DRAW_SECONDS = 10.0


class Crowding(IntEnum):
    """How many workers may hold a case at once. A case moves down when a crowd makes it fail."""

    ALL = 0
    ONE_TEAM = 1
    ALONE = 2


@dataclass
class Pace:
    """All sides share it, so that fixed costs weigh the same on each."""

    cost: float | None = None
    """The seconds that one more in a sample's count adds, on the slowest side."""
    setup: float | None = None
    """Of the untimed work before each sample."""
    overhead: float = 0.0
    """The seconds that a sample takes beside its calls."""
    threaded: bool = False


@dataclass
class Plan:
    crowding: Crowding
    pace: Pace = field(default_factory=Pace)
    own_suite: frozenset[int] = frozenset()
    """The sides that run their own copy of the benchmark."""
    by_position: bool = False
    fresh: bool = False
    """A fork would not do: the value depends on how the process began, or forks have failed."""
    is_tidy: bool = False
    """It declares that it leaves nothing behind."""
    hostable: bool = False
    """It may follow other cases in a process."""
    stalls: bool = False
    """A relay of turns has outlasted the timeout, so each turn is asked for and timed alone."""
    redos: int = 0
    lapses: int = 0


@dataclass(frozen=True)
class Task:
    """A case as one side runs it."""

    case: Case
    source: Source
    found: Found
    choice: Choice
    timeout: float


class Draws:
    """Shared data, such as asv's `setup_cache`. It may be random, so each origin draws its own."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._folders: dict[tuple[Source, str | None, int], Path] = {}
        self._failures: dict[tuple[Source, str | None], Failure] = {}
        self._dear: dict[str | None, int] = {}
        """The first origin of each draw that takes too long to be made again without need."""

    def number(self, tasks: Mapping[int, Task], origin: int, independent: bool) -> int:
        shared = next(iter(tasks.values())).found.shared
        return origin if independent else self._dear.get(shared, origin)

    def folders(
        self, tasks: Mapping[int, Task], draw: int, fresh: bool, together: bool
    ) -> dict[int, Path | Failure]:
        """For the sides that have shared data. It is also their working directory."""
        keys = {
            s: (t.source, t.found.shared) for s, t in tasks.items() if t.found.shared is not None
        }

        def missing() -> dict[int, Task]:
            return {s: tasks[s] for s, key in keys.items() if (*key, draw) not in self._folders}

        failures: dict[int, Failure] = {}
        # What a tracked value reports is often measured here, and then wants the machine to itself.
        if (
            together
            and len(missing()) > 1
            and all(t.found.entry.get("type") == "time" for t in tasks.values())
        ):
            self._draw(
                {s: t for s, t in missing().items() if keys[s] not in self._failures}, draw, fresh
            )
        for side, task in missing().items():
            if failure := self._failures.get(keys[side]) or self._draw(
                {side: task}, draw, True
            ).get(side):
                failures[side] = failure
                if not any(key[:2] == keys[side] for key in self._folders):
                    self._failures[keys[side]] = failure
        return {side: failures.get(side) or self._folders[*key, draw] for side, key in keys.items()}

    def _draw(self, tasks: Mapping[int, Task], draw: int, fresh: bool) -> dict[int, Failure]:
        session = self._session
        sources = {side: task.source for side, task in tasks.items()}
        (team,) = session.parents.workers([Order(sources, draw, fresh)])
        workers = {side: each for side, each in team.items() if isinstance(each, Process)}
        failures = {side: each for side, each in team.items() if isinstance(each, Failure)}
        folders = {side: Path(tempfile.mkdtemp(dir=session.scratch)) for side in workers}
        started = time.monotonic()
        for side, worker in workers.items():
            worker.send(Share(tasks[side].choice.name, str(folders[side])))
        for side, worker in workers.items():
            source, shared = sources[side], str(tasks[side].found.shared)
            done = worker.receive(Done, session.shared_timeout(source.suite, shared))
            if isinstance(done, Failure):
                failures[side] = Failure(f"preparing its data: {done.reason}", output=done.output)
            else:
                self._folders[source, shared, draw] = folders[side]
            if time.monotonic() - started > _DEAR_DRAW_SECONDS:
                self._dear.setdefault(shared, draw)
        end_all(workers.values())
        return failures
