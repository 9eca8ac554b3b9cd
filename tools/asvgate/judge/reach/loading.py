"""Decides whether a changed import adds or removes a module that has side effects on import."""

import sys
from collections.abc import Callable, Iterable, Iterator

from asvgate.judge.reach.difference import Difference
from asvgate.model.footprints import ANY, ImportedName, Imports, Inventory, Statement, Usage


class Loading:
    """Our side's loaded modules were recorded. The other side's are worked out from its source."""

    def __init__(
        self, difference: Difference, imports: Imports, has_module: Callable[[str], bool]
    ) -> None:
        """`has_module` tells whether a dependency of the other side has a module of that name."""
        self._difference, self._imports, self._has_module = difference, imports, has_module
        self._files = {name: file for file, name in imports.modules.items()}
        self._bases = {
            file.removesuffix("/__init__.py")
            .removesuffix(".py")
            .removesuffix(name.replace(".", "/"))
            for file, name in imports.modules.items()
        }
        self._bases = {"", *(each for each in self._bases if each.endswith("/"))}
        self._certain: set[str] | None = None

    def source_of(self, file: str, imported: ImportedName) -> str | None:
        """Returns the project's file that `imported` comes from, if that file was loaded."""
        return self._files.get(_absolute(self._imports.modules.get(file, ""), file, imported))

    def targets(self, name: str, file: str, imported: ImportedName) -> Iterator[str]:
        """Yields the modules that an import in the module `name` may load."""
        parts = _absolute(name, file, imported).split(".")
        parts += [imported.name] if imported.name not in ("", ANY) else []
        if parts[0] not in sys.stdlib_module_names:
            yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))

    def adds_an_effect(
        self, file: str, statement: Statement, has_effect: Callable[[Statement], bool]
    ) -> bool:
        """Whether a statement that only the other side has loads a new module with side effects."""
        theirs, seen = self._difference.theirs, set(self._imports.loaded)
        waiting = [(self._imports.modules[file], file, each) for each in statement.imports]
        while waiting:
            name, importer, imported = waiting.pop()
            for target in self.targets(name, importer, imported):
                if target in seen:
                    continue
                seen.add(target)
                if (source := self._find(target, theirs)) is None:
                    if self._has_module(target):
                        return True
                    continue
                outline = self._difference.outline(theirs, source)
                if outline is None or any(map(has_effect, outline.statements)):
                    return True
                waiting += [(target, source, i) for s in outline.statements for i in s.imports]
        return False

    def drops_an_effect(self, usages: Iterable[Usage], has_effect: Callable[[str], bool]) -> bool:
        """Whether removing a statement, which used `usages`, drops a module with side effects."""
        if self._certain is None:
            self._certain = self._certainly_loaded()
        waiting = list(usages)
        while waiting:
            usage = waiting.pop()
            theirs = (
                name for name in usage.imports & self._imports.loaded if name not in self._files
            )
            if any(
                name not in self._certain and name.partition(".")[0] not in sys.stdlib_module_names
                for name in theirs
            ):
                return True
            for file in usage.modules:
                if self._imports.modules.get(file) not in self._certain:
                    if has_effect(file):
                        return True
                    waiting += self._imports.statements.get(file, {}).values()
        return False

    def _certainly_loaded(self) -> set[str]:
        """The modules that the other side always loads, by following unconditional imports."""
        theirs, modules = self._difference.theirs, self._imports.modules
        waiting = [(modules[file], file) for file in self._imports.rest.modules if file in modules]
        found = {name for name, _ in waiting}
        while waiting:
            name, file = waiting.pop()
            outline = self._difference.outline(theirs, file)
            imports = (i for s in (outline.statements if outline else ()) for i in s.imports)
            for target in (t for i in imports if i.is_certain for t in self.targets(name, file, i)):
                if target not in found:
                    found.add(target)
                    waiting += [(target, each) for each in [self._find(target, theirs)] if each]
        return found

    def _find(self, name: str, side: Inventory) -> str | None:
        path = name.replace(".", "/")
        files = (f"{base}{path}{end}" for base in self._bases for end in ("/__init__.py", ".py"))
        return next((file for file in files if file in side.files), None)


def _absolute(importer: str, file: str, imported: ImportedName) -> str:
    level = len(imported.module) - len(relative := imported.module.lstrip("."))
    if not level:
        return relative
    parts = [*importer.split("."), *[""] * file.endswith("__init__.py")]
    return ".".join(filter(None, [*parts[:-level], relative]))
