"""A commit's own matrix and build settings, so that a change to them is measured too."""

import hashlib
import os
import re
from dataclasses import dataclass, replace
from typing import Any

import json5

from asvgate.model.errors import GateError
from asvgate.model.settings import RunnerName
from asvgate.project.asv_api.config import default_config
from asvgate.project.asv_api.environments import Environment, list_environments
from asvgate.project.files import decode
from asvgate.project.project import Project
from asvgate.project.thin.install import outer_fingerprint

_MATRIX = ("matrix", "pythons", "include", "exclude", "environment_type")
_COMMANDS = ("build_command", "install_command", "uninstall_command")
_BUILD = (*_COMMANDS, "repo_subdir", "conda_channels", "conda_environment_file", "thin")
_NAMED_FILE = re.compile(r"""\{conf_dir\}/([^\s"'\\]+)""")


@dataclass(frozen=True)
class BuildSettings:
    """How one side is built."""

    project: Project
    environment: Environment
    note: str = ""
    own_files: tuple[bytes, ...] = ()
    """The commit's copies of files that the commands would have taken from the checkout."""

    @property
    def recipe(self) -> str:
        """A hash of the build commands, the files that they name, and any borrowed packages."""
        commands = repr([self.project.config.get(key) for key in _COMMANDS])
        files = (self.project.folder / name for name in _NAMED_FILE.findall(commands))
        contents = (file.read_bytes() for file in files if file.is_file())
        commands += repr(outer_fingerprint()) if self.project.settings.borrow else ""
        return hashlib.sha256(b"".join([commands.encode(), *contents, *self.own_files])).hexdigest()


def settings_for(
    project: Project, wanted: Environment, commit: str, checkout: str
) -> BuildSettings:
    """Return the working tree's settings, with this commit's where it differs from `checkout`.

    An uncommitted edit, such as another `environment_type` for one's own machine, therefore applies
    to every commit, unless that edit is the change being measured.
    """
    return _with_own_files(_own_config(project, wanted, commit, checkout), commit, checkout)


def suite_path_at(project: Project, commit: str, checkout: str) -> str | None:
    """Where a commit keeps its suite, as git names it; None if outside the repository."""
    path = project.in_repository(project.benchmark_dir)
    theirs, ours = map(project.config_at, (commit, checkout))
    then, now = ((default_config() | each)["benchmark_dir"] for each in (theirs, ours))
    # Only an asv suite may move. The other runners derive their case names and their imports from
    # the folder's path.
    if not theirs or then == now or project.settings.runner is not RunnerName.ASV:
        return path
    return project.in_repository(project.folder / str(then)) or path


def _with_own_files(settings: BuildSettings, commit: str, checkout: str) -> BuildSettings:
    """Use the commit's own version of each file that the commands name, such as a build script."""
    project, own = settings.project, {}

    def located(match: re.Match[str]) -> str:
        path = project.in_repository(project.folder / match[1])
        theirs, ours = (
            project.git.read(each, path) if path else None for each in (commit, checkout)
        )
        if path is None or theirs in (None, ours):
            return match[0]
        own[path] = theirs or b""
        return "{build_dir}/" + os.path.relpath(path, project.config["repo_subdir"] or ".")

    commands = {
        key: [
            _NAMED_FILE.sub(located, each)
            for each in ([given] if isinstance(given, str) else given)
        ]
        for key in _COMMANDS
        if (given := project.config.get(key))
    }
    if not own:
        return settings
    return BuildSettings(
        replace(project, config=project.config | commands),
        settings.environment,
        settings.note or f"{commit[:8]} was built with its own {', '.join(own)}",
        tuple(own.values()),
    )


def _own_config(project: Project, wanted: Environment, commit: str, checkout: str) -> BuildSettings:
    path = project.in_repository(project.config_path)
    theirs, ours = (path and project.git.read(each, path) for each in (commit, checkout))
    if not theirs or not ours or theirs == ours:
        return BuildSettings(project, wanted)
    try:
        then, now = (default_config() | json5.loads(decode(each)) for each in (theirs, ours))
        building, matrix = (_differences(then, now, keys) for keys in (_BUILD, _MATRIX))
        built = replace(project, config=project.config | building)
        whole = replace(built, config=built.config | matrix)
        cell = _counterpart(wanted, project, whole) if matrix else None
    except (GateError, ValueError, TypeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        return BuildSettings(
            project, wanted, f"{commit[:8]} was built with the checkout's asv.conf.json ({cause})"
        )
    if cell is None:
        return BuildSettings(built, wanted)
    return BuildSettings(whole, cell, "" if cell == wanted else f"{commit[:8]} ran in {cell.name}")


def _differences(
    then: dict[str, Any], now: dict[str, Any], keys: tuple[str, ...]
) -> dict[str, Any]:
    return {key: then.get(key) for key in keys if then.get(key) != now.get(key)}


def _counterpart(wanted: Environment, today: Project, earlier: Project) -> Environment | None:
    """Find the earlier matrix's environment that is `wanted`, or that `wanted` has replaced.

    Return None if `wanted` was only added. Both sides then run in `wanted`.
    """
    cells, kept = (list_environments(each, (), partly=True) for each in (earlier, today))
    if wanted in cells:
        return cells[cells.index(wanted)]
    if wanted not in kept:  # It was chosen with --environment, and is in neither matrix by name.
        cells = [cell for cell in list_environments(earlier, [wanted.spec]) if cell not in kept]

    def likeness(cell: Environment) -> int:
        tables = ((cell.requirements, wanted.requirements), (cell.env_vars, wanted.env_vars))
        shared = sum(len(one.items() & other.items()) for one, other in tables)
        return shared + (cell.python == wanted.python)

    return max((cell for cell in cells if cell not in kept), key=likeness, default=None)
