"""Decides whether a fork can stand in for its parent, whose threads and children it lacks."""

from __future__ import annotations

import _imp
import contextlib
import functools
import os
import re
import threading
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

_TASKS = Path("/proc/self/task")
_NVML = re.compile(rb"cuda[0-9a-f]+\n")
"""The name of the thread that `torch.cuda.is_available()` leaves behind, with CUDA not started."""


class Threads:
    """Tells the threads that a benchmark may rely on from a dependency's housekeeping.

    A compiled dependency that starts a thread on being loaded, as onnxruntime and pyarrow do, has
    to work without it, since programs import first and fork later. Other threads may be a pool's.
    """

    def __init__(self, own_modules: Collection[str]) -> None:
        self._own = {name.partition(".")[0] for name in own_modules}
        self._housekeeping: set[str] = set()

    @contextlib.contextmanager
    def watching_imports(self) -> Iterator[None]:
        steps = {name: getattr(_imp, name) for name in ("create_dynamic", "exec_dynamic")}
        vars(_imp).update({name: functools.partial(self._load, s) for name, s in steps.items()})
        try:
            yield
        finally:
            vars(_imp).update(steps)

    def are_dispensable(self) -> bool:
        """Whether a fork would miss no thread and no child."""
        with contextlib.suppress(ChildProcessError):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            return False
        needed = [each for each in _tasks() - self._housekeeping if not _is_nvml_or_gone(each)]
        return max(len(needed), threading.active_count()) == 1

    def _load(self, step: Any, subject: Any, *rest: Any) -> Any:
        """`subject` is a module's spec in the first step, and the module in the second."""
        before, spec = _tasks(), getattr(subject, "__spec__", subject)
        result = step(subject, *rest)
        if getattr(spec, "name", "").partition(".")[0] not in self._own:
            self._housekeeping |= _tasks() - before
        return result


def _tasks() -> set[str]:
    return {each.name for each in _TASKS.iterdir()} if _TASKS.exists() else set()


def _is_nvml_or_gone(task: str) -> bool:
    try:
        return bool(_NVML.fullmatch((_TASKS / task / "comm").read_bytes()))
    except OSError:
        return True
