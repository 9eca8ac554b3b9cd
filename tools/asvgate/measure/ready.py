"""Interpreters that someone else has installed the project in. Nothing is built for them."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from asvgate.measure import installs
from asvgate.measure.builds import Build, Interpreter
from asvgate.measure.machine.libraries import libraries
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.options import MeasureOptions
from asvgate.project.asv_api.environments import Environment
from asvgate.project.compiler_caches import cache_variables
from asvgate.project.project import Project

_SCRIPT = Path(__file__).parents[1] / "runners" / "locate.py"
_SIDES = ("--base-python", "--head-python")


class _Located(NamedTuple):
    versions: dict[str, str]
    files: dict[str, str]
    """Of the project's packages, by name."""


def ready_environments(
    project: Project, specs: Sequence[str], options: MeasureOptions
) -> list[Environment]:
    """Empty if the commits are to be built. A quick run takes asv's `existing` type as it is."""
    if options.pythons:
        if specs:
            raise UsageError("The two interpreters are the environment: leave out --environment.")
        return [Environment("given", "", {}, {}, "")]
    wanted = [spec.partition(":") for spec in specs or [project.config["environment_type"] or ""]]
    if not options.quick or any(kind != "existing" for kind, _, _ in wanted):
        return []
    pythons = (sys.executable if python in ("", "same") else python for _, _, python in wanted)
    return [
        Environment(f"existing-{python}".replace(os.sep, "_"), python, {}, {}, "")
        for python in pythons
    ]


class ReadyBuilds:
    def __init__(self, project: Project, pythons: Sequence[str], scratch: Path) -> None:
        self._project, self._pythons, self._scratch = project, pythons, scratch

    def build(
        self, environment: Environment, commits: Sequence[str], checkout: str | None
    ) -> list[Build]:
        pythons = self._pythons or [environment.python] * len(commits)
        interpreters = list(map(self._interpreter, pythons))
        names = self._names(commits)
        located = [self._locate(each, names) for each in interpreters]
        if self._pythons:
            _require_two_copies(names, located)
        return [
            self._build(environment, *side, are_named=len(set(commits)) > 1)
            for side in zip(commits, interpreters, located, strict=True)
        ]

    def _build(
        self,
        environment: Environment,
        commit: str,
        interpreter: Interpreter,
        located: _Located,
        are_named: bool,
    ) -> Build:
        # What is known of a side's failures is kept by commit and environment.
        environment = Environment(environment.name, interpreter.executable, {}, {}, "")
        git, config = self._project.git, self._project.config
        caches = cache_variables(Path(tempfile.mkdtemp(dir=self._scratch)))
        build = Build(
            commit,
            environment,
            self._scratch,
            interpreter=Interpreter(interpreter.executable, {**interpreter.variables, **caches}),
            versions=located.versions,
            installed=installs.sources_of(git, commit, config["repo_subdir"], located.files),
        )
        if not self._pythons:
            return build
        sites = {name: _site(name, file) for name, file in located.files.items()}
        home = next(iter(sites.values()))
        note = ""
        if are_named:
            where = (git, commit, [home], config["project"], config["repo_subdir"])
            for name in installs.audit(*where).stale[:1]:
                note = f"The {name} of {interpreter.executable} is not that of {commit[:8]}"
        modules = frozenset(name for name, site in sites.items() if site == home)
        return replace(build, folder=home, modules=modules, note=note)

    def _interpreter(self, python: str) -> Interpreter:
        if (found := shutil.which(python)) is None:
            raise UsageError(f"There is no interpreter {python}.")
        executable = Path(found).absolute()  # Following its link would leave a virtual environment.
        variables = os.environ | {
            "ASV": "true",
            "ASV_PROJECT": self._project.config["project"],
            "ASV_CONF_DIR": str(self._project.folder),
            "ASV_ENV_DIR": str(executable.parents[1]),
            "PATH": os.pathsep.join([str(executable.parent), *os.get_exec_path()]),
            "PYTHONPATH": os.pathsep.join(filter(None, [self._lent(), os.getenv("PYTHONPATH")])),
        }
        return Interpreter(str(executable), variables)

    def _lent(self) -> str:
        """Our asv_runner, which the interpreters may lack, or have in two versions."""
        folder, spec = self._scratch / "lent", find_spec("asv_runner")
        if spec and spec.origin and not folder.exists():
            folder.mkdir()
            (folder / spec.name).symlink_to(Path(spec.origin).parent)
        return str(folder)

    def _names(self, commits: Sequence[str]) -> list[str]:
        config = self._project.config
        return installs.packages(
            self._project.git, commits[-1], config["project"], config["repo_subdir"]
        )

    def _locate(self, interpreter: Interpreter, names: Sequence[str]) -> _Located:
        wanted = json.dumps([names, libraries(self._project.git, "HEAD", None, ())])
        command = [interpreter.executable, "-c", _SCRIPT.read_text(), wanted]
        try:
            done = subprocess.run(
                command,
                cwd=self._scratch,
                env=interpreter.variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=self._project.config["install_timeout"],
            )
            return _Located(*json.loads(done.stdout.splitlines()[-1]))
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CannotMeasure(f"{interpreter.executable} does not start: {error}") from None
        except (IndexError, TypeError, ValueError):
            printed = self._project.masker.text(done.stderr)[-2_000:]
            raise UsageError(
                f"{interpreter.executable} is no Python 3.8 or newer.\n{printed}"
            ) from None


def _require_two_copies(names: Sequence[str], located: Sequence[_Located]) -> None:
    for option, side in zip(_SIDES, located, strict=True):
        if not side.files:
            raise UsageError(f"{option} does not import the project ({', '.join(names[:5])}).")
    base, head = (side.files for side in located)
    shared = [name for name, file in head.items() if base.get(name) == file]
    if names[0] in shared or len(shared) == len(head):
        raise UsageError(
            f"Both interpreters import {shared[0]} from {head[shared[0]]}: the same copy. "
            "Install a copy in each; look for an editable install, or for PYTHONPATH."
        )


def _site(name: str, file: str) -> Path:
    """The folder on the path in which a module was found."""
    return Path(file).parents[name.count(".") + Path(file).name.startswith("__init__.")]
