"""Times as `do_bench` and `do_bench_cudagraph` do, but a few milliseconds at a time.

Triton's functions are too slow for alternating samples: each call estimates and warms up again.
"""

from __future__ import annotations

import contextlib
import random
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import triton.testing

from .protocol import Body, RunLength, Sample, Traits

_FEWEST_FOR_A_LEAD_IN = 4
_LONGEST_GRAPH_SECONDS = 0.01
_ESTIMATES, _REPLAYS = 5, 10
"""These are the counts that `do_bench_cudagraph` uses."""


class Call(NamedTuple):
    """The arguments of a script's call of either function, under Triton's names."""

    fn: Callable[[], Any]
    rep: float
    grad_to_none: Any
    quantiles: Any
    return_mode: str
    warmup: float | None = None
    """None for `do_bench_cudagraph`, which has no such argument."""

    def answer(self, milliseconds: Callable[[int], float]) -> Any:
        """Returns made-up times in Triton's format. `milliseconds` gives each by its index."""
        figures = [milliseconds(at) for at in range(self.figures)]
        is_list = self.return_mode == "all" if self.quantiles is None else len(figures) > 1
        return figures if is_list else figures[0]

    @property
    def figures(self) -> int:
        return 1 if self.quantiles is None else len(self.quantiles)

    def statistic(self, figure: int | None, times: list[float]) -> float:
        """Reduces times as the script asked. With no `figure`, takes the most central quantile."""
        if self.quantiles is not None:
            central = min(self.quantiles, key=lambda each: abs(each - 0.5))
            quantile = central if figure is None else self.quantiles[figure]
            return float(triton.testing._quantile(times, [quantile])[0])
        ways: dict[str, Any] = {"min": min, "max": max, "mean": statistics.fmean}
        return float(ways.get(self.return_mode, statistics.median)(times))

    def clear_gradients(self) -> None:
        for tensor in () if self.grad_to_none is None else self.grad_to_none:
            tensor.grad = None


@contextlib.contextmanager
def timed(
    call: Call, figure: int | None = None, conversion: tuple[float, int] = (1.0, 1)
) -> Iterator[Body]:
    """Sets the call up for sampling. `figure` is the index of the quantile that is reported."""
    if call.warmup is not None:
        yield _Flushed(call, figure, conversion)
        return
    device = triton.runtime.driver.active.get_device_interface()
    device.synchronize()  # The script may still be filling its inputs, on its own stream.
    with device.stream(device.Stream()):
        yield _Replayed(call, figure, conversion)


class _ByEvents:
    """Measures the time between two events on the device, and not the host's time."""

    traits: Traits

    def __init__(self, call: Call, figure: int | None) -> None:
        self._call, self._figure = call, figure
        self._driver = triton.runtime.driver.active
        self._device = self._driver.get_device_interface()
        call.fn()  # The first call compiles, and may autotune.
        self._device.synchronize()

    def prepare(self) -> None:
        pass

    def call(self, around: Callable[[], Any], number: int = 1) -> Any:
        self._reset()
        self._device.synchronize()
        with around():
            result = self._call.fn()
        self._device.synchronize()
        return result

    def _reset(self) -> None:
        self._call.clear_gradients()

    def _timings(self, work: Callable[[], Any], count: int) -> list[float]:
        """Returns `count` times in seconds. All work is queued before waiting for the device."""
        new = self._device.Event
        events = [(new(enable_timing=True), new(enable_timing=True)) for _ in range(count)]
        for start, end in events:
            self._reset()
            start.record()
            work()
            end.record()
        self._device.synchronize()
        return [start.elapsed_time(end) / 1000 for start, end in events]

    def _sample(self, timings: list[float], number: int = 1) -> Sample:
        value = self._call.statistic(self._figure, timings) / number
        if not value > 0:
            raise ValueError(f"the device's events gave a time of {value} s, which is not positive")
        return Sample([value], number, number * len(timings), sum(timings))


class _Flushed(_ByEvents):
    """Times as `do_bench` does: each call alone, after flushing the L2 cache."""

    def __init__(self, call: Call, figure: int | None, conversion: tuple[float, int]) -> None:
        super().__init__(call, figure)
        self._cache = self._driver.get_empty_cache_for_benchmark()
        self._lots = random.Random(0)  # Both sides draw the same.
        # `rep` limits wall-clock time, most of which may be spent flushing.
        run = RunLength((call.warmup or 0) / 1000, timings=sys.maxsize, max_time=call.rep / 1000)
        self.traits = Traits("device", run=run, looped=False, conversion=conversion)

    def sample(self, count: int) -> Sample:
        if count >= _FEWEST_FOR_A_LEAD_IN:
            # Untimed calls let the host get ahead of the device, as in do_bench's long loop. Their
            # number varies, or a slow call that comes in cycles could be one of them every time.
            for _ in range(self._lots.randint(1, 2)):
                self._reset()
                self._call.fn()
        return self._sample(self._timings(self._call.fn, count))

    def _reset(self) -> None:
        super()._reset()
        self._driver.clear_cache(self._cache)


class _Replayed(_ByEvents):
    """Times as `do_bench_cudagraph` does: by replaying a graph of many calls, with a warm cache."""

    def __init__(self, call: Call, figure: int | None, conversion: tuple[float, int]) -> None:
        super().__init__(call, figure)
        for tensor in () if call.grad_to_none is None else call.grad_to_none:
            tensor.detach_().requires_grad_(True)
        # Take the minimum, because other workers use the device while cases are being opened.
        estimate = max(min(self._timings(call.fn, _ESTIMATES)), 1e-6)
        self._number = max(int(min(call.rep / 1000, _LONGEST_GRAPH_SECONDS) / estimate), 1)
        self._graph = self._device.CUDAGraph()
        with self._device.graph(self._graph):
            for _ in range(self._number):
                self._reset()
                call.fn()
        replays = round(_REPLAYS * max(call.rep / 1000 / _LONGEST_GRAPH_SECONDS, 1))
        run = RunLength(timings=replays, max_time=_REPLAYS * max(call.rep / 1000, estimate))
        self.traits = Traits("device", run=run, looped=False, conversion=conversion)

    def sample(self, count: int) -> Sample:
        # An untimed replay keeps the switch from the other side's process out of the first timing.
        self._graph.replay()
        return self._sample(self._timings(self._graph.replay, count), self._number)
