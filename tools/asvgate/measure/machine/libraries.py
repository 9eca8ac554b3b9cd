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
    """List the usual GPU libraries and the matrix's requirements, without the tracked pins.

    A change to a tracked pin is part of the commit, and so is judged like a change of code.
    """
    named = (matrix_requirement(name, "") for name in requirements)
    names = {*_LIBRARIES, *(each.name for each in named if each)}
    with contextlib.suppress(ValueError):
        names -= pins_at(git, commit, pins).keys()
    return sorted(names)
