"""Splits a module into the functions that it defines and the statements that run on import."""

import ast
import hashlib
import pickle
import re
import subprocess
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from asvgate.model.footprints import ANY, Function, ImportedName, Outline, Statement, StatementKind

_Def = ast.FunctionDef | ast.AsyncFunctionDef
_IN_ANOTHER_PYTHON = f"""
import pickle, sys
sys.path.append(sys.argv[1])
from {__name__} import outline_of
pickle.dump(outline_of(sys.stdin.buffer.read()), sys.stdout.buffer, 5)
"""
_FILE_NAME = re.compile(r"[\w.-]+\.\w+$")
_REFLECTION = {"globals", "vars", "locals", "eval", "exec", "__globals__", "f_globals"}
_DOCSTRING_READERS = {"__doc__", "getdoc", "lex", "yacc"}
"""The last two are PLY's, which takes a grammar from the docstrings of its caller's module."""
_WRAPPERS = {
    *("staticmethod", "classmethod", "property", "setter", "getter", "deleter", "abstractmethod"),
    *("cached_property", "cache", "lru_cache", "contextmanager", "asynccontextmanager", "wraps"),
    *("overload", "override", "final", "no_grad", "inference_mode", "enable_grad"),
}
"""Decorators that neither look at a signature nor register what they are given."""
_BUILT_IN = {
    *("bool", "bytes", "complex", "dict", "float", "frozenset", "int", "list", "object", "set"),
    *("str", "tuple", "abs", "all", "any", "enumerate", "isinstance", "hasattr", "len", "max"),
    "getattr",
    *("min", "range", "reversed", "round", "slice", "sorted", "sum", "zip"),
}
_PURE = _WRAPPERS | {
    *("sqrt", "log", "exp"),
    *("format", "join", "split", "strip", "lower", "upper", "replace", "keys", "values", "items"),
    *("TypeVar", "ParamSpec", "NewType", "namedtuple", "dataclass", "field", "auto", "unique"),
    *("runtime_checkable", "total_ordering", "partial", "getLogger", "Path", "dedent", "product"),
    *("array", "asarray", "tensor", "zeros", "ones", "arange", "dtype", "constexpr", "Config"),
    *("compile", "jit", "njit", "script", "export", "ignore", "unused", "vectorize", "guvectorize"),
    *("autotune", "heuristics", "kernel", "func", "constant"),
    *("parametrize", "param", "skip", "skipif", "xfail", "fixture", "parameterize"),
    *("skip_for_params", "skip_params_if", "skip_benchmark", "skip_benchmark_if", "timeout_at"),
}
"""Calls and decorators that have no side effects, by the last part of their dotted name."""
_STATEFUL = {
    *("iter", "enumerate", "filter", "map", "reversed", "zip"),
    *("chain", "count", "cycle", "islice", "product", "defaultdict"),
}


