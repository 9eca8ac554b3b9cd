"""A parent pays for the imports once, and forks a worker for each case.

Asked for anything but a fork, it becomes the worker itself.
"""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import importlib
import os
import random
import sys
import threading
import traceback
import weakref
from typing import Any, NoReturn

from . import device, process
from .channel import Channel, flush
from .forking import Threads
from .messages import Discover, Fork, Preload, Quit, Reap
from .worker import Server


def main(descriptor: int) -> None:
    channel = Channel(descriptor)
    preload = channel.receive()
    if not isinstance(preload, Preload):
        return
    faulthandler.enable()
    variables = process.Variables()
    process.volunteer_for_oom()
    if preload.cores:
        os.sched_setaffinity(0, preload.cores)
    # Suites look here to tell asv's fork server from a process for one benchmark.
    sys.argv[1:] = ["run_server" if preload.is_server else "run", preload.place.suite]
    module = importlib.import_module(f".{preload.runner}", __package__)
    runner = module.RUNNER(preload.place, preload.settings)
    rehearsal = None
    if preload.recorded:
        rehearsal = importlib.import_module(".rehearsal", __package__).Rehearsal(preload.recorded)
    threads, recording = Threads(preload.own_modules), rehearsal or contextlib.nullcontext()
    # If this fails, each worker tries again, and says why it cannot.
    with threads.watching_imports(), recording, contextlib.suppress(BaseException):
        if preload.modules:
            runner.preload(preload.modules)
    process.restore_random_addresses()
    server = Server(runner, process.StrayImports(preload), variables, rehearsal, preload.home)
    channel.send(_can_fork(preload.is_server, threads))
    while True:
        request = channel.receive()
        if isinstance(request, Fork):
            channel.send(_fork(channel, server, preload.is_server))
        elif isinstance(request, Reap):
            channel.send(_reap(request.pid))
        else:
            _serve(server, channel, request, preload.is_server)


def _can_fork(is_server: bool, threads: Threads) -> bool:
    """A fork has no use of its parent's CUDA, and lacks its threads and its children."""
    if device.driver():
        return False
    if is_server:
        return True
    # Pools that are safe across a fork, as OpenBLAS's is, end their threads on the first one.
    pid = os.fork()
    if not pid:
        os._exit(0)
    _reap(pid)
    return threads.are_dispensable()


def _fork(channel: Channel, server: Server, is_server: bool) -> int:
    own, log = channel.descriptors
    seeded = random.getstate()
    pid = os.fork()
    if not pid:
        channel.socket.close()
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.close(log)
        if not is_server:
            random.setstate(seeded)  # A fork reseeds it, which would undo a suite's `random.seed`.
        _leave_clean_up_to_the_parent()
        channel = Channel(own)
        _serve(server, channel, channel.receive(), is_server)
    os.setpgid(pid, pid)
    os.close(own)
    os.close(log)
    return pid


def _leave_clean_up_to_the_parent() -> None:
    """What the imports made, such as a temporary folder, has to outlast this fork."""
    atexit._clear()
    finalize: Any = weakref.finalize
    for each in list(finalize._registry):
        each.atexit = False
    finalize._registered_with_atexit = False


def _reap(pid: int) -> int:
    try:
        status = os.waitpid(pid, 0)[1]
    except ChildProcessError:  # The suite has set SIGCHLD to be ignored.
        return 0
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _serve(server: Server, channel: Channel, request: Any, is_server: bool) -> NoReturn:
    status = 1
    try:
        while not isinstance(request, Quit):
            channel.send(server.answer(channel, request))
            # Another side may be waiting to list its suite, for a lock that these imports hold.
            request = Quit() if isinstance(request, Discover) else channel.receive()
        if not is_server:
            threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        flush()
        os._exit(status)  # Taking a large library apart takes longer than most cases.
