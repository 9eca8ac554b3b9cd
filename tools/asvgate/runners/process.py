"""What a measured process can tell of itself."""

from __future__ import annotations

import contextlib
import os
import resource
import sys
import threading
import time
import types
from collections.abc import Iterator
from pathlib import Path

from . import child_imports
from .messages import Preload

ASK_PERSONALITY, NO_RANDOM_ADDRESSES = 0xFFFFFFFF, 0x0040000


def uses_cuda() -> bool:
    """Whether the driver has been initialised. Asking neither loads nor initialises it."""
    with contextlib.suppress(OSError, ImportError):
        import ctypes

        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
        return bool(driver.cuCtxGetCurrent(ctypes.byref(ctypes.c_void_p())) == 0)
    return False


def is_alone() -> bool:
    """Whether it has one thread and no child."""
    with contextlib.suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return False
    with contextlib.suppress(OSError):
        return len(list(Path("/proc/self/task").iterdir())) == 1
    return threading.active_count() == 1


def restore_random_addresses() -> None:
    """For the programs that it starts. Its own were fixed by `measure.layout`."""
    with contextlib.suppress(AttributeError, ImportError, OSError):
        import ctypes

        personality = ctypes.CDLL(None).personality
        personality(personality(ASK_PERSONALITY) & ~NO_RANDOM_ADDRESSES)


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


@contextlib.contextmanager
def on_core(core: int | None) -> Iterator[None]:
    """Moves this thread alone, and only for a while, so that later threads do not inherit it."""
    if core is None:
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core if core in allowed else max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


class Imports:
    """Notices modules that may be the project's own, and did not come from this side's build."""

    def __init__(self, preload: Preload, scratch: Path) -> None:
        self._own = set(preload.own_modules)
        self._checkout = preload.checkout and os.path.realpath(preload.checkout) + os.sep
        trusted = (preload.home, preload.suite, sys.prefix, sys.base_prefix, Path(__file__).parent)
        self._home, *self._trusted = (os.path.realpath(each) + os.sep for each in trusted)
        self._seen: set[str] = set()
        self._state = 0, ""
        self._strays: dict[str, str] = {}
        self._log = scratch / "imports-of-children"
        self.strays()

    def watch_children(self) -> None:
        """Programs that it starts from now on will log theirs."""
        outermost = [name for name in self._own if name.rpartition(".")[0] not in self._own]
        # The kernel limits a variable's length.
        lines = [str(self._log), self._home, *sorted(outermost, key=len)[:500]]
        os.environ[child_imports.VARIABLE] = "\n".join(lines)

    def strays(self) -> dict[str, str]:
        words = os.fsdecode(self._log.read_bytes()).split("\0") if self._log.exists() else []
        theirs = ((words[at], words[at + 1]) for at in range(0, len(words) - 1, 2))
        return {**self._own_strays(), **{n: f for n, f in theirs if self._is_stray(n, f)}}

    def _own_strays(self) -> dict[str, str]:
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
        if file.startswith(self._home):
            return False
        if name in self._own:
            return not file.startswith(self._trusted[0])
        outside = [each for each in self._trusted if not str(self._checkout).startswith(each)]
        return file.startswith(self._checkout or "\0") and not file.startswith(tuple(outside))
