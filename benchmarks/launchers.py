"""The same launch through every library, beside a C loop as the floor.

Each launches one thread (Triton and torch: one warp) on the default stream, with the arguments
that its users would pass: tensors, arrays or addresses.
"""

import ctypes
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ._harness.case import Chart, case
from ._harness.gpu import Gpu
from ._harness.kernels import mark_pointers, mark_source, verify_marked
from ._harness.native import Packed, native_loop, tvm_ffi_function
from ._harness.needs import check, library, peer_works, skip, torch_on
from ._harness.timing import Sampler, enqueued, repeated

Launcher = tuple[Sampler, list[int]]  # a loop of launches, and the addresses that it passes


def _native(gpu: Gpu, count: int) -> Launcher:
    pointers = mark_pointers(gpu, count)
    return native_loop(int(gpu.function(mark_source(count), "mark")), pointers), pointers


def _bindings(gpu: Gpu, count: int, *, prepacked: bool) -> Launcher:
    pointers = mark_pointers(gpu, count)
    function, packed = gpu.function(mark_source(count), "mark"), Packed(pointers)
    converted = (tuple(pointers), (ctypes.c_void_p,) * count) if count else 0
    parameters = packed.address if prepacked else converted
    stream = gpu.driver.CUstream(0)
    call = partial(gpu.driver.cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, 0)
    vars(call)["alive"] = packed
    check(call())
    return repeated(call), pointers


def _core(gpu: Gpu, count: int) -> Launcher:
    pointers = mark_pointers(gpu, count)
    kernel, config = gpu.kernel(mark_source(count), "mark"), gpu.core.LaunchConfig(grid=1, block=1)
    call = partial(gpu.core.launch, gpu.device.default_stream, config, kernel, *pointers)
    return repeated(call), pointers


def _cudaops(gpu: Gpu, count: int, *, bound: bool) -> Launcher:
    kernel = library("compile_kernel").compile_kernel(mark_source(count), "mark")
    tensors, pointers = _tensors(count)
    call = kernel.bind(1, 1, *tensors) if bound else partial(kernel.launch, 1, 1, *tensors)
    return repeated(call), pointers


def _cupy(gpu: Gpu, count: int) -> Launcher:
    pointers = mark_pointers(gpu, count)
    with peer_works("cupy") as cupy:
        # Views of the case's own memory, so that nothing stays behind in CuPy's pool.
        memory = [cupy.cuda.UnownedMemory(pointer, 4, None, 0) for pointer in pointers]
        arrays = tuple(cupy.ndarray(1, "int32", cupy.cuda.MemoryPointer(m, 0)) for m in memory)
        kernel = cupy.RawKernel(mark_source(count), "mark")
        return repeated(partial(kernel, (1,), (1,), arrays)), pointers


def _triton(gpu: Gpu, count: int, *, compiled: bool) -> Launcher:
    if count not in (0, 3):
        skip("Triton is measured with 0 and 3 arguments")
    tensors, pointers = _tensors(count)
    with peer_works("triton") as triton:
        tl = triton.language

        def empty():  # type: ignore[no-untyped-def]
            pass

        def mark(first, second, third):  # type: ignore[no-untyped-def]
            tl.store(third, 3)

        kernel = triton.jit(mark if count else empty)
        call = partial(kernel[(1,)], *tensors, num_warps=1)
        if compiled:  # as torch.compile calls it: with no specialising, and no hooks
            code = call()
            fixed = (1, 1, 1, 0, code.function, code.packed_metadata, None, None, None)
            call = partial(code.run, *fixed, *tensors)
        return repeated(call), pointers


def _torch_static(gpu: Gpu, count: int) -> Launcher:
    """The launcher inside torch.compile, which is told its stream and its arguments' types."""
    tensors, pointers = _tensors(count)
    with peer_works("torch") as torch, tempfile.TemporaryDirectory() as folder:
        launcher, cubin = torch._C._StaticCudaLauncher, Path(folder, "mark.cubin")
        cubin.write_bytes(gpu.cubin(mark_source(count)))
        *_, function, _registers, _spills = launcher._load_kernel(str(cubin), "mark", 0, 0)
        arguments = (function, 1, 1, 1, 1, 0, "O" * count, tuple(tensors), 0)
        return repeated(partial(launcher._launch_kernel, *arguments)), pointers


def _tvm_ffi(gpu: Gpu, count: int) -> Launcher:
    tensors, pointers = _tensors(count)
    with peer_works("tvm_ffi"):
        function = tvm_ffi_function(int(gpu.function(mark_source(count), "mark")))
        return repeated(partial(function, *tensors)), pointers


def _tensors(count: int) -> tuple[list[Any], list[int]]:
    torch = torch_on("cuda")
    tensors = list(torch.zeros(count, 4, dtype=torch.int32).cuda())
    return tensors, [tensor.data_ptr() for tensor in tensors]


_LAUNCHERS: dict[str, Callable[[Gpu, int], Launcher]] = {
    "native": _native,
    "cudaops bound": partial(_cudaops, bound=True),
    "cudaops": partial(_cudaops, bound=False),
    "cuda.bindings prepacked": partial(_bindings, prepacked=True),
    "cuda.bindings": partial(_bindings, prepacked=False),
    "cuda.core": _core,
    "CuPy": _cupy,
    "Triton": partial(_triton, compiled=False),
    "Triton compiled": partial(_triton, compiled=True),
    "torch static": _torch_static,
    "TVM FFI": _tvm_ffi,
}
_MEANINGS = {
    "native": "A loop in C, with no Python between launches: a floor, not a library you can call.",
    "cudaops bound": "A launch from Kernel.bind(), with its arguments converted beforehand.",
    "cudaops": "Kernel.launch(), given torch tensors.",
    "cuda.bindings prepacked": "cuLaunchKernel, given arguments that were packed beforehand.",
    "cuda.bindings": "cuLaunchKernel, given addresses and their types to pack on each call.",
    "cuda.core": "launch(), given addresses.",
    "CuPy": "A RawKernel, given CuPy arrays.",
    "Triton": "A jitted kernel, called as kernel[grid](...) with torch tensors.",
    "Triton compiled": "The compiled kernel's own launcher, with no specialising and no hooks.",
    "torch static": "The private launcher inside torch.compile, given torch tensors.",
    "TVM FFI": "A compiled function that launches the kernel, given torch tensors.",
}
_PEERS = {
    "native": "native",
    "cuda.bindings prepacked": "cuda-bindings",
    "cuda.bindings": "cuda-bindings",
    "cuda.core": "cuda-core,cuda-bindings",
    "CuPy": "cupy",
    "Triton": "triton",
    "Triton compiled": "triton",
    "torch static": "torch",
    "TVM FFI": "apache-tvm-ffi",
}


class Launch:
    @case(
        "Launch by library: time to enqueue",
        version=1,
        params={"library": list(_LAUNCHERS), "arguments": [0, 3, 16, 256]},
        peer=lambda library, count: _PEERS.get(library),
        pull_request=lambda *key: key == ("cudaops", 16),
        chart=Chart(
            title="Launch cost by library",
            kind="bars",
            x="arguments",
            series="library",
            y="time",
            baseline="native",
            meanings=_MEANINGS,
        ),
    )
    def track_enqueue(self, name: str, count: int) -> Iterator[Sampler]:
        with Gpu() as gpu:
            loop, pointers = _LAUNCHERS[name](gpu, count)
            yield enqueued(loop, gpu.sync_default_stream)
            verify_marked(gpu, pointers)
