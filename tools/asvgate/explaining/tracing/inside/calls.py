"""Calls and time of each Python function and built-in, in every thread, from cProfile."""

from __future__ import annotations

import cProfile
import sys
import threading
import time
from typing import TYPE_CHECKING, Any, Callable

from .names import Names, is_ours
from .rounds import add
from .threads import ThreadRouter, before_a_second_thread, in_other_threads

if TYPE_CHECKING:
    from .rounds import Table

TRACER = "<tracer>"
"""Stands for our own functions, whose time belongs to nobody."""
_WAITS = ("_thread.lock.acquire", "_thread._ThreadHandle.join", "_queue.SimpleQueue.get")
_CALIBRATION_CALLS = 400


class CallRecorder:
    """Rows are `(name,)`: calls, outermost calls, own and whole seconds; and `(caller, callee)`."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._profile = cProfile.Profile()
        self._threads: dict[Any, int] = {}
        """The profilers of other threads, each with its thread's identifier."""
        self._others: list[Any] = []
        """The entries of other threads."""
        self._is_enabled = False
        self._calls = self._routed_calls = 0
        self._router: ThreadRouter | None = None
        if sys.version_info < (3, 12):
            self._hook = in_other_threads(lambda: self._new_profile().enable())
        else:
            router = self._router = ThreadRouter(self._profile, self._new_profile)
            before_a_second_thread(lambda: router.start(self._is_enabled))

    def __enter__(self) -> None:
        for profile, thread in list(self._threads.items()):
            profile.clear()
            if thread not in sys._current_frames():
                del self._threads[profile]
        self._is_enabled = True
        self._profile.enable()

    def __exit__(self, *error: object) -> None:
        self._profile.disable()
        self._is_enabled = False
        self._calls += 1
        self._routed_calls += bool(self._router and self._router.is_routing)
        for profile in list(self._threads):
            self._others += profile.getstats()

    def take(self) -> Table:
        table: Table = {}
        own: list[Any] = self._profile.getstats()
        # While another thread works, a wait for it would count that time twice.
        is_waiting = bool(self._others)
        for entry in (*own, *self._others):
            if is_ours(entry.code):
                for callee in entry.calls or ():
                    if not is_ours(callee.code):
                        add(table, (self._name(callee),), *(-x for x in _figures(callee)))
            elif (name := self._name(entry, is_waiting)) != TRACER:
                add(table, (name,), *_figures(entry))
                for callee in entry.calls or ():
                    add(table, (name, self._name(callee, is_waiting)), *_figures(callee))
        self._profile.clear()
        self._others = []
        return table

    def costs(self) -> dict[str, tuple[float, float]]:
        """The seconds that tracing has added for one call: to the callee, and to the caller."""
        share = self._routed_calls / max(self._calls, 1)
        return {"function": _mean_cost(_nothing, share), "built_in": _mean_cost(callable, share)}

    def _new_profile(self) -> cProfile.Profile:
        profile = cProfile.Profile()
        self._threads[profile] = threading.get_ident()
        return profile

    def _name(self, entry: Any, is_waiting: bool = False) -> str:
        name = TRACER if is_ours(entry.code) else self._names.of(entry.code)
        return TRACER if is_waiting and name in _WAITS else name


def _figures(entry: Any) -> tuple[float, ...]:
    return entry.callcount, entry.callcount - entry.reccallcount, entry.inlinetime, entry.totaltime


def _mean_cost(callee: Callable[[object], object], routed_share: float) -> tuple[float, float]:
    direct = _cost(callee, is_routed=False)
    routed = _cost(callee, is_routed=True) if routed_share else direct
    inside, outside = (a + (b - a) * routed_share for a, b in zip(direct, routed))
    return inside, outside


def _cost(callee: Callable[[object], object], is_routed: bool) -> tuple[float, float]:
    plain, inner, outer = [], [], []
    for _ in range(5):
        started = time.perf_counter()
        _loop(callee)
        plain.append(time.perf_counter() - started)
        profile = cProfile.Profile()
        if is_routed:
            ThreadRouter(profile, cProfile.Profile).start(is_enabled=False)
        profile.runcall(_loop, callee)
        loop: Any = next(each for each in profile.getstats() if each.code is _loop.__code__)
        inner.append(loop.totaltime - loop.inlinetime)
        outer.append(loop.inlinetime)
    # What an empty call really takes is left to the callee, where more calls of it should show.
    inside = max(0.0, min(inner) - min(plain))
    outside = max(0.0, min(inner) + min(outer) - min(plain) - inside)
    return inside / _CALIBRATION_CALLS, outside / _CALIBRATION_CALLS


def _loop(callee: Callable[[object], object]) -> None:
    for _ in range(_CALIBRATION_CALLS):
        callee(None)


def _nothing(_: object) -> None:
    pass
