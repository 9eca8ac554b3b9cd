"""Reads a project's name and requirements from all the files that may declare them."""

import ast
import configparser
import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import Any

import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from asvgate.model.errors import UsageError
from asvgate.project.files import read_text

_MAX_BYTES = 1 << 20
_FILES = (
    *("*requirements*.txt", "*/*requirements*.txt", "requirements/*.txt", "ci/requirements/*.txt"),
    *("*requirements*.in", "requirements/*.in"),
)
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_POETRY_FLOOR = re.compile(r"[\^~]\s*(?=\d)")


@dataclass(frozen=True)
class RequirementList:
    """An extra, a dependency group, a requirements file, or a tool's environment."""

    name: str
    requirements: tuple[Requirement, ...]
    """The list's own requirements, and those of the lists that it includes."""
    is_extra: bool = False
    file: Path | None = None
    """The requirements file, if it can be passed to pip unchanged."""

    def holds(self, distribution: str) -> bool:
        return distribution in map(name_of, self.requirements)


@dataclass(frozen=True)
class Declarations:
    folder: Path
    name: str
    is_built: bool
    pythons: SpecifierSet
    dependencies: tuple[Requirement, ...]
    build_requirements: tuple[Requirement, ...]
    lists: tuple[RequirementList, ...]
    pytest_settings: str
    """The text of pytest's settings, from every file that pytest reads."""
    sources: Mapping[str, Path]
    """The folders from which uv or Poetry take some distributions, in place of an index."""

    @property
    def requirements(self) -> Iterator[Requirement]:
        """Yield the requirements of every list, starting with the shortest list."""
        for each in sorted(self.lists, key=lambda each: len(each.requirements)):
            yield from each.requirements


class _Metadata(msgspec.Struct, rename="kebab"):
    name: str = ""
    requires_python: str = ""
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}


class _PyProject(msgspec.Struct, rename="kebab"):
    project: _Metadata | None = None
    build_system: dict[str, Any] | None = None
    dependency_groups: dict[str, list[str | dict[str, str]]] = {}
    tool: dict[str, Any] = {}


def name_of(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def is_built(folder: Path) -> bool:
    """Say whether the folder declares a build. Tool settings in pyproject.toml do not count."""
    declared = _pyproject(folder)
    ways = declared.project, declared.build_system, declared.tool.get("poetry")
    return any(each is not None for each in ways) or (folder / "setup.py").is_file()


def read_declarations(folder: Path, suite: Path) -> Declarations:
    declared, old = _pyproject(folder), _setuptools(folder)
    project, poetry = declared.project or _Metadata(), _table(declared.tool, "poetry")
    name = project.name or str(poetry.get("name", "")) or old.name or folder.name
    of_poetry = _table(poetry, "dependencies")
    pythons = project.requires_python or old.requires_python
    extras = old.optional_dependencies | project.optional_dependencies
    lists = [
        *(
            RequirementList(key, _with_own_extras(extras[key], extras, name), True)
            for key in extras
        ),
        *(
            RequirementList(key, _with_own_extras(lines, extras, name))
            for key, lines in _groups(declared, folder)
        ),
        *_files(folder, suite),
    ]
    return Declarations(
        folder,
        name,
        is_built(folder),
        _specifiers(pythons or _POETRY_FLOOR.sub(">=", str(of_poetry.get("python", "")))),
        _parsed([*project.dependencies, *old.dependencies, *(of_poetry.keys() - {"python"})]),
        _parsed((declared.build_system or {}).get("requires", ())),
        tuple(lists),
        "\n".join(_pytest_settings(each) for each in dict.fromkeys((suite, suite.parent, folder))),
        _sources(folder),
    )


def _sources(folder: Path) -> dict[str, Path]:
    """A member of a uv workspace inherits the sources of the workspace's root."""
    upward = [folder, *folder.parents]
    depth = next((n for n, each in enumerate(upward, 1) if (each / ".git").exists()), 1)
    tools = {each: _pyproject(each).tool for each in upward[:depth]}
    root = next((each for each in tools if _table(tools[each], "uv", "workspace")), folder)
    patterns = _lines(_table(tools[root], "uv", "workspace").get("members"))
    # Path.glob refuses patterns such as ".".
    paths = (root / path for each in patterns for path in glob(each, root_dir=root))  # noqa: PTH207
    members = {_name_in(each): each for each in (root, *paths)}
    found = {}
    for home in (root, folder):
        given = _table(tools[home], "poetry", "dependencies") | _table(tools[home], "uv", "sources")
        for key in given:
            name, source = canonicalize_name(key), _table(given, key)
            path = home / str(source["path"]) if "path" in source else None
            path = members.get(name) if source.get("workspace") else path
            if path and path.resolve().is_relative_to(upward[depth - 1]) and is_built(path):
                found[str(name)] = path.resolve()
    return found


def _name_in(folder: Path) -> str:
    return canonicalize_name((_pyproject(folder).project or _Metadata()).name)


def _pyproject(folder: Path) -> _PyProject:
    try:
        return msgspec.toml.decode(_text(folder / "pyproject.toml"), type=_PyProject)
    except (RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"Cannot read {folder / 'pyproject.toml'}: {error}") from None


def _setuptools(folder: Path) -> _Metadata:
    """Read the metadata from setup.cfg, and from the literal arguments of setup() in setup.py."""
    config = _ini(folder / "setup.cfg")
    given: dict[str, Any] = {**config.get("metadata", {}), **config.get("options", {})}
    given["extras_require"] = config.get("options.extras_require", {})
    with contextlib.suppress(SyntaxError, ValueError, UsageError):
        nodes = list(ast.walk(ast.parse(_text(folder / "setup.py"))))
        assignments = (node for node in nodes if isinstance(node, ast.Assign))
        values = {ast.unparse(node.targets[0]): node.value for node in assignments}
        calls = (
            n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func)[-5:] == "setup"
        )
        for keyword in (keyword for call in calls for keyword in call.keywords):
            with contextlib.suppress(ValueError, TypeError):
                value = values.get(ast.unparse(keyword.value), keyword.value)
                given[keyword.arg or ""] = ast.literal_eval(value)
    return _Metadata(
        str(given.get("name", "")),
        str(given.get("python_requires", "")),
        _lines(given.get("install_requires")),
        {str(key): _lines(value) for key, value in _table(given, "extras_require").items()},
    )


