"""Which files of a pyperf suite its developers would run.

Most make pyperf's `Runner` themselves. Others get it from a module that they share, or only launch
a runner of the project's own, which then loads the benchmarks. That module is no script.
"""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .suite_files import SuiteFiles

_MAKES_A_RUNNER = re.compile(rb"(?s)\bpyperf\b.*\bRunner\(")
_TEST = re.compile(r"test_.*|.*_test|conftest|__init__")
_TIMING = {"bench_func", "bench_time_func", "bench_async_func", "bench_command", "timeit"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def scripts(suite: SuiteFiles) -> list[Path]:
    found = set(filter(_makes_a_runner, files := list(suite.files())))
    for file in [each for each in files if each not in found and not _TEST.fullmatch(each.stem)]:
        called = _called(_statements(file))
        for module in filter(_makes_a_runner, _imported(file, suite)):
            starters, statements = _starters(module), _statements(module)
            if called & (starters | _TIMING):
                found.add(file)
                alone = _called(each for each in statements if not isinstance(each, _DEFINITIONS))
                adds_more = alone & ((starters - called) | _TIMING) or (
                    "Runner" in alone and _called(statements) & _TIMING
                )
                found -= set() if adds_more else {module}
    return [file for file in files if file in found]


@functools.lru_cache(None)
def _makes_a_runner(file: Path) -> bool:
    return bool(_MAKES_A_RUNNER.search(file.read_bytes()))


def _starters(module: Path) -> set[str]:
    """Its functions and classes that make a `Runner`, themselves or through one another."""
    defined = (each for each in _statements(module) if isinstance(each, _DEFINITIONS))
    calls, found = {each.name: _called([each]) for each in defined}, {"Runner"}
    for _ in calls:
        found |= {name for name in calls if calls[name] & found}
    return found & calls.keys()


def _imported(file: Path, suite: SuiteFiles) -> Iterator[Path]:
    """The project's files. A suite may put its neighbour on the path, to share a runner."""
    names = []
    for node in (node for each in _statements(file) for node in ast.walk(each)):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module or ''}.{each.name}" for each in node.names]
            names += filter(None, [node.module])
        elif isinstance(node, ast.Import):
            names += [each.name for each in node.names]
    neighbours = suite.suite.parent.iterdir() if suite.suite != suite.root else ()
    for folder in (file.parent, suite.suite, suite.root, *neighbours):
        for path in (folder.joinpath(*name.split(".")) for name in names):
            yield from filter(Path.is_file, (Path(f"{path}.py"), path / "__init__.py"))


def _called(statements: Iterable[ast.stmt]) -> set[str]:
    calls = (node for each in statements for node in ast.walk(each) if isinstance(node, ast.Call))
    return {getattr(call.func, "id", None) or getattr(call.func, "attr", "") for call in calls}


@functools.lru_cache(None)
def _statements(file: Path) -> list[ast.stmt]:
    try:
        return ast.parse(file.read_bytes()).body
    except (SyntaxError, ValueError):
        return []
