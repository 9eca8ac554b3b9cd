"""Splits a series into stretches, within which values can be compared with each other."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from asvgate.model.cases import Case
from asvgate.model.history import Floats, Integers, Marker, MarkerKind
from asvgate.model.machines import names_model
from asvgate.model.settings import Break
from asvgate.model.table import UNVERSIONED, Column


def declared_breaks(breaks: Sequence[tuple[int, Break]], machine: str, case: str) -> list[Marker]:
    return [
        Marker(position, MarkerKind.BREAK, entry.reason)
        for position, entry in breaks
        if re.search(entry.bench, case)
        and (entry.machine is None or names_model(entry.machine, machine))
    ]


def methods_of(case: Case, table: Floats, units: Integers) -> dict[str, Floats]:
    """For each way in which the benchmark has changed, number the values by their variant."""
    methods = {"the benchmark's unit changed": units.astype(float)}
    versions = table[:, Column.VERSION]
    methods["the benchmark's version changed"] = _filled(versions, versions != UNVERSIONED)
    # asv keeps a benchmark's version when its fixed loop count is edited.
    if isinstance(fixed := case.benchmark.get("number"), int) and fixed > 0:
        loops = table[:, Column.NUMBER]
        methods["the benchmark's loop count changed"] = _filled(1.0 * (loops == fixed), loops > 0)
    return {text: method for text, method in methods.items() if (method != method[:1]).any()}


def stretches_of(
    positions: Integers, declared: Sequence[Marker], methods: Mapping[str, Floats]
) -> tuple[Integers, list[Marker]]:
    if not declared and not methods:
        return np.zeros(len(positions), dtype=np.int64), []
    markers = list(declared)
    stretches = np.searchsorted(sorted(m.position for m in declared), positions, side="right")
    for text, method in methods.items():
        changed = positions[1:][np.diff(method) != 0].tolist()
        markers += [Marker(position, MarkerKind.BREAK, text) for position in changed]
        stretches = stretches * len(positions) + np.unique(method, return_inverse=True)[1]
    return np.unique(stretches, return_inverse=True)[1], markers


def _filled(values: Floats, known: np.ndarray) -> Floats:
    """Fill each unknown entry from the next known one, or from the last if none follows."""
    at = np.flatnonzero(known)
    if len(at) in (0, len(values)):
        return np.where(known, values, 0.0)
    return np.asarray(values[at.take(np.searchsorted(at, np.arange(len(values))), mode="clip")])
