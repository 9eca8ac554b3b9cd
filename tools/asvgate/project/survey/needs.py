"""What a suite needs installed beside the project."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from asvgate.project.survey.declarations import (
    Declarations,
    RequirementList,
    name_of,
    read_declarations,
)
from asvgate.project.survey.suites import Candidate, python_files, syntax_of

_FOR_BENCHMARKS, _FOR_TESTS = re.compile(r"bench|codspeed|asv"), re.compile(r"test")
_PLUGINS = {
    "pytest-asyncio": r"\basyncio_",
    "pytest-benchmark": r"--benchmark-",
    "pytest-codspeed": r"--codspeed",
    "pytest-cov": r"--(no-)?cov\b|\bpytest_cov\b",
    "pytest-rerunfailures": r"--reruns\b",
    "pytest-timeout": r"(?m)--timeout\b|^timeout\b",
    "pytest-xdist": r"""[\s"']-n|--numprocesses|--dist\b|(?<!no:)\bxdist\b""",
}
"""For each pytest plugin, the words in pytest's settings that only that plugin understands."""
_WELL_KNOWN = {
    **{name: name for name in ("hypothesis", "matplotlib", "numpy", "pandas", "psutil", "scipy")},
    **{"PIL": "pillow", "attr": "attrs", "bs4": "beautifulsoup4", "dateutil": "python-dateutil"},
    **{"skimage": "scikit-image", "sklearn": "scikit-learn", "yaml": "pyyaml"},
}
"""The distribution of each well-known module. Guessing others could fetch the wrong package."""
_MISSING = re.compile(r"No module named '(\w+)")
_LACKS_A_PLUGIN = re.compile(
    r"unrecognized arguments|Unknown config option|required plugins|fixture '\w+' not found"
    r"|not found in `markers`|async def function"
)


@dataclass(frozen=True)
class Needs:
    declared: Declarations
    whole: RequirementList | None
    """The list that the project keeps for its benchmarks, or else for its tests."""
    singly: tuple[Requirement, ...] = ()
    builds_siblings: bool = True

    @classmethod
    def of(cls, declared: Declarations, suite: Candidate, whole: bool = True) -> "Needs":
        """Work out what the suite needs. Without `whole`, add single packages and no whole list."""
        likeliest = _likeliest(declared, suite)
        is_fit = likeliest and any(p.search(likeliest.name) for p in (_FOR_BENCHMARKS, _FOR_TESTS))
        needs = cls(declared, likeliest if whole and is_fit else None)
        names = [*suite.runner.distributions]
        if suite.runner.is_pytest:
            names += filter(_is_plugin, map(name_of, likeliest.requirements if likeliest else ()))
            names += _plugins_in_settings(declared)
        return needs._with(names).with_modules(_imports(suite, declared))

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return (*(self.whole.requirements if self.whole else ()), *self.singly)

    @property
    def siblings(self) -> dict[str, Path]:
        """The repository's other projects that are needed, directly or through each other."""
        own, found = self.declared, dict[str, Path]()
        wanted = [(each, own.sources) for each in (*own.dependencies, *self.requirements)]
        for requirement, sources in wanted:
            folder = sources.get(name := name_of(requirement))
            if folder and folder != own.folder and name not in found and _applies(requirement):
                found[name], theirs = folder, read_declarations(folder, folder)
                wanted += ((each, theirs.sources) for each in theirs.dependencies)
        return found

    def with_modules(self, modules: Iterable[str]) -> "Needs":
        return self._with(filter(None, (_provider(each, self.declared) for each in modules)))

    def given(self, failure: str) -> "Needs":
        """Add the modules or pytest plugins that a failure's output shows to be missing."""
        plugins = filter(_is_plugin, map(name_of, self.declared.requirements))
        found = self.with_modules(missing_modules(failure))
        return self._with(plugins) if found == self and _LACKS_A_PLUGIN.search(failure) else found

    def with_pytest(self) -> "Needs":
        """In the version that the project names, since an old plugin may not run on the newest."""
        named = (each for each in self.declared.requirements if each.specifier)
        return self._with(name for name in map(name_of, named) if name == "pytest")

    def _with(self, names: Iterable[str]) -> "Needs":
        """Add the missing distributions, in the versions that the project declares."""
        present = map(name_of, (*self.requirements, *self.declared.dependencies))
        known = {*present, canonicalize_name(self.declared.name)}
        lines = {
            name_of(each): each
            for each in reversed(list(self.declared.requirements))
            if _applies(each)
        }
        added = (lines.get(n) or Requirement(n) for n in dict.fromkeys(names) if n not in known)
        return replace(self, singly=(*self.singly, *added))


