"""Finds where a script calls `do_bench`, and names the call in a way that survives edits."""

from __future__ import annotations

import ast
import functools
import inspect
import linecache
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from .scripts import statements_of

_TUNER = re.compile(r"(?i)autotun|_inductor|(^|[._])tun(e|er|ing)")
_DOTTED_NAME = re.compile(r"[\w.]+")
_LOOPS = (ast.For, ast.comprehension)


class CallSite:
    """The stack between a script's top level and one of its calls."""

    def __init__(self, frame: FrameType, script: Path | None) -> None:
        frames = [each for each, _ in traceback.walk_stack(frame)]
        tops = (at for at, each in enumerate(frames) if each.f_code.co_name == "<module>")
        self._frames = frames[next(tops, len(frames)) :: -1]
        self._file = str(script)

    @property
    def is_a_tuners(self) -> bool:
        """Whether the call comes from an autotuner, which times configurations with `do_bench`."""
        others = (each for each in self._frames if each.f_code.co_filename != self._file)
        names = (f"{each.f_globals.get('__name__')}.{each.f_code.co_name}" for each in others)
        return any(map(_TUNER.search, names))

    @property
    def is_an_imports(self) -> bool:
        """Whether the call comes from the top level of another script, which this one imports."""
        file = self._frames[0].f_code.co_filename
        return file != self._file and not file.startswith(str(Path(__file__).parent))

    @property
    def is_in_a_context(self) -> bool:
        """Whether the call is inside a `with` or a `try` with `finally`, like `torch.no_grad()`."""
        nodes = (node for frame in self._frames for node in _around(frame))
        return any(isinstance(n, ast.With) or getattr(n, "finalbody", None) for n in nodes)

    @property
    def source(self) -> str:
        """The source of the statement that makes the call."""
        frame = self._frames[-1]
        statements = [node for node in _around(frame) if isinstance(node, ast.stmt)]
        text = "".join(linecache.getlines(frame.f_code.co_filename))
        return (ast.get_source_segment(text, statements[-1]) if statements else None) or ""

    @property
    def variables(self) -> str:
        """The enclosing loops' variables and script functions' arguments, as `n=8, mode='a'`."""
        found = {}
        for frame in self._frames:
            is_scripts = frame.f_code.co_filename == self._file
            names = list(inspect.getargs(frame.f_code).args) * is_scripts
            loops = (node for node in _around(frame) if isinstance(node, _LOOPS))
            targets = (node for loop in loops for node in ast.walk(loop.target))
            names += [node.id for node in targets if isinstance(node, ast.Name)]
            values = frame.f_locals
            found.update({name: spelt(values[name]) for name in names if name in values})
        return ", ".join(f"{name}={text}" for name, text in found.items() if text)


def spelt(value: Any) -> str:
    """The `repr` of a simple value. It is empty for data such as a tensor, which may be random."""
    if isinstance(value, (tuple, list)):
        return repr(value) if all(map(spelt, value)) else ""
    is_plain = value is None or isinstance(value, (int, float, str))
    return repr(value) if is_plain or type(value).__name__ == "dtype" else ""


def name_of(function: Any) -> str:
    """Returns a function's name. A lambda is named after the function that it calls."""
    while isinstance(function, functools.partial):
        function = function.func
    name: str = getattr(function, "__name__", type(function).__name__)
    if name != "<lambda>":
        return name
    code = function.__code__
    lambdas = (n for n in _nodes(code.co_filename, code.co_firstlineno) if type(n) is ast.Lambda)
    calls = (node for each in lambdas for node in ast.walk(each) if isinstance(node, ast.Call))
    return next(filter(_DOTTED_NAME.fullmatch, (ast.unparse(c.func) for c in calls)), "lambda")


def _around(frame: FrameType) -> list[ast.AST]:
    return _nodes(frame.f_code.co_filename, frame.f_lineno)


@functools.cache
def _nodes(file: str, line: int) -> list[ast.AST]:
    """Returns the syntax nodes that span the line, the outermost first."""

    def within(node: Any) -> Iterator[ast.AST]:
        if not hasattr(node, "lineno") or node.lineno <= line <= node.end_lineno:
            yield node
            for child in ast.iter_child_nodes(node):
                yield from within(child)

    return [node for statement in statements_of(Path(file)) for node in within(statement)]
