"""Copied into each thin environment, where a .pth file runs it as Python starts."""

import site
import sys
from importlib.machinery import PathFinder
from os.path import realpath

# Importing typing would cost every start a few milliseconds, and hide its cost from import timings.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class OwnPackages:
    """Finds the measured packages in this environment, and nowhere else.

    The outer Python often has them too, installed from the working tree. A module that an old
    commit lacks must be missing, not quietly taken from there.
    """

    def __init__(self, home: str, names: list[str]) -> None:
        self.home, self.real_home, self.names = home, realpath(home) + "/", names

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name.partition(".")[0] not in self.names:
            return None
        spec = PathFinder.find_spec(name, path)
        # A side's tree links to this environment's files, and may hold the suite's files beside
        # them. A package that is found anywhere else is looked up here instead.
        if path is None and not (spec and realpath(spec.origin or "").startswith(self.real_home)):
            spec = PathFinder.find_spec(name, [self.home])
        others = (finder for finder in sys.meta_path if finder is not self)
        if spec is None and any(finder.find_spec(name, path, target) for finder in others):
            raise ModuleNotFoundError(f"No module named {name!r} in this commit", name=name)
        return spec


def activate(home: str, names: list[str], outer_prefix: str, outer_sites: list[str]) -> None:
    # CUDA's loaders look for libraries such as NVRTC under site.getsitepackages(), not on sys.path.
    if outer_prefix not in site.PREFIXES:
        site.PREFIXES.append(outer_prefix)
    if any(isinstance(finder, OwnPackages) for finder in sys.meta_path):
        return  # site reads a virtualenv's .pth files twice.
    for folder in outer_sites:
        site.addsitedir(folder)
    sys.meta_path.insert(0, OwnPackages(home, names))
