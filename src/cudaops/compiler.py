"""CUDA C++ to kernels, through NVRTC."""

import functools
import hashlib
from collections.abc import Hashable
from typing import Any

from cuda.core import Device, Program, ProgramOptions

from .context import current_device, on_device
from .kernel import Kernel


def compile_kernel(
    source: str, name: str, *, device: int | None = None, **options: Hashable
) -> Kernel:
    """Compile and load the kernel `name`, which may be a template instance such as `scale<float>`.

    `device` defaults to the current one. `options` are those of `cuda.core.ProgramOptions`, with
    tuples for lists. The same arguments give the same `Kernel` again without compiling.
    """
    return _load(source, name, current_device() if device is None else device, **options)


def compile_cubin(source: str, name: str, arch: str, **options: Hashable) -> Any:
    """Compile for an architecture such as "sm_90" to a `cuda.core.ObjectCode`. Needs no GPU."""
    program = Program(source, "c++", ProgramOptions(**{"std": "c++17", **options}, arch=arch))
    try:
        return program.compile("cubin", name_expressions=(name,))
    finally:
        program.close()


@functools.lru_cache(maxsize=256)
def _load(source: str, name: str, device: int, /, **options: Hashable) -> Kernel:
    with on_device(device):
        code = compile_cubin(source, name, f"sm_{Device(device).arch}", **options)
        return Kernel(
            code.get_kernel(name),
            name=name,
            device=device,
            source_key=hashlib.sha256(
                repr((source, name, sorted(options.items()))).encode()
            ).digest(),
            module_key=hashlib.sha256(code.code).digest(),
        )
