"""Copied into each thin environment, where a .pth file runs it as Python starts."""

import marshal
import os
import site
import sys
from importlib import machinery
from importlib.machinery import PathFinder
from os.path import realpath

# Importing typing would cost every start a few milliseconds, and hide its cost from import timings.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    from _typeshed.importlib import PathEntryFinderProtocol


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


def keep_bytecode(folders: list[str], store: str) -> None:
    """Keeps in `store` the bytecode that the modules in `folders` lack.

    An image may ship none and forbid writing it. A side that uses the outer Python's copy of a
    package would then compile it on every import, while one with its own version would not.
    """

    class Loader(machinery.SourceFileLoader):
        def get_data(self, path: str) -> bytes:
            try:
                return super().get_data(path)
            except FileNotFoundError:
                if "/__pycache__/" not in path:
                    raise
            found = os.stat(self.path)  # noqa: PTH116
            fields = 0, int(found.st_mtime), found.st_size
            header = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER + b"".join(
                (each & 0xFFFFFFFF).to_bytes(4, "little") for each in fields
            )
            data = super().get_data(store + path) if os.access(store + path, os.R_OK) else b""
            if not data.startswith(header):
                code = self.source_to_code(super().get_data(self.path), self.path)
                data = header + marshal.dumps(code)
                self.set_data(store + path, data)
            return data

    finder = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (Loader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )
    inside = tuple(folder + "/" for folder in folders)

    def hook(path: str) -> "PathEntryFinderProtocol":
        if not f"{path}/".startswith(inside):
            raise ImportError(path)
        return finder(path)

    sys.path_hooks.insert(0, hook)


def activate(
    home: str, names: list[str], outer_prefix: str, outer_sites: list[str], bytecode: str
) -> None:
    # CUDA's loaders look for libraries such as NVRTC under site.getsitepackages(), not on sys.path.
    if outer_prefix not in site.PREFIXES:
        site.PREFIXES.append(outer_prefix)
    if any(isinstance(finder, OwnPackages) for finder in sys.meta_path):
        return  # site reads a virtualenv's .pth files twice.
    keep_bytecode(outer_sites, bytecode)
    for folder in outer_sites:
        site.addsitedir(folder)
    sys.meta_path.insert(0, OwnPackages(home, names))