def missing_modules(failure: str) -> list[str]:
    return list(dict.fromkeys(_MISSING.findall(failure)))


def imported_by(path: Path) -> Iterator[str]:
    """Yield the top-level modules that the file needs in order to load and not be skipped."""
    for statement in syntax_of(path).body:
        value = getattr(statement, "value", None)
        if isinstance(statement, ast.Import):
            yield from (each.name.partition(".")[0] for each in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            yield statement.module.partition(".")[0]
        elif isinstance(value, ast.Call) and getattr(value.func, "attr", "") == "importorskip":
            yield from (ast.unparse(each).strip("'").partition(".")[0] for each in value.args[:1])


def _likeliest(declared: Declarations, suite: Candidate) -> RequirementList | None:
    """Choose a list that is named for benchmarks, or else holds the suite's runner, or pytest."""

    def fit(each: RequirementList) -> tuple[bool, bool, bool]:
        has_tool = any(map(each.holds, suite.runner.distributions))
        has_pytest = suite.runner.is_pytest and each.holds("pytest")
        return bool(_FOR_BENCHMARKS.search(each.name)), has_tool, has_tool or has_pytest

    def rank(each: RequirementList) -> tuple[object, ...]:
        is_beside = bool(each.file and each.file.is_relative_to(suite.folder))
        return *fit(each), is_beside, bool(_FOR_TESTS.search(each.name)), -len(each.requirements)

    fitting = (each for each in declared.lists if each.requirements and any(fit(each)))
    return max(fitting, key=rank, default=None)


def _plugins_in_settings(declared: Declarations) -> Iterator[str]:
    text = declared.pytest_settings
    yield from (name for name, words in _PLUGINS.items() if re.search(words, text))
    for name in filter(_is_plugin, map(name_of, declared.requirements)):
        word = re.escape(name.removeprefix("pytest-")).replace(r"\-", "[-_]")
        yield from [name] * bool(re.search(rf"(?i)(?<![a-z:]){word}(?![a-z])", text))


def _imports(suite: Candidate, declared: Declarations) -> list[str]:
    """List the third-party modules that the suite's files and their conftest.py files import."""
    own = {*python_files(declared.folder), *python_files(suite.folder)}
    if suite.runner.is_pytest:
        above = {each / "conftest.py" for file in suite.files for each in file.parents}
        files = [*suite.files, *sorted(above & own)]
    else:
        files = sorted(path for path in own if path.is_relative_to(suite.folder))
    homes = {declared.folder, declared.folder / "src", suite.folder, *(f.parent for f in files)}
    local = {
        path.relative_to(home).parts[0].removesuffix(".py")
        for path in own
        for home in homes.intersection(path.parents)
    }
    found = (module for file in files for module in imported_by(file))
    return [each for each in found if each not in local and each not in sys.stdlib_module_names]


def _provider(module: str, declared: Declarations) -> str | None:
    """Name the module's distribution: one that the project declares, or else the only one known."""
    if module in ("pytest", "_pytest", "asv", "asv_runner", "setuptools"):
        return None  # These come with the environment, or with the suite's runner.
    name = canonicalize_name(module)
    known = [_WELL_KNOWN.get(module), *_installed().get(module, ())]
    spellings = [*known, name, f"py{name}", f"py-{name}", f"python-{name}", f"{name}-python"]
    spellings += [f"{name}s"]
    names = {name_of(each) for each in (*declared.dependencies, *declared.requirements)}
    sure = set(filter(None, known))
    return next(
        (each for each in spellings if each in names), min(sure) if len(sure) == 1 else None
    )


@cache
def _installed() -> dict[str, list[str]]:
    """Map each module of the running Python to its distributions that came from an index."""
    local = {each.name for each in metadata.distributions() if each.read_text("direct_url.json")}
    return {
        module: [canonicalize_name(name) for name in names if name and name not in local]
        for module, names in metadata.packages_distributions().items()
    }


def _applies(requirement: Requirement) -> bool:
    return not requirement.marker or requirement.marker.evaluate({"extra": ""})


def _is_plugin(name: str) -> bool:
    return name.startswith("pytest-")
