"""A worker's side of the work: it answers requests through a `Runner`."""

from __future__ import annotations

import contextlib
import os
import re
import runpy
import signal
import time
import traceback
import warnings
from collections.abc import Iterator
from typing import Any, NoReturn

from . import process
from .channel import Channel, flush
from .messages import (
    Closed,
    Discover,
    Failed,
    Open,
    Opened,
    Postponed,
    Prepare,
    Prepared,
    Probe,
    Probed,
    Rehearse,
    Rehearsed,
    Sampled,
    Share,
    Shared,
    Skipped,
    Take,
)
from .protocol import Body, Runner, Skip
from .written import files_written

_HARNESS = ("_asvgate", "asv_runner", "importlib", "_frozen", "timeit", "contextlib")
_NEVER_AWAITED = "coroutine .* was never awaited"
_IN_A_LIBRARY = re.compile(r"-packages/(?!(asv_runner|pytest_benchmark|pyperf|asvgate)/)")


class _OutOfPatience(BaseException):
    """Unwinds like Ctrl-C, so that the case's teardown runs."""


class Server:
    def __init__(self, runner: Runner, imports: process.StrayImports, recorder: Any) -> None:
        self._runner, self._imports, self._recorder = runner, imports, recorder

    def answer(self, channel: Channel, request: Discover | Share | Open | Rehearse) -> Any:
        pid = os.getpid()
        try:
            if isinstance(request, Discover):
                return self._runner.discover()
            if isinstance(request, Rehearse):
                return self._record(request)
            os.chdir(request.cwd)
            if isinstance(request, Share):
                return Shared(files_written(lambda: self._runner.share(request.name)))
            self._runner.open(request.choice, lambda body: _hold(channel, body, request.patience))
        except Skip as skip:
            return Skipped(str(skip), skip.cause)
        except BaseException as error:
            if os.getpid() != pid:
                _end_child(error)
            traceback.print_exception(type(error), error, _past_the_harness(error))
            reason = traceback.format_exception_only(type(error), error)[-1].strip()
            frames = (frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__))
            return Failed(reason, "<module>" in frames)
        return Closed(self._imports.strays(), process.uses_cuda())

    def _record(self, asked: Rehearse) -> Rehearsed:
        from .rehearsal import rehearse

        request, recorder = asked.request, self._recorder
        os.chdir(request.cwd)

        def hold(body: Body) -> None:
            with _unawaited_coroutines():
                rehearse(body, recorder)

        with recorder.case() as usage:
            if isinstance(request, Share):
                self._runner.share(request.name)
            else:
                self._runner.open(request.choice, hold)
        imports = recorder.imports() if asked.with_imports else None
        return Rehearsed(usage, imports, self._imports.strays())


def _hold(channel: Channel, body: Body, patience: float) -> None:
    """Returns when the case is to be closed."""
    started = time.perf_counter()
    with _unawaited_coroutines() as unawaited:
        if body.traits.warm_up is not None:
            with _postponing(channel, patience):
                body.sample(1)
            patience = 0.0
        reply: Any = Opened(body.traits, process.uses_cuda(), time.perf_counter() - started)
        meter = _Meter()
        while not unawaited:
            channel.send(reply)
            request = channel.receive()
            started = time.perf_counter()
            if isinstance(request, Take):
                with _postponing(channel, patience):
                    reply, patience = meter.take(body, request), 0.0
            elif isinstance(request, Prepare):
                body.prepare()
                reply = Prepared(time.perf_counter() - started)
            elif isinstance(request, Probe):
                probe = runpy.run_path(request.script, run_name="_asvgate_probe")["probe"]
                reply = Probed(probe(body, **request.arguments))
            else:
                return


class _Meter:
    """Takes samples, and tells what else the process did meanwhile."""

    def __init__(self) -> None:
        self._others = process.cpu_seconds() - time.thread_time()

    def take(self, body: Body, request: Take) -> Sampled:
        with process.on_core(request.core):
            waited, own = process.waited_seconds(), time.thread_time()
            started = time.perf_counter()
            sample = body.sample(request.times)
            wall = time.perf_counter() - started
            every, mine = process.cpu_seconds(), time.thread_time()
            # A wait may also have come just before or after the sample.
            waited = min(process.waited_seconds() - waited, max(wall - (mine - own), 0.0))
        # Other threads count between turns too: one that needs the GIL runs only then.
        others, self._others = every - mine - self._others, every - mine
        return Sampled(sample, wall, waited, mine - own, others)


@contextlib.contextmanager
def _postponing(channel: Channel, seconds: float) -> Iterator[None]:
    """Interrupts the block after that many seconds, unless they are zero."""

    def interrupt(*_: object) -> None:
        channel.send(Postponed())
        raise _OutOfPatience

    if not seconds or signal.getsignal(signal.SIGALRM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


@contextlib.contextmanager
def _unawaited_coroutines() -> Iterator[list[str]]:
    """Yields Python's warnings of those that the suite or its runner drops, and then fails."""
    found: list[str] = []
    show = warnings.showwarning

    def note(message: Any, category: Any, filename: str, *rest: Any) -> None:
        if re.match(_NEVER_AWAITED, str(message)) and not _IN_A_LIBRARY.search(filename):
            found.append(str(message))
        else:
            show(message, category, filename, *rest)

    with warnings.catch_warnings():
        warnings.filterwarnings("default", _NEVER_AWAITED)
        warnings.showwarning = note  # type: ignore[assignment]
        yield found
    if found:
        raise TypeError(
            f"{found[0]}, so its work is not timed. Run it to its end inside the benchmark, "
            "for example with asyncio.run."
        )


def _end_child(error: BaseException) -> NoReturn:
    """A process that the benchmark forked has left it by an exception, most often `sys.exit`."""
    if not isinstance(error, SystemExit):
        traceback.print_exc()
    code = getattr(error, "code", 1)
    flush()
    os._exit(code if isinstance(code, int) else code is not None)


def _past_the_harness(error: BaseException) -> Any:
    """The traceback from the benchmark's first frame on."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__name__", "").startswith(_HARNESS):
        trace = trace.tb_next
    return trace or error.__traceback__
