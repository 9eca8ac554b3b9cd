"""Gives a benchmark a new version when, and only when, it measures in another way.

asv hashes the source text: a comment then drops the history, and a new loop count does not.
"""

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from asvgate.model.versions import is_source_hash
from asvgate.store.catalogue import Catalogue
from asvgate.store.importing import TOOLS

_DECLARED = "declared_version"
"""Holds the suite's own version, in an entry whose results are stored under another."""


def next_catalogue(stored: Catalogue, discovered: Iterable[Mapping[str, Any]]) -> Catalogue:
    """The suite's entries, each with the version that its values are stored under."""
    return {new["name"]: _versioned(stored.get(new["name"]), new) for new in discovered}


def is_imported(entry: Mapping[str, Any]) -> bool:
    """Say whether an entry was imported from another tool, so that no suite lists it."""
    return entry.get("version") in TOOLS


def is_same_method(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Say whether values measured under these two entries can be compared."""
    return all(old.get(key) in (None, new.get(key)) for key in ("version", "unit"))


def _versioned(old: Mapping[str, Any] | None, new: Mapping[str, Any]) -> Mapping[str, Any]:
    version = declared = str(new["version"])
    if old and old.get("version") and _source(old) == _source(new):
        same_loop = (old.get("number") or 0) == (new.get("number") or 0)
        version = old["version"] if same_loop else f"{declared}-x{new.get('number') or 0}"
    return {**new, "version": version} | ({} if version == declared else {_DECLARED: declared})


def _source(entry: Mapping[str, Any]) -> str:
    """Return the explicit version, or else the code without layout, comments and docstrings."""
    version, code = str(entry.get(_DECLARED, entry["version"])), str(entry.get("code", ""))
    if not is_source_hash(version, code):
        return version
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return version
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.dump(tree)
