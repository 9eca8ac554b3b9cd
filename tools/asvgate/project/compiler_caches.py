"""Gives compilers separate cache folders, so that one commit never runs another's kernels."""

import shutil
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


def cache_variables(root: Path, more: tuple[str, ...] = ()) -> dict[str, str]:
    """Create a cache folder under `root` for each compiler, and return the variables to set."""
    variables = {name: str(root / "cache" / name.lower()) for name in (*CACHE_VARIABLES, *more)}
    for folder in variables.values():
        Path(folder).mkdir(parents=True, exist_ok=True)
    return variables


def clear_caches(root: Path) -> None:
    shutil.rmtree(root / "cache", ignore_errors=True)
