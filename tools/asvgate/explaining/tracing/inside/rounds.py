"""Calls the timed body under an instrument, and gives what one call costs, several times over.

The scatter between these rounds is how noise is later told from a difference.
"""

from __future__ import annotations

import contextlib
import math
import time
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    Table = dict[tuple[Any, ...], list[float]]

_FEWEST_ROUNDS, _ENOUGH_ROUNDS, _MOST_ROUNDS = 3, 9, 60
_PARTS = 4
"""Single calls make for shorter rounds, which fit between a busy host's interruptions."""
_SHORT_SECONDS = 0.05


class Instrument(Protocol):
    def __enter__(self) -> object: ...

    def __exit__(self, *error: object) -> None: ...

    def take(self) -> Table:
        """The totals since the last time, a count first in each row."""


def add(table: Table, key: tuple[Any, ...], *figures: float) -> None:
    row = table.setdefault(key, [0.0] * len(figures))
    for position, figure in enumerate(figures):
        row[position] += figure


def call_untraced(subject: Any, number: int) -> None:
    """`number` is for a sampler; any other body is called once."""
    subject.call(contextlib.nullcontext, *[number] * (subject.traits.kind == "hook"))


def take_rounds(subject: Any, instrument: Instrument, number: int, seconds: float) -> list[Table]:
    """Rounds of up to `number` calls, for about `seconds`, or longer for the first few."""
    started = time.monotonic()
    rounds: list[Table] = []
    calls = max(1, number // _PARTS)
    shared = _short_sample(subject, instrument, number) if subject.traits.kind == "hook" else None
    while len(rounds) < _MOST_ROUNDS:
        began = time.monotonic()
        if shared is None:
            # The first round sets the length of all, so that each weighs the same in a mean.
            deadline = math.inf if rounds else began + seconds / _ENOUGH_ROUNDS
            calls = _call_for(subject, instrument, calls, deadline)
        else:
            subject.call(lambda: instrument, 2 * number)
            calls = number
        totals = {k: _beyond(row, (shared or {}).get(k)) for k, row in instrument.take().items()}
        rounds.append({key: [x / calls for x in row] for key, row in totals.items() if any(row)})
        now = time.monotonic()
        allowed = seconds * (_FEWEST_ROUNDS if len(rounds) < _FEWEST_ROUNDS else 1)
        if now - started + (now - began) > allowed:
            break
    return rounds


def _call_for(subject: Any, instrument: Instrument, number: int, deadline: float) -> int:
    """A setup between calls can take far longer than they do."""
    for calls in range(1, number + 1):
        subject.call(lambda: instrument)
        if time.monotonic() > deadline:
            return calls
    return number


def _beyond(long: list[float], short: list[float] | None) -> list[float]:
    """Where the count grew, the rest goes by it: a difference of times has the noise of both."""
    if short is None:
        return long
    if long[0] > short[0]:
        return [long[0] - short[0], *(x * (long[0] - short[0]) / long[0] for x in long[1:])]
    return [max(0.0, more - less) for more, less in zip(long, short)]


def _short_sample(subject: Any, instrument: Instrument, number: int) -> Table:
    """A sampler makes untimed calls of its own, which a sample of twice the length has too.

    In their difference its loop has no calls, and the time of whatever the profiler cannot see.
    """
    tables: dict[float, Table] = {}
    while len(tables) < _FEWEST_ROUNDS and sum(tables) < _SHORT_SECONDS:
        began = time.perf_counter()
        subject.call(lambda: instrument, number)
        elapsed = time.perf_counter() - began
        tables[elapsed] = instrument.take()
    return tables[min(tables)]
