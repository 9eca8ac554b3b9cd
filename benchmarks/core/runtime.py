"""Devices, streams and events."""

from collections.abc import Iterator
from functools import partial

from .._harness.gpu import Gpu
from .._harness.needs import verify
from .._harness.timing import Sampler, blocking, enqueued, repeated
from . import core_case


class Device:
    @core_case(
        "cuda.core: device",
        version=1,
        params={"call": ["current", "set_current", "context", "property"]},
    )
    def track_call(self, name: str) -> Iterator[Sampler]:
        with Gpu() as gpu:
            device = gpu.device
            calls = {
                "current": gpu.core.Device,
                "set_current": device.set_current,
                "context": lambda: device.context,
                "property": lambda: device.properties.multiprocessor_count,
            }
            yield repeated(calls[name])
            verify(gpu.core.Device().device_id == 0, "device 0 to be current")


class Stream:
    @core_case(
        "cuda.core: stream", version=1, params={"call": ["create and close", "sync", "wait"]}
    )
    def track_call(self, name: str) -> Iterator[Sampler]:
        """The stream is idle, and the event that it waits for has happened."""
        with Gpu() as gpu:
            stream, create = gpu.stream, gpu.device.create_stream
            event = gpu.own(stream.record())
            stream.sync()
            if name == "wait":
                yield enqueued(repeated(partial(stream.wait, event)), stream.sync)
            else:
                yield blocking(stream.sync if name == "sync" else lambda: create().close())


class Event:
    @core_case(
        "cuda.core: event",
        version=1,
        params={"call": ["create and close", "record", "query", "sync"]},
    )
    def track_call(self, name: str) -> Iterator[Sampler]:
        """The event is untimed, and has happened when it is queried or waited for."""
        with Gpu() as gpu:
            stream, create = gpu.stream, gpu.device.create_event
            event = gpu.own(stream.record())
            stream.sync()
            calls = {
                "create and close": lambda: create().close(),
                "query": lambda: event.is_done,
                "sync": event.sync,
            }
            if name == "record":
                yield enqueued(repeated(partial(stream.record, event)), stream.sync)
            else:
                yield repeated(calls[name])
            verify(event.is_done, "the event to have happened")
