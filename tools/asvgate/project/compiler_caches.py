"""Gives compilers separate cache folders, so that one commit never runs another's kernels."""

import contextlib
import shlex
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
NO_GRAPH_CACHES = {"TORCHINDUCTOR_FX_GRAPH_CACHE": "0", "TORCHINDUCTOR_AUTOGRAD_CACHE": "0"}
"""For recording footprints. A hit in these skips a project's own passes and lowerings."""
_TUNINGS = {"TRITON_CACHE_DIR": "*/*.autotune.json", "TORCHINDUCTOR_CACHE_DIR": "*/*.best_config"}


def cache_variables(root: Path, more: tuple[str, ...] = ()) -> dict[str, str]:
    """Create a cache folder under `root` for each compiler, and return the variables to set."""
    variables = {name: str(root / "cache" / name.lower()) for name in (*CACHE_VARIABLES, *more)}
    for folder in variables.values():
        Path(folder).mkdir(parents=True, exist_ok=True)
    return variables


def with_unquoted_cache(variables: Mapping[str, str], link: Path) -> dict[str, str]:
    """Inductor does not quote its cache's path in commands. Where that matters, it gets `link`."""
    path = variables["TORCHINDUCTOR_CACHE_DIR"]
    if shlex.quote(path) == path:
        return dict(variables)
    with contextlib.suppress(FileExistsError):
        link.symlink_to(path)
    return dict(variables, TORCHINDUCTOR_CACHE_DIR=str(link))


def forget_tunings(variables: Mapping[str, str]) -> None:
    """Delete the autotuners' choices, and keep the kernels that they chose among.

    A choice rests on one noisy measurement. While it is cached, all of a side's processes share it.
    """
    for variable, pattern in _TUNINGS.items():
        for file in Path(variables[variable]).glob(pattern):
            file.unlink(missing_ok=True)


def clear_caches(root: Path) -> None:
    shutil.rmtree(root / "cache", ignore_errors=True)
