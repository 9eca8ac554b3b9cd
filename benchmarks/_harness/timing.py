"""Samplers that read the host's clock.

A sampler makes `number` calls and returns the total seconds. Those for GPU work start with one
untimed call, since another process may have had the GPU, and return with the GPU idle.
"""

import timeit
from collections.abc import Callable

Sampler = Callable[[int], float]
Call = Callable[[], object]

# The driver blocks once about a thousand launches are pending, and sooner with large ones.
BURST = 128


def repeated(call: Call) -> Sampler:
    """The host's time in `call`, which is warmed here. As in timeit, the collector is off."""
    call()
    return timeit.Timer(call).timeit


def enqueued(loop: Sampler, sync: Call, burst: int = BURST) -> Sampler:
    """The host's time to queue work. The queue is drained between bursts, untimed."""

    def sample(number: int) -> float:
        loop(1)
        sync()
        seconds = 0.0
        for done in range(0, number, burst):
            seconds += loop(min(burst, number - done))
            sync()
        return seconds

    sample(burst)
    return sample


def blocking(call: Call, wake: Call | None = None) -> Sampler:
    """The time of a call that waits for its own work. `wake` stands in for a long untimed one."""
    loop = repeated(call)

    def sample(number: int) -> float:
        (wake or call)()
        return loop(number)

    return sample


def completed(call: Call, sync: Call) -> Sampler:
    """Latency: the time from each call until its work has finished."""
    return blocking(lambda: (call(), sync()))


def queued(call: Call, sync: Call, depth: int) -> Sampler:
    """Throughput: the mean time of a call when `depth` of them share one timed sync.

    Whole bursts are run and then scaled to `number`, or the sync's share would vary with it.
    """
    loop = repeated(call)

    def burst() -> None:
        loop(depth)
        sync()

    timer = timeit.Timer(burst)

    def sample(number: int) -> float:
        call()
        sync()
        bursts = max(1, round(number / depth))
        return timer.timeit(bursts) * number / (bursts * depth)

    sync()
    return sample
