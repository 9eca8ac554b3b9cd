"""What cudaops costs before the first launch: importing and compiling."""

from collections.abc import Iterator
from functools import partial

from ._harness.case import case
from ._harness.fresh_process import in_fresh_process
from ._harness.gpu import Gpu
from ._harness.kernels import scale_source, unseen_source
from ._harness.needs import dependency, library, verify
from ._harness.timing import Sampler, repeated


class Startup:
    @case("cudaops: import", version=1)
    def track_import(self) -> Iterator[Sampler]:
        library()
        yield in_fresh_process("import cudaops")

    @case("cudaops: compiling a new kernel", version=1)
    def track_compile_cold(self) -> Iterator[Sampler]:
        """Source to sm_80 machine code, missing every cache. Needs no GPU."""
        cudaops = library("compile_cubin")
        dependency("cuda.core")

        def compile_new() -> bytes:
            return bytes(cudaops.compile_cubin(unseen_source(), "scale", "sm_80").code)

        yield repeated(compile_new)
        verify(compile_new().startswith(b"\x7fELF"), "a cubin")

    @case("cudaops: compiling a kernel again", version=1, pull_request=True)
    def track_compile_cached(self) -> Iterator[Sampler]:
        cudaops = library("compile_kernel")
        with Gpu():
            call = partial(cudaops.compile_kernel, scale_source(3), "scale")
            yield repeated(call)
            verify(call() is call(), "the same kernel each time")
