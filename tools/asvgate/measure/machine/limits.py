"""What a container allows, which is often far less than the cores and memory that it can see."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_WORKER_BYTES = 1 << 30
"""What a worker is allowed for: a large library's imports, and a benchmark's data."""
# The limit, the use, and the part of that which is only cache: in version 2, and in version 1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def most_workers(cores: int) -> int:
    """Past its CPU quota all of a container is paused, and past its memory a process is killed."""
    by_memory = (limit / _WORKER_BYTES for limit, _ in _memory_limits())
    return max(1, math.floor(min([cores or os.cpu_count() or 1, *_quotas(), *by_memory])))


def free_memory() -> float:
    """As a fraction of the machine's, or of a limit, whichever is less."""
    machine = psutil.virtual_memory()
    limited = (1 - used / limit for limit, used in _memory_limits())
    return min([machine.available / machine.total, *limited])


def _quotas() -> Iterator[float]:
    """In cores."""
    for folder in _groups("cpu"):
        for names in (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")):
            with contextlib.suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                yield from [quota / period] * (quota > 0)


def _memory_limits() -> Iterator[tuple[int, int]]:
    """Each with the bytes in use."""
    for folder in _groups("memory"):
        for limit_file, use_file, cache in _MEMORY_FILES:
            with contextlib.suppress(OSError, ValueError):
                limit, used = (int((folder / name).read_text()) for name in (limit_file, use_file))
                words = (folder / "memory.stat").read_text().split()
                yield limit, used - int(words[words.index(cache) + 1])


def _groups(controller: str) -> Iterator[Path]:
    """Ours and all above it. A container may see its own as the root, so some may not exist."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(path.lstrip("/"))
            yield from (
                CGROUPS / (controllers and controller) / each for each in (own, *own.parents)
            )
