"""Gives each thread a profiler, and so a call stack, of its own.

Before Python 3.12 a profiler sees only the thread that enabled it. From 3.12 there can be only one,
and it mixes the calls of all threads on one stack.
"""

from __future__ import annotations

import cProfile
import ctypes
import sys
import threading
from ctypes import c_int, c_void_p
from operator import attrgetter
from typing import Any, Callable

_MONITORING: Any = getattr(sys, "monitoring", None)
_ProfileFunction = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p, c_int, c_void_p)


class ThreadRouter:
    """From Python 3.12: passes each event of a profiler on to the profiler of the event's thread.

    `profile` keeps those of the thread that makes this. Another gets its own from `new_profile`.
    """

    def __init__(self, profile: Any, new_profile: Callable[[], Any]) -> None:
        self._profile, self._events = profile, _callback_names()
        names, unused = set(self._events.values()), [profile]

        class Callbacks(threading.local):
            def __init__(self) -> None:
                own = unused.pop() if unused else new_profile()
                vars(self).update({name: getattr(own, name) for name in names})

        # Calling one of these runs no Python code, which would cost several times as much.
        shared = {"callbacks": Callbacks()}
        calls = {name: {"__call__": property(attrgetter(f"callbacks.{name}"))} for name in names}
        self._routes = {name: type("Route", (), {**shared, **calls[name]})() for name in names}
        self.is_routing = False

    def start(self, is_enabled: bool) -> None:
        """Until now the profiler has cost what it always does."""
        vars(self._profile).update(self._routes)  # `enable` looks its callbacks up by name.
        if is_enabled:
            for event, name in self._events.items():
                _MONITORING.register_callback(_MONITORING.PROFILER_ID, event, self._routes[name])
        self.is_routing = True


def _callback_names() -> dict[int, str]:
    """The method of a profiler that handles each event."""
    profile = cProfile.Profile()
    events = [event for event in vars(_MONITORING.events).values() if event]
    profile.enable()
    found = {e: _MONITORING.register_callback(_MONITORING.PROFILER_ID, e, None) for e in events}
    profile.disable()
    return {event: callback.__name__ for event, callback in found.items() if callback}


def before_a_second_thread(function: Callable[[], None]) -> None:
    """From Python 3.12: calls it when a thread is about to be started, or another one wakes."""
    own, start = threading.get_ident(), threading.Thread.start

    def hook(*_: object) -> None:
        sys.setprofile(None)
        if threading.get_ident() != own:
            function()

    class Start:
        """Not a wrapper, which would show in the profile as the caller of `Thread.start`."""

        def __get__(self, thread: Any, kind: Any) -> Any:
            threading.Thread.start = start  # type: ignore[method-assign]
            function()
            return start.__get__(thread, kind)

    threading.Thread.start = Start()  # type: ignore[method-assign,assignment]
    if len(sys._current_frames()) > 1:
        threading.setprofile_all_threads(hook)  # type: ignore[attr-defined]
        threading.setprofile(None)


def in_other_threads(function: Callable[[], None]) -> object:
    """Before Python 3.12: each runs it at its next call or return, and a new one as it starts.

    `function` must set the thread's profiler. Keep what this returns for as long as threads run.
    """

    def hook(*_: object) -> int:
        function()
        return 0

    threading.setprofile(hook)
    callback = _ProfileFunction(hook)
    if hasattr(ctypes.pythonapi, "_PyEval_SetProfile"):  # From Python 3.9.
        own = _api("PyThreadState_Get")
        state = _api("PyInterpreterState_ThreadHead", _api("PyInterpreterState_Main"))
        while state:
            if state != own:
                _api("_PyEval_SetProfile", state, callback, None)
            state = _api("PyThreadState_Next", state)
    return callback


def _api(name: str, *pointers: Any) -> Any:
    prototype = ctypes.PYFUNCTYPE(c_void_p, *[c_void_p] * len(pointers))
    return prototype((name, ctypes.pythonapi))(*pointers)
