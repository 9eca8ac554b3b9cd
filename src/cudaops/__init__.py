"""CUDA from Python: kernel launches, transfers, copies and graph lanes.

Names are imported on first use, so each needs only its own dependencies: the planner none, `copy`
torch, and the rest cuda.core. Importing makes no CUDA call.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .compiler import compile_cubin as compile_cubin
    from .compiler import compile_kernel as compile_kernel
    from .copying.backends import BACKENDS as BACKENDS
    from .copying.backends import why_unavailable as why_unavailable
    from .copying.dispatch import copy as copy
    from .errors import BackendUnavailable as BackendUnavailable
    from .errors import CudaError as CudaError
    from .errors import PerformanceWarning as PerformanceWarning
    from .host_arrays import mapped_empty as mapped_empty
    from .host_arrays import pinned_empty as pinned_empty
    from .kernel import Kernel as Kernel
    from .lanes.key import pipeline_key as pipeline_key
    from .lanes.pipeline import Pipeline as Pipeline
    from .lanes.pipeline import device_limits as device_limits
    from .lanes.plan import DeviceLimits as DeviceLimits
    from .lanes.plan import LaneBuffer as LaneBuffer
    from .lanes.plan import Role as Role
    from .lanes.plan import plan_lanes as plan_lanes
    from .lanes.slots import OutputSlots as OutputSlots
    from .transfer import download as download
    from .transfer import upload as upload

_EXPORTS = {
    "compiler": ("compile_cubin", "compile_kernel"),
    "copying.backends": ("BACKENDS", "why_unavailable"),
    "copying.dispatch": ("copy",),
    "errors": ("BackendUnavailable", "CudaError", "PerformanceWarning"),
    "host_arrays": ("mapped_empty", "pinned_empty"),
    "kernel": ("Kernel",),
    "lanes.key": ("pipeline_key",),
    "lanes.pipeline": ("Pipeline", "device_limits"),
    "lanes.plan": ("DeviceLimits", "LaneBuffer", "Role", "plan_lanes"),
    "lanes.slots": ("OutputSlots",),
    "transfer": ("download", "upload"),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # so that type checkers still report a misspelt name

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'cudaops' has no attribute {name!r}")
        value = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        globals()[name] = value
        return value
