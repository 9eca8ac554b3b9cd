"""Waiting for a lock on an open file or folder."""

import contextlib
import fcntl
import itertools
import time

from asvgate.model.progress import say
from asvgate.model.stopping import check_deadline

_POLL_SECONDS = 0.05


def acquire(descriptor: int, waiting: str) -> None:
    """Lock the descriptor exclusively. If another process holds the lock, print `waiting` once."""
    for attempt in itertools.count():
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        if not attempt:
            say(waiting)
        check_deadline()
        time.sleep(_POLL_SECONDS)
