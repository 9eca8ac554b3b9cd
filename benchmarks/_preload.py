"""Imports the heavy stack in asv's fork server, so that its children do not each pay for it.

asv imports every module of the suite there before it forks. Nothing here may call CUDA: a child
cannot use a driver that its parent has initialised.
"""

import contextlib
import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path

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


@contextlib.contextmanager
def _keeping_bytecode() -> Iterator[None]:
    """An image may ship torch uncompiled and forbid bytecode, which doubles each import.

    A thin environment then keeps a copy. It serves these imports alone: the measured code, and the
    interpreters that cases start, load as they would without it.
    """
    usual = sys.pycache_prefix, sys.dont_write_bytecode
    spec = importlib.util.find_spec("torch") if os.getenv("ASV_ENV_TYPE") == "thin" else None
    if spec and spec.origin and spec.cached and not Path(spec.cached).exists():
        # Some images give all files one date, so only the names of releases tell of an upgrade.
        installed = sorted(Path(spec.origin).parents[1].glob("*.dist-info"))
        key = hashlib.sha256(repr(installed).encode()).hexdigest()[:16]
        sys.pycache_prefix = str(Path(os.environ["ASV_ENV_DIR"], "bytecode", key))
        sys.dont_write_bytecode = False
    try:
        yield
    finally:
        sys.pycache_prefix, sys.dont_write_bytecode = usual


if "run_server" in sys.argv:
    with _keeping_bytecode():
        _preload()
