"""One lane: a captured graph with its own stream, device buffers and pinned staging."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack

import numpy as np
from cuda.core import Device

from ..arguments import Function
from ..host_arrays import pinned_empty
from ..packet import Packet, Shape
from ..scalars import encode_address
from ..transfer import queue_copy
from .plan import LaneBuffer
from .slots import OutputSlots


class Lane:
    """Upload, kernel and download for one batch at a time. Use it with its device current."""

    def __init__(
        self,
        function: Function,
        shape: Shape,
        shared: Sequence[bytes],
        buffers: Mapping[int, LaneBuffer],
    ) -> None:
        """`shared` has a value for every parameter, and `buffers` replaces some, by position."""
        device = Device(function.device)
        device.set_current()
        with ExitStack() as resources:
            self._stream = stream = device.create_stream()
            resources.callback(stream.close)

            values, uploads, downloads = list(shared), [], []
            for position, wanted in buffers.items():
                buffer = device.allocate(wanted.nbytes, stream=stream)
                resources.callback(buffer.close, stream)
                values[position] = encode_address(pointer := int(buffer.handle))
                if wanted.is_input:
                    uploads.append((pinned_empty(wanted.nbytes, np.uint8), pointer))
                if wanted.is_output:
                    downloads.append((pinned_empty(wanted.nbytes, np.uint8), pointer))
            stream.sync()

            builder, handle = stream.create_graph_builder().begin_building(), int(stream.handle)
            resources.callback(builder.close)
            for staging, pointer in uploads:
                queue_copy(staging, pointer, handle, upload=True, blocking=False)
            Packet(function, shape, values).send(handle)
            for staging, pointer in downloads:
                queue_copy(staging, pointer, handle, upload=False, blocking=False)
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
