"""Gives compilers separate cache folders, so that one commit never runs another's kernels."""

import shutil
from collections.abc import Mapping
from pathlib import Path

CACHE_VARIABLES = (
    "CUDA_CACHE_PATH",
    "CUPY_CACHE_DIR",
    "CUTE_DSL_CACHE_DIR",
    "NUMBA_CACHE_DIR",
    "PYTORCH_KERNEL_CACHE_PATH",
    "TORCH_EXTENSIONS_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "WARP_CACHE_PATH",
)
_TUNINGS = {"TRITON_CACHE_DIR": "*/*.autotune.json", "TORCHINDUCTOR_CACHE_DIR": "*/*.best_config"}


def cache_variables(root: Path, more: tuple[str, ...] = ()) -> dict[str, str]:
    """Create a cache folder under `root` for each compiler, and return the variables to set."""
    variables = {name: str(root / "cache" / name.lower()) for name in (*CACHE_VARIABLES, *more)}
    for folder in variables.values():
        Path(folder).mkdir(parents=True, exist_ok=True)
    return variables


def forget_tunings(variables: Mapping[str, str]) -> None:
    """Delete the autotuners' choices, and keep the kernels that they chose among.

    A choice rests on one noisy measurement. While it is cached, all of a side's processes share it.
    """
    for variable, pattern in _TUNINGS.items():
        for file in Path(variables[variable]).glob(pattern):
            file.unlink(missing_ok=True)


def clear_caches(root: Path) -> None:
    shutil.rmtree(root / "cache", ignore_errors=True)
