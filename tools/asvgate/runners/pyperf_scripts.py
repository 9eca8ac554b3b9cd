"""Finds the files of a pyperf suite that its developers would run as scripts.

Most scripts create pyperf's `Runner` themselves. Others get it from a shared module, or start the
project's own runner, which loads the benchmarks. Such a shared module is not counted as a script.
"""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterable
from pathlib import Path

from .scripts import imported_by, is_test, statements_of
from .suite_files import SuiteFiles

_MAKES_A_RUNNER = re.compile(rb"(?s)\bpyperf\b.*\bRunner\(")
_TIMING = {"bench_func", "bench_time_func", "bench_async_func", "bench_command", "timeit"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def scripts(suite: SuiteFiles) -> list[Path]:
    found = set(filter(_makes_a_runner, files := list(suite.files())))
    for file in [each for each in files if each not in found and not is_test(each)]:
        called = _called(statements_of(file))
        for module in filter(_makes_a_runner, imported_by(file, suite)):
            starters, statements = _starters(module), statements_of(module)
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
    """Returns the module's functions and classes that create a `Runner`, directly or not."""
    defined = (each for each in statements_of(module) if isinstance(each, _DEFINITIONS))
    calls, found = {each.name: _called([each]) for each in defined}, {"Runner"}
    for _ in calls:
        found |= {name for name in calls if calls[name] & found}
    return found & calls.keys()


def _called(statements: Iterable[ast.stmt]) -> set[str]:
    calls = (node for each in statements for node in ast.walk(each) if isinstance(node, ast.Call))
    return {getattr(call.func, "id", None) or getattr(call.func, "attr", "") for call in calls}
