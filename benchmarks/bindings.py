"""Driver calls through cuda.bindings, for which cuda.core has no plain equivalent."""

from collections.abc import Iterator
from functools import partial

from ._harness.case import case
from ._harness.data import KIB
from ._harness.gpu import Gpu
from ._harness.needs import check, verify
from ._harness.timing import Sampler, blocking, repeated


class Driver:
    @case("cuda.bindings: current context", version=1, peer="cuda-bindings")
    def track_current_context(self) -> Iterator[Sampler]:
        with Gpu() as gpu:
            yield repeated(gpu.driver.cuCtxGetCurrent)
            verify(int(check(gpu.driver.cuCtxGetCurrent())), "a current context")

    @case("cuda.bindings: device attribute", version=1, peer="cuda-bindings")
    def track_device_attribute(self) -> Iterator[Sampler]:
        with Gpu() as gpu:
            attribute = gpu.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_WARP_SIZE
            call = partial(gpu.driver.cuDeviceGetAttribute, attribute, gpu.driver.CUdevice(0))
            yield repeated(call)
            verify(check(call()) == 32, "a warp of 32 threads")

    @case("cuda.bindings: pointer attribute", version=1, peer="cuda-bindings")
    def track_pointer_attribute(self) -> Iterator[Sampler]:
        with Gpu() as gpu:
            driver = gpu.driver
            attribute = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE
            call = partial(driver.cuPointerGetAttribute, attribute, int(gpu.allocate(KIB).handle))
            yield repeated(call)
            verify(check(call()) == driver.CUmemorytype.CU_MEMORYTYPE_DEVICE, "device memory")

    @case("cuda.bindings: synchronous allocate and free", version=1, peer="cuda-bindings")
    def track_allocate_and_free(self) -> Iterator[Sampler]:
        """`cuMemAlloc` and `cuMemFree` of 1 KiB.

        A neighbour keeps the driver's 2 MiB block mapped. Otherwise the time would depend on
        whether an earlier case had left one.
        """
        with Gpu() as gpu:
            allocate, free = gpu.driver.cuMemAlloc, gpu.driver.cuMemFree
            neighbour = check(allocate(KIB))
            try:
                yield blocking(lambda: check(free(check(allocate(KIB)))))
            finally:
                check(free(neighbour))