def outline_of(source: bytes) -> Outline | None:
    """Returns the module's outline, or None if this Python cannot parse it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        nodes = list(ast.walk(module))
        calls = (node for node in nodes if isinstance(node, ast.Call))
        handed = {_last_name(each) for call in calls for each in call.args}
        if any(map(_reads_docstrings, nodes)):
            _assign_docstrings(nodes)
        functions = tuple(_functions(module.body, "", handed))
        statements = tuple(_statements(module.body))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    exports = (
        node.value
        for statement in module.body
        if "__all__" in _targets(statement)
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    has_hooks = (
        any(
            each.name.endswith(".__init_subclass__") or "__subclasses__" in each.attributes
            for each in functions
        )
        or any("__subclasses__" in each.calls for each in statements)
        or any(
            word.arg == "metaclass" and _last_name(word.value) != "ABCMeta"
            for node in ast.walk(module)
            for word in (node.keywords if isinstance(node, ast.ClassDef) else ())
        )
    )
    return Outline(functions, statements, frozenset(exports), has_hooks)


def outline_by(python: str, source: bytes) -> Outline | None:
    """Runs `outline_of` in another Python, since a project may use newer syntax than ours."""
    command = [python, "-I", "-S", "-B", "-c", _IN_ANOTHER_PYTHON, str(Path(__file__).parents[3])]
    done = subprocess.run(command, input=source, capture_output=True)
    return None if done.returncode else pickle.loads(done.stdout)


def _functions(nodes: Iterable[ast.AST], scope: str, handed: set[str]) -> Iterator[Function]:
    """Yields the functions, and empties their bodies in the tree to leave what runs on import.

    Annotations are removed too, unless a decorator may read them or the function is passed to a
    call, which `handed` lists."""
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            node.body = _without_docstrings(node.body)
            yield from _functions(node.body, f"{scope}{node.name}.", handed)
        elif isinstance(node, _Def):
            yield _function(node, scope)
            node.body = [each for each in node.body[:1] if "__doc__" in _targets(each)]
            if node.name not in handed and all(
                _last_name(d) in _WRAPPERS for d in node.decorator_list
            ):
                node.returns = None
                for argument in ast.walk(node.args):
                    if isinstance(argument, ast.arg):
                        argument.annotation = None
        elif not isinstance(node, ast.expr):
            yield from _functions(ast.iter_child_nodes(node), scope, handed)


def _function(node: _Def, scope: str) -> Function:
    names, attributes = set[str](), set[str]()
    for each in ast.walk(node):
        if isinstance(each, _Def | ast.ClassDef):
            each.body = _without_docstrings(each.body)
    # An argument may name a fixture, and a wrapper may act on its annotation.
    arguments = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
    parts = [p for top in (*node.body, *arguments, node.returns) if top for p in ast.walk(top)]
    for each in parts:
        if isinstance(each, ast.Name):
            names.add(each.id)
        elif isinstance(each, ast.arg):
            names.add(each.arg)
        elif isinstance(each, ast.Attribute):
            attributes.add(each.attr)
        elif isinstance(each, ast.alias):
            attributes.add(each.name)
    names |= {ANY} if _REFLECTION & (names | attributes) else set()
    names |= _file_names(parts)
    digest = _digest(ast.dump(node))
    calls = (each for each in node.decorator_list if isinstance(each, ast.Call))
    given = (argument for each in calls if not _is_mark(each.func) for argument in each.args)
    extends = (str(a.value) if isinstance(a, ast.Constant) else _last_name(a) for a in given)
    return Function(
        scope + node.name,
        _lines(node),
        digest,
        frozenset(names),
        frozenset(attributes),
        frozenset(filter(None, extends)),
    )


def _is_mark(decorator: ast.expr) -> bool:
    """pytest's marks register nothing. Their strings name arguments, such as `size` or `N`."""
    return isinstance(decorator, ast.Attribute) and _last_name(decorator.value) == "mark"


def _statements(body: list[ast.stmt]) -> Iterator[Statement]:
    bindings, effects, defined = Counter[str](), 0, set[str]()
    for node in (part for each in _without_docstrings(body) for part in _parts(each)):
        inner = list(ast.walk(node))
        binds = _bound(node, defined)
        uses = {n.id for n in inner if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store)}
        uses |= {ANY} if _REFLECTION & uses else set()
        uses |= _file_names(inner)
        uses |= binds if isinstance(node, ast.AugAssign) else set()
        has_effect = _has_effect(node, defined)
        kind = StatementKind.OTHER
        if isinstance(node, ast.Import | ast.ImportFrom):
            kind = StatementKind.IMPORT
        elif isinstance(node, ast.ClassDef) and node.bases:
            kind = StatementKind.SUBCLASS
        # The same text means something else after other bindings, or other effects.
        place = sorted((name, bindings[name]) for name in {*binds, *uses, ANY} if bindings[name])
        is_ordered = has_effect or (
            kind is StatementKind.OTHER and uses and not isinstance(node, _Def)
        )
        digest = _digest(f"{ast.dump(node)} {place} {effects if is_ordered else ''}")
        label = ", ".join(sorted(binds - {ANY})[:2]) or f"line {node.lineno}"
        imports = tuple(_imports(node, is_certain=True))
        yield Statement(
            kind,
            _lines(node),
            digest,
            label,
            frozenset(binds),
            frozenset(uses),
            has_effect,
            imports,
            frozenset(map(_last_name, _called(node))),
            frozenset(map(ast.unparse, _bases(node))),
            _is_stateful(getattr(node, "value", None)),
        )
        bindings.update(binds)
        effects += has_effect
        defined |= binds if isinstance(node, _Def | ast.ClassDef) else set()


def _bases(node: ast.stmt) -> list[ast.AST]:
    classes = (each for each in ast.walk(node) if isinstance(each, ast.ClassDef))
    return [base for each in classes for base in (*each.bases, *each.keywords)]


