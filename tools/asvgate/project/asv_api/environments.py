"""Creates asv's environments, of any type, and keeps several copies of each."""

import contextlib
import json
import logging
import os
import shutil
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from asv import environment, util
from asv.console import log
from asv.repo import get_repo

from asvgate.model.credentials import without_credentials
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.masking import Masker
from asvgate.model.progress import say
from asvgate.model.settings import Settings
from asvgate.project.asv_api.config import as_asv_config
from asvgate.project.asv_api.venv import Venv
from asvgate.project.backends import (
    CONDA_TYPES,
    VENV_TYPES,
    require_backends,
    search_path,
    stand_in_notice,
    usable_type,
)
from asvgate.project.build_checkout import check_out
from asvgate.project.git import Git
from asvgate.project.pythons import find_python

_DESCRIBE = """
import json, os, platform, sys, sysconfig
from importlib import metadata
versions = {"python": platform.python_version()}
for name in sys.argv[1:]:
    try:
        versions[name] = metadata.version(name)
    except metadata.PackageNotFoundError:
        pass
sites = [sysconfig.get_path(kind) for kind in ("purelib", "platlib")]
print("\\n" + json.dumps([sys.executable, dict(os.environ), versions, sites]))
"""
BUILD_COMMAND = "python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"
INSTALL_COMMANDS = (
    "in-dir={env_dir} python -m pip install --no-deps --force-reinstall {wheel_file}",
    "in-dir={env_dir} python -m pip install {wheel_file}",
)
"""These replace asv's default commands, which rebuild the dependencies for every commit."""
_ONE_WHEEL = f"""
The build also makes wheels of the project's dependencies. Set this in asv.conf.json:
  "build_command": ["{BUILD_COMMAND}"]"""


@dataclass(frozen=True)
class Environment:
    """One combination of Python, requirements and variables from the project's matrix."""

    name: str
    python: str
    requirements: Mapping[str, str] = field(compare=False)
    env_vars: Mapping[str, str] = field(compare=False)
    spec: str = field(compare=False)
    """An `--environment` value that selects this environment."""


class Description(NamedTuple):
    executable: str
    variables: dict[str, str]
    """The environment variables that asv would run a benchmark with."""
    versions: dict[str, str]
    sites: list[Path]
    """Where packages are installed."""


class Configured(Protocol):
    """The part of a `Project` that this module uses."""

    @property
    def config(self) -> dict[str, Any]: ...
    @property
    def config_path(self) -> Path: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def env_dir(self) -> Path: ...
    @property
    def masker(self) -> Masker: ...


class Copy:
    """An environment in a folder of its own. asv keeps one commit installed in each."""

    def __init__(self, project: Configured, wanted: Environment, folder: Path) -> None:
        self._project, self.folder = project, folder
        with _inside(project):
            self._conf = as_asv_config(config_for(project, folder))
            found = _environments(self._conf, wanted.spec)
            self._env = next(each for each in found if each.name == wanted.name)
        if self._env.tool_name in VENV_TYPES:
            as_conda = project.config["environment_type"] in CONDA_TYPES
            borrows = project.settings.borrow
            self._env = Venv.in_place_of(self._env, borrows=borrows, as_conda=as_conda)

    @property
    def root(self) -> Path:
        return Path(self._env._path)

    @property
    def masker(self) -> Masker:
        return self._project.masker.relative_to([self.root, Path(self._env._build_root)])

    def discard(self) -> None:
        """Delete the environment, so that the next install creates it again."""
        shutil.rmtree(self.root, ignore_errors=True)

    @property
    def commit(self) -> str | None:
        return self._env.installed_commit_hash  # type: ignore[no-any-return]

    def install(self, commit: str) -> str | None:
        """Build and install the commit. Return the build's output if it fails, or else None."""
        with _inside(self._project):
            try:
                self._env.create()
            except (util.ProcessError, util.UserError, OSError) as error:
                printed = _printed(error, self.masker)
                raise CannotMeasure(
                    f"The environment {self._env.name} cannot be created.\n{printed}"
                ) from None
            try:
                self._env.install_project(self._conf, self._repository(), commit)
            except (util.ProcessError, util.UserError, OSError) as error:
                return _printed(error, self.masker) + _ONE_WHEEL * ("multiple wheels" in str(error))
        return None

    def _repository(self) -> Any:
        """Return asv's repository object, changed to check commits out with our `check_out`."""
        repository = get_repo(self._conf)
        git = Git(Path(repository._path))
        repository.checkout = lambda path, commit: check_out(git, commit, Path(path))
        return repository

    def describe(self, libraries: Sequence[str]) -> Description:
        with _inside(self._project):
            found = describe(self._env, libraries, self._project.masker)
        # asv sets these only in the run that builds. A side that was built earlier needs them too.
        if (source := Path(self._env._build_root, self._conf.repo_subdir)).is_dir():
            cache, _ = self._env._cache._get_cache_dir(self.commit)
            found.variables.update(ASV_BUILD_DIR=str(source), ASV_BUILD_CACHE_DIR=cache)
        return found


