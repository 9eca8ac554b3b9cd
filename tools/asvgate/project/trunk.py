"""Reads the suite and the configuration from the judged branch, whatever is checked out."""

import ast
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

import json5

from asvgate.project.asv_api.matrix import is_in_matrix
from asvgate.project.files import decode
from asvgate.project.git import Git
from asvgate.project.project import Project

_MOST_CONFIGURATIONS = 20


class Standing(Enum):
    """How the checkout's suite compares with the branch's."""

    CURRENT = auto()
    OTHER = auto()
    """The checkout's suite has changes of its own, or goes with another version of the package."""
    OUTDATED = auto()
    """The branch has changed the suite since the checkout left it."""


@dataclass(frozen=True)
class Trunk:
    """The judged branch, in the repository that holds the configuration.

    That need not be the repository whose commits are measured.
    """

    project: Project
    git: Git
    tip: str | None
    """The branch's newest commit, or None if the configuration is not in a repository."""
    _modules: dict[str, ast.Module | None] = field(default_factory=dict)

    @classmethod
    def of(cls, project: Project, branch: str | None = None) -> "Trunk":
        git = Git(project.folder)
        tips = map(git.find, (branch or project.branch, "main", "master", "HEAD"))
        return cls(project, git, next(filter(None, tips), None))

    def standing(self) -> Standing:
        project, git, suite = self.project, self.git, self._named(self.project.benchmark_dir)
        if self.tip is None:
            return Standing.CURRENT

        def differ(*arguments: str) -> bool:
            return git.attempt("diff", "--quiet", *arguments).returncode == 1

        if differ(self.tip, "--", suite):
            base = git.merge_base("HEAD", self.tip) or "HEAD"
            return Standing.OUTDATED if differ(base, self.tip, "--", suite) else Standing.OTHER
        # A benchmark's parameters can come from the package.
        root = Path(git.run("rev-parse", "--show-toplevel")).resolve()
        outputs = (project.results_dir, project.html_dir)
        stored = [f":(exclude){self._named(each)}" for each in outputs if root in each.parents]
        is_same = not differ("HEAD", self.tip, "--", ":/", *stored)
        return Standing.CURRENT if is_same else Standing.OTHER

    def defines(self, benchmark: str) -> bool:
        """Say whether the branch's suite defines this dotted name, even inside an `if`."""
        parts = benchmark.split(".")
        for length in range(max(len(parts) - 2, 1), len(parts)):
            scopes: list[ast.AST] = [*filter(None, [self._module("/".join(parts[:length]))])]
            for part in parts[length:]:
                scopes = [node for scope in scopes for node in _definitions(scope, part)]
            if scopes:
                return True
        return False

    def dropped(self, environments: Iterable[str]) -> set[str]:
        """Return the environments that the branch's matrix once had and no longer has."""
        path = self._named(self.project.config_path)
        listing = ["rev-list", "--first-parent", f"-{_MOST_CONFIGURATIONS}", self.tip or "HEAD"]
        commits = self.git.attempt(*listing, "--", path).stdout.decode().split()
        if len(commits) < 2 or (present := self._configuration(commits[0], path)) is None:
            return set()
        absent = {name for name in environments if is_in_matrix(present, name) is False}
        found: set[str] = set()
        for commit in commits[1:]:
            if absent != found and (earlier := self._configuration(commit, path)):
                found |= {name for name in absent if is_in_matrix(earlier, name)}
        return found

    def _configuration(self, commit: str, path: str) -> dict[str, Any] | None:
        try:
            keys = json5.loads(decode(self.git.read(commit, path) or b""))
        except (ValueError, RecursionError):
            return None
        return keys if isinstance(keys, dict) else None

    def _module(self, name: str) -> ast.Module | None:
        if self.tip and name not in self._modules:
            path = f"{self._named(self.project.benchmark_dir)}/{name}"
            sources = (self.git.read(self.tip, path + end) for end in (".py", "/__init__.py"))
            try:
                self._modules[name] = ast.parse(next(filter(None, sources), b""))
            except (SyntaxError, ValueError):
                self._modules[name] = None
        return self._modules.get(name)

    def _named(self, path: Path) -> str:
        return f"./{os.path.relpath(path.resolve(), self.git.path.resolve())}"


def _definitions(scope: ast.AST, name: str) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(scope):
        if not isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield from _definitions(node, name) if not isinstance(node, ast.expr) else ()
        elif node.name == name:
            yield node
