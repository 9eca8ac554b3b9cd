"""Notices when the GPU is throttled, or busy with someone else's work."""

import time

from asvgate.measure.machine.gpu import Gpu

_NVML_PERIOD_SECONDS = 1.0
_TRUST_SECONDS = 10.0
_THROTTLE_POLLS = 20


class Watch:
    """Asked after each case that uses the GPU, while every worker is idle."""

    def __init__(self, gpu: Gpu | None) -> None:
        self._gpu, self._is_throttled = gpu, False
        self._busy, self._probed_at = False, -_TRUST_SECONDS

    def disturbance(self, contexts: int) -> str:
        """`contexts` is how many of our own processes have one."""
        if self._gpu is None:
            return ""
        causes, was_throttled = self._gpu.throttles(), self._is_throttled
        self._is_throttled = bool(causes)
        if causes:
            # A short throttle is waited out, so that the rounds can be taken again after it.
            for _ in range(0 if was_throttled else _THROTTLE_POLLS):
                time.sleep(_NVML_PERIOD_SECONDS / 4)
                if not self._gpu.throttles():
                    break
            return f"the GPU was throttled ({', '.join(causes)})"
        # Processes are counted, not named: in a container NVML gives another namespace's ids.
        if self._gpu.process_count() <= contexts:
            return ""
        if time.monotonic() - self._probed_at >= _TRUST_SECONDS:
            # An idle context does no harm. Once our own work has left NVML's window, it shows.
            time.sleep(_NVML_PERIOD_SECONDS)
            self._busy, self._probed_at = self._gpu.is_busy(), time.monotonic()
        return "another process was using the GPU" if self._busy else ""
