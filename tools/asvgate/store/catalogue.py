"""Reads and writes benchmarks.json, which lists the benchmarks of a results folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from asvgate.model.masking import environment_masker
from asvgate.project.files import write_atomically
from asvgate.store.documents import expect, read_document
from asvgate.store.parsing import parameter_axes

FILE_NAME = "benchmarks.json"
RETIRED = "retired"
"""This key is true in the entry of a benchmark that the branch's suite has dropped."""

Catalogue = Mapping[str, Mapping[str, Any]]
"""Each benchmark's entry, by name."""


def read_catalogue(results_dir: Path) -> Catalogue | None:
    """Read benchmarks.json, or return None if there is none. Raises ValueError with the cause."""
    path = results_dir / FILE_NAME
    if not path.exists():
        return None
    document = read_document(path)
    if (version := document.pop("version", None)) not in (1, 2):
        raise ValueError(f'"version" is {version!r:.40}; asv\'s formats for it are 1 and 2')
    catalogue, masker = {}, environment_masker()
    for name, found in zip(masker.names(list(document)), document.values(), strict=True):
        entry = expect(found, dict, f"the entry of {name}") | {"name": name}
        if not entry.get("unit"):
            entry.pop("unit", None)
        if entry.get("version") is not None:
            entry["version"] = str(entry["version"])
        catalogue[name] = masker.entry(
            entry | {"params": parameter_axes(name, entry.get("params"))}
        )
    return catalogue


def write_catalogue(results_dir: Path, catalogue: Catalogue) -> None:
    """Write benchmarks.json in asv's layout, so that switching tools makes no diff in git."""
    text = json.dumps({**catalogue, "version": 2}, indent=4, sort_keys=True)
    write_atomically(results_dir / FILE_NAME, text)
