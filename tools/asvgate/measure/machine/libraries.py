"""The libraries whose versions are recorded as conditions."""

import contextlib
from collections.abc import Iterable

from asvgate.project.git import Git
from asvgate.project.pins import matrix_requirement, pins_at

_LIBRARIES = (
    "asv-runner",
    "cuda-bindings",
    "cuda-core",
    "cupy-cuda13x",
    "numba",
    "numpy",
    "nvidia-cuda-nvrtc",
    "nvidia-cutlass-dsl",
    "torch",
    "triton",
)


def libraries(git: Git, commit: str, pins: str | None, requirements: Iterable[str]) -> list[str]:
    """The usual stack and the matrix's requirements. A tracked pin is code, not a condition."""
    named = (matrix_requirement(name, "") for name in requirements)
    names = {*_LIBRARIES, *(each.name for each in named if each)}
    with contextlib.suppress(ValueError):
        names -= pins_at(git, commit, pins).keys()
    return sorted(names)
