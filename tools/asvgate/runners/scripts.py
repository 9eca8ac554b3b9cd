"""Helpers for suites made of scripts, whose benchmarks can be listed only by running them."""

from __future__ import annotations

import ast
import functools
import itertools
import json
import os
import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .suite_files import SuiteFiles


class Script:
    """A file that is run as `python FILE ARGUMENTS` would run it, from the project's root."""

    def __init__(self, path: Path, suite: SuiteFiles, arguments: Sequence[str] = ()) -> None:
        self.path, self.name, self._root = path, suite.dotted(path), suite.root
        self._arguments = [*suite.arguments, *arguments]

    def preload(self) -> None:
        """Runs the imports at the top of the script, and nothing after them."""
        self._enter()
        body = ast.parse(self.path.read_bytes()).body
        has_docstring = isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
        imports = itertools.takewhile(
            lambda s: isinstance(s, (ast.Import, ast.ImportFrom)), body[has_docstring:]
        )
        exec(compile(ast.Module(list(imports), []), str(self.path), "exec"), {})

    def run(self) -> None:
        self._enter()
        try:
            runpy.run_path(str(self.path), run_name="__main__")
        except SystemExit as stop:
            if stop.code:
                raise

    def _enter(self) -> None:
        os.chdir(self._root)
        sys.argv = [str(self.path), *self._arguments]
        sys.path.insert(0, str(self.path.parent))


def reported_by_a_fork(work: Callable[[Callable[[Any], None]], None]) -> tuple[list[Any], bool]:
    """Runs `work` in a fork, since a script expects a process of its own. `work` is given a
    function to report data with. Returns the data, and whether the fork ended without an error."""
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        status = 1
        try:
            with os.fdopen(writing, "w", buffering=1) as pipe:
                work(lambda data: print(json.dumps(data), file=pipe))
            status = 0
        finally:
            os._exit(status)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        reported = [json.loads(line) for line in pipe]
    return reported, not os.waitpid(pid, 0)[1]


def is_test(file: Path) -> bool:
    """Whether the file is a test, a `conftest.py` or an `__init__.py`, and so not a script."""
    stem = file.stem
    return stem.startswith("test_") or stem.endswith("_test") or stem in ("conftest", "__init__")


def imported_by(file: Path, suite: SuiteFiles) -> Iterator[Path]:
    """Yields the project's files that `file` imports, also from folders next to the suite."""
    names = []
    for node in (node for each in statements_of(file) for node in ast.walk(each)):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module or ''}.{each.name}" for each in node.names]
            names += filter(None, [node.module])
        elif isinstance(node, ast.Import):
            names += [each.name for each in node.names]
    neighbours = suite.suite.parent.iterdir() if suite.suite != suite.root else ()
    for folder in (file.parent, suite.suite, suite.root, *neighbours):
        for path in (folder.joinpath(*name.split(".")) for name in names):
            yield from filter(Path.is_file, (Path(f"{path}.py"), path / "__init__.py"))


@functools.lru_cache(None)
def statements_of(file: Path) -> list[ast.stmt]:
    try:
        return ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return []
