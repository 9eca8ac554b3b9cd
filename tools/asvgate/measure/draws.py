"""Shared data, such as asv's `setup_cache`. It may be random, so each origin draws its own."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from asvgate.measure.builds import Build
from asvgate.measure.parents import Order, Source
from asvgate.measure.plans import Task
from asvgate.measure.processes import Process, end_all
from asvgate.measure.session import Session
from asvgate.model.samples import IN_SHARED_DATA, Failure
from asvgate.runners.messages import Share, Shared

_DEAR_DRAW_SECONDS = 10.0


class Draws:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._folders: dict[tuple[Source, str | None, int], Path] = {}
        self._failures: dict[tuple[Source, str | None], Failure] = {}
        self._retries: Counter[tuple[Source, str | None]] = Counter()
        self._dear: dict[str | None, int] = {}
        """The first origin of each draw that takes too long to be made again without need."""
        self._writers: dict[str, tuple[Build, str | None]] = {}
        self.contested: dict[str | None, str] = {}
        """Data that is kept at a fixed path, which other data is written to as well."""
        self._copies: dict[Path, dict[str, Path | None]] = {}
        """Of a contested draw's files, by its folder. None for others' files that it removed."""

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
        failures = {s: self._failures[key] for s, key in keys.items() if key in self._failures}

        def missing() -> dict[int, Task]:
            lacking = (s for s, key in keys.items() if (*key, draw) not in self._folders)
            return {side: tasks[side] for side in lacking if side not in failures}

        # What a tracked value reports is often measured here, and then wants the machine to itself.
        if (
            together
            and len(missing()) > 1
            and all(t.found.entry.get("type") == "time" for t in tasks.values())
            and not any(t.found.shared in self.contested for t in tasks.values())
        ):
            self._draw(missing(), draw, fresh)
        while (side := next(iter(missing()), None)) is not None:
            failures |= self._draw({side: tasks[side]}, draw, True)
            if side in failures and not any(key[:2] == keys[side] for key in self._folders):
                self._failures[keys[side]] = failures[side]
        folders = {s: self._folders[*key, draw] for s, key in keys.items() if s not in failures}
        for folder in folders.values():
            for path, copy in self._copies.get(folder, {}).items():
                _put_back(Path(path), copy)
        return {**folders, **failures}

    def try_again(self, task: Task, most: int) -> None:
        """Forget that its data failed. All the cases that share it have `most` tries together."""
        key = task.source, task.found.shared
        if key in self._failures and self._retries[key] < most:
            self._retries[key] += 1
            del self._failures[key]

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
            done = worker.receive(Shared, session.shared_timeout(source.suite, shared))
            if isinstance(done, Failure):
                failures[side] = replace(done, reason=IN_SHARED_DATA + done.reason, skipped=False)
            else:
                self._keep((source, shared, draw), folders[side], done.written)
            if time.monotonic() - started > _DEAR_DRAW_SECONDS:
                self._dear.setdefault(shared, draw)
        end_all(workers.values())
        return failures

    def _keep(self, key: tuple[Source, str, int], folder: Path, written: Sequence[str]) -> None:
        writer, known = (key[0].build, key[1]), set(self.contested)
        self._folders[key] = folder
        for path in written:
            if (first := self._writers.setdefault(path, writer)) != writer:
                self.contested |= dict.fromkeys((first[1], writer[1]), path)
        # What was drawn before the clash was known has no copies, and is drawn again.
        void = self.contested.keys() - known
        self._folders = {k: each for k, each in self._folders.items() if k[1] not in void}
        if key[1] in known:
            home = Path(tempfile.mkdtemp(dir=self._session.scratch))
            rivals = (path for path, (_, shared) in self._writers.items() if shared in known)
            self._copies[folder] = {path: None for path in rivals if not Path(path).exists()}
            for at, path in enumerate(written):
                self._copies[folder][path] = Path(shutil.copy2(path, home / str(at)))


def _put_back(path: Path, copy: Path | None) -> None:
    if copy is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(copy, path)
