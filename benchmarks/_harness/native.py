"""The floor for any launcher: a C loop over `cuLaunchKernel`, built when first needed."""

import ctypes
import functools
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from .needs import skip
from .timing import Sampler

# The driver's function comes in as a pointer, so building needs no CUDA headers or libraries.
_SOURCE = """
typedef int (*Launch)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                      unsigned, void*, void**, void**);

int launch_many(Launch launch, void* function, void** parameters, long number) {
    int status = 0;
    while (number-- > 0 && !status)
        status = launch(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, 0);
    return status;
}
"""


class Packed:
    """Pointer arguments as the driver takes them: an array of the addresses of their values."""

    def __init__(self, pointers: list[int]) -> None:
        self._values = (ctypes.c_uint64 * len(pointers))(*pointers)
        first = ctypes.addressof(self._values)
        self._table = (ctypes.c_void_p * len(pointers))(*range(first, first + 8 * len(pointers), 8))
        self.address = ctypes.addressof(self._table) if pointers else 0


def native_loop(function: int, pointers: list[int]) -> Sampler:
    """Launch one thread of the `CUfunction` on the default stream, `number` times."""
    launch_many = _build().launch_many
    launch_many.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_long]
    launch = ctypes.CDLL("libcuda.so.1").cuLaunchKernel
    packed = Packed(pointers)

    def loop(number: int) -> float:
        start = time.perf_counter()
        status = launch_many(launch, function, packed.address, number)
        seconds = time.perf_counter() - start
        if status:
            raise RuntimeError(f"cuLaunchKernel returned {status}")
        return seconds

    return loop


@functools.cache
def _build() -> ctypes.CDLL:
    compiler = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if compiler is None:
        skip("the native loop needs a C compiler, and none is on the PATH")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "loop.so")
        command = [compiler, "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", str(output)]
        built = subprocess.run(command, input=_SOURCE, text=True, capture_output=True)
        if built.returncode:
            skip(f"{compiler} could not build the native loop: {built.stderr.strip()}")
        return ctypes.CDLL(str(output))
