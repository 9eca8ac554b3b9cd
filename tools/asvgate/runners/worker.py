"""A worker's side of the work: it answers requests through a `Runner`."""

from __future__ import annotations

import contextlib
import os
import re
import runpy
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from typing import Any, NoReturn

from . import device, messages, process
from .channel import Channel, flush
from .protocol import Body, Reported, Runner, Skip
from .tuning import tuning_in_turns
from .written import SetupFiles, files_written

_HARNESS = ("_asvgate", "asv_runner", "importlib", "_frozen", "timeit", "contextlib")
_NEVER_AWAITED = "coroutine .* was never awaited"
_CAUSES = {
    "MISSING_MODULE": "^(ImportError|ModuleNotFoundError)",
    "OUT_OF_MEMORY": "(?i)out.?of.?memory|MemoryError|_EXHAUSTED|ALLOC_FAILED|to allocate",
}
"""By an error's text, since pytest passes on no more, and each GPU library has its own classes."""
_POLLING_SHARE = 0.01
"""Of a core, for threads that merely wake now and then. CUDA's take 0.1%, which adds up."""
_IN_A_LIBRARY = re.compile(r"-packages/(?!(asv_runner|pytest_benchmark|pyperf|asvgate)/)")


class _OutOfPatience(BaseException):
    """Unwinds like Ctrl-C, so that the case's teardown runs."""


class Server:
    def __init__(
        self,
        runner: Runner,
        imports: process.StrayImports,
        variables: process.Variables,
        rehearsal: Any,
        home: str,
    ) -> None:
        self._runner, self._imports, self._rehearsal = runner, imports, rehearsal
        self._variables, self._home = variables, home
        self._patience, self._is_postponed = 0.0, False
        self._opening = contextlib.ExitStack()

    def answer(self, channel: Channel, request: Any) -> Any:
        """`Close` gets its reply even if the case has already ended."""
        pid, probed, files = os.getpid(), None, SetupFiles(self._home)
        try:
            if isinstance(request, messages.Discover):
                return messages.Listed(self._runner.discover(), sorted(self._variables.told))
            if isinstance(request, messages.Share):
                return files_written(lambda: self._run(request, lambda _: None), request.cwd)
            if isinstance(request, messages.Open):
                self._patience, self._is_postponed = request.patience, False
                with files.watching(), self._opening:
                    self._opening.enter_context(tuning_in_turns(request.tuning_lock))
                    self._run(request, lambda body: self._hold(channel, body, files))
            elif isinstance(request, messages.Probe):
                script = request.script and runpy.run_path(request.script, None, "_asvgate_probe")
                probe = script["probe"] if script else self._rehearsal.probe
                unseen = self._variables.told_afterwards()
                probed = probe(
                    lambda hold: self._run(request.request, unseen(hold)), **request.arguments
                )
        except BaseException as error:
            if os.getpid() != pid:
                _end_child(error)
            return messages.Failed("", "POSTPONED") if self._is_postponed else _failed(error)
        strays = self._imports.strays()
        return messages.Closed(strays, bool(device.driver()), probed, sorted(files.changed))

    def _run(self, request: messages.Share | messages.Open, hold: Any) -> None:
        hold = _no_dropped_coroutines()(hold)

        def awaited(body: Body) -> None:
            hold(device.Awaited(body))

        os.chdir(request.cwd)
        if isinstance(request, messages.Share):
            self._runner.share(request.name)
        else:
            self._runner.open(request.choice, awaited if request.choice.waits else hold)
            if request.choice.waits and (cuda := device.driver()):
                device.synchronize(cuda)

    def _hold(self, channel: Channel, body: Body, files: SetupFiles) -> None:
        """Returns when the case is to be closed."""
        started = time.perf_counter()
        if body.traits.warm_up is not None:
            with self._postponing():
                body.sample(1)
        wall = time.perf_counter() - started
        files.stop()
        self._opening.close()
        channel.send(messages.Opened(body.traits, bool(device.driver()), wall))
        meter, pin = _Meter(), process.Pin()
        try:
            while isinstance(request := channel.receive(), (messages.Take, messages.Prepare)):
                if isinstance(request, messages.Take):
                    pin.to(request.core)
                    if not request.is_pinned:
                        pin.to(None)
                    with self._variables.told_afterwards(), self._postponing():
                        sampled = meter.take(body, request)
                    channel.send(sampled)
                else:
                    pin.to(None)
                    started = time.perf_counter()
                    with files.watching():
                        body.prepare()
                    channel.send(time.perf_counter() - started)
        finally:
            pin.to(None)

    @contextlib.contextmanager
    def _postponing(self) -> Iterator[None]:
        """Interrupts the case's first call when its patience runs out."""

        def interrupt(*_: object) -> None:
            self._is_postponed = True
            raise _OutOfPatience

        seconds, self._patience = self._patience, 0.0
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
        if self._is_postponed:  # The benchmark has caught it, and its call was still cut short.
            raise _OutOfPatience


class _Meter:
    """Takes samples, and tells what else the process did meanwhile."""

    def __init__(self) -> None:
        self._others, self._ended = process.cpu_seconds() - time.thread_time(), time.perf_counter()

    def take(self, body: Body, request: messages.Take) -> messages.Sampled:
        # Other threads count between turns too: one that needs the GIL runs only then.
        meanwhile = process.cpu_seconds() - time.thread_time() - self._others
        polling = min(meanwhile, _POLLING_SHARE * (time.perf_counter() - self._ended))
        if request.priming:
            body.sample(request.priming)
        waited, own = process.waited_seconds(), time.thread_time()
        started = time.perf_counter()
        sample = body.sample(request.times)
        wall = time.perf_counter() - started
        every, mine = process.cpu_seconds(), time.thread_time()
        # A wait may also have come just before or after the sample.
        waited = min(process.waited_seconds() - waited, max(wall - (mine - own), 0.0))
        others = every - mine - self._others - polling
        self._others, self._ended = every - mine, started + wall
        return messages.Sampled(sample, wall, waited, mine - own, others)


@contextlib.contextmanager
def _no_dropped_coroutines() -> Iterator[None]:
    """Fails afterwards, if Python has warned of one that the suite or its runner dropped."""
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
        yield
    if found:
        raise Reported(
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


def _failed(error: BaseException) -> messages.Failed:
    """Prints the traceback of an error, from the benchmark's first frame on."""
    if isinstance(error, Skip):
        return messages.Failed(str(error) or "no reason given", error.cause)
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__name__", "").startswith(_HARNESS):
        trace = trace.tb_next
    if isinstance(error, Reported):
        reason = str(error)
        print(error.report, file=sys.stderr)
    else:
        reason = traceback.format_exception_only(type(error), error)[-1].strip()
        traceback.print_exception(type(error), error, trace or error.__traceback__)
    frames = (frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__))
    cause = next((name for name, text in _CAUSES.items() if re.search(text, reason)), "ERROR")
    return messages.Failed(reason, cause, "<module>" in frames, bool(device.driver()))
