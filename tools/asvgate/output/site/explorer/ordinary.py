"""Recognises the result files that need no cleaning before asv reads them, which is nearly all.

These are copied without being parsed in full. Rewriting each would add half of asv's own time.
"""

import json
import math
import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from asvgate.store.documents import MAX_BYTES
from asvgate.store.writing import COLUMNS

LARGEST = 1e100
"""asv's step detector overflows on a value far past this."""

_Moment = Annotated[int, msgspec.Meta(ge=0, le=10**14)]
_Numbers = list[float | None] | None


class _StoredRow(msgspec.Struct, array_like=True, gc=False):
    """One benchmark, in the order of `COLUMNS`."""

    result: list[Annotated[float, msgspec.Meta(ge=-LARGEST, le=LARGEST)] | None] | None
    params: list[list[str]] | None = None
    version: str | None = None
    started_at: _Moment | None = None
    duration: float | None = None
    low: _Numbers = None
    high: _Numbers = None
    q25: _Numbers = None
    q75: _Numbers = None
    number: _Numbers = None
    repeat: _Numbers = None
    samples: list[_Numbers] | None = None
    profile: str | None = None

    def __post_init__(self) -> None:
        cases = math.prod(map(len, self.params)) if self.params else 1
        columns = self.result, self.low, self.high, self.q25, self.q75, self.number, self.repeat
        for cells in columns:
            if cells is not None and len(cells) != cases:
                raise ValueError("a column has not one entry a case")


class OrdinaryFile(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[2]
    commit_hash: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]+\Z")]
    env_name: Annotated[str, msgspec.Meta(min_length=1)]
    date: _Moment
    params: dict[str, str]
    python: str
    requirements: dict[str, str | None]
    env_vars: dict[str, str]
    result_columns: tuple[str, ...]
    results: dict[str, _StoredRow]
    durations: dict[str, float] = {}


_DECODER = msgspec.json.Decoder(OrdinaryFile)
_UNDRAWN = COLUMNS[COLUMNS.index("stats_q_25") :]
_UNDRAWN_TITLES = re.compile("".join(rf',\s*"{title}"' for title in _UNDRAWN).encode())


def without_undrawn_columns(content: bytes) -> bytes:
    """Drop the titles of the last columns, which the explorer does not use.

    asv reads each file three times, and passes over the cells that have no title.
    """
    return _UNDRAWN_TITLES.sub(b"", content, count=1)


def read_ordinary(path: Path) -> tuple[OrdinaryFile, bytes] | None:
    """The parsed file and its bytes, or None if it is unusual and needs the full parser."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return None
        content = path.read_bytes()
        # asv writes these bare, which is not JSON. An infinite result is then past `LARGEST`.
        found = _DECODER.decode(content.replace(b"NaN", b"0").replace(b"Infinity", b"1e300"))
    except (OSError, ValueError):
        return None
    is_at_home = found.params.get("machine") == path.parent.name
    is_intact = json.dumps(found.env_name).encode() in content
    is_usual = found.result_columns == COLUMNS and content.isascii()
    return (found, content) if is_at_home and is_intact and is_usual else None
