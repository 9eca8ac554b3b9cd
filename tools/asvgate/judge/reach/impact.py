"""Follows a difference through the imports, and from there to a case.

A name is *tainted* if its value may differ between the sides. A statement that differs, or that
uses anything which does, taints the names that it binds. If it may have other effects, those can
be anywhere, and every case is reached.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from asvgate.judge.reach.difference import Difference, is_code, stem
from asvgate.judge.reach.loading import Loading
from asvgate.judge.reach.mentions import Mentions
from asvgate.model.footprints import (
    ANY,
    Change,
    Function,
    Imports,
    Outline,
    Statement,
    StatementKind,
    Usage,
)

_ONLY_REPORT = {
    *("git", "hg", "uname", "ldconfig", "nvidia-smi"),
    *("lscpu", "file", "objdump", "getconf", "sysctl"),
}
"""Programs that only report on the machine, so that starting one adds nothing to a footprint."""
_COMPILERS = re.compile(r"(.*-)?(gcc|g\+\+|cc|c\+\+|clang|ld|nvcc|ptxas|cuobjdump|nvdisasm)(-.*)?")
_C_SOURCE = re.compile(r".*\.(c|cc|cpp|h|hpp|cu|cuh|inl|ptx)")
_CLASS_HOOKS = (".__init_subclass__", ".__set_name__")
_HOOKS = re.compile(r"(?i)set_?up|tear_?down|pytest")
"""The names in a suite's module that a runner looks for."""


