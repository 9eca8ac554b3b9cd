"""One lane: a captured graph with its own stream, device buffers and pinned staging."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from cuda.core import Device

from ..geometry import Extent
from ..host_arrays import pinned_empty
from ..kernel import Kernel
from ..transfer import download, upload
from .plan import LaneBuffer
from .slots import OutputSlots


class Lane:
    """Upload, kernel and download for one batch at a time. Use it with its device current."""

    def __init__(
        self, kernel: Kernel, grid: Extent, block: Extent, arguments: Sequence[Any]
    ) -> None:
        device = Device(kernel.device)
        device.set_current()
        with ExitStack() as resources:
            self._stream = stream = device.create_stream()
            resources.callback(stream.close)

            values, uploads, downloads = list(arguments), [], []
            for position, argument in enumerate(arguments):
                if isinstance(argument, LaneBuffer):
                    buffer = values[position] = device.allocate(argument.nbytes, stream=stream)
                    resources.callback(buffer.close, stream)
                    if argument.is_input:
                        uploads.append((pinned_empty(argument.nbytes, np.uint8), buffer))
                    if argument.is_output:
                        downloads.append((pinned_empty(argument.nbytes, np.uint8), buffer))
            # Binding first keeps a wrong argument from abandoning a capture half way.
            self._launch = kernel.bind(grid, block, *values, stream=stream)
            stream.sync()

            builder = stream.create_graph_builder().begin_building()
            resources.callback(builder.close)
            for staging, buffer in uploads:
                upload(staging, buffer, stream=stream, blocking=False)
            self._launch()
            for staging, buffer in downloads:
                download(buffer, staging, stream=stream, blocking=False)
            self._graph = builder.end_building().complete()
            resources.callback(self._graph.close)
            self._resources = resources.pop_all()
        self._inputs = [staging.data for staging, _ in uploads]
        self._outputs = [staging.data for staging, _ in downloads]

    def start(self, inputs: Sequence[memoryview]) -> None:
        """Stage a batch and replay the graph. The lane must be idle."""
        for staging, data in zip(self._inputs, inputs, strict=True):
            staging[:] = data
        self._graph.launch(self._stream)

    def finish(self, slots: OutputSlots) -> None:
        """Wait for the batch, and copy its outputs to `slots`."""
        self._stream.sync()
        slots.store(self._outputs)

    def wait(self) -> None:
        self._stream.sync()

    def close(self) -> None:
        self._resources.close()
