"""Lists the files of a suite that is not asv's, and gives its benchmarks names and versions."""

from __future__ import annotations

import hashlib
import inspect
import os
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .protocol import Place


class SuiteFiles:
    def __init__(self, place: Place, settings: dict[str, Any]) -> None:
        self.suite = Path(place.suite)
        self.root = [self.suite, *self.suite.parents][settings["depth"]]
        """The folder from which the project's own developers would run the tool."""
        # An editable install or `python -m` puts it on their path. Coming last, it shadows nothing.
        sys.path.append(str(self.root))
        self.arguments: list[str] = settings["arguments"]
        self.named = sorted({p for each in settings["files"] for p in self.suite.glob(each)})

    def files(self) -> Iterator[Path]:
        """Yields the suite's Python files, except those in hidden folders."""
        for folder, inner, names in os.walk(self.suite):
            inner[:] = sorted(name for name in inner if name[0] != ".")
            yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))

    def dotted(self, file: Path) -> str:
        return ".".join(file.relative_to(self.suite).with_suffix("").parts)

    def file_of(self, benchmark: str) -> Path:
        """Finds a benchmark's file, whose dotted name is the start of the benchmark's name."""
        files = (
            f
            for f in self.named or self.files()
            if f"{benchmark}.".startswith(f"{self.dotted(f)}.")
        )
        return max(files, key=lambda file: len(str(file)))

    def entry(self, name: str, runner: str, sources: Sequence[Any]) -> dict[str, Any]:
        """Makes an entry for benchmarks.json. As in asv, the version is a hash of the source."""
        code = "\n\n".join(filter(None, map(self.source, sources)))
        version = hashlib.sha256(code.encode(errors="replace")).hexdigest()
        kind = {"type": "time", "unit": "seconds", "params": [], "param_names": []}
        return {"name": name, "runner": runner, "code": code, "version": version, **kind}

    def source(self, function: Any) -> str:
        """Returns a function's source, unless it is in the built package, which is under test."""
        if isinstance(function, str):
            return function
        try:
            # In a side's tree, the built files are links that lead out of it.
            file = Path(inspect.getfile(inspect.unwrap(function))).resolve()
            is_suites = self.root in file.parents
            return textwrap.dedent(inspect.getsource(function)).strip() if is_suites else ""
        except (OSError, TypeError):
            return ""
