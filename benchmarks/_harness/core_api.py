"""Every difference between the CUDA 13 releases of cuda-core that the suite meets.

What is the same in all of them goes straight to the package: `allocate(size, stream=stream)`,
`launch`, `Program`, `copy_from` and `create_graph_builder`.
"""

import functools
import importlib
from typing import Any

from .needs import check, cuda_driver, peer_works


@functools.cache
def release() -> tuple[int, int]:
    with peer_works("cuda.core"):
        major, minor = importlib.import_module("cuda.core._version").__version__.split(".")[:2]
    return int(major), int(minor)


def namespace() -> str:
    return "cuda.core" if release() >= (0, 5) else "cuda.core.experimental"


def load() -> Any:
    with peer_works(namespace()) as core:
        return core


def load_for_compiling() -> Any:
    """Before 0.7, compiling asks the driver for its version."""
    if release() < (0, 7):
        cuda_driver()
    return load()


def view_function() -> Any:
    """`view(array, stream_ptr)`. From 0.5 the constructor warns."""
    with peer_works(f"{namespace()}.utils") as utils:
        view = utils.StridedMemoryView
    return view.from_any_interface if release() >= (0, 5) else view


def unload(codes: list[Any]) -> None:
    """Empty a list of loaded `ObjectCode`s.

    Up to 1.3 dropping one leaves it loaded. A later release may own it, and is left to.
    """
    if release() <= (1, 3):
        driver = cuda_driver()
        for code in codes:
            check(driver.cuLibraryUnload(code.handle))
    codes.clear()
