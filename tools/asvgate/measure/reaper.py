"""Ends every process of a run when the run ends, however suddenly.

Each build and each measured interpreter leads a session of its own. This file also runs as a
script, which is told their ids on a pipe, and kills them all when that pipe closes.
"""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import IO, Any, TypeVar

T = TypeVar("T")
_KILL_SECONDS = 10
_POLL_SECONDS = 0.005


class Reaper:
    def __init__(self, scratch: str, on_wait: Callable[[], None] = lambda: None) -> None:
        """`scratch` is removed at the end. `on_wait` may raise, to end a wait for a fork."""
        self._on_wait = on_wait
        command = [sys.executable, "-I", "-S", __file__, scratch]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True
        )
        assert self._process.stdin is not None
        self._pipe = self._process.stdin
        self._started: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(command, start_new_session=True, **options)
        self._started[process.pid] = process
        self._tell(process.pid)
        return process

    def end(self, process: subprocess.Popen[bytes]) -> int:
        """Kill the process and all that it has started, and return its exit status."""
        _end_sessions({process.pid})
        self._tell(-process.pid)
        return self._started.pop(process.pid).wait()

    def in_forks(self, jobs: Sequence[Callable[[], T]], at_once: int) -> list[T]:
        """Run each job in a forked process, `at_once` at a time, and return their results.

        This is for work that changes the working folder and starts programs, as asv's builds do.
        """
        results: list[T] = []
        running: list[tuple[int, IO[bytes]]] = []
        for job in jobs:
            if len(running) == at_once:
                results.append(self._result(*running.pop(0)))
            file = tempfile.TemporaryFile()  # noqa: SIM115
            running.append((os.fork() or self._work(job, file), file))
        return results + [self._result(*each) for each in running]

    def close(self) -> None:
        self._pipe.close()
        self._process.wait()
        for process in self._started.values():
            process.wait()

    def _work(self, job: Callable[[], object], file: IO[bytes]) -> int:
        try:
            os.setsid()
            self._tell(os.getpid())
            self._pipe.close()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            try:
                outcome = job()
            except Exception as error:
                outcome = error
            pickle.dump(outcome, file)
            file.flush()
        finally:
            os._exit(0)

    def _result(self, pid: int, file: IO[bytes]) -> Any:
        with file:
            while not os.waitpid(pid, os.WNOHANG)[0]:
                self._on_wait()
                time.sleep(_POLL_SECONDS)
            _kill_sessions({pid})
            self._tell(-pid)
            file.seek(0)
            if not (content := file.read()):
                raise OSError("a build's process ended with no result, perhaps for lack of memory")
        if isinstance(outcome := pickle.loads(content), Exception):
            raise outcome
        return outcome

    def _tell(self, pid: int) -> None:
        self._pipe.write(b"%d\n" % pid)


def _end_sessions(leaders: Collection[int]) -> None:
    """Kill the sessions, and wait until their processes are gone and so have released the GPU."""
    deadline = time.monotonic() + _KILL_SECONDS
    while _kill_sessions(leaders) and time.monotonic() < deadline:
        time.sleep(0.01)


def _kill_sessions(leaders: Collection[int]) -> bool:
    """Kill every process of the sessions, and return whether any was still running."""
    members = []
    with contextlib.suppress(FileNotFoundError):
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
            with contextlib.suppress(OSError):
                members += [pid] * (os.getsid(pid) in leaders)
    found, doomed = False, with_descendants(members)
    for leader in leaders:
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
    for pid in doomed:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)
            found |= Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return found


def with_descendants(pids: Iterable[int]) -> set[int]:
    """Return the processes and all their descendants, including any in sessions of their own.

    A descendant can be found only while its parent is alive, so call this before killing.
    """
    found = set(pids)
    for pid in list(found):
        with contextlib.suppress(OSError):
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                found |= with_descendants(map(int, children.read_text().split()))
    return found


if __name__ == "__main__":
    alive: set[int] = set()
    for number in map(int, sys.stdin):
        alive = alive | {number} if number > 0 else alive - {-number}
    _end_sessions(alive)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
