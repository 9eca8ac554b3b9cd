"""Speeds up importing asv_runner, which otherwise reads every installed distribution's metadata."""

from __future__ import annotations

import contextlib
import importlib.metadata
import sys
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def found_by_name() -> Iterator[None]:
    """Lists only the distributions named `asv_bench*`, which are the plugins that it looks for."""

    def plugins() -> list[importlib.metadata.PathDistribution]:
        folders = (path for entry in sys.path for path in Path(entry).glob("asv_bench*-info"))
        return [importlib.metadata.PathDistribution(folder) for folder in folders]

    names = vars(importlib.metadata)
    every, names["distributions"] = names["distributions"], plugins
    try:
        yield
    finally:
        names["distributions"] = every
