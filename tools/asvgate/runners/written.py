"""Finds the files that a shared setup, such as `setup_cache`, writes outside its own folder."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Bytecode, locks, and compiled code that is named after its source: the sides cannot mix these up.
_HARMLESS = re.compile(r"/__pycache__/|[0-9a-f]{16}.*\.(so|o|cubin|ptx)$|\.lock$")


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
