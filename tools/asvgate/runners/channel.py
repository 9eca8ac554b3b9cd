"""A measured process's end of its socket to asvgate, which leaves stdout free for benchmarks."""

from __future__ import annotations

import array
import contextlib
import os
import socket
import sys
from typing import Any

from .messages import Quit, decode, encode


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self.socket = socket.socket(fileno=descriptor)
        self.descriptors = array.array("i")
        """The file descriptors that came with the last request."""
        self._owner = os.getpid()

    def receive(self) -> Any:
        line, self.descriptors = b"", array.array("i")
        while not line.endswith(b"\n"):
            more, extras, _, _ = self.socket.recvmsg(1 << 16, socket.CMSG_SPACE(16))
            if not more:
                return Quit()
            line += more
            for _, _, data in extras:
                self.descriptors.frombytes(data)
        return decode(line)

    def send(self, reply: Any) -> None:
        flush()
        if os.getpid() != self._owner:
            os._exit(0)  # A process that the benchmark forked must not answer for it.
        self.socket.sendall(encode(reply))


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
