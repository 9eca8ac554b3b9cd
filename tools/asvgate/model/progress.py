"""Progress messages from long work. They are shown only inside a `listening` block."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar


class Listener:
    """Receives progress messages. This base class ignores them; the command line's prints them."""

    is_verbose = False

    def say(self, message: str, style: str) -> None:
        pass

    def detail(self, message: str) -> None:
        pass

    def progress(
        self, title: str, total: int, announce: bool
    ) -> AbstractContextManager[Callable[[], None]]:
        return nullcontext(lambda: None)


_LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def say(message: str, style: str = "") -> None:
    """Tell the user what is going on."""
    _listener().say(message, style)


def detail(message: str) -> None:
    """Report something that only `--verbose` shows, such as a build's log."""
    _listener().detail(message)


def is_verbose() -> bool:
    return _listener().is_verbose


def progress(
    title: str, total: int, *, announce: bool = True
) -> AbstractContextManager[Callable[[], None]]:
    """Yields the function to call after each of `total` steps."""
    return _listener().progress(title, total, announce)


def _listener() -> Listener:
    return _LISTENER.get() or Listener()
