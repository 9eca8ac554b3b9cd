"""What one CUDA user object adds to each replay of a graph, through the driver alone."""

import ctypes
import statistics
import sys
from functools import partial
from pathlib import Path
from typing import Any

from asv_runner.benchmarks.mark import SkipNotImplemented

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks._harness.gpu import Gpu
from benchmarks._harness.kernels import mark_source
from benchmarks._harness.needs import check
from benchmarks._harness.timing import queued

_NODES, _DEPTH, _SAMPLES = 8, 32, 100


def build(gpu: Gpu, *, with_object: bool) -> Any:
    driver, stream = gpu.driver, gpu.stream.handle
    function = gpu.function(mark_source(0), "mark")
    check(driver.cuStreamBeginCapture(stream, driver.CUstreamCaptureMode(0)))
    for _ in range(_NODES):
        check(driver.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, 0, 0))
    graph = check(driver.cuStreamEndCapture(stream))
    if with_object:
        # The object owns nothing, so any harmless C function will do as its destructor.
        destructor = driver.CUhostFn(ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p).value)
        no_sync = move = 1
        owned = check(driver.cuUserObjectCreate(1, destructor, 1, no_sync))
        check(driver.cuGraphRetainUserObject(graph, owned, 1, move))
    return check(driver.cuGraphInstantiate(graph, 0))


def main() -> None:
    with Gpu() as gpu:
        graphs = [build(gpu, with_object=choice) for choice in (False, True)]
        replays = [partial(gpu.driver.cuGraphLaunch, graph, gpu.stream.handle) for graph in graphs]
        samplers = [queued(replay, gpu.stream.sync, _DEPTH) for replay in replays]
        turns = [[sample(_DEPTH) / _DEPTH for sample in samplers] for _ in range(_SAMPLES)]
    plain, holding = (statistics.median(side) * 1e6 for side in zip(*turns, strict=True))
    print(f"A replay takes {plain:.2f} µs, and {holding:.2f} µs with a user object.")


if __name__ == "__main__":
    try:
        main()
    except SkipNotImplemented as reason:
        sys.exit(f"cannot measure: {reason}")
