"""Whose a traced file is, and what it is called in the repository."""

import builtins
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from asvgate.explaining.traces import Owner
from asvgate.measure.trees import path_in_tree
from asvgate.project.project import Project

_RUNNERS = re.compile(r"(asv_runner|_asvgate\w*|timeit|_?pytest\w*|pluggy|pyperf)(\.|$)")
_ASVGATE = Path(__file__).parents[2]
_INSTALLED = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class SourceFile:
    path: str
    """Relative: to the repository, or else to where its package is installed."""
    owner: Owner
    in_repository: bool = False


class Ownership:
    """For one commit. Builds run installed copies, so a file is known by its module's path."""

    def __init__(self, project: Project, commit: str, scratch: Path) -> None:
        self._scratch = scratch
        self._tracked = set(project.git.run("ls-tree", "-rz", "--name-only", commit).split("\0"))
        self._by_name = defaultdict(list)
        for path in sorted(self._tracked, key=lambda path: (len(path), path)):
            self._by_name[path.rpartition("/")[2]].append(path)
        words = re.split(r"[-_.]", str(project.config.get("project", "")))
        self._package = re.compile(rf"{'[_.]'.join(map(re.escape, words))}(\.|$)", re.IGNORECASE)

    def of_file(self, file: str, module: str, standard_library: str) -> SourceFile:
        path = Path(file)
        relative = _from_its_package(path, module)
        is_installed = not _INSTALLED.isdisjoint(path.parts)
        if _RUNNERS.match(module) or file == "<timeit-src>" or path.is_relative_to(_ASVGATE):
            return SourceFile(relative, Owner.RUNNER)
        if file.startswith("<frozen") or (
            path.is_relative_to(standard_library) and not is_installed
        ):
            return SourceFile(relative, Owner.STANDARD_LIBRARY)
        # A side's tree has the suite's files, and links to the built ones.
        if not is_installed and (within := path_in_tree(path, self._scratch)):
            if not path.is_symlink():
                tracked = str(within) in self._tracked
                return SourceFile(str(within) if tracked else relative, Owner.SUITE, tracked)
            if str(within) in self._tracked:
                return SourceFile(str(within), Owner.PROJECT, True)
        if module and (found := self._find(relative)):
            return SourceFile(found, Owner.PROJECT, True)
        # A history of releases has the project's name, and none of its files.
        return SourceFile(relative, Owner.PROJECT if self._package.match(module) else Owner.LIBRARY)

    def _find(self, relative: str) -> str | None:
        """`src/pkg/six.py` is not the module `six`, since `src/pkg` is a package."""
        for path in self._by_name[PurePosixPath(relative).name]:
            root = path.removesuffix(relative)
            is_root = f"{root}__init__.py" not in self._tracked
            if not root or (root.endswith("/") and is_root):
                return path
        return None


def _from_its_package(path: Path, module: str) -> str:
    parts = path.relative_to(path.anchor).parts
    depth = module.count(".") + 1 + (path.name == "__init__.py")
    # A package can extend its `__path__` by a folder, as cuda-core does for each CUDA version.
    package = module.partition(".")[0]
    is_extended = depth > 1 and parts[-depth - 1 : -depth] == (package,) != parts[-depth:][:1]
    return "/".join(parts[-depth - is_extended :])


def owner_of_built_in(name: str) -> Owner:
    first = name.partition(".")[0]
    is_standard = first in sys.stdlib_module_names or hasattr(builtins, first)
    return Owner.STANDARD_LIBRARY if is_standard else Owner.LIBRARY
