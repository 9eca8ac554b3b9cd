"""A digest of how each benchmark measures: its body and all of the suite's code that it reaches.

Layout, comments, docstrings, annotations and declarations such as parameters are left out, and so
is whatever differs between Python versions. Run this file to record new versions.
"""

import ast
import functools
import hashlib
import importlib
import json
import sys
from pathlib import Path

SUITE = Path(__file__).parents[2] / "benchmarks"
RECORD = Path(__file__).with_name("methods.json")

_NOT_METHOD = {"annotation", "returns", "ctx", "kind", "type_comment"}


def digests(suite):
    """Benchmark name -> digest, for the package in the folder `suite`."""
    parse = functools.cache(lambda path: ast.parse(path.read_text()))
    harness = suite / "_harness" / "case.py"
    found = {}
    for path in sorted(suite.rglob("*.py")):
        module = ".".join(path.relative_to(suite).with_suffix("").parts)
        for owner in (node for node in parse(path).body if isinstance(node, ast.ClassDef)):
            for method in owner.body:
                if isinstance(method, ast.FunctionDef) and method.name.startswith("track_"):
                    reached = {}
                    _follow(method.body, path, parse, reached)
                    _follow([ast.Name("measure"), ast.Name("_sampling")], harness, parse, reached)
                    parts = [_plain(method.args), _plain(method.body), *sorted(reached.values())]
                    digest = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
                    found[f"{module}.{owner.name}.{method.name}"] = digest
    return found


def _follow(nodes, path, parse, reached):
    """Add to `reached` the top-level definitions that `nodes` use, here or through imports."""
    for name in _names(nodes):
        head, _, attribute = name.partition(".")
        for node in parse(path).body:
            if isinstance(node, ast.ImportFrom) and node.level:
                for alias in node.names:
                    if (alias.asname or alias.name) == head:
                        home = path.parents[node.level - 1].joinpath(
                            *(node.module or "").split(".")
                        )
                        if (home / f"{alias.name}.py").exists():
                            source, wanted = home / f"{alias.name}.py", attribute
                        else:
                            source = (
                                home / "__init__.py" if home.is_dir() else home.with_suffix(".py")
                            )
                            wanted = alias.name
                        _follow([ast.Name(wanted)], source, parse, reached)
            elif head in _defines(node) and (path, node.lineno) not in reached:
                reached[path, node.lineno] = json.dumps(_plain(node))
                _follow([node], path, parse, reached)


def _names(node):
    if isinstance(node, list):
        return {name for item in node for name in _names(item)}
    if isinstance(node, ast.Name):
        return {node.id}
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return {f"{node.value.id}.{node.attr}"}
    return _names([value for _, value in _fields(node)]) if isinstance(node, ast.AST) else set()


def _defines(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Assign):
        return _names(node.targets)
    return _names(node.target) if isinstance(node, ast.AnnAssign) else set()


def _fields(node):
    return [
        (k, v) for k, v in ast.iter_fields(node) if k not in _NOT_METHOD and v not in (None, [])
    ]


def _plain(node):
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.JoinedStr):  # Python 3.12 leaves empty pieces in these
        return _plain([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.AST):
        return [type(node).__name__, {key: _plain(value) for key, value in _fields(node)}]
    return repr(node)


def _is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def current():
    """Benchmark name -> [version, digest]."""
    found = {}
    for name, digest in digests(SUITE).items():
        module, owner, method = name.rsplit(".", 2)
        owner = getattr(importlib.import_module(f"benchmarks.{module}"), owner)
        found[name] = [getattr(owner, method).version, digest]
    return found


def changed_in_secret(recorded, found):
    """The benchmarks whose method differs from the record under the same version."""
    return [
        name
        for name, (version, digest) in found.items()
        if name in recorded and recorded[name][0] == version and recorded[name][1] != digest
    ]


def main():
    sys.path.insert(0, str(SUITE.parent))
    found = current()
    names = changed_in_secret(json.loads(RECORD.read_text()), found)
    if names and "--same-measurement" not in sys.argv:
        sys.exit(
            f"Changed under the same version: {', '.join(names)}.\nRaise their versions, or pass "
            "--same-measurement if the edit cannot move a result."
        )
    lines = (f"  {json.dumps(name)}: {json.dumps(entry)}" for name, entry in found.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
