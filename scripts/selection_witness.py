"""Runs in a measured process, and tells what one call of a case does. It uses no footprint."""

import contextlib
import cProfile
import functools
import hashlib
import random
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

_MOST_VALUES = 2000
_PLAIN = (bool, int, float, str, type(None))


def probe(run: Callable[[Callable[[Any], None]], None], roots: dict[str, str]) -> dict[str, Any]:
    """`roots` has the project's folders, with their names in the repository."""
    values, results, profile = list[str](), [], cProfile.Profile()

    @functools.cache
    def name_of(file: str) -> str:
        return next((roots[r] + file[len(r) :] for r in roots if file.startswith(r)), "")

    def watch(frame: FrameType, event: str, argument: Any) -> Any:
        frame.f_trace_lines = False
        if event == "return":
            values.append(f"{frame.f_code.co_name} {_plain([argument, *frame.f_locals.values()])}")
        return watch if len(values) < _MOST_VALUES and name_of(frame.f_code.co_filename) else None

    def hold(body: Any) -> None:
        sys.settrace(watch)
        results.append(body.call(contextlib.nullcontext))
        sys.settrace(None)

    random.seed(0)
    for module, seed in (("numpy.random", "seed"), ("torch", "manual_seed")):
        if module in sys.modules:
            getattr(sys.modules[module], seed)(0)
    profile.runcall(run, hold)
    entries: list[Any] = profile.getstats()
    own = [each for each in entries if name_of(getattr(each.code, "co_filename", ""))]
    calls = [
        f"{each.code.co_qualname} {each.callcount} {_plain(each.code.co_consts[1:])} "
        f"{sorted((getattr(c.code, 'co_name', c.code), c.callcount) for c in each.calls or ())}"
        for each in own
    ]
    parts = {"calls": sorted(calls), "values": sorted(values), "result": results}
    digests = {n: hashlib.sha256(ascii(each).encode()).hexdigest() for n, each in parts.items()}
    ran = {(name_of(each.code.co_filename), each.code.co_qualname) for each in own}
    return {"digests": digests, "ran": [list(each) for each in ran]}


def _plain(values: Any) -> list[Any]:
    return [each if type(each) in _PLAIN else type(each).__name__ for each in values]
