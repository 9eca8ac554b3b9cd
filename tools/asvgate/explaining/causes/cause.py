"""What every kind of tracing ends in: something that a call now does, and where."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from asvgate.explaining.traces import TracedFunction
from asvgate.model.numbers import quantity

_ANONYMOUS = re.compile(r"(\.<locals>)?\.<(lambda|listcomp|setcomp|dictcomp|genexpr)>$")


@dataclass(frozen=True)
class Origin:
    function: str
    file: str
    line: int
    in_repository: bool

    def __str__(self) -> str:
        return f"{self.function} ({self.file}:{self.line})"


@dataclass(frozen=True)
class Cause:
    key: str
    """Has no figures, so that cases of other sizes share it."""
    clause: str
    """Follows "Each call now"."""
    origin: Origin | None = None
    names_origin: bool = False
    """The clause does."""
    remark: str = ""
    """A sentence to follow it."""

    def __str__(self) -> str:
        is_wanted = self.origin and not self.names_origin
        return f"{self.clause}, from {self.origin}" if is_wanted else self.clause


def is_anonymous(name: str) -> bool:
    return bool(_ANONYMOUS.search(name))


def is_import(name: str) -> bool:
    return name.endswith(".<module>")


def enclosing(name: str) -> str:
    """The function that a comprehension or a lambda is written in."""
    while "<locals>" in name and is_anonymous(name):
        name = _ANONYMOUS.sub("", name)
    return name


def origin_in(name: str, function: TracedFunction, lines: Collection[int] = ()) -> Origin | None:
    """At the first new one of `lines`, or else their first; with none, at the function's edit."""
    if function.file is None or function.line is None:
        return None
    new = [each.number for each in function.source if each.is_new and each.text[:1] not in "#"]
    line = next(iter([at for at in lines if at in new] or lines or new), function.line)
    return Origin(enclosing(name), function.file, line, function.in_repository)


def more(added: float, noun: str, plural: str = "") -> str:
    """`100 more times`, `1 fewer kernel`."""
    size = abs(added)
    figure = f"{size:,.0f}" if size >= 100 else f"{size:.3g}"
    word = noun if figure == "1" else plural or f"{noun}s"
    return f"{figure} {'more' if added > 0 else 'fewer'} {word}"


def amount(added: float, unit: str) -> str:
    """`480 µs more`, `4 MiB less`."""
    return f"{quantity(abs(added), unit)} {'more' if added > 0 else 'less'}"
