"""Ends work early, at a deadline or a signal, in a way that lets it report what it knows."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from asvgate.model.errors import CannotMeasure, Exit, UsageError

_DEADLINE: ContextVar[float] = ContextVar("deadline", default=math.inf)
_AT_THE_DEADLINE = "the deadline"


class Stopped(SystemExit):
    """Stops the run. Like Ctrl-C, it is not caught by `except Exception`."""

    def __init__(self, cause: str, status: int) -> None:
        super().__init__(status)
        self.cause = cause


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """Make `check_deadline` raise `Stopped` inside the block, once `seconds` have passed."""
    if seconds is not None and not seconds > 0:
        raise UsageError(f"--deadline must be a number of seconds above zero, not {seconds:g}.")
    token = _DEADLINE.set(time.monotonic() + (seconds or math.inf))
    try:
        yield
    except Stopped as stop:
        if stop.cause != _AT_THE_DEADLINE:
            raise
        raise CannotMeasure(
            f"The deadline of {seconds:g} s came before any case was measured. Raise --deadline."
        ) from None
    finally:
        _DEADLINE.reset(token)


def check_deadline() -> None:
    """Raise `Stopped` if the deadline has passed. Every wait for another process calls this."""
    if time.monotonic() > _DEADLINE.get():
        raise Stopped(_AT_THE_DEADLINE, Exit.UNMEASURED)
