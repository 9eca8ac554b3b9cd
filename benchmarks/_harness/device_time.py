"""A sampler that reads the GPU's clock."""

import numpy as np

from .gpu import Gpu
from .native import Packed
from .needs import check
from .timing import Call, Sampler

# Holds the stream until the host has queued a whole burst, so that no gap between two enqueues is
# counted. A call that synchronises would wait for ever, hence the limit of one second.
_GATE = """
extern "C" __global__ void gate(volatile int* flags) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    while (!flags[0]) {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        if (now - start > 1000000000ull) { flags[1] = 1; return; }
    }
}
"""
_OPEN, _TIMED_OUT = 0, 1
_BURST = 64


def on_device(gpu: Gpu, call: Call) -> Sampler:
    """The GPU's time for the work that `call` queues on the default stream, between two events."""
    driver = gpu.driver
    gate = gpu.function(_GATE, "gate")
    buffer, memory = gpu.pinned(8)
    flags = memory.view(np.int32)
    packed = Packed([int(buffer.handle)])
    start, end = gpu.timing_event(), gpu.timing_event()

    def burst(calls: int) -> float:
        flags[:] = 0
        check(driver.cuLaunchKernel(gate, 1, 1, 1, 1, 1, 1, 0, 0, packed.address, 0))
        try:
            call()  # untimed: the timed calls all follow one like themselves
            check(driver.cuEventRecord(start, 0))
            for _ in range(calls):
                call()
            check(driver.cuEventRecord(end, 0))
        finally:
            flags[_OPEN] = 1
            gpu.sync_default_stream()
        if flags[_TIMED_OUT]:
            raise RuntimeError("the gate kernel timed out: the timed call must not synchronise")
        return float(check(driver.cuEventElapsedTime(start, end))) / 1000

    call()  # loading a kernel synchronises, so it has to happen before any gate is shut
    gpu.sync_default_stream()
    return lambda number: sum(
        burst(min(_BURST, number - done)) for done in range(0, number, _BURST)
    )
