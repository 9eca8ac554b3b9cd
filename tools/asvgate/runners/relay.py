"""Workers hand the turn to each other, which is much quicker than being told of each one."""

from __future__ import annotations

import contextlib
import os
import socket
from collections.abc import Generator, Sequence

from .messages import Take


def my_turns(request: Take, descriptors: Sequence[int]) -> Generator[None, None, None]:
    """The turn runs down the line of workers and back. It stops early if one of them does."""
    with contextlib.ExitStack() as closing:
        ends: list[socket.socket | None] = []
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
            ends.append(end := closing.enter_context(socket.socket(fileno=descriptor)))
            end.settimeout(None)  # Whatever default the suite has set.
            closing.callback(_hang_up, end)
        giver, taker, *_ = [None] * request.leads + ends + [None]
        # In an empty turn before and after, all wait for those that are busy with messages.
        for turn in range(-1, request.turns + 1):
            giver, taker = taker, giver
            try:
                if giver and not giver.recv(1):
                    return
            except OSError:
                return
            if 0 <= turn < request.turns:
                yield
            with contextlib.suppress(OSError):
                if taker:
                    taker.send(b".")


def _hang_up(end: socket.socket) -> None:
    """Closing would not do, where the case has forked a child that also holds the socket."""
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
