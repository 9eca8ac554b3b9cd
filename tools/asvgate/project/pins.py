"""Tracked pins: the dependency versions that a commit names, and is measured with."""

from collections.abc import Mapping
from typing import Any

import json5
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from asvgate.project.files import decode
from asvgate.project.git import Git


def pins_file(config: Mapping[str, Any]) -> str | None:
    """The file's path in the repository, if asv.conf.json names one."""
    thin = config.get("thin")
    path = thin.get("pins") if isinstance(thin, dict) else None
    return path if isinstance(path, str) else None


def parse_pins(text: str) -> dict[str, Requirement]:
    """The pins that apply on this platform, by canonical name. Raises ValueError."""
    pins: dict[str, Requirement] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        try:
            pin = Requirement(line)
        except InvalidRequirement:
            pin = None
        if pin is None or [each.operator for each in pin.specifier] != ["=="] or "*" in line:
            raise ValueError(f"line {number}, {line!r}, is not of the form name==version")
        if pin.marker is None or pin.marker.evaluate():
            name = canonicalize_name(pin.name)
            if pins.setdefault(name, pin).specifier != pin.specifier:
                raise ValueError(f"line {number} pins {name} a second time")
    return pins


def pins_at(git: Git, commit: str, path: str | None) -> dict[str, Requirement]:
    content = git.read(commit, path) if path else None
    return parse_pins(decode(content)) if content else {}


def config_at(git: Git, commit: str, path: str | None) -> dict[str, Any]:
    """asv.conf.json as a commit has it; empty if it has none that reads."""
    try:
        keys = json5.loads(decode(git.read(commit, path) or b"{}")) if path else {}
    except (ValueError, RecursionError):
        return {}
    return keys if isinstance(keys, dict) else {}


def matrix_requirement(key: str, value: str, as_conda: bool = False) -> Requirement | None:
    """Parse a matrix entry, or return None for one that is no requirement, such as a path.

    With `as_conda`, a version of `2.2` means `2.2.*`, as it does to conda.
    """
    if value[:1].isdigit():
        value = f"=={value}" + ".*" * (as_conda and not value.endswith("*"))
    try:
        return Requirement(f"{key.removeprefix('pip+')} {value}")
    except InvalidRequirement:
        return None


def broken_pin(
    matrix: Mapping[str, str], versions: Mapping[str, str], as_conda: bool
) -> str | None:
    """Describe the first pin in the matrix that the installed versions do not satisfy, if any."""
    for key, value in matrix.items():
        pin = matrix_requirement(key, value, as_conda and not key.startswith("pip+"))
        found = versions.get(pin.name) if pin else None
        if pin and found and not pin.specifier.contains(found, prereleases=True):
            return f"The matrix pins {pin}, but the install commands left {found}."
    return None


def moved_in_matrix(before: Mapping[str, Any], after: Mapping[str, Any]) -> set[str]:
    """The distributions that two configurations ask for in different versions."""
    old, new = map(_requirements, (before, after))
    return {name for name in old | new if old.get(name) != new.get(name)}


def _requirements(config: Mapping[str, Any]) -> dict[str, list[Any]]:
    includes = config.get("include")
    found: dict[str, list[Any]] = {}
    for table in (config.get("matrix"), *(includes if isinstance(includes, list) else ())):
        wanted = table.get("req", table) if isinstance(table, dict) else None
        for name, versions in wanted.items() if isinstance(wanted, dict) else ():
            found.setdefault(canonicalize_name(name.removeprefix("pip+")), []).append(versions)
    return found


def moved_pins(git: Git, config: Mapping[str, Any], first: str, second: str) -> set[str]:
    """The distributions that two commits pin differently."""
    path = pins_file(config)
    try:
        before, after = (
            {name: pin.specifier for name, pin in pins_at(git, commit, path).items()}
            for commit in (first, second)
        )
    except ValueError:
        return set()  # Such a commit does not build, and is reported for that.
    return {name for name in before | after if before.get(name) != after.get(name)}
