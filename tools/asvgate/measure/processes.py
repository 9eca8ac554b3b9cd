"""asvgate's end of a measured process: a parent, or a worker."""

import contextlib
import fcntl
import os
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil

from asvgate import runners
from asvgate.measure.reaper import Reaper, with_descendants
from asvgate.measure.redactor import OUTPUT_BYTES_READ, Redactor
from asvgate.model.samples import Failure, Fault
from asvgate.model.stopping import check_deadline
from asvgate.runners import messages

K = TypeVar("K")
_START = Path(runners.__file__).with_name("start.py")
_LAUNCH = _START.with_name("launch.py")
_POLL_MILLISECONDS = 100
_EXIT_SECONDS = 30.0


class Process:
    """Requests are sent and their replies awaited separately, so that processes can overlap."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._socket, self._theirs = socket.socketpair()
        self._socket.settimeout(_EXIT_SECONDS)
        self._replies, self._readable = self._socket.makefile("rb"), select.poll()
        self._readable.register(self._socket, select.POLLIN)
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
        self._sent_at, self._pid = time.monotonic(), 0
        self._reap: Callable[[], int] = int
        self._tuning_lock = ""
        self.ending: Failure | None = None
        """Once it has ended, this is its reply to every request."""
        self.forks: set[Process] = set()
        """Those that are alive. They cannot outlive it."""
        self._is_stopped = self.is_restless = False
        """It has threads that may spin after their work, so it is stopped between requests."""

    @classmethod
    def start(
        cls,
        reaper: Reaper,
        executable: str,
        variables: Mapping[str, str],
        cwd: Path,
        redactor: Redactor,
    ) -> "Process":
        self = cls(redactor)
        with self._theirs as theirs:
            popen = reaper.start(
                [executable, "-S", str(_LAUNCH), executable, str(_START), str(theirs.fileno())],
                env={**variables, messages.VARIABLES_FILE: str(redactor.variables_file)},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno(), redactor.variables_file],
            )
        self._pid, self._reap = popen.pid, lambda: reaper.end(popen)
        return self

    def fork(self) -> "Process":
        """A parent that fails to fork has ended, and is returned to say why."""
        child = Process(self._redactor)
        with child._theirs as theirs:
            self.send(messages.Fork(), [theirs.fileno(), child._log.fileno()])
        if isinstance(pid := self.receive(_EXIT_SECONDS), Failure):
            child._close()
            return self

        def reap() -> int:
            self.forks.remove(child)
            status = self.ask(messages.Reap(pid), _EXIT_SECONDS)
            return -signal.SIGKILL if isinstance(status, Failure) else int(status)

        child._pid, child._reap = pid, reap
        self.forks.add(child)
        return child

    def send(self, request: Any, descriptors: Sequence[int] = ()) -> None:
        if self.ending:
            return
        check_deadline()
        if self._is_stopped:
            self._is_stopped = False
            self._signal(signal.SIGCONT)
        self._sent_at, line = time.monotonic(), messages.encode(self._redactor.request(request))
        self._tuning_lock = getattr(request, "tuning_lock", "")
        with contextlib.suppress(OSError):  # If it has ended, `receive` says how.
            sent = socket.send_fds(self._socket, [line], descriptors) if descriptors else 0
            self._socket.sendall(line[sent:])

    def receive(self, timeout: float) -> Any:
        """The reply, or a `Failure`."""
        if self.ending:
            return self.ending
        if not (line := self._line(timeout)):
            output, status = self.output(), self.kill()
            late = Failure(f"timed out after {timeout:g} s", Fault.TIMEOUT, output)
            self.ending = late if line is None else Failure(_ending(status), output=output)
            return self.ending
        if self.is_restless:
            self._is_stopped = True
            self._signal(signal.SIGSTOP)
        reply = self._redactor.reply(messages.decode(line))
        if isinstance(reply, messages.Failed):
            failure = Failure(
                reply.reason, Fault[reply.cause], "", reply.at_import, reply.on_device
            )
            return failure if failure.skipped else replace(failure, output=self.output())
        return reply

    def ask(self, request: Any, timeout: float) -> Any:
        self.send(request)
        return self.receive(timeout)

    def output(self) -> str:
        """The end of what it has printed since `forget_output`."""
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), OUTPUT_BYTES_READ, max(0, size - OUTPUT_BYTES_READ))
        return self._redactor.output(tail)

    def forget_output(self) -> None:
        self._log.truncate(0)

    def kill(self) -> int:
        """With all that it started. Returns its exit status, once it has let go of the GPU."""
        self.ending = Failure("the process has ended")
        for fork in list(self.forks):
            fork.kill()
        for pid in with_descendants([self._pid]) - {self._pid}:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        self._signal(signal.SIGKILL)
        self._close()
        return self._reap()

    def _close(self) -> None:
        for each in (self._replies, self._socket, self._log):
            each.close()

    def _line(self, timeout: float) -> bytes | None:
        """Empty if the process ended, and None if it is late."""
        with contextlib.suppress(OSError, psutil.NoSuchProcess):
            while not self._readable.poll(_POLL_MILLISECONDS):
                check_deadline()
                if psutil.Process(self._pid).status() == psutil.STATUS_ZOMBIE:
                    return b""  # A child of its own is holding the socket open.
                if time.monotonic() > self._sent_at + timeout and not self._may_wait(timeout):
                    return None
            if (line := self._replies.readline()).endswith(b"\n"):
                return line
        return b""

    def _may_wait(self, timeout: float) -> bool:
        """Whether autotuners have taken turns lately, so that it may be waiting for its own."""
        lock = self._tuning_lock
        return bool(lock) and time.time() < Path(lock).stat().st_mtime + timeout

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, number)


class Question(NamedTuple):
    process: Process
    request: Any
    timeout: float


def ask_all(questions: Mapping[K, Question]) -> dict[K, Any]:
    """The processes work on them at the same time."""
    for each in questions.values():
        each.process.send(each.request)
    return {key: each.process.receive(each.timeout) for key, each in questions.items()}


def end_all(processes: Iterable[Process]) -> None:
    """Side by side, and with time for their exit handlers."""
    alive = [process for process in processes if not process.ending]
    if forks := [fork for process in alive for fork in process.forks]:
        end_all(forks)
    for process in alive:
        process.send(messages.Quit())
    for process in (process for process in alive if not process.ending):
        while process._line(_EXIT_SECONDS):
            pass
        process.kill()


def _ending(status: int) -> str:
    if status < 0:
        return f"the process was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"the process exited with status {status}"
