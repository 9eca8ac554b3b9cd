"""A worker's side of the work: it answers requests through a `Runner`."""

from __future__ import annotations

import os
import runpy
import time
import traceback
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from . import process
from .channel import Channel
from .messages import (
    Discover,
    Discovered,
    Done,
    Failed,
    Open,
    Opened,
    Prepare,
    Probe,
    Probed,
    Sampled,
    Samples,
    Share,
    Shared,
    Skipped,
    Take,
)
from .protocol import Body, Runner, Skip, UnknownParameters
from .relay import my_turns
from .written import files_written

_WAKE_SECONDS = 0.005
_HARNESS = ("_asvgate", "asv_runner", "importlib", "_frozen", "timeit", "contextlib")


class Server:
    def __init__(self, runner: Runner, imports: process.Imports) -> None:
        self._runner, self._imports = runner, imports

    def answer(self, channel: Channel, request: Discover | Share | Open) -> Any:
        started = time.perf_counter()
        try:
            if isinstance(request, Discover):
                return Discovered(self._runner.discover())
            os.chdir(request.cwd)
            if isinstance(request, Share):
                return Shared(files_written(lambda: self._runner.share(request.name)))
            self._runner.open(request.choice, lambda body: _hold(channel, body, request))
        except Skip as skip:
            return Skipped(str(skip), isinstance(skip, UnknownParameters))
        except BaseException as error:
            traceback.print_exception(type(error), error, _past_the_harness(error))
            reason = traceback.format_exception_only(type(error), error)[-1].strip()
            frames = (frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__))
            return Failed(reason, "<module>" in frames)
        return Done(time.perf_counter() - started, self._imports.strays(), process.uses_cuda())


def _hold(channel: Channel, body: Body, opening: Open) -> None:
    """Returns when the case is to be closed."""
    _warm_up(body, opening.thorough)
    channel.send(Opened(body.traits, process.uses_cuda()))
    while True:
        request = channel.receive()
        if isinstance(request, Take):
            channel.send(_take(body, request, channel.descriptors))
        elif isinstance(request, Prepare):
            started = time.perf_counter()
            body.prepare()
            channel.send(Done(time.perf_counter() - started, {}))
        elif isinstance(request, Probe):
            probe = runpy.run_path(request.script, run_name="_asvgate_probe")["probe"]
            channel.send(Probed(probe(body, **request.arguments)))
        else:
            return


def _warm_up(body: Body, thorough: bool) -> None:
    traits = body.traits
    if traits.warm_up is None:
        return
    until = time.perf_counter() + max(traits.warm_up, traits.usual_warm_up * thorough)
    count = 1
    while True:
        started = time.perf_counter()
        body.sample(count)
        now = time.perf_counter()
        if now >= until:
            return
        count *= 2 if now - started < 0.005 else 1


def _take(body: Body, request: Take, descriptors: Sequence[int]) -> Samples:
    with process.on_core(request.core), closing(my_turns(request, descriptors)) as turns:
        awake = time.perf_counter() + _WAKE_SECONDS * request.wake
        while time.perf_counter() < awake:
            pass
        return Samples(_sampled(body, request.times, turns))


def _sampled(body: Body, times: int, turns: Iterable[None]) -> list[Sampled]:
    # Other threads count between turns too: one that needs the GIL runs only then.
    others, taken = process.cpu_seconds() - time.thread_time(), []
    for _ in turns:
        waited, own = process.waited_seconds(), time.thread_time()
        started = time.perf_counter()
        sample = body.sample(times)
        wall = time.perf_counter() - started
        every, mine = process.cpu_seconds(), time.thread_time()
        # A wait may also have come just before or after the sample.
        waited = min(process.waited_seconds() - waited, max(wall - (mine - own), 0.0))
        taken.append(Sampled(sample, wall, waited, mine - own, every - mine - others))
        others = every - mine
    return taken


def _past_the_harness(error: BaseException) -> Any:
    """The traceback from the benchmark's first frame on."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__name__", "").startswith(_HARNESS):
        trace = trace.tb_next
    return trace or error.__traceback__
