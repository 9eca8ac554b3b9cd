"""The requests and replies between asvgate and a measured process, as lines of JSON.

A reply with only one part is a plain value. Any request may get `Failed` instead.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import protocol
from .protocol import Choice, Contents, Place, Sample, Traits

_TAG = "asvgate message"
VARIABLES_FILE = "ASVGATE_VARIABLES_FILE"
"""Holds the descriptor of a file, to which a process adds `[name, value]` when it sets one."""


class Preload(NamedTuple):
    """The first request to a new interpreter, which becomes a parent. Replies if it can fork."""

    runner: str
    place: Place
    modules: list[str]
    settings: dict[str, Any]
    """The runner's own."""
    cores: list[int]
    is_server: bool
    """The project has chosen forks, so they need not pass for new interpreters."""
    home: str
    """The side's own environment."""
    own_modules: list[str]
    """Those that the commit installed there."""
    checkout: str | None
    recorded: list[list[str]] | None = None
    """If it is to record footprints: the project's folders, with their names in the repository."""


class Fork(NamedTuple):
    """Comes with the worker's socket and its log. Replies with the worker's process id."""


class Reap(NamedTuple):
    """Replies with the exit status."""

    pid: int


class Discover(NamedTuple):
    pass


class Listed(NamedTuple):
    contents: Contents
    variables: list[tuple[str, str]]
    """The environment variables that importing the suite has set."""


class Share(NamedTuple):
    """Replies with the files that it wrote outside `cwd`."""

    name: str
    cwd: str


class Open(NamedTuple):
    choice: Choice
    cwd: str
    patience: float
    """The seconds after which its first call is interrupted; zero for never."""
    tuning_lock: str = ""
    """A file by which autotuners take turns, if the case is to be timed."""


class Opened(NamedTuple):
    traits: Traits
    has_context: bool
    """It uses CUDA, which makes a process costly to replace."""
    wall: float
    """The seconds of its first call."""


class Prepare(NamedTuple):
    """Replies with the seconds that it took."""


class Take(NamedTuple):
    times: int
    core: int | None = None
    is_pinned: bool = True
    """Whether the thread stays on `core`, or only starts there."""
    priming: int = 0
    """The number of untimed calls that come first."""


class Sampled(NamedTuple):
    sample: Sample
    wall: float
    waited: float
    """The seconds for which other work kept this thread off its core."""
    own_cpu: float
    other_cpu: float
    """Of its other threads and its children, since its last turn, less their idle polling."""

    @property
    def worked(self) -> float:
        return self.wall - self.waited


class Probe(NamedTuple):
    """Carry a request out, start to end, under a tracer or the recorder. Replies `Closed`."""

    request: Share | Open
    arguments: dict[str, Any]
    script: str = ""
    """Has a function like `Rehearsal.probe`. A recording worker needs none."""


class Close(NamedTuple):
    pass


class Closed(NamedTuple):
    strays: dict[str, str]
    """The files, by module, that may be the project's and are not from the side's own build."""
    has_context: bool
    probed: Any = None
    written: Sequence[str] = ()
    """The files that changed while the case was set up, and that it opened."""


class Failed(NamedTuple):
    reason: str
    cause: str
    """The name of a `Fault`."""
    at_import: bool = False
    on_device: bool = False


class Quit(NamedTuple):
    pass


_KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (*vars(protocol).values(), *globals().values())
    if isinstance(kind, type) and issubclass(kind, tuple)
}


def _tagged(value: Any) -> Any:
    if _KINDS.get(type(value).__name__) is type(value):
        return {_TAG: type(value).__name__, "fields": [_tagged(each) for each in value]}
    return [_tagged(each) for each in value] if isinstance(value, list) else value


def _untagged(table: dict[str, Any]) -> Any:
    return _KINDS[table[_TAG]](*table["fields"]) if _TAG in table else table


def _plain(value: Any) -> Any:
    return value.item() if getattr(value, "shape", None) == () else repr(value)


# Made once: between samples of a millisecond, the time that a message takes counts.
_ENCODER = json.JSONEncoder(default=_plain, skipkeys=True)
_DECODER = json.JSONDecoder(object_hook=_untagged)


def encode(message: Any) -> bytes:
    return _ENCODER.encode(_tagged(message)).encode() + b"\n"


def decode(line: bytes) -> Any:
    return _DECODER.decode(line.decode())
