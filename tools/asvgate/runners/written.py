"""Finds the files that setups write, since two processes that write one file mix their data."""

from __future__ import annotations

import builtins
import contextlib
import functools
import gc
import io
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

# Bytecode, locks, and compiled code that is named after its source: the sides cannot mix these up.
_HARMLESS = re.compile(r"/__pycache__/|[0-9a-f]{16}.*\.(so|o|cubin|ptx)$|\.lock$")
_TICK_SECONDS = 0.01
"""The clock that dates files lags by up to this much."""


class SetupFiles:
    """The files that a case opens outside its samples, and that have changed since it began.

    Reading counts too, which finds what native code or another program wrote. Appending does not.
    An audit hook would slow the samples down, so the functions are replaced for a while instead.
    """

    def __init__(self, home: str) -> None:
        """`home` is the side's environment. Its pairs share the compilers' caches there."""
        self._left_out = ("/proc/", "/sys/", os.path.realpath(home) + os.sep)
        self._began = time.time() - _TICK_SECONDS
        self._opened: set[str] = set()
        self._replaced: list[tuple[Any, str, Any, Any]] = []
        self.changed: set[str] = set()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        self._start()
        try:
            yield
        finally:
            self.stop()

    def stop(self) -> None:
        while self._replaced:
            module, name, function, stand_in = self._replaced.pop()
            if getattr(module, name) is stand_in:
                setattr(module, name, function)
        opened, self._opened = self._opened, set()
        for name in map(os.path.realpath, opened):
            if not name.startswith(self._left_out) and not _HARMLESS.search(name):
                with contextlib.suppress(OSError):
                    if Path(name).is_file() and Path(name).stat().st_ctime >= self._began:
                        self.changed.add(name)

    def _start(self) -> None:
        for module, name, position, keyword in (
            (builtins, "open", 0, "file"),
            (io, "open", 0, "file"),
            (os, "rename", 1, "dst"),
            (os, "replace", 1, "dst"),
            (sys.modules.get("sqlite3"), "connect", 0, "database"),
        ):
            if function := getattr(module, name, None):
                # Like a built-in, a partial does not become a method of a class that keeps it.
                stand_in = functools.partial(self._call, function, position, keyword)
                setattr(module, name, functools.update_wrapper(stand_in, function))
                self._replaced.append((module, name, function, stand_in))

    def _call(self, function: Any, at: int, keyword: str, /, *args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if self._replaced and "a" not in str(getattr(result, "mode", "")):
            with contextlib.suppress(LookupError, TypeError, OSError):  # It may be a descriptor.
                path = os.fsdecode(args[at] if len(args) > at else kwargs[keyword])
                self._opened.add(str(Path(path).absolute()))
        return result


def files_written(work: Callable[[], None], cwd: str) -> list[str]:
    """Runs `work`, and lists the files outside `cwd` that Python code created or rewrote.

    Appending does not count. The hook cannot be removed, so take no samples in this process later.
    """
    home = Path(cwd)
    states: dict[Path, object] = {}
    """Each file's earlier state, or False if it counts as written whatever its final state."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        is_made = (
            event == "open" and arguments[2] & os.O_CREAT and not isinstance(arguments[0], int)
        )
        if is_made or event in ("os.rename", "sqlite3.connect"):
            path = Path(os.fsdecode(arguments[event == "os.rename"])).absolute()
            if not is_made or arguments[2] & os.O_TRUNC or not _state(path):
                states.setdefault(path, event == "sqlite3.connect" and _state(path))

    sys.addaudithook(hook)
    work()
    _flush_open_files()
    paths = (path for path, state in states.copy().items() if _state(path) != state)
    outside = (str(path) for path in sorted(paths) if home not in path.parents)
    return [name for name in filter(os.path.isfile, outside) if not _HARMLESS.search(name)]


def _flush_open_files() -> None:
    """Flushes open files, which Python will not do because this process skips its usual exit."""
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                each.flush()


def _state(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
