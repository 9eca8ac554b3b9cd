"""A machine's values, cut into tiles of some commits by some benchmarks.

Each tile is one data file, so a page loads only what it shows: a benchmark's page one row of tiles,
and a comparison two columns. A new commit changes only the last column.
"""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from asvgate.model.history import Floats, Series
from asvgate.output.console import printable
from asvgate.output.site.section import Machine, key_of

WIDTH = 128
"""The measured commits in a tile."""
_ROWS = 8
_DIGITS = 6
_LAST_EXACT_POWER = 22
_LONGEST_REASON = 200

Piece = dict[str, Any]


def row_of(series: Series) -> int:
    """The series' row of tiles. It depends on the name alone, so new benchmarks move nothing."""
    return zlib.crc32(series.case.benchmark["name"].encode(errors="replace")) % _ROWS


def tiles_of(machine: Machine) -> Iterator[tuple[str, dict[str, Piece]]]:
    """Each tile's name, and its piece of each series. Empty tiles too, since pages request them."""
    columns = np.array(machine.positions)
    rows: dict[int, list[Series]] = {}
    for series in machine.measured:
        rows.setdefault(row_of(series), []).append(series)
    for row, members in rows.items():
        pieces = {printable(key_of(series)): _pieces(series, columns) for series in members}
        for tile in range(-(-len(columns) // WIDTH)):
            yield f"{tile}-{row}", {key: own[tile] for key, own in pieces.items() if tile in own}


def rounded(values: Floats, digits: int = _DIGITS) -> Floats:
    """To so many significant digits, except that a whole number keeps all of its own."""
    known = np.isfinite(values) & (values != 0)
    places = digits - 1 - np.floor(np.log10(np.abs(np.where(known, values, 1))))
    scale = 10.0 ** places.clip(0, _LAST_EXACT_POWER)
    return np.where(places > _LAST_EXACT_POWER, values, np.round(values * scale) / scale)


def _pieces(series: Series, columns: np.ndarray) -> dict[int, Piece]:
    """The series' part of each tile. A list that holds only default values is left out."""
    at = np.searchsorted(columns, series.positions)
    lists = {
        "low": (rounded(series.lows), ~np.isnan(series.lows)),
        "high": (rounded(series.highs), ~np.isnan(series.highs)),
        "host": (host := rounded(series.host), host != 1),
        "stretch": (series.stretches, series.stretches != 0),
    }
    values, found = rounded(series.values), dict[int, Piece]()
    tiles, starts = np.unique(at // WIDTH, return_index=True)
    for tile, start, stop in zip(tiles.tolist(), starts, [*starts[1:], len(at)], strict=True):
        part = slice(start, stop)
        piece = found[tile] = {"value": values[part].tolist()}
        if at[stop - 1] - tile * WIDTH != stop - start - 1:
            piece["column"] = at[part].tolist()
        piece |= {key: own[part].tolist() for key, (own, told) in lists.items() if told[part].any()}
    notes = [(marker.position, str(marker.kind), marker.text) for marker in series.markers]
    notes += [(g.position, "failed" if g.failed else "skipped", g.reason) for g in series.gaps]
    for position, kind, text in notes:
        # A commit that was not measured is drawn at the next one that was.
        if (column := int(np.searchsorted(columns, position))) < len(columns):
            mark = column, kind, printable(text.partition("\n")[0][:_LONGEST_REASON])
            found.setdefault(column // WIDTH, {"value": []}).setdefault("marks", []).append(mark)
    return found
