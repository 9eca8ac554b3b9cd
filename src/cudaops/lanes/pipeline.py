"""Runs batches through a kernel over as many lanes as pay."""

from collections.abc import Sequence
from typing import Any, Self

from cuda.bindings import driver
from cuda.core import Device

from ..context import check, on_device
from ..geometry import Extent, ceil_div, dimensions
from ..kernel import Kernel
from .key import pipeline_key
from .lane import Lane
from .plan import MAX_LANES, DeviceLimits, LaneBuffer, plan_lanes
from .slots import OutputSlots


def device_limits(index: int) -> DeviceLimits:
    """What the planner needs to know of the GPU `index`."""
    properties = Device(index).properties
    memory = check(driver.cuDeviceTotalMem(check(driver.cuDeviceGet(index))))
    return DeviceLimits(properties.multiprocessor_count, memory, properties.concurrent_kernels)


class Pipeline:
    """A kernel launch that is captured once per lane and replayed for every batch.

    `arguments` are the kernel's: a `LaneBuffer` for memory that each batch has to itself, and
    numbers or device arrays that all batches share. `grid` defaults to enough blocks for
    `elements`, and `lanes` to what `plan_lanes` says. One thread may use a pipeline at a time.
    """

    def __init__(
        self,
        kernel: Kernel,
        arguments: Sequence[Any],
        *,
        elements: int,
        block: Extent = 256,
        grid: Extent | None = None,
        lanes: int | None = None,
    ) -> None:
        x, y, z = dimensions(block, "block")
        grid = ceil_div(elements, x * y * z) if grid is None else grid
        self.key = pipeline_key(kernel.source_key, kernel.module_key, elements, block, grid)
        buffers = [argument for argument in arguments if isinstance(argument, LaneBuffer)]
        if lanes is None:
            limits = device_limits(kernel.device)
            lanes = plan_lanes(MAX_LANES, buffers, sum(kernel.parameter_sizes), limits)
        elif lanes < 1:
            raise ValueError(f"a pipeline needs at least one lane, not {lanes}")
        self.lanes = lanes
        self._device = kernel.device
        self._recipe = (kernel, grid, block, tuple(arguments))
        self._input_sizes = [buffer.nbytes for buffer in buffers if buffer.is_input]
        with on_device(self._device):
            self._built = [Lane(*self._recipe)]  # the rest wait for batches that need them

    def run(
        self, batches: Sequence[Sequence[Any]], out: list[OutputSlots] | None = None
    ) -> list[OutputSlots]:
        """Return each batch's outputs, in the order of `batches`.

        A batch has one contiguous host array per input buffer. Pass an earlier result as `out` to
        have it overwritten in place.
        """
        if not self._built:
            raise ValueError("the pipeline is closed")
        results = [] if out is None else out
        del results[len(batches) :]
        results.extend(OutputSlots() for _ in range(len(batches) - len(results)))
        with on_device(self._device):
            while len(self._built) < min(self.lanes, len(batches)):
                self._built.append(Lane(*self._recipe))
            try:
                self._replay(batches, results)
            except BaseException:
                for lane in self._built:  # or the next run would restage a lane in flight
                    lane.wait()
                raise
        return results

    def _replay(self, batches: Sequence[Sequence[Any]], results: list[OutputSlots]) -> None:
        lanes, count = self._built, len(self._built)
        # The lane that is waited for is the one that has run longest, and all others stay busy.
        for index, batch in enumerate(batches):
            inputs, lane = self._inputs(batch, index), lanes[index % count]
            if index >= count:
                lane.finish(results[index - count])
            lane.start(inputs)
        for index in range(max(0, len(batches) - count), len(batches)):
            lanes[index % count].finish(results[index])

    def _inputs(self, batch: Sequence[Any], index: int) -> list[memoryview]:
        try:
            inputs = [memoryview(array).cast("B") for array in batch]
        except TypeError as error:
            raise TypeError(
                f"batch {index} must be a sequence of contiguous host arrays: {error}"
            ) from None
        if (sizes := list(map(len, inputs))) != self._input_sizes:
            raise ValueError(f"batch {index} has inputs of {sizes} bytes, not {self._input_sizes}")
        return inputs

    def close(self) -> None:
        """Free every lane's graph, stream and memory."""
        with on_device(self._device):
            while self._built:
                self._built.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
