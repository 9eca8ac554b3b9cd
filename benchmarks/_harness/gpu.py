"""A GPU for the length of one case. It needs neither cudaops nor torch."""

import ctypes
import functools
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import core_api
from .needs import check, cuda_driver


class Gpu:
    """Device 0 and a stream of its own. All that is made through it is freed on leaving."""

    def __init__(self) -> None:
        self.driver = cuda_driver()
        self.core = core_api.load()
        self.device = self.core.Device(0)
        self.device.set_current()
        self._owned = ExitStack()
        self.stream = self.own(self.device.create_stream())
        self._default_stream = self.driver.CUstream(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._owned:
            self.sync_device()
        self.sync_device()
        if self.device.properties.memory_pools_supported:
            check(self.driver.cuMemPoolTrimTo(check(self.driver.cuDeviceGetMemPool(0)), 0))

    def own(self, resource: Any) -> Any:
        """Close `resource` on leaving."""
        self._owned.callback(resource.close)
        return resource

    def sync_device(self) -> None:
        check(self.driver.cuCtxSynchronize())

    def sync_default_stream(self) -> None:
        check(self.driver.cuStreamSynchronize(self._default_stream))

    def allocate(self, nbytes: int) -> Any:
        """A zeroed `Buffer` on the device, ready for use on any stream."""
        buffer = self.device.allocate(nbytes, stream=self.stream)
        self._owned.callback(buffer.close, self.stream)
        check(self.driver.cuMemsetD8Async(int(buffer.handle), 0, nbytes, self.stream.handle))
        self.stream.sync()
        return buffer

    def pinned(self, nbytes: int) -> tuple[Any, NDArray[np.uint8]]:
        """A page-locked `Buffer`, and a view of it that must not be used after leaving."""
        buffer = self.own(self.core.LegacyPinnedMemoryResource().allocate(nbytes))
        memory = (ctypes.c_uint8 * nbytes).from_address(int(buffer.handle))
        return buffer, np.frombuffer(memoryview(memory), np.uint8)

    def read(self, pointer: int, nbytes: int) -> NDArray[np.uint8]:
        """Device memory as it is once all work has finished."""
        self.sync_device()
        host = np.empty(nbytes, np.uint8)
        check(self.driver.cuMemcpyDtoH(host.ctypes.data, pointer, nbytes))
        return host

    def write(self, pointer: int, host: NDArray[Any]) -> None:
        check(self.driver.cuMemcpyHtoD(pointer, host.ctypes.data, host.nbytes))
        self.sync_device()

    def timing_event(self) -> Any:
        """A `CUevent` that records the time."""
        event = check(self.driver.cuEventCreate(0))
        self._owned.callback(self.driver.cuEventDestroy, event)
        return event

    def cubin(self, source: str) -> bytes:
        return _cubin(source, "sm_{}{}".format(*self.device.compute_capability))

    def kernel(self, source: str, name: str) -> Any:
        """A cuda.core `Kernel`."""
        code = self.core.ObjectCode.from_cubin(self.cubin(source))
        self._owned.callback(core_api.unload, [code])
        return code.get_kernel(name)

    def function(self, source: str, name: str) -> Any:
        """A `CUfunction`, loaded by the driver alone."""
        module = check(self.driver.cuModuleLoadData(self.cubin(source)))
        self._owned.callback(self.driver.cuModuleUnload, module)
        return check(self.driver.cuModuleGetFunction(module, name.encode()))


def compile_cubin(core: Any, source: str, arch: str) -> bytes:
    program = core.Program(source, "c++", core.ProgramOptions(arch=arch))
    try:
        return bytes(program.compile("cubin").code)
    finally:
        program.close()


@functools.cache
def _cubin(source: str, arch: str) -> bytes:
    return compile_cubin(core_api.load(), source, arch)
