"""Matches the cases that pytest names by position, as `backend0`, between two commits.

While a list of parameters keeps its length, a position means the same on both. Where the length
differs, values are matched by their type and attributes.
"""

from __future__ import annotations

import hashlib
import re
import types
from collections.abc import Iterable
from typing import Any

from .protocol import Skip

_DEEPEST = 3
_MOST_ITEMS = 100


def fingerprints(items: Iterable[Any]) -> dict[str, dict[str, str]]:
    """Returns a digest of the value behind each positional id, by argument and id."""
    found: dict[str, dict[str, str]] = {}
    for callspec in filter(None, (getattr(item, "callspec", None) for item in items)):
        for argument, value in callspec.params.items():
            named = re.search(rf"(?:^|-)({re.escape(argument)}\d+)(?:-|$)", callspec.id)
            if named and named[1] not in found.setdefault(argument, {}):
                digest = hashlib.sha256(ascii(_description(value, 0)).encode()).hexdigest()
                found[argument][named[1]] = digest[:16]
    return found


def translated(
    case_id: str, theirs: dict[str, dict[str, str]], ours: dict[str, dict[str, str]]
) -> str:
    """Translates `case_id` from the side with the fingerprints `theirs` into this side's id."""
    words = case_id.split("-")
    for argument in theirs.keys() & ours.keys():
        listed, own = theirs[argument], ours[argument]
        if len(listed) != len(own):
            words = [_counterpart(word, listed, own) if word in listed else word for word in words]
    return "-".join(words)


def _counterpart(word: str, listed: dict[str, str], own: dict[str, str]) -> str:
    twins, matches = ([n for n in side if side[n] == listed[word]] for side in (listed, own))
    if len(twins) == len(matches):
        return matches[twins.index(word)]
    # The case is known to be missing here only if the other side has all of our values.
    if matches or not set(own.values()) <= set(listed.values()):
        raise Skip(
            f"pytest names it by position, but the list has {len(own)} values here and "
            f"{len(listed)} on the other side, and they cannot be matched. Give them `ids`.",
            "UNMATCHED_PARAMETERS",
        )
    raise Skip("it does not have these parameters", "UNKNOWN_PARAMETERS")


def _description(value: Any, depth: int) -> Any:
    """Describes a value as plain data that is the same in every process."""
    kind = type(value).__qualname__
    if isinstance(value, (str, bytes, int, float, complex, range, type(None))):
        return value
    if isinstance(value, (type, types.FunctionType, types.ModuleType, types.BuiltinFunctionType)):
        return getattr(value, "__qualname__", value.__name__)
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return kind, str(value.shape), str(value.dtype)  # Its content may be random.
    if depth == _DEEPEST:
        return kind
    if isinstance(value, (list, tuple)):
        return kind, len(value), [_description(each, depth + 1) for each in value[:_MOST_ITEMS]]
    if isinstance(value, (set, frozenset)):
        return kind, sorted(ascii(_description(each, depth + 1)) for each in value)
    if not isinstance(value, dict):
        slots = (name for cls in type(value).__mro__ for name in getattr(cls, "__slots__", ()))
        value = {**{n: getattr(value, n, None) for n in slots}, **getattr(value, "__dict__", {})}
    items = list(value.items())[:_MOST_ITEMS]
    return kind, [[_description(part, depth + 1) for part in item] for item in items]
