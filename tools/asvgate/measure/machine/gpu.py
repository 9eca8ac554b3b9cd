"""The GPU as NVML sees it. Asking creates no CUDA context."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pynvml

from asvgate.model.machines import is_slice

# The bits of nvmlClocksEventReasons that cut clocks for a cause outside the benchmark.
# The software power cap is absent: a heavy kernel reaches it on any healthy card.
_THROTTLES = {0x08: "hardware slowdown", 0x20: "heat", 0x40: "heat", 0x80: "power brake"}
_APP_CLOCK_TARGET = 1
"""NVML's id for the application clock, which CUDA 14 removes. A query by number then gives None."""
_BUSY_PERCENT = 5
"""The utilisation from which a GPU counts as busy. Drawing a desktop stays below it."""


@dataclass(frozen=True)
class Gpu:
    handle: Any
    model: str
    card: Any = None
    """The whole card, if `handle` is a MIG slice of it."""

    def facts(self) -> dict[str, str]:
        """What can differ between two cards of one model, or on one card over time."""
        found = {
            "driver": _ask(pynvml.nvmlSystemGetDriverVersion),
            "gpu_uuid": _ask(pynvml.nvmlDeviceGetUUID, self.handle),
            "sm_clock_max_mhz": self._ask(pynvml.nvmlDeviceGetMaxClockInfo, pynvml.NVML_CLOCK_SM),
            "memory_clock_max_mhz": self._ask(
                pynvml.nvmlDeviceGetMaxClockInfo, pynvml.NVML_CLOCK_MEM
            ),
            "sm_clock_set_mhz": self._ask(
                pynvml.nvmlDeviceGetClock, pynvml.NVML_CLOCK_SM, _APP_CLOCK_TARGET
            ),
            "power_limit_mw": self._ask(pynvml.nvmlDeviceGetEnforcedPowerLimit),
            "pcie_generation": self._ask(pynvml.nvmlDeviceGetMaxPcieLinkGeneration),
            "pcie_width": self._ask(pynvml.nvmlDeviceGetMaxPcieLinkWidth),
            "cuda_mps": mps_share() or "off",
        }
        return {key: str(value) for key, value in found.items() if value is not None}

    def throttles(self) -> list[str] | None:
        """List the reasons why the GPU is throttled now, or return None if NVML does not say."""
        # Drivers before 535 have only the second name, and CUDA 14 will have only the first.
        for kind in ("Event", "Throttle"):
            query = getattr(pynvml, f"nvmlDeviceGetCurrentClocks{kind}Reasons", None)
            if query and (bits := self._ask(query)) is not None:
                return sorted({cause for bit, cause in _THROTTLES.items() if bits & bit})
        return None

    def process_count(self) -> int:
        """Count the GPU's processes. In a container, NVML may miss some or all of them."""
        direct = _ask(pynvml.nvmlDeviceGetComputeRunningProcesses, self.handle) or []
        clients = _ask(pynvml.nvmlDeviceGetMPSComputeRunningProcesses, self.handle) or []
        # The first list includes the MPS server, which only acts for its clients and is not
        # counted.
        return len(direct) + len(clients) - bool(direct and (clients or mps_share()))

    def is_busy(self) -> bool:
        """Whether kernels ran during NVML's last sampling period, which lasts up to a second."""
        rates = _ask(pynvml.nvmlDeviceGetUtilizationRates, self.handle)
        return rates is not None and rates.gpu >= _BUSY_PERCENT

    def is_exclusive(self) -> bool:
        """Say whether only one process can use the GPU at a time. With MPS, several can."""
        mode = self._ask(pynvml.nvmlDeviceGetComputeMode)
        return bool(mode == pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS and not mps_share())

    def _ask(self, query: Callable[..., Any], *arguments: Any) -> Any:
        return _ask(query, self.handle if self.card is None else self.card, *arguments)


def find_gpu() -> Gpu | None:
    """Find the GPU that CUDA would call device 0, taking cards in PCI order as NVML does."""
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip()
    try:
        pynvml.nvmlInit()
        if first.isdigit():
            handle = pynvml.nvmlDeviceGetHandleByIndex(int(first))
        elif not first.startswith(("GPU-", "MIG-")) or (handle := _by_uuid(first)) is None:
            return None
        # If the card is split by MIG, CUDA gives a process the first slice.
        handle = next(iter(_slices(handle)), handle)
        model = str(pynvml.nvmlDeviceGetName(handle))
    except pynvml.NVMLError:
        return None
    card = _ask(pynvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle, handle)
    if card is not None and not is_slice(model):
        # Older drivers give a slice its card's name.
        size = _ask(pynvml.nvmlDeviceGetAttributes, handle)
        model += " MIG" + (f" {size.multiprocessorCount} SMs" if size else "")
    return Gpu(handle, model, card)


def mps_share() -> str | None:
    """How much of the GPU a process gets from CUDA's multi-process service, if that is running."""
    # A container cannot see the service's process, so look for its pipe folder.
    folder = Path(os.environ.get("CUDA_MPS_PIPE_DIRECTORY") or "/tmp/nvidia-mps")
    if not os.access(folder / "control", os.F_OK):
        return None
    return f"{os.environ.get('CUDA_MPS_ACTIVE_THREAD_PERCENTAGE') or 100}%"


def _by_uuid(wanted: str) -> Any:
    """Find a device by its UUID or, as CUDA allows and NVML does not, by a unique prefix of it."""
    if (handle := _ask(pynvml.nvmlDeviceGetHandleByUUID, wanted)) is not None:
        return handle
    indices = range(pynvml.nvmlDeviceGetCount())
    found = (_ask(pynvml.nvmlDeviceGetHandleByIndex, index) for index in indices)
    cards = [card for card in found if card is not None]
    devices = [*cards, *(each for card in cards for each in _slices(card))]
    fitting = [d for d in devices if str(_ask(pynvml.nvmlDeviceGetUUID, d)).startswith(wanted)]
    return fitting[0] if len(fitting) == 1 else None


def _slices(card: Any) -> list[Any]:
    modes = _ask(pynvml.nvmlDeviceGetMigMode, card)
    if not modes or modes[0] != pynvml.NVML_DEVICE_MIG_ENABLE:
        return []
    places = range(_ask(pynvml.nvmlDeviceGetMaxMigDeviceCount, card) or 0)
    found = (_ask(pynvml.nvmlDeviceGetMigDeviceHandleByIndex, card, place) for place in places)
    return [handle for handle in found if handle is not None]


def _ask(query: Callable[..., Any], *arguments: Any) -> Any:
    """Run an NVML query, and return None if this card or driver does not support it."""
    try:
        return query(*arguments)
    except pynvml.NVMLError:
        return None
