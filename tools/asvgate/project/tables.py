"""Builds frozen dataclasses from TOML, naming the key that does not fit."""

import dataclasses
import datetime
import difflib
import re
import tomllib
import typing
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def from_toml(kind: type[T], text: str) -> T:
    """Parse the text into a `kind`. Raises ValueError, naming the key and what is wrong with it."""
    try:
        table = _by_field(kind, tomllib.loads(text))
        return msgspec.convert(table, kind, builtin_types=(datetime.date,))
    except RecursionError:
        raise ValueError("its brackets are nested too deeply") from None
    except msgspec.ValidationError as error:
        cause, _, path = str(error).removesuffix("`").partition(" - at `$.")
        place = re.sub(r"^(\w+?)_?\[(\d+)\]\.?", lambda m: _nth(m[1], int(m[2])), path)
        raise ValueError(f"{place.rstrip(': ')}: {cause}" if place else cause) from None


def _by_field(kind: Any, table: dict[str, Any], place: str = "") -> dict[str, Any]:
    """Rename the keys to their fields, and reject unknown keys, which msgspec would ignore."""
    fields = {
        field.name.rstrip("_"): field
        for field in dataclasses.fields(kind)
        if field.metadata.get("is_key", True)
    }
    for key, value in table.items():
        if key not in fields:
            near = difflib.get_close_matches(key.lower(), fields, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"known: {', '.join(fields)}"
            raise ValueError(f"{place}unknown key {key!r}; {hint}")
        for entry in filter(dataclasses.is_dataclass, typing.get_args(fields[key].type)):
            if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
                raise ValueError(f"{key} must be written as [[{key}]] tables")
            table[key] = [_by_field(entry, each, _nth(key, at)) for at, each in enumerate(value)]
    return {fields[key].name: value for key, value in table.items()}


def _nth(key: str, index: int) -> str:
    return f"[[{key}]] number {index + 1}: "
