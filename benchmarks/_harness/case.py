"""Turns a generator that yields a sampler into an asv benchmark with a `sampling` hook."""

import functools
import itertools
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, TypeVar

from asv_runner.benchmarks.mark import SkipNotImplemented

from .timing import Sampler

# Part of every case's version. Raise it when a change to this package alters how all are measured.
HARNESS_VERSION = 1

_SAMPLE_SECONDS = 0.002
_CASE_SECONDS = 0.25
_SAMPLES = range(3, 21)
_MAX_NUMBER = 10**7

T = TypeVar("T")
PerCase: TypeAlias = T | Callable[..., T]  # one value for all, or a function of the parameters
Body = Callable[..., Iterator[Sampler]]


class Chart(TypedDict):
    """How a report should set cases side by side."""

    title: str
    kind: Literal["bars", "lines"]
    x: str
    series: str | None
    y: Literal["time", "rate", "throughput"]
    baseline: str | None
    label: NotRequired[str]
    meanings: NotRequired[dict[str, str]]


def case(
    pretty_name: str,
    *,
    version: int,
    params: Mapping[str, Sequence[object]] | None = None,
    bytes_moved: PerCase[int | None] = None,
    items: PerCase[int | None] = None,
    pull_request: PerCase[bool] = False,
    peer: PerCase[str | None] = None,
    cache_resident: PerCase[bool] = False,
    chart: Chart | None = None,
) -> Callable[[Body], Callable[..., dict[str, Any]]]:
    """Declare a `track_` method. Its body sets up, yields a sampler, then checks the outputs."""
    axes = {name: list(values) for name, values in (params or {}).items()}

    def expand(declared: object) -> object:
        if not callable(declared):
            return declared
        values = list(itertools.starmap(declared, itertools.product(*axes.values())))
        return values[0] if len(set(values)) == 1 else values

    def decorate(body: Body) -> Callable[..., dict[str, Any]]:
        sampling = functools.partial(_sampling, contextmanager(body))

        @functools.wraps(body)
        def track(*arguments: object) -> dict[str, Any]:
            try:
                with sampling(*arguments) as sample:
                    return measure(sample)
            except SkipNotImplemented as reason:
                print(f"skipped: {reason}")  # asv keeps a case's output, but not this message
                raise

        vars(track).update(
            sampling=sampling,
            pretty_name=pretty_name,
            version=f"{HARNESS_VERSION}.{version}",
            unit="seconds",
            rounds=1,
            params=list(axes.values()),
            param_names=list(axes),
            bytes_moved=expand(bytes_moved),
            items=expand(items),
            pull_request=expand(pull_request),
            peer=expand(peer),
            cache_resident=expand(cache_resident),
            chart=chart,
        )
        return track

    return decorate


def calibrate(sample: Sampler) -> int:
    """How many calls take about 2 ms."""
    number = 1
    while (seconds := sample(number)) < _SAMPLE_SECONDS / 2 and number < _MAX_NUMBER:
        # A reading under one clock tick is zero, and says only that `number` is far too small.
        number = math.ceil(number * (min(100, _SAMPLE_SECONDS / seconds) if seconds > 0 else 100))
    return number


def measure(sample: Sampler) -> dict[str, Any]:
    """Seconds per call, as asv wants them: up to 20 samples, for about a quarter of a second."""
    number = calibrate(sample)
    deadline = time.monotonic() + _CASE_SECONDS
    samples: list[float] = []
    while len(samples) < _SAMPLES[0] or (
        len(samples) < _SAMPLES[-1] and time.monotonic() < deadline
    ):
        samples.append(sample(number) / number)
    if not all(0 < seconds < math.inf for seconds in samples):
        raise ValueError(f"samples must be finite and above zero, unlike {samples}")
    return {"samples": samples, "number": number}


@contextmanager
def _sampling(
    body: Callable[..., AbstractContextManager[Sampler]], *arguments: object
) -> Iterator[Sampler]:
    # The caller's `sample` outlives the block, so it must not be what keeps the operands alive.
    held: list[Sampler] = []
    try:
        with body(*arguments) as sampler:
            held.append(sampler)
            del sampler
            yield lambda number: held[0](number)
    finally:
        held.clear()
        torch = sys.modules.get("torch")
        if torch is not None and torch.cuda.is_initialized():
            torch.cuda.empty_cache()
