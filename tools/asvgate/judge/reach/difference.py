"""Compares two sides: Python by definition, other files by content, dependencies by version."""

import re
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from asvgate.model.footprints import ANY, Change, Inventory, Outline, Statement

Outlines = Callable[[str], Outline | None]
"""Looks up a file's outline by its digest. None means that it is unknown or cannot be parsed."""

_NEVER_LOADED = re.compile(
    r"(.*/)?((README|LICEN[CS]E|CHANGE|NOTICE|AUTHORS)[^/]*|py\.typed|\.git[^/]*|.*\.(md|rst|pyi))"
    r"|.*\.(dist|egg)-info/.*"
)
_NOT_LOADED_UNLESS_BUILT = re.compile(
    r"(\.[^/]*|docs?|examples?|results)/.*|[^/.]*|\.[^/]*"
    r"|.*\.(toml|cfg|ini|jsonc?|jsonl|ya?ml|lock|txt|in|cff|sh|html|css|js|svg|ipynb"
    r"|c|cc|cpp|pyx|pxd|rs|f90|cmake|build)"
)
"""Native code is assumed not to read these files, unless they are installed or in the suite."""
_HEADERS = (".h", ".hpp", ".cuh", ".inl")
"""A compiler may include a header without our seeing it, so a changed one reaches every case."""
_LIBRARY = re.compile(r".*\.so(\.\d+)*")


@dataclass(frozen=True)
class ModuleChange:
    functions: frozenset[str] = frozenset()
    """The names of the functions that differ."""
    ours: tuple[Statement, ...] = ()
    theirs: tuple[Statement, ...] = ()
    """`ours` and `theirs` are the statements that only that side has."""
    exports: frozenset[str] = frozenset()
    """The names that only one side's `__all__` has."""
    is_understood: bool = True
    is_reordered: bool = False
    """Whether the imports and side effects that both sides have run in a different order."""

    def reasons(self, file: str) -> list[Change]:
        names = [*sorted(self.functions), *(each.label for each in (*self.ours, *self.theirs))]
        return [Change(file, name) for name in dict.fromkeys(names)] or [Change(file)]


@dataclass
class Difference:
    """What differs between `ours`, the side on which footprints were recorded, and `theirs`."""

    ours: Inventory
    theirs: Inventory
    outlines: Outlines
    settings: list[Change] = field(init=False)
    packages: dict[str, Change] = field(init=False)
    """The dependencies that differ, by the names of their top-level packages."""
    files: set[str] = field(init=False)
    """The files whose bytes differ."""
    modules: dict[str, ModuleChange] = field(init=False)
    """The Python files that differ in more than comments and layout."""
    one_sided: set[str] = field(init=False)

    def __post_init__(self) -> None:
        ours, theirs = self.ours, self.theirs
        self.settings = [Change(name=n) for n, _ in ours.settings.items() - theirs.settings.items()]
        lone = ours.distributions.keys() ^ theirs.distributions.keys()
        self.packages = {
            package: Change(name=f"the dependency {name}")
            for name, each in ours.distributions.items() ^ theirs.distributions.items()
            for package in each.packages | ({ANY} if each.has_plugins and name in lone else set())
        }
        self.one_sided = (ours.files.keys() ^ theirs.files.keys()) | (ours.built ^ theirs.built)
        self.files = {
            name for name, _ in ours.files.items() ^ theirs.files.items()
        } | self.one_sided
        changes = {name: self._compare(name) for name in self.files if name.endswith(".py")}
        self.modules = {
            name: each
            for name, each in changes.items()
            if each != ModuleChange() or name in self.one_sided
        }

    @property
    def reasons(self) -> list[Change]:
        """Every change other than to comments and layout, with built files before other files."""
        built = self.ours.built | self.theirs.built
        found = [*self.settings, *sorted(set(self.packages.values()))]
        for name in sorted(self.files, key=lambda name: (name not in built, name)):
            if name in self.modules:
                found += self.modules[name].reasons(name)
            elif not name.endswith(".py"):
                found.append(Change(name))
        return found

    def reaching_all(self, opened: Collection[str]) -> list[Change]:
        """The changes that reach every case, such as to a data file that native code may read."""
        built, untracked = self.ours.built | self.theirs.built, self.ours.untracked
        unseen = [
            Change(name)
            for name in sorted(self.files - untracked - self.theirs.untracked)
            if not (is_code(name) or (name in opened and not name.endswith(_HEADERS)))
            and not _NEVER_LOADED.fullmatch(name)
            and (name in built or not _NOT_LOADED_UNLESS_BUILT.fullmatch(name))
        ]
        return [*self.settings, *filter(None, [self.packages.get(ANY)]), *unseen]

    def outline(self, side: Inventory, file: str) -> Outline | None:
        return self.outlines(side.files[file]) if file in side.files else Outline()

    def one_sided_module(self, name: str) -> Change | None:
        """Returns the file of the module `name`, if only one side has that module."""
        path = "/" + name.replace(".", "/")
        files = (f for f in self.one_sided if is_code(f) and f"/{stem(f)}".endswith(path))
        return next(map(Change, files), None)

    def _compare(self, file: str) -> ModuleChange:
        ours, theirs = self.outline(self.ours, file), self.outline(self.theirs, file)
        if (
            ours is None
            or theirs is None
            or (file not in self.one_sided and _futures(ours) != _futures(theirs))
        ):
            return ModuleChange(is_understood=False)
        functions = _definitions(ours).items() ^ _definitions(theirs).items()
        shared = {each.digest for each in ours.statements} & {e.digest for e in theirs.statements}
        return ModuleChange(
            frozenset(name for name, _ in functions),
            tuple(each for each in ours.statements if each.digest not in shared),
            tuple(each for each in theirs.statements if each.digest not in shared),
            ours.exports ^ theirs.exports,
            is_reordered=_order(ours, shared) != _order(theirs, shared),
        )


def stem(file: str) -> str:
    """The path without its suffix, which is the same for a module's source, package or library."""
    return re.sub(r"(/__init__)?\.[^/]*$", "", file)


def is_code(file: str) -> bool:
    return file.endswith(".py") or bool(_LIBRARY.fullmatch(file))


def _futures(outline: Outline) -> set[str]:
    """The module's `__future__` imports, which change the meaning of all of its code."""
    return {i.name for each in outline.statements for i in each.imports if i.module == "__future__"}


def _order(outline: Outline, shared: set[str]) -> tuple[list[str], dict[str, int]]:
    """Lists imports and side effects, and counts those before each statement that uses a name."""
    acting, places = list[str](), {}
    for statement in (each for each in outline.statements if each.digest in shared):
        tops = (each.module.partition(".")[0] for each in statement.imports)
        if statement.has_effect or not sys.stdlib_module_names.issuperset(tops):
            acting.append(statement.digest)
        elif statement.uses:
            places[statement.digest] = len(acting)
    return acting, places


def _definitions(outline: Outline) -> dict[str, str]:
    """A digest for each function name. It covers all definitions, such as a getter and a setter."""
    found: dict[str, str] = {}
    for function in outline.functions:
        found[function.name] = found.get(function.name, "") + function.digest
    return found
