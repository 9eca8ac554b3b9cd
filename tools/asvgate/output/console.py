"""Prints all of asvgate's output. Text from the code under test never acts as a control code."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TextIO

from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from asvgate.model.credentials import without_credentials
from asvgate.model.progress import Listener

_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_LOG_WIDTH = 200
_SECONDS_BETWEEN_LINES = 10
_SHARE_BEFORE_ESTIMATING = 0.2


def printable(text: str) -> str:
    """Spell out escape codes and other control characters; newlines and tabs stay."""
    text = without_credentials(text)
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def defuse(text: str) -> str:
    """Break the two forms that a GitHub runner obeys in a log: `::cmd::` and `##[cmd]`."""
    return re.sub(r"(?m)^(\s*)::", r"\1\\::", text).replace("##[", "##\\[")


def show(content: RenderableType, *, stderr: bool = False, wrap: bool = False) -> None:
    """Print to stdout, which holds results, or to stderr, which holds everything else."""
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    with console.capture() as capture:
        console.print(
            printable(content) if isinstance(content, str) else content, soft_wrap=not wrap
        )
    write(sys.stderr if stderr else sys.stdout, defuse(capture.get()))


def write(stream: TextIO, text: str) -> None:
    """Write the text without failing on a narrow encoding or a closed pipe (`| head`)."""
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class ConsoleListener(Listener):
    """Prints progress messages on stderr."""

    def __init__(self, verbose: bool = False) -> None:
        self.is_verbose = verbose

    def say(self, message: str, style: str) -> None:
        tell(message, style)

    def detail(self, message: str) -> None:
        if self.is_verbose:
            tell(message, "dim")

    def progress(
        self, title: str, total: int, announce: bool
    ) -> AbstractContextManager[Callable[[], None]]:
        return _progress(title, total, announce)


def tell(message: str, style: str = "") -> None:
    show(Text(printable(message), style=style), stderr=True)


@contextmanager
def _progress(title: str, total: int, announce: bool) -> Iterator[Callable[[], None]]:
    """A bar on a terminal, and sparse lines in a log."""
    title = printable(title)
    if sys.stderr.isatty():
        label = TextColumn("{task.description}", markup=False)
        columns = (label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        # Redraw only between steps: a refresh thread would run while a sample is being taken.
        bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
        with bar:
            task = bar.add_task(title, total=total)
            bar.refresh()
            yield lambda: bar.update(task, advance=1, refresh=True)
        return
    if announce:
        tell(title)
    began = last = time.monotonic()
    done = 0

    def advance() -> None:
        nonlocal began, done, last
        done, now = done + 1, time.monotonic()
        if done == 1:
            # The first step includes building and starting, so the pace is measured from its end.
            began = now
        elif now - last >= _SECONDS_BETWEEN_LINES and done < total:
            last, left = now, (now - began) / (done - 1) * (total - done)
            steady = done >= total * _SHARE_BEFORE_ESTIMATING
            tell(f"  {done}/{total}" + f", about {left:.0f} s left" * steady)

    yield advance
