"""The `asvgate` command.

It sets its signal handlers before the slow imports, so that an early Ctrl-C prints no traceback.
"""

import gc
import os
import signal
import sys

from asvgate.model.stopping import Stopped

_SECONDS_TO_CLEAN_UP = 5


class _Stop:
    """Raises `Stopped` at the first signal, so that workers are ended and reports are written."""

    status = 0

    def __call__(self, number: int, frame: object) -> None:
        if self.status:
            return
        self.status = 128 + number
        # The exception is lost if it is raised in a finaliser, and a library may swallow it or be
        # slow to end. The alarm ends the process in any case.
        sys.unraisablehook = lambda _: None
        signal.signal(signal.SIGALRM, lambda *_: os._exit(self.status))
        signal.alarm(_SECONDS_TO_CLEAN_UP)
        raise Stopped(signal.Signals(number).name, self.status)


def main() -> None:
    stop = _Stop()
    # Windows has neither SIGHUP nor an alarm, and `execute` refuses to work there.
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if hasattr(signal, "SIGHUP") else ()
    for number in numbers:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        from asvgate.cli.application import execute

        execute(sys.argv[1:], lambda: bool(stop.status))
    finally:
        gc.freeze()  # Or Python spends a quarter of a second on collecting what it has imported.
        if stop.status:
            sys.exit(stop.status)
