"""Notices when the GPU is throttled, or busy with someone else's work."""

import time
from collections.abc import Callable
from pathlib import Path

from asvgate.measure.machine.gpu import Gpu

_NVML_PERIOD_SECONDS = 1.0
_TRUST_SECONDS = 10.0
_POLLS_A_PERIOD = 10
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
            _lasts(self._gpu.throttles, periods=0 if was_throttled else 5)
            return f"the GPU was throttled ({', '.join(causes)})"
        # Processes are counted, not named: in a container NVML gives another namespace's ids.
        # It may also leave out those of other containers, or all, so there a count clears nothing.
        if not _is_in_container() and self._gpu.process_count() == contexts:
            return ""
        if time.monotonic() - self._probed_at >= _TRUST_SECONDS:
            # An idle context does no harm. Our own work leaves NVML's figure within two periods.
            self._busy, self._probed_at = _lasts(self._gpu.is_busy, periods=2), time.monotonic()
        return "another process was using the GPU" if self._busy else ""


def _lasts(condition: Callable[[], object], periods: int) -> bool:
    for _ in range(periods * _POLLS_A_PERIOD):
        if not condition():
            return False
        time.sleep(_NVML_PERIOD_SECONDS / _POLLS_A_PERIOD)
    return True


def _is_in_container() -> bool:
    namespace = Path("/proc/self/ns/pid")
    return not namespace.exists() or namespace.stat().st_ino != _HOST_PID_NAMESPACE
