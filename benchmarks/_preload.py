"""Imports the heavy stack in asv's fork server, so that its children do not each pay for it.

asv imports every module of the suite there before it forks. Nothing here may call CUDA: a child
cannot use a driver that its parent has initialised.
"""

import contextlib
import importlib
import sys

# Not cutlass: importing it initialises the driver.
_MODULES = (
    "cuda.bindings.driver",
    "cuda.core",
    "torch",
    "triton.language",
    "cupy",
)


def _preload() -> None:
    # A package that is absent or broken is for the cases that need it to report.
    for name in _MODULES:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    # Triton hashes its whole installation before its first launch in a process.
    with contextlib.suppress(Exception):
        importlib.import_module("triton.runtime.cache").triton_key()


if "run_server" in sys.argv:
    _preload()