def describe(env: Any, libraries: Sequence[str], masker: Masker) -> Description:
    given = {**os.environ, **env.env_vars}
    # The output holds every environment variable, so it must stay out of the build's log.
    logging.disable(logging.DEBUG)
    try:
        printed = env.run(["-c", _DESCRIBE, *libraries], env=given, cwd=env._path, dots=False)
    except util.ProcessError as error:
        raise CannotMeasure(f"{env.name} does not start.\n{_printed(error, masker)}") from None
    finally:
        logging.disable(logging.NOTSET)
    executable, variables, versions, sites = json.loads(printed.splitlines()[-1])
    return Description(executable, variables, versions, [*map(Path, dict.fromkeys(sites))])


def list_environments(
    project: Configured, specs: Sequence[str], partly: bool = False
) -> list[Environment]:
    """List the matrix's environments, or those that the `--environment` values in `specs` select.

    With `partly`, an environment that is not available here is left out without an error.
    """
    require_backends(project.config, project.config_path.parent, specs)
    if not (specs or partly) and (
        notice := stand_in_notice(project.config, project.config_path.parent)
    ):
        say(f"{notice}.", "yellow")
    _refuse_credentials(project)
    found = []
    with _inside(project) as warnings:
        try:
            conf = as_asv_config(config_for(project, project.env_dir))
            for spec in specs or [""]:
                found += [(spec, each) for each in _environments(conf, spec)]
        except (util.UserError, environment.EnvironmentUnavailable) as error:
            raise UsageError(f"{project.config_path}: {error}") from None
        except tomllib.TOMLDecodeError as error:
            raise UsageError(
                f"asv cannot read pyproject.toml, which must be plain UTF-8: {error}"
            ) from None
    # asv would warn and go on, and a job that skips an environment must not pass.
    if not found or (warnings and not specs and not partly):
        causes = " ".join(
            f"{text.rstrip('. ')}." for text in dict.fromkeys(warnings) if text.strip()
        )
        causes = causes or f"asv finds none for {' or '.join(specs) or 'the matrix'}."
        advice = " Install it, or choose among the others with --environment." if found else ""
        raise UsageError(f"An environment is not available. {causes}{advice}".strip())
    if not all(each.can_install_project() for _, each in found):
        raise UsageError(
            "An `existing` environment holds one version, so it cannot take commits. Use it with "
            "--quick, or give `compare` two installed versions with --base-python and "
            "--head-python."
        )
    listed = (
        Environment(e.name, e.python, dict(e.requirements), dict(e.env_vars), spec or e.name)
        for spec, e in found
    )
    return list(dict.fromkeys(listed))


def _environments(conf: Any, spec: str) -> list[Any]:
    """List the available environments, and log a warning for each of the others, as asv does."""
    usual = os.environ.get("PATH", os.defpath)
    os.environ["PATH"] = search_path(vars(conf), [spec] * bool(spec))
    try:
        found = list(environment.get_environments(conf, [spec] if spec else None))
    finally:
        os.environ["PATH"] = usual
    # asv accepts any file with the right name, even a shim that cannot start a Python.
    absent = [e for e in found if e.tool_name == "virtualenv" and not find_python(e.python)]
    for each in absent:
        log.warning(f"No executable found for python {each.python}")
    return [each for each in found if each not in absent]


def _refuse_credentials(project: Configured) -> None:
    """asv puts the matrix's values in an environment's name, and so in every log and result."""
    matrix = json.dumps([project.config["matrix"], project.config["include"]])
    if without_credentials(matrix) != matrix:
        raise UsageError(
            f"The matrix in {project.config_path} holds a URL with a login or a key, which would "
            "be printed and stored. Pass it in a variable instead, such as PIP_INDEX_URL, or in "
            "~/.netrc."
        )


def config_for(project: Configured, env_dir: Path) -> dict[str, Any]:
    """The project's configuration, with its environments kept in another folder."""
    config = project.config | {
        "env_dir": str(env_dir),
        "shared_env_dir": str(project.env_dir),
        "environment_type": usable_type(project.config, project.config_path.parent),
    }
    if config["install_command"] is None:
        config["install_command"] = list(INSTALL_COMMANDS)
    if config["build_command"] is None and "{wheel_file}" in str(config["install_command"]):
        config["build_command"] = [BUILD_COMMAND]
    return config


def _printed(error: Exception, masker: Masker) -> str:
    """Return the end of a failed command's output, masked first so that no secret is cut in two."""
    output = f"{error.stdout}\n{error.stderr}" if isinstance(error, util.ProcessError) else ""
    return masker.text(output.strip() or str(error))[-4_000:]


@contextlib.contextmanager
def _inside(project: Configured) -> Iterator[list[str]]:
    """Enter the configuration's folder, as asv expects, and yield the warnings that asv logs."""
    with contextlib.chdir(project.config_path.parent), logged(logging.WARNING) as warnings:
        yield warnings


@contextlib.contextmanager
def logged(level: int = logging.DEBUG) -> Iterator[list[str]]:
    """Yield a list that collects asv's log. At DEBUG, that includes its commands' output."""
    lines: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            lines.append(record.getMessage())

    collector, logger = Collector(level), logging.getLogger()
    usual = logger.level
    logger.addHandler(collector)
    logger.setLevel(min(level, usual))
    try:
        yield lines
    finally:
        logger.setLevel(usual)
        logger.removeHandler(collector)
