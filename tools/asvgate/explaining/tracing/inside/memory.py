"""The lines that account for what a memory benchmark measures."""

from __future__ import annotations

import resource
import signal
import sys
import tracemalloc
from collections import Counter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from types import FrameType

    Stack = tuple[tuple[str, int], ...]
    """Files and lines, innermost first."""

_DEPTH = 12
_MOST_EVENTS = 100_000
_TICK_SECONDS = 0.001
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class HeldMemory:
    """What is still allocated when the body returns, as the object of a `mem_` benchmark is."""

    def __init__(self) -> None:
        self.sizes: Counter[Stack] = Counter()

    def __enter__(self) -> None:
        tracemalloc.start(_DEPTH)

    def __exit__(self, *error: object) -> None:
        snapshot = tracemalloc.take_snapshot()
        tracemalloc.stop()
        for each in snapshot.statistics("traceback"):
            self.sizes[tuple((at.filename, at.lineno) for at in each.traceback)[::-1]] += each.size


class PeakMemory:
    """Charges each rise of the process's peak to the line that was running.

    Unlike tracemalloc this sees every allocator, and temporaries that are gone when a line ends.
    """

    def __init__(self) -> None:
        self.sizes: Counter[Stack] = Counter()
        self._frame: FrameType | None = None
        self._line = self._events = self._peak = 0

    def __enter__(self) -> None:
        self._peak = _peak()
        sys.settrace(self._on_event)

    def __exit__(self, *error: object) -> None:
        sys.settrace(None)
        signal.setitimer(signal.ITIMER_PROF, 0)
        self._charge()

    def _on_event(self, frame: FrameType, event: str, _argument: object) -> Any:
        self._charge()
        # Keeping a frame that has returned would keep its locals, and so raise the peak.
        self._frame = frame.f_back if event == "return" else frame
        self._line = self._frame.f_lineno if self._frame else 0
        self._events += 1
        if self._events == _MOST_EVENTS:
            # Stepping through a long loop would take too long, and sampling suits it as well.
            sys.settrace(None)
            self._frame = None
            signal.signal(signal.SIGPROF, self._on_tick)
            signal.setitimer(signal.ITIMER_PROF, _TICK_SECONDS, _TICK_SECONDS)
        return self._on_event

    def _on_tick(self, _signal: int, frame: FrameType | None) -> None:
        self._frame, self._line = frame, frame.f_lineno if frame else 0
        self._charge()
        self._frame = None

    def _charge(self) -> None:
        peak = _peak()
        if peak > self._peak and self._frame:
            stack, frame = [(self._frame.f_code.co_filename, self._line or 0)], self._frame
            while frame.f_back:
                frame = frame.f_back
                stack.append((frame.f_code.co_filename, frame.f_lineno or 0))
            self.sizes[tuple(stack)] += peak - self._peak
            self._peak = peak


def _peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT
