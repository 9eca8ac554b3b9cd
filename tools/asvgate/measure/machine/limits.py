"""What a container allows, which is often far less than the cores and memory that it can see."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_WORKER_BYTES = 1 << 30
"""The memory assumed for one worker: a large library's imports, and a benchmark's data."""
# The names of the limit, the usage, and the reclaimable cache within that usage: for cgroup version
# 2, and then for version 1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def most_workers(cores: int) -> int:
    """Return how many workers fit the cores, the container's CPU quota and its memory limit.

    A container that exceeds its quota is paused as a whole, and one that exceeds its memory has a
    process killed.
    """
    by_memory = (limit / _WORKER_BYTES for limit, _ in _memory_limits())
    return max(1, math.floor(min([cores or os.cpu_count() or 1, *_quotas(), *by_memory])))


def free_memory() -> float:
    """Return the fraction of memory that is free: the least of the machine's and any cgroup's."""
    machine = psutil.virtual_memory()
    limited = (1 - used / limit for limit, used in _memory_limits())
    return min([machine.available / machine.total, *limited])


def _quotas() -> Iterator[float]:
    """Yield each CPU quota that applies to this process, in cores."""
    for folder in _groups("cpu"):
        for names in (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")):
            with contextlib.suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                yield from [quota / period] * (quota > 0)


def _memory_limits() -> Iterator[tuple[int, int]]:
    """Yield each memory limit that applies to this process, with the bytes in use under it."""
    for folder in _groups("memory"):
        for limit_file, use_file, cache in _MEMORY_FILES:
            with contextlib.suppress(OSError, ValueError):
                limit, used = (int((folder / name).read_text()) for name in (limit_file, use_file))
                words = (folder / "memory.stat").read_text().split()
                yield limit, used - int(words[words.index(cache) + 1])


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and of all its ancestors.

    A container may see its own cgroup as the root, so some of them may not exist.
    """
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(path.lstrip("/"))
            yield from (
                CGROUPS / (controllers and controller) / each for each in (own, *own.parents)
            )