def _groups(declared: _PyProject, folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the standard dependency groups, and then those of uv, PDM, Poetry, Hatch and tox."""
    groups, tool = declared.dependency_groups, declared.tool

    def members(name: str, within: tuple[str, ...]) -> Iterator[str]:
        for member in groups.get(name, ()) if name not in within else ():
            is_line = isinstance(member, str)
            included = "" if isinstance(member, str) else member.get("include-group", "")
            yield from [str(member)] if is_line else members(included, (*within, name))

    yield from ((name, list(members(name, ()))) for name in groups)
    yield "dev", _lines(_table(tool, "uv").get("dev-dependencies"))
    yield from ((k, _lines(v)) for k, v in _table(tool, "pdm", "dev-dependencies").items())
    yield "dev", list(_table(tool, "poetry", "dev-dependencies"))
    for name in _table(tool, "poetry", "group"):
        yield name, list(_table(tool, "poetry", "group", name, "dependencies"))
    for name in _table(tool, "hatch", "envs"):
        table = _table(tool, "hatch", "envs", name)
        yield name, _lines(table.get("dependencies")) + _lines(table.get("extra-dependencies"))
    for name, section in _ini(folder / "tox.ini").items():
        yield name.replace("testenv:", ""), _lines(section.get("deps"))


def _with_own_extras(
    lines: Iterable[str], extras: Mapping[str, list[str]], project: str
) -> tuple[Requirement, ...]:
    """Expand `project[test]` to that extra, or pip would fetch the project from an index."""
    found, seen = list(_parsed(lines)), set[str]()
    for each in found:
        if name_of(each) == canonicalize_name(project):
            found += _parsed(line for key in each.extras - seen for line in extras.get(key, ()))
            seen |= each.extras
    return tuple(each for each in found if name_of(each) != canonicalize_name(project))


def _files(folder: Path, suite: Path) -> Iterator[RequirementList]:
    beside = (path for each in (suite, suite.parent) for path in each.glob("*requirements*.txt"))
    paths = {*(path for pattern in _FILES for path in folder.glob(pattern)), *beside}
    for path in sorted(paths):
        with contextlib.suppress(UsageError):  # Skip a file that cannot be read.
            lines = list(_requirement_lines(path, set()))
            found = _parsed(re.split(r"\s--hash\b", line)[0] for line in lines)
            # Options, paths and hashes would apply to our wheel too, or install the checkout.
            is_plain = len(_parsed(lines)) == len(lines)
            name = path.relative_to(folder) if path.is_relative_to(folder) else path.parent.name
            yield RequirementList(str(name), found, file=path if is_plain else None)


def _requirement_lines(path: Path, seen: set[Path]) -> Iterator[str]:
    seen.add(path.resolve())
    for line in _lines(_text(path).replace("\\\n", " ")):
        if not (included := _INCLUDE.fullmatch(line)):
            yield line
        elif (other := path.parent / included[1]).resolve() not in seen:
            yield from _requirement_lines(other, seen)


def _pytest_settings(folder: Path) -> str:
    names = ("pytest.ini", ".pytest.ini", "tox.ini", "setup.cfg")
    sections = (_ini(folder / name).get(key) for name in names for key in ("pytest", "tool:pytest"))
    tables = [*filter(None, sections), _table(_pyproject(folder).tool, "pytest")]
    tables.append(_table(tables[-1], "ini_options"))
    lines = (f"{key} {' '.join(_lines(each[key]))}" for each in tables for key in each)
    return "\n".join([*lines, *(_text(folder / name) for name in ("pytest.toml", ".pytest.toml"))])


def _parsed(lines: Iterable[str]) -> tuple[Requirement, ...]:
    """Parse the lines, and skip those that are not requirements, such as paths and options."""
    found = []
    for line in lines:
        with contextlib.suppress(InvalidRequirement, TypeError):
            found.append(Requirement(line))
    return tuple(found)


def _specifiers(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        return SpecifierSet()  # If the invalid range matters, the build will report it.


def _lines(value: Any) -> list[str]:
    lines = value if isinstance(value, list | tuple) else str(value or "").splitlines()
    return list(filter(None, (re.split(r"(?:^|\s)#", str(line))[0].strip() for line in lines)))


def _table(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _ini(path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(_text(path))
    return {name: dict(parser[name]) for name in parser.sections()}


def _text(path: Path) -> str:
    try:
        return read_text(path, _MAX_BYTES) if path.is_file() else ""
    except ValueError as error:
        raise UsageError(f"Cannot read {path}: {error}") from None