class Impact:
    def __init__(
        self, difference: Difference, imports: Imports, has_module: Callable[[str], bool]
    ) -> None:
        self._difference, self._imports = difference, imports
        self._loading = Loading(difference, imports, has_module)
        self._names: dict[str, dict[str, Change]] = defaultdict(dict)
        """For each file, its tainted names and the change that tainted each."""
        self._statements: dict[str, dict[Statement, Change]] = defaultdict(dict)
        self._effects: list[Change] = []
        for file in imports.modules.keys() & difference.modules.keys():
            self._seed(file)
        data = (file for file in difference.files if not is_code(file))
        self._data = {PurePosixPath(file).name: Change(file) for file in data}
        """Native code opens files unseen, so naming a changed data file counts as using it."""
        for file, statement in self._loaded_statements():
            for name in statement.uses & self._data.keys():
                self._names[file].update(dict.fromkeys(statement.binds, self._data[name]))
        # A library or a package takes the place of a module of the same name.
        loaded = set(map(stem, imports.modules))
        if rivals := [f for f in difference.one_sided if is_code(f) and stem(f) in loaded]:
            files = difference.ours.files.keys() | difference.theirs.files.keys()
            stems = Counter(map(stem, filter(is_code, files)))
            self._effects += [Change(file) for file in rivals if stems[stem(file)] > 1]
        while self._spread():
            pass
        self._effects += self._used(imports.rest)
        for file, statement in self._loaded_statements():
            self._effects += self._copied_natively(file, statement)
        for file in self._statements:
            if PurePosixPath(file).name == "conftest.py":
                self._effects += self._hooks(file)

    def reach(self, usage: Usage, module: str = "") -> list[Change]:
        """The changes that reach a case. `module` is the file in which its runner found it."""
        found = list(self._used(usage))
        for file in {module, *(file for file, _ in usage.ran)} & self._statements.keys():
            found += self._hooks(file, with_subclasses=file == module)
        return list(dict.fromkeys([*found, *self._effects]))

    def _seed(self, file: str) -> None:
        change, loading = self._difference.modules[file], self._loading
        statements = self._outline(file).statements
        has_a_new_hook = any(name.endswith(_CLASS_HOOKS) for name in change.functions)
        if change.is_reordered or has_a_new_hook or not change.is_understood:
            self._effects.append(Change(file))
        for name in change.exports:
            self._names[file][name] = Change(file, "__all__")
            # For a name that the module lacks, `import *` loads a submodule, or fails.
            if not any(name in each.binds for each in (*statements, *change.theirs)):
                self._effects += [Change(file, "__all__")] * (file in self._starred)
        for statement in change.ours:
            why, usages = Change(file, statement.label), self._usages(file, statement)
            self._taint(file, statement, why, self._has_effect(file, statement))
            if statement.imports and loading.drops_an_effect(usages, self._any_effect):
                self._effects.append(why)
        watched = [each for each in statements if not self._has_effect(file, each)]
        for statement in change.theirs:
            has_effect = self._may_have_effect(statement, watched)
            has_effect |= loading.adds_an_effect(file, statement, self._may_have_effect)
            self._taint(file, statement, Change(file, statement.label), has_effect)

    def _spread(self) -> bool:
        """Returns whether anything more was tainted."""
        before = self._size
        for file in self._imports.modules:
            for statement in self._outline(file).statements:
                for imported in statement.imports:
                    if imported.name == ANY and (source := self._loading.source_of(file, imported)):
                        self._names[file] = self._names[source] | self._names[file]
                if statement not in self._statements[file] and (
                    why := next(self._inputs(file, statement), None)
                ):
                    self._taint(file, statement, why, self._has_effect(file, statement))
        return self._size > before

    def _taint(self, file: str, statement: Statement, why: Change, has_effect: bool) -> None:
        self._statements[file][statement] = why
        for name in statement.binds:
            self._names[file].setdefault(name, why)
        self._effects += [why] * has_effect

    def _inputs(self, file: str, statement: Statement) -> Iterator[Change]:
        yield from self._named(file, statement.uses)
        if "__subclasses__" in statement.calls:
            yield from self._tainted_subclasses()
        for imported in statement.imports:
            source = self._loading.source_of(file, imported)
            if source and imported.name not in ("", ANY):
                yield from self._named(source, [imported.name])
            if self._difference.one_sided:
                targets = self._loading.targets(self._imports.modules[file], file, imported)
                if statement.kind is not StatementKind.IMPORT:  # It may catch the ImportError.
                    yield from filter(None, map(self._difference.one_sided_module, targets))
        is_import = statement.kind is StatementKind.IMPORT
        source = self._loading.source_of(file, statement.imports[0]) or "" if is_import else None
        for usage in self._usages(file, statement):
            yield from self._used(usage, source)

    def _copied_natively(self, file: str, statement: Statement) -> Iterator[Change]:
        """A compiled module may keep values that it reads on import, so they affect every case."""
        if statement.kind is StatementKind.IMPORT:
            source = self._loading.source_of(file, statement.imports[0])
            for other, name in (a for u in self._usages(file, statement) for a in u.attributes):
                if other != source and not name.startswith("__"):
                    yield from self._named(other, [name])

    def _used(self, usage: Usage, source: str | None = None) -> Iterator[Change]:
        """Yields the changes in what `usage` used. `_inputs` handles names taken from `source`."""
        difference = self._difference
        for file, line in sorted(usage.ran | usage.read):
            yield from self._ran(file, line)
        yield from self._compiled(usage.read)
        for file, name in sorted(usage.attributes):
            yield from self._named(file, [name] * (file != source))
        if source is None:
            for file in sorted(usage.modules - self._imports.modules.keys()):
                yield from self._imported_late(file)
            if difference.one_sided:
                yield from filter(None, map(difference.one_sided_module, usage.imports))
        yield from map(Change, sorted(usage.files & difference.files))
        yield from (
            Change(f)
            for f in difference.one_sided
            for at in usage.folders
            if f.startswith(at + "/" * bool(at))
        )
        packages = usage.packages | {name.partition(".")[0] for name in usage.imports}
        yield from (difference.packages[each] for each in difference.packages.keys() & packages)
        for program in usage.programs - _ONLY_REPORT:
            if _COMPILERS.fullmatch(program):
                yield from map(Change, filter(_C_SOURCE.fullmatch, sorted(difference.files)))
            else:
                yield from self._everything

    def _ran(self, file: str, line: int) -> Iterator[Change]:
        change = self._difference.modules.get(file)
        if change and not change.is_understood:
            yield Change(file)
        if function := self._function_at(file, line):
            if change and function.name in change.functions:
                yield Change(file, function.name)
            yield from self._named(file, [function.name.partition(".")[0], *function.names])
            if "__subclasses__" in function.attributes:
                yield from self._tainted_subclasses()
            yield from (self._data[name] for name in function.names & self._data.keys())
        else:  # A lambda, a comprehension or the body of a class.
            tainted = self._statements[file].items()
            yield from (why for each, why in tainted if each.lines[0] <= line <= each.lines[1])

    def _compiled(self, read: Collection[tuple[str, int]]) -> Iterator[Change]:
        if not read:
            return
        for file, tainted in self._names.items():
            for name, why in tainted.items():
                self._mentions.taint(file, name, why)
        for file, line in sorted(read):
            if function := self._function_at(file, line):
                yield from self._mentions.changes(file, function)

    def _imported_late(self, file: str) -> Iterator[Change]:
        """Yields all changes to a module's statements, for a case that imported it and ran them."""
        if change := self._difference.modules.get(file):
            yield from (Change(file, each.label) for each in (*change.ours, *change.theirs))
            yield from [Change(file)] * (
                not change.is_understood
                or change.is_reordered
                or bool(change.exports)
                or file in self._difference.one_sided
            )

    def _named(self, file: str, names: Iterable[str]) -> Iterator[Change]:
        if tainted := self._names.get(file):
            names = set(names)
            is_any = ANY in names or ANY in tainted
            yield from (why for name, why in tainted.items() if name in names or (is_any and names))

    def _hooks(self, file: str, with_subclasses: bool = False) -> Iterator[Change]:
        """Yields changes to what a runner reads to collect cases, such as a conftest's fixtures."""
        change = self._difference.modules.get(file)
        is_conftest = PurePosixPath(file).name == "conftest.py"
        for statement, why in self._statements[file].items():
            is_edited = change and statement in (*change.ours, *change.theirs)
            if (
                any(map(_HOOKS.match, statement.binds))
                or (is_conftest and is_edited)
                or (with_subclasses and statement.kind is StatementKind.SUBCLASS)
            ):
                yield why

    def _has_effect(self, file: str, statement: Statement) -> bool:
        """A statement that ran any of the project's functions is assumed to have side effects."""
        ran = (place for usage in self._usages(file, statement) for place in usage.ran)
        return self._shows_an_effect(statement) or any(self._function_at(*place) for place in ran)

    def _shows_an_effect(self, statement: Statement) -> bool:
        return statement.has_effect or not statement.uses.isdisjoint(self._stateful_names)

    def _any_effect(self, file: str) -> bool:
        statements = self._outline(file).statements
        return any(self._has_effect(file, each) or self._may_register(each) for each in statements)

    def _may_register(self, statement: Statement) -> bool:
        return bool(statement.bases) and self._has_class_hooks

    def _may_have_effect(self, statement: Statement, watched: Sequence[Statement] = ()) -> bool:
        """Guesses for a statement that never ran. Calls made by `watched` count as harmless."""
        calls = {name for each in watched for name in each.calls}
        bases = {base for each in watched for base in each.bases}
        calls_ours = not self._own_names.isdisjoint(statement.calls - calls)
        may_register = self._may_register(statement) and not statement.bases <= bases
        return self._shows_an_effect(statement) or calls_ours or may_register

    def _tainted_subclasses(self) -> list[Change]:
        """The changes to subclasses, including those in modules that only one side imports."""
        edited = [
            Change(file, each.label)
            for file, change in self._difference.modules.items()
            for each in (*change.ours, *change.theirs)
            if each.bases
        ]
        tainted = (item for statements in self._statements.values() for item in statements.items())
        return edited + [why for statement, why in tainted if statement.bases]

    def _loaded_statements(self) -> list[tuple[str, Statement]]:
        return [(f, each) for f in self._imports.modules for each in self._outline(f).statements]

    def _usages(self, file: str, statement: Statement) -> list[Usage]:
        first, last = statement.lines
        usages = self._imports.statements.get(file, {})
        return [usage for line, usage in usages.items() if first <= line <= last]

    def _function_at(self, file: str, line: int) -> Function | None:
        functions = self._outline(file).functions
        return next((f for f in functions if f.lines[0] <= line <= f.lines[1]), None)

    def _outline(self, file: str) -> Outline:
        """Returns our side's outline. If the file cannot be parsed, every case is reached."""
        outline = self._difference.outline(self._difference.ours, file)
        if outline is None:
            self._effects += [] if self._effects else self._everything
        return outline or Outline()

    @property
    def _size(self) -> int:
        return sum(map(len, self._names.values())) + sum(map(len, self._statements.values()))

    @cached_property
    def _everything(self) -> list[Change]:
        return self._difference.reasons

    @cached_property
    def _own_names(self) -> set[str]:
        """The names of the project's functions, methods and classes."""
        outlines = map(self._outline, self._imports.modules)
        return {part for each in outlines for f in each.functions for part in f.name.split(".")}

    @cached_property
    def _stateful_names(self) -> set[str]:
        statements = (each for _, each in self._loaded_statements() if each.is_stateful)
        return {name for each in statements for name in each.binds}

    @cached_property
    def _starred(self) -> set[str | None]:
        """The files that are the source of a `from ... import *`."""
        return {
            self._loading.source_of(file, imported)
            for file, statement in self._loaded_statements()
            for imported in statement.imports
            if imported.name == ANY
        }

    @cached_property
    def _has_class_hooks(self) -> bool:
        return any(self._outline(file).has_class_hooks for file in self._imports.modules)

    @cached_property
    def _mentions(self) -> Mentions:
        return Mentions(self._difference, self._imports.modules)