def _file_names(nodes: Iterable[ast.AST]) -> set[str]:
    strings = (n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
    return {found[0] for each in strings if (found := _FILE_NAME.search(each[-200:]))}


def _parts(node: ast.stmt) -> Iterator[ast.stmt]:
    """Splits a statement into one for each name. Code under `if TYPE_CHECKING` is left out."""
    if isinstance(node, ast.Import):
        yield from (ast.copy_location(ast.Import([each]), node) for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        for each in node.names:
            yield ast.copy_location(ast.ImportFrom(node.module, [each], node.level), node)
    elif isinstance(node, ast.Assign) and (pairs := _assigned_in_pairs(node)):
        yield from (ast.copy_location(ast.Assign([name], value), node) for name, value in pairs)
    elif isinstance(node, ast.If) and _last_name(node.test) == "TYPE_CHECKING":
        yield from (part for each in node.orelse for part in _parts(each))
    else:
        yield node


def _assigned_in_pairs(node: ast.Assign) -> list[tuple[ast.expr, ast.expr]]:
    """Pairs each target with its value in an assignment such as `a, b = 1, 2`."""
    match node:
        case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if len(names) == len(values):
            has_star = any(isinstance(each, ast.Starred) for each in (*names, *values))
            return [] if has_star else list(zip(names, values, strict=True))
    return []


def _bound(node: ast.AST, defined: set[str]) -> set[str]:
    """The names that a node binds. `f.params = ...` binds `f`, if this module defines `f`."""
    if isinstance(node, _Def | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(node, ast.Name):
        return set() if isinstance(node.ctx, ast.Load) else {node.id}
    if _is_own_attribute(node, defined):
        return {_last_name(node.value)}  # type: ignore[attr-defined]
    return {name for each in ast.iter_child_nodes(node) for name in _bound(each, defined)}


def _has_effect(node: ast.stmt, defined: set[str]) -> bool:
    if "__all__" in _targets(node):
        return False
    if not all(map(_is_pure, _called(node))):
        return True
    for each in ast.walk(node):
        is_store = (
            isinstance(each, ast.Attribute | ast.Subscript) and type(each.ctx) is not ast.Load
        )
        if (
            (is_store and not _is_own_attribute(each, defined))
            or isinstance(each, ast.AugAssign | ast.Raise | ast.Assert | ast.With | ast.Expr)
            or (isinstance(each, ast.keyword) and each.arg == "autouse")
        ):
            return True
    return False


def _called(node: ast.stmt) -> Iterator[ast.expr]:
    for each in ast.walk(node):
        yield from (
            [each.func] if isinstance(each, ast.Call) else getattr(each, "decorator_list", [])
        )


def _is_pure(called: ast.expr) -> bool:
    """Whether a call is known to have no side effects. That includes every pytest mark."""
    called = called.func if isinstance(called, ast.Call) else called
    is_mark = isinstance(called, ast.Attribute) and _last_name(called.value) == "mark"
    return is_mark or _last_name(called) in _PURE or getattr(called, "id", "") in _BUILT_IN


def _is_stateful(value: ast.expr | None) -> bool:
    is_made = isinstance(value, ast.Call) and _last_name(value) in _STATEFUL
    return is_made or isinstance(value, ast.GeneratorExp)


def _is_own_attribute(node: ast.AST, defined: set[str]) -> bool:
    return (
        isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and isinstance(node.value, ast.Name)
        and node.value.id in defined
    )


def _imports(node: ast.AST, is_certain: bool) -> Iterator[ImportedName]:
    if isinstance(node, ast.Import):
        yield from (ImportedName(each.name, "", is_certain) for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        yield from (ImportedName(module, each.name, is_certain) for each in node.names)
    elif not isinstance(node, ast.expr):
        for each in ast.iter_child_nodes(node):
            yield from _imports(each, is_certain=False)


def _targets(node: ast.stmt) -> list[str]:
    targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
    return [each.id for each in targets if isinstance(each, ast.Name)]


def _last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _reads_docstrings(node: ast.AST) -> bool:
    is_read = isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
    return is_read and _last_name(node) in _DOCSTRING_READERS


def _assign_docstrings(nodes: Iterable[ast.AST]) -> None:
    """Rewrites each docstring as an assignment to `__doc__`, so that it counts as code."""
    for node in nodes:
        if isinstance(node, ast.Module | ast.ClassDef | _Def) and (text := ast.get_docstring(node)):
            assignment = ast.Assign([ast.Name("__doc__", ast.Store())], ast.Constant(text))
            node.body[0] = ast.copy_location(assignment, node.body[0])


def _without_docstrings(body: list[ast.stmt]) -> list[ast.stmt]:
    """Drops docstrings, `pass`, and strings that document the statement above them."""
    return [
        each
        for each in body
        if not isinstance(each, ast.Pass)
        and not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
    ]


def _lines(node: ast.stmt) -> tuple[int, int]:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return first, node.end_lineno or first


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
