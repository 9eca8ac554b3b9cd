"""JSON from files that may be damaged, hand-edited or huge."""

import contextlib
import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from asvgate.project.files import read_text

MAX_BYTES = 64 << 20
MAX_DEPTH = 64

_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
_WORDS = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "a boolean"}

T = TypeVar("T")


def read_document(path: Path) -> dict[str, Any]:
    """Read a JSON object from a file. Every failure raises ValueError with the cause."""
    return parse_document(read_bounded(path))


def read_bounded(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("it is not a regular file")
        return read_text(path, MAX_BYTES)
    except OSError as error:
        raise ValueError(error.strerror) from None


def parse_document(text: str) -> dict[str, Any]:
    if _is_too_deep(text):
        raise ValueError(_TOO_DEEP)
    try:
        document = _loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise ValueError(_diagnose(text, error)) from None
    return expect(document, dict, "its content")


def _loads(text: str) -> Any:
    """Try msgspec, which is faster. Only `json` accepts the NaN and Infinity that asv writes."""
    if "NaN" not in text:
        with contextlib.suppress(ValueError):
            return msgspec.json.decode(text)
    return json.loads(text)


def expect(value: Any, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        found = "missing" if value is None else f"{value!r:.40}"
        raise ValueError(f"{what} should be {_WORDS[kind]}, and is {found}")
    return value


def number(value: Any, what: str) -> float | None:
    """Check that the value is a number or null. As in asv, NaN and infinity count as numbers."""
    if value is None or type(value) is float:
        return value
    if isinstance(value, int) and value.bit_length() < 1024:
        return float(value)
    raise ValueError(f"{what} should be a number, and is {value!r:.40}")


def _is_too_deep(text: str) -> bool:
    brackets = text.encode(errors="replace").translate(_SQUARE, _NOT_BRACKETS)
    for _ in range(MAX_DEPTH):
        if b"[]" not in brackets:
            return False
        brackets = brackets.replace(b"[]", b"")
    return b"[]" in brackets


def _diagnose(text: str, error: json.JSONDecodeError) -> str:
    if not text.strip():
        return "it is empty"
    if re.search(r"(?m)^<{7}( |$)", text):
        return "it holds git conflict markers"
    if text.startswith("version https://git-lfs"):
        return "it is a Git LFS pointer; run `git lfs pull`"
    if error.msg.startswith("Unterminated") or not text.rstrip().endswith(("}", "]")):
        return f"it is cut short, or is not JSON (line {error.lineno}, column {error.colno})"
    return f"it is not JSON: {error}"
