"""Follows the names in source that a compiler reads, such as a Triton or Warp kernel's.

Python never runs a kernel's callees, and a warm compiler does not even read them. So a kernel
counts as using every definition that it mentions, and all that those mention in turn.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from asvgate.judge.reach.difference import Difference, ModuleChange
from asvgate.model.footprints import ANY, Change, Function, Outline

_Name = tuple[str, str]
"""A file and a name that is looked up in it. An empty file stands for any module."""
_EXTENDED = "/"
"""Replaces the file for a definition that is registered for the name, as by numba's `@overload`."""


class Mentions:
    """Each change is spread once to all its users, since kernels outnumber changes by far."""

    def __init__(self, difference: Difference, loaded: Collection[str]) -> None:
        definitions = list(_definitions(difference, loaded))
        self._starring = {file for (file, name), _, _ in definitions if name == ANY}
        self._users: dict[_Name, set[_Name]] = defaultdict(set)
        self._changes: dict[_Name, dict[Change, None]] = defaultdict(dict)
        for name, _, mentioned in definitions:
            for each in self._meanings(mentioned):
                self._users[each].add(name)
        for name, why, _ in definitions:
            if why:
                self._spread(name, why)

    def taint(self, file: str, name: str, why: Change) -> None:
        """Note that the value of a module's name may differ."""
        for scope in (file, ""):
            self._spread((scope, name), why)

    def changes(self, file: str, function: Function) -> Iterator[Change]:
        """The changes in what a function mentions, directly or not."""
        for name in sorted(self._meanings(_mentioned(file, function)) & self._changes.keys()):
            yield from self._changes[name]

    def _meanings(self, names: Iterable[_Name]) -> set[_Name]:
        """After `import *`, a name may come from any module."""
        return {
            (scope, name)
            for file, name in names
            for scope in (file, _EXTENDED, *[""] * (file in self._starring))
        }

    def _spread(self, start: _Name, why: Change) -> None:
        waiting = [start]
        while waiting:
            if why not in self._changes[name := waiting.pop()]:
                self._changes[name][why] = None
                waiting += self._users.get(name, ())


def _definitions(
    difference: Difference, loaded: Collection[str]
) -> Iterator[tuple[_Name, Change | None, set[_Name]]]:
    """Each module-level name, with its change if any, and the names that it mentions."""
    ours = difference.ours
    for file in filter(lambda file: file.endswith(".py"), ours.files):
        is_known = file in loaded or file in ours.built
        outline = (is_known and difference.outline(ours, file)) or Outline()
        change = difference.modules.get(file, ModuleChange())
        for each in outline.functions:
            why = Change(file, each.name) if each.name in change.functions else None
            top, names = each.name.partition(".")[0], _mentioned(file, each)
            for name in ((file, top), ("", top), *((_EXTENDED, n) for n in each.extends)):
                yield name, why, names
        for statement in outline.statements:
            why = Change(file, statement.label) if statement in change.ours else None
            names = {(file, name) for name in statement.uses}
            names |= {("", each.name) for each in statement.imports if each.name != ANY}
            for bound in statement.binds:
                yield (file, bound), why, names
                yield ("", bound), why, names


def _mentioned(file: str, function: Function) -> set[_Name]:
    return {(file, n) for n in function.names} | {("", n) for n in function.attributes}
