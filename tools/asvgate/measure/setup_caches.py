"""The results of asv's `setup_cache`. They may be random, so each origin makes its own."""

import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from asvgate.measure.parents import Source
from asvgate.measure.processes import Question, ask_all, end_all
from asvgate.measure.sampler import Assignment
from asvgate.measure.session import Session
from asvgate.measure.state_machine import MOST_TRIES
from asvgate.model.samples import Failure, Fault
from asvgate.runners.messages import Share

_SLOW_SECONDS = 10.0

_Cache = tuple[Source, str]
_Key = tuple[Source, str, int]
_Side = tuple[Assignment, int]


class SetupCaches:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._folders: dict[_Key, Path] = {}
        self._failures: dict[_Cache, Failure] = {}
        self._retries: Counter[_Cache] = Counter()
        self._slow: dict[str | None, int] = {}
        """The first number of each that takes too long to be made again without need."""
        self._writers: dict[str, _Key] = {}
        """Whose data each file outside the caches' own folders holds now."""
        self._overwritten: dict[_Key, Failure] = {}

    def number(self, job: Assignment) -> int:
        shared = next(iter(job.tasks.values())).found.shared
        return job.origin if job.trial.own_data else self._slow.get(shared, job.origin)

    def folders(self, jobs: Sequence[Assignment]) -> dict[_Side, Path | Failure]:
        """Each is also the working directory of the benchmarks that use it."""
        keys = {
            (job, side): (task.source, task.found.shared, self.number(job))
            for job in jobs
            for side, task in job.tasks.items()
            if task.found.shared is not None
        }
        missing = {key: each for each, key in keys.items() if self._is_to_be_made(key, each[0])}
        # What a tracked value reports is often measured here, and then wants the machine to itself.
        kinds = {job.case.benchmark.get("type") for job, _ in missing.values()}
        if len(missing) > 1 and kinds == {"time"}:
            self._make(missing, is_fresh=False)
        failures: dict[_Key, Failure] = {}
        for key, each in missing.items():
            if self._is_to_be_made(key, each[0]):
                self._retries[key[:2]] += key[:2] in self._failures
                failures |= self._make({key: each}, is_fresh=True)
            if key in failures and not any(made[:2] == key[:2] for made in self._folders):
                self._failures[key[:2]] = failures[key]
        found = failures | self._folders
        return {
            each: found.get(key) or self._failures.get(key[:2]) or self._overwritten[key]
            for each, key in keys.items()
        }

    def _is_to_be_made(self, key: _Key, job: Assignment) -> bool:
        """One that has only ever failed has a few more tries, for all of its cases together."""
        if key in self._folders:
            return False
        if (failure := self._failures.get(key[:2])) is None:
            return True
        most = 1 if failure.cause is Fault.TIMEOUT else MOST_TRIES
        return job.trial.is_retry and self._retries[key[:2]] < most

    def _make(self, wanted: Mapping[_Key, _Side], is_fresh: bool) -> dict[_Key, Failure]:
        contested = {key[1] for key in self._overwritten} & {key[1] for key in wanted}
        for path in (path for path, key in self._writers.items() if key[1] in contested):
            Path(path).unlink(missing_ok=True)  # Or the cache might take it for its own.
        orders = [
            replace(job.order, sources={0: key[0]}, fresh=is_fresh or job.is_fresh)
            for key, (job, _) in wanted.items()
        ]
        groups, questions = self._session.parents.workers(orders), {}
        for (key, (job, side)), group in zip(wanted.items(), groups, strict=True):
            task, folder = job.tasks[side], tempfile.mkdtemp(dir=self._session.scratch)
            request = Share(task.case.benchmark["name"], folder)
            questions[key] = Question(group[0], request, task.shared_timeout)
        started, failures = time.monotonic(), {}
        for key, reply in ask_all(questions).items():
            if isinstance(reply, Failure):
                reason = f"preparing its data: {reply.reason}"
                cause = Fault.ERROR if reply.skipped else reply.cause
                failures[key] = replace(reply, reason=reason, cause=cause)
                continue
            self._keep(key, Path(questions[key].request.cwd), reply)
            if time.monotonic() - started > _SLOW_SECONDS and not reply:
                self._slow.setdefault(key[1], key[2])
        end_all(group[0] for group in groups)
        return failures

    def _keep(self, key: _Key, folder: Path, written: Sequence[str]) -> None:
        for path in written:
            if (earlier := self._writers.get(path, key)) != key:
                self._folders.pop(earlier, None)
                reason = f"several processes write to {self._session.redactor.masker.text(path)}"
                self._overwritten[earlier] = Failure(reason, Fault.CONTESTED)
            self._writers[path] = key
        self._folders[key] = folder
        self._failures.pop(key[:2], None)
