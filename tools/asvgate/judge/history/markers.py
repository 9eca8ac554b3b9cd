"""What changed between two values of a series, other than the code."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from operator import attrgetter

import numpy as np

from asvgate.judge.history.readings import median
from asvgate.model.history import Floats, Integers, Marker, MarkerKind, Series
from asvgate.model.numbers import change
from asvgate.model.records import MEDIANS, SAMPLING, Measured
from asvgate.model.table import FileHead

_MANY_BATCHES, _STANDS_OUT = 10, 4


def conditions_of(head: FileHead, source: Measured | None) -> Mapping[str, str]:
    """Return a value's conditions. They include asv's machine fields, such as the kernel."""
    pooled = {SAMPLING: MEDIANS} if source and source.batch else {}
    return head.params | pooled | (source.conditions if source else {})


def condition_marker(
    position: int, old: Mapping[str, str], new: Mapping[str, str], together: bool
) -> Marker | None:
    changed = tuple(key for key in sorted(new) if key in old and _differ(key, old[key], new[key]))
    text = ", ".join(f"{key} {old[key]} to {new[key]}" for key in changed)
    # Within a batch only the commits differ, so whatever changed is theirs.
    suspects = () if together else changed
    return Marker(position, MarkerKind.CONDITIONS, text, suspects) if changed else None


def _differ(condition: str, old: str, new: str) -> bool:
    shorter, longer = sorted((old, new), key=len)
    # Plain asv stores Python's version without its last part.
    return old != new and not (condition == "python" and longer.startswith(f"{shorter}."))


def with_host(series: Series, host: Floats) -> Series:
    found = [*series.markers, *_host_markers(series.positions, host, series.criterion.threshold)]
    return replace(series, host=host, markers=tuple(sorted(found, key=attrgetter("position"))))


def _host_markers(positions: Integers, host: Floats, threshold: float) -> Iterator[Marker]:
    ratios = host[1:] / host[:-1]
    moves = np.abs(np.log(ratios))
    # If the host differs in every batch, only unusually large moves are marked.
    usual = median(moves[moves > 0]) if np.count_nonzero(moves) >= _MANY_BATCHES else 0
    at = np.flatnonzero(moves > max(np.log1p(threshold), _STANDS_OUT * usual))
    for position, ratio in zip(positions[at + 1].tolist(), ratios[at].tolist(), strict=True):
        text = f"going by the anchor, {change(ratio)} is the host's doing"
        yield Marker(position, MarkerKind.HOST, text)
