"""The results of asv's `setup_cache`. They may be random, so each origin makes its own."""

import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asvgate.measure.discovery import Task
from asvgate.measure.parents import Order, Parents, Source
from asvgate.measure.processes import Process, end_all
from asvgate.measure.state_machine import MOST_TRIES, Trial
from asvgate.model.samples import Failure, Fault
from asvgate.runners.messages import Share, Shared

_SLOW_SECONDS = 10.0

_Cache = tuple[Source, str]
_Key = tuple[Source, str, int]


@dataclass(frozen=True)
class Wanted:
    """The data for one side of one trial."""

    task: Task
    trial: Trial
    order: Order
    number: int

    @property
    def key(self) -> _Key:
        return self.task.source, str(self.task.found.shared), self.number


class SetupCaches:
    def __init__(self, parents: Parents, scratch: Path) -> None:
        self._parents, self._scratch = parents, scratch
        self._folders: dict[_Key, Path] = {}
        self._failures: dict[_Cache, Failure] = {}
        self._retries: Counter[_Cache] = Counter()
        self._slow: dict[str | None, int] = {}
        """The first number of each that takes too long to be made again without need."""
        self._writers: dict[str, _Key] = {}
        """Whose data each file outside the caches' own folders holds now."""
        self.contested: dict[str | None, str] = {}
        """The caches that write to a fixed path which another side's, or another one, does too."""

    def number(self, tasks: Mapping[int, Task], origin: int, is_own: bool) -> int:
        shared = next(iter(tasks.values())).found.shared
        return origin if is_own else self._slow.get(shared, origin)

    def folders(self, wanted: Sequence[Wanted]) -> list[Path | Failure]:
        """Each is also the working directory of the benchmarks that use it."""
        missing = {each.key: each for each in wanted if self._is_to_be_made(each)}
        # What a tracked value reports is often measured here, and then wants the machine to itself.
        if len(missing) > 1 and all(
            each.task.found.entry.get("type") == "time"
            and each.task.found.shared not in self.contested
            for each in missing.values()
        ):
            self._make(list(missing.values()))
        failures: dict[_Key, Failure] = {}
        for key, each in missing.items():
            if self._is_to_be_made(each):
                self._retries[key[:2]] += key[:2] in self._failures
                failures |= self._make([replace(each, order=replace(each.order, fresh=True))])
            if key in failures and not any(made[:2] == key[:2] for made in self._folders):
                self._failures[key[:2]] = failures[key]
        return [
            self._folders.get(each.key)
            or failures.get(each.key)
            or self._failures.get(each.key[:2])
            or Failure("its data was overwritten")
            for each in wanted
        ]

    def _is_to_be_made(self, wanted: Wanted) -> bool:
        """One that has only ever failed has a few more tries, for all of its cases together."""
        cache = wanted.key[:2]
        if wanted.key in self._folders or cache not in self._failures:
            return wanted.key not in self._folders
        most = 1 if self._failures[cache].cause is Fault.TIMEOUT else MOST_TRIES
        return wanted.trial.is_retry and self._retries[cache] < most

    def _make(self, wanted: Sequence[Wanted]) -> dict[_Key, Failure]:
        for path, key in self._writers.items():
            if key[1] in self.contested and any(each.key[1] == key[1] for each in wanted):
                Path(path).unlink(missing_ok=True)  # Or the cache might take it for its own.
        orders = [replace(each.order, sources={0: each.task.source}) for each in wanted]
        workers = [group[0] for group in self._parents.workers(orders)]
        folders = [Path(tempfile.mkdtemp(dir=self._scratch)) for _ in wanted]
        started, failures = time.monotonic(), {}
        for each, worker, folder in zip(wanted, workers, folders, strict=True):
            if isinstance(worker, Process):
                worker.send(Share(each.task.case.benchmark["name"], str(folder)))
        for each, worker, folder in zip(wanted, workers, folders, strict=True):
            timeout = each.task.shared_timeout
            done = worker.receive(Shared, timeout) if isinstance(worker, Process) else worker
            if isinstance(done, Failure):
                cause = Fault.ERROR if done.skipped else done.cause
                reason = f"preparing its data: {done.reason}"
                failures[each.key] = replace(done, reason=reason, cause=cause)
                continue
            self._keep(each.key, folder, done.written)
            if time.monotonic() - started > _SLOW_SECONDS and not done.written:
                self._slow.setdefault(each.task.found.shared, each.number)
        end_all(each for each in workers if isinstance(each, Process))
        return failures

    def _keep(self, key: _Key, folder: Path, written: Sequence[str]) -> None:
        for path in written:
            if (earlier := self._writers.get(path, key)) != key:
                self._folders.pop(earlier, None)
                if earlier[:2] != key[:2]:
                    self.contested |= dict.fromkeys((earlier[1], key[1]), path)
            self._writers[path] = key
        self._folders[key] = folder
        self._failures.pop(key[:2], None)
