"""The functions in a file of Python, so that two versions can be compared function by function."""

import ast
import functools
import importlib.util
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from asvgate.explaining.traces import SourceLine

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LAMBDA = "<lambda>"


@dataclass(frozen=True)
class Span:
    name: str
    first: int
    last: int
    node: ast.AST

    @functools.cached_property
    def meaning(self) -> str:
        """Without layout, comments or docstrings."""
        return ast.dump(_WithoutDocstrings().visit(self.node))


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


class Module:
    """Source that this Python cannot read has no functions, and `is_known` is false."""

    def __init__(self, source: bytes) -> None:
        self.source = source

    @functools.cached_property
    def _parsed(self) -> tuple[list[str], list[Span]]:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.source)
            lines = importlib.util.decode_source(self.source).split("\n")
        except (SyntaxError, ValueError, RecursionError):
            return [], []
        return lines, [Span("<module>", 1, len(lines), tree), *_spans(tree, "")]

    @property
    def is_known(self) -> bool:
        return bool(self._parsed[1])

    def around(self, line: int) -> Span | None:
        """The innermost function that holds the line, or else the whole module."""
        return next((s for s in reversed(self._parsed[1]) if s.first <= line <= s.last), None)

    def defining(self, name: str, line: int) -> Span | None:
        """The function of this qualified name that starts on the line.

        A lambda in a function's body is part of that function. One in a decorator, a default or a
        table stands for itself, since an edit next to it does not change it.
        """
        span = self.around(line)
        if span and name.rpartition(".")[2] == _LAMBDA and not name.startswith(f"{span.name}.<"):
            return next((each for each in self.named(_LAMBDA) if each.first == line), None)
        return span

    def named(self, name: str) -> list[Span]:
        if name == _LAMBDA and self.is_known:
            nodes = (n for n in ast.walk(self._parsed[1][0].node) if isinstance(n, ast.Lambda))
            return [Span(name, node.lineno, node.end_lineno or node.lineno, node) for node in nodes]
        return [span for span in self._parsed[1] if span.name == name]

    def text(self, line: int) -> str:
        return "".join(self._parsed[0][line - 1 : line]).strip()

    def compare(self, span: Span, other: "Module | None") -> tuple[bool, tuple[SourceLine, ...]]:
        """Whether `other` has this function differently or not at all, and the function's lines."""
        numbers = range(span.first, span.last + 1)
        if other is None or other.source == self.source or not other.is_known:
            return False, tuple(SourceLine(at, self.text(at)) for at in numbers)
        namesakes = other.named(span.name)
        changed = all(each.meaning != span.meaning for each in namesakes)
        old = {other.text(at) for each in namesakes for at in range(each.first, each.last + 1)}
        lines = ((at, self.text(at)) for at in numbers)
        return changed, tuple(
            SourceLine(at, text, changed and text not in old) for at, text in lines
        )


def _spans(parent: ast.AST, prefix: str) -> Iterator[Span]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _FUNCTIONS):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            yield Span(prefix + node.name, first, node.end_lineno or first, node)
            yield from _spans(node, f"{prefix}{node.name}.<locals>.")
        elif isinstance(node, ast.ClassDef):
            yield from _spans(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _spans(node, prefix)
