"""Other tools' results as asv readings."""

import gzip
import zlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from asvgate.model.masking import environment_masker
from asvgate.model.results import Reading
from asvgate.project.files import decode
from asvgate.store.documents import MAX_BYTES, parse_document, read_bounded
from asvgate.store.importing import pyperf_json, pytest_json
from asvgate.store.importing.imported import Imported

__all__ = ["TOOLS", "Imported", "read_foreign"]

TOOLS = (pyperf_json.TOOL, pytest_json.TOOL)
"""An imported benchmark's version is the name of its tool."""


def read_foreign(path: Path, suite: str) -> list[Imported]:
    """Read a file that pyperf or pytest-benchmark wrote. Raises ValueError with the cause.

    `suite` is the benchmarks' folder in the repository.
    """
    document = parse_document(_text(path))
    if "benchmarks" not in document:
        raise ValueError('it has no "benchmarks", so neither pyperf nor pytest-benchmark wrote it')
    if "machine_info" in document:
        return _masked(pytest_json.convert(document, suite))
    return _masked(pyperf_json.convert(document))


def _masked(found: list[Imported]) -> list[Imported]:
    """Mask the names as a live run of the suite would. A case has at most one parameter."""
    masker, axes = environment_masker(), defaultdict[str, list[str]](list)
    for each in found:
        axes[each.reading.benchmark] += each.reading.params
    names = dict(zip(axes, masker.names(list(axes)), strict=True))
    values = {n: dict(zip(axis, masker.names(axis), strict=True)) for n, axis in axes.items()}

    def renamed(reading: Reading) -> Reading:
        params = tuple(values[reading.benchmark][each] for each in reading.params)
        return reading._replace(benchmark=names[reading.benchmark], params=params)

    return [replace(each, reading=renamed(each.reading)) for each in found]


def _text(path: Path) -> str:
    if path.suffix != ".gz":
        return read_bounded(path)
    try:
        with gzip.open(path) as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(str(error)) from None
    if len(data) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES:,} bytes")
    return decode(data)
