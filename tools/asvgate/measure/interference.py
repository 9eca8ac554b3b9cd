"""Notices when the GPU is throttled, or busy with someone else's work."""

import time
from pathlib import Path

from asvgate.measure.machine.gpu import Gpu

_NVML_PERIOD_SECONDS = 1.0
_TRUST_SECONDS = 10.0
_THROTTLE_POLLS = _IDLE_POLLS = 20
_HOST_PID_NAMESPACE = 0xEFFFFFFC
"""The inode that Linux reserves for it."""


class Watch:
    """Asked after each case that uses the GPU, while every worker is idle."""

    def __init__(self, gpu: Gpu | None) -> None:
        self._gpu, self._is_throttled = gpu, False
        self._has_answered = False
        self._busy, self._probed_at = False, -_TRUST_SECONDS

    def disturbance(self, contexts: int) -> str:
        """`contexts` is how many of our own processes have one."""
        if self._gpu is None:
            return ""
        causes, was_throttled = self._gpu.throttles(), self._is_throttled
        self._is_throttled = bool(causes)
        if causes is None and self._has_answered:
            return "the GPU stopped answering NVML"
        self._has_answered = causes is not None
        if causes:
            # A short throttle is waited out, so that the rounds can be taken again after it.
            for _ in range(0 if was_throttled else _THROTTLE_POLLS):
                time.sleep(_NVML_PERIOD_SECONDS / 4)
                if not self._gpu.throttles():
                    break
            return f"the GPU was throttled ({', '.join(causes)})"
        # Processes are counted, not named: in a container NVML gives another namespace's ids.
        # It may also leave out those of other containers, or all, so there a count clears nothing.
        if not _is_in_container() and self._gpu.process_count() == contexts:
            return ""
        if time.monotonic() - self._probed_at >= _TRUST_SECONDS:
            self._busy, self._probed_at = _stays_busy(self._gpu), time.monotonic()
        return "another process was using the GPU" if self._busy else ""


def _stays_busy(gpu: Gpu) -> bool:
    """An idle context does no harm. Our own work leaves NVML's figure within two of its periods."""
    for _ in range(_IDLE_POLLS):
        if not gpu.is_busy():
            return False
        time.sleep(2 * _NVML_PERIOD_SECONDS / _IDLE_POLLS)
    return gpu.is_busy()


def _is_in_container() -> bool:
    namespace = Path("/proc/self/ns/pid")
    return not namespace.exists() or namespace.stat().st_ino != _HOST_PID_NAMESPACE
