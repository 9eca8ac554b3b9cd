"""What a measured process can tell of itself."""

from __future__ import annotations

import contextlib
import os
import resource
import sys
import time
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .messages import VARIABLES_FILE, Preload, encode

_PUTENV_HOME: Any = os.environ if hasattr(os.environ, "putenv") else os
"""Where `os.environ` finds the function that sets a variable. On Python 3.8 it has its own."""


def restore_random_addresses() -> None:
    """For the programs that it starts. Its own were fixed by `launch.py`."""
    with contextlib.suppress(AttributeError, ImportError, OSError):
        import ctypes

        personality = ctypes.CDLL(None).personality
        personality(personality(0xFFFFFFFF) & ~0x240000)  # NO_RANDOMIZE, COMPAT_LAYOUT


def volunteer_for_oom() -> None:
    """If the measured processes outgrow the machine's memory, they should be the ones to go."""
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def waited_seconds() -> float:
    """How long this thread has stood ready to run while its core did other work."""
    try:
        descriptor = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    except OSError:
        return 0.0
    try:
        return int(os.read(descriptor, 128).split()[1]) / 1e9
    finally:
        os.close(descriptor)


class Pin:
    """Ties this thread to one core. Threads that it starts meanwhile inherit the tie.

    The tie lasts from sample to sample, since moving between cores takes half a millisecond.
    """

    def __init__(self) -> None:
        self._core: int | None = None
        self._allowed: set[int] = set()

    def to(self, core: int | None) -> None:
        """None unties it."""
        if core == self._core:
            return
        if self._core is None:
            self._allowed = os.sched_getaffinity(0)
        self._core, allowed = core, self._allowed
        os.sched_setaffinity(0, allowed if core is None else allowed & {core} or {max(allowed)})


class Variables:
    """Tells asvgate of each environment variable that is set here, since it may be a secret.

    It does so at once and in a file, which serves every thread and fork, and outlasts a crash.
    """

    def __init__(self) -> None:
        self._file = int(os.environ.pop(VARIABLES_FILE))
        os.set_inheritable(self._file, False)
        self._identity = os.fstat(self._file)
        self._current: dict[bytes, bytes] = os.environ._data  # type: ignore[attr-defined]
        self._last = self._current.copy()
        self.told: set[tuple[str, str]] = set()
        # An audit hook would be simpler, but it slows other calls down and cannot be removed.
        self._putenv = _PUTENV_HOME.putenv

        def putenv(name: Any, value: Any) -> None:
            self._putenv(name, value)
            self._tell(name, value)

        _PUTENV_HOME.putenv = putenv

    @contextlib.contextmanager
    def told_afterwards(self) -> Iterator[None]:
        """For code that is measured, and so must run as it would without asvgate."""
        watching, _PUTENV_HOME.putenv = _PUTENV_HOME.putenv, self._putenv
        try:
            yield
        finally:
            _PUTENV_HOME.putenv = watching
            if self._current != self._last:
                before, self._last = self._last, self._current.copy()
                for name, value in self._last.items() - before.items():
                    self._tell(name, value)

    def _tell(self, name: bytes | str, value: bytes | str) -> None:
        if (variable := (os.fsdecode(name), os.fsdecode(value))) not in self.told:
            self.told.add(variable)
            with contextlib.suppress(OSError):
                # A daemon that the suite forks may have closed the file, and opened another.
                if os.path.samestat(os.fstat(self._file), self._identity):
                    os.write(self._file, encode(variable))


class StrayImports:
    """A last guard: it notices modules that may be the project's, and are not this side's."""

    def __init__(self, preload: Preload) -> None:
        self._own = set(preload.own_modules)
        self._checkout = _folders(preload.checkout) if preload.checkout else ()
        self._sides = _folders(preload.home, preload.place.tree)
        # A virtual environment may lie in the checkout, and the checkout in a prefix such as /usr.
        tools = _folders(sys.prefix, sys.base_prefix, str(Path(__file__).parent))
        self._tools = tuple(each for each in tools if not "".join(self._checkout).startswith(each))
        self._seen: set[str] = set()
        self._state = 0, ""
        self._strays: dict[str, str] = {}
        self.strays()

    def strays(self) -> dict[str, str]:
        # A fork copies each page whose names it so much as reads. New names are at the end.
        if (state := (len(sys.modules), next(reversed(sys.modules)))) == self._state:
            return self._strays
        self._state = state
        for name in sys.modules.keys() - self._seen:
            self._seen.add(name)
            module = sys.modules[name]
            if not issubclass(type(module), types.ModuleType):
                continue
            # Not getattr, which would make a lazy module load.
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str) and self._is_stray(name, file):
                self._strays[name] = os.path.realpath(file)
        return self._strays

    def _is_stray(self, name: str, file: str) -> bool:
        if name not in self._own and f"{os.sep}site-packages{os.sep}" in file:
            return False
        file = os.path.realpath(file)
        if file.startswith(self._sides):
            return False
        is_checkouts = file.startswith(self._checkout) and not file.startswith(self._tools)
        return name in self._own or is_checkouts


def _folders(*paths: str) -> tuple[str, ...]:
    return tuple(os.path.realpath(each) + os.sep for each in paths)
