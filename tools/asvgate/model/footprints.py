"""What a case depends on, and what a side consists of, as plain data.

A file is named as the repository names it, even where it is installed elsewhere.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import Enum

ANY = "*"
"""In place of a name: all of them."""
INSTALLED = "site-packages/"
"""Begins the name of an installed file that is neither the repository's nor a dependency's."""


@dataclass(frozen=True, order=True)
class Change:
    """Something that differs between two sides: a definition, a whole file, or neither."""

    file: str = ""
    name: str = ""
    line: int = field(default=0, compare=False)
    """On HEAD, if it is known."""

    @property
    def is_an_edit(self) -> bool:
        return self not in (BEING_NEW, ANYTHING)

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.name)))

    @property
    def with_place(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{self.name} ({place})" if self.name and place else self.name or place


BEING_NEW = Change(name="being new")
ANYTHING = Change(name="anything, as it has no footprint")


@dataclass(frozen=True)
class Usage:
    """What some code used while it ran."""

    ran: frozenset[tuple[str, int]] = frozenset()
    """The file and first line of each function."""
    read: frozenset[tuple[str, int]] = frozenset()
    """Likewise, of those whose code or source something read, as a compiler does."""
    attributes: frozenset[tuple[str, str]] = frozenset()
    """Of modules, by their files."""
    modules: frozenset[str] = frozenset()
    """The files of those that it was the first to import."""
    imports: frozenset[str] = frozenset()
    """The names of those that it looked for, whoever's they are and whether or not they exist."""
    files: frozenset[str] = frozenset()
    """Opened, or loaded as native libraries."""
    folders: frozenset[str] = frozenset()
    """Listed."""
    packages: frozenset[str] = frozenset()
    """The top-level names of the dependencies whose files it used."""
    variables: frozenset[str] = frozenset()
    programs: frozenset[str] = frozenset()
    """The names of those that it started. `ANY` also stands for code that could not be watched."""

    def __or__(self, other: "Usage") -> "Usage":
        return Usage(*(getattr(self, f.name) | getattr(other, f.name) for f in fields(self)))


@dataclass(frozen=True)
class Imports:
    """What a parent used as it imported the suite. All the cases that it serves depend on it."""

    statements: Mapping[str, Mapping[int, Usage]]
    """By the file and line of the module-level statement that was running."""
    rest: Usage
    """While none was: the runner's own work, and the hooks that it calls."""
    modules: Mapping[str, str]
    """The name of each of the project's, by its file."""
    loaded: frozenset[str]
    """The names of all modules."""


@dataclass(frozen=True)
class Distribution:
    version: str
    digest: str
    packages: frozenset[str]
    """The top-level names of its files."""
    has_plugins: bool = False
    """Others may find it by its entry points."""


@dataclass(frozen=True)
class Inventory:
    """All that one side consists of."""

    files: Mapping[str, str]
    """A digest of each."""
    built: frozenset[str]
    """Those that are installed, or belong to the suite."""
    untracked: frozenset[str]
    distributions: Mapping[str, Distribution]
    settings: Mapping[str, str]
    """What can affect any case, such as the Python version, under the name that a report gives."""


@dataclass(frozen=True)
class Footprint:
    usage: Usage
    imports: str
    inventory: str
    """The keys of its parent's `Imports`, and of the `Inventory` on which it was recorded."""
    variables: str
    """A digest of the values that the variables which it read had then."""


@dataclass(frozen=True)
class ImportedName:
    module: str
    """With its leading dots."""
    name: str = ""
    """What is taken from it, if anything."""
    is_certain: bool = True
    """It is under no condition."""


@dataclass(frozen=True)
class Function:
    """A function or a method, with all that is nested in it."""

    name: str
    """Such as `Shape.area`."""
    lines: tuple[int, int]
    digest: str
    names: frozenset[str]
    """With the names of files that its strings end in. So for a statement's `uses`."""
    attributes: frozenset[str]
    extends: frozenset[str] = frozenset()
    """What its decorators are given, as `helper` is in numba's `@overload(helper)`."""


class StatementKind(Enum):
    IMPORT = "import"
    SUBCLASS = "subclass"
    OTHER = "other"


@dataclass(frozen=True)
class Statement:
    """One that runs on import, without the bodies of the functions that it defines."""

    kind: StatementKind
    lines: tuple[int, int]
    digest: str
    label: str
    binds: frozenset[str]
    uses: frozenset[str]
    has_effect: bool
    """It may do more than bind its names."""
    imports: tuple[ImportedName, ...] = ()
    calls: frozenset[str] = frozenset()
    """The last name of each function or decorator that it calls."""
    bases: frozenset[str] = frozenset()
    """Of its classes, with their metaclasses, as they are written."""
    is_stateful: bool = False
    """Merely reading what it binds can change that, as with an iterator or a `defaultdict`."""


@dataclass(frozen=True)
class Outline:
    """A module by definition. Layout, comments and unread docstrings do not change its digests."""

    functions: tuple[Function, ...] = ()
    statements: tuple[Statement, ...] = ()
    exports: frozenset[str] = frozenset()
    """The names in `__all__`."""
    has_class_hooks: bool = False
    """Something in it runs whenever a subclass is made, or lists the subclasses."""


@dataclass
class Footprints:
    """What is kept between runs, for one environment on one machine."""

    cases: dict[str, Footprint] = field(default_factory=dict)
    imports: dict[str, Imports] = field(default_factory=dict)
    inventories: dict[str, Inventory] = field(default_factory=dict)
    outlines: dict[str, Outline] = field(default_factory=dict)
    """By the digest of the file."""
    hopeless: dict[str, str] = field(default_factory=dict)
    """The cases that skipped or timed out while they were recorded, and on which inventory."""
