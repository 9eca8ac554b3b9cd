"""`"environment_type": "thin"`, as a subclass of asv's environments."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asv import environment, util
from asv.console import log
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from asvgate.model.errors import GateError
from asvgate.project.compiler_caches import cache_variables
from asvgate.project.git import Git
from asvgate.project.pythons import RUNNING
from asvgate.project.settings_file import FILE_NAME, load_settings
from asvgate.project.thin import install
from asvgate.project.thin.overlay import BuildError


@contextlib.contextmanager
def asv_errors() -> Iterator[None]:
    """Turn our errors into asv's UserError, which asv prints without a traceback."""
    try:
        yield
    except GateError as error:
        raise util.UserError(str(error)) from None


class ThinBase(environment.Environment):  # type: ignore[misc]
    """Installs commits. The plugin's subclass names the type, and adds the lock and the sidecar."""

    matches_python_fallback = False

    def __init__(
        self, conf: Any, python: str, requirements: dict[str, str], tagged_env_vars: Any
    ) -> None:
        if python != RUNNING:
            raise environment.EnvironmentUnavailable(
                f"A thin environment uses the outer Python {RUNNING}, not {python}"
            )
        with asv_errors():
            self._recipe = install.Recipe.from_config(getattr(conf, "thin", None))
            self._pinned = load_settings(Path.cwd() / FILE_NAME).pinned
        self._requirements = requirements
        self._results_dir = Path(conf.results_dir).absolute()
        self._pin_store = Path(getattr(conf, "shared_env_dir", conf.env_dir)).absolute() / "pins"
        self._git = Git(Path(conf.repo if Path(conf.repo).is_dir() else conf.project).absolute())
        super().__init__(conf, python, requirements, tagged_env_vars)

    def check_presence(self) -> bool:
        python = Path(self._path) / "bin" / "python"
        return python.exists() and python.resolve() == Path(sys._base_executable).resolve()  # type: ignore[attr-defined]

    def _setup(self) -> None:
        install.create(Path(self._path))

    def _get_install_checksum(self) -> list[Any]:
        return [repr(self._recipe), repr(self._matrix()), *install.outer_fingerprint()]

    def install_project(self, conf: Any, repo: Any, commit_hash: str) -> None:
        self._set_commit_hash(commit_hash)
        if self.installed_commit_hash == commit_hash:
            return
        self._set_installed_commit_hash(None)
        root, git = Path(self._path), self._git
        try:
            install.install(root, self._recipe, git, commit_hash, self._matrix(), self._pin_store)
        except (BuildError, GateError) as error:
            log.error(f"{commit_hash[:8]} does not build: {error}")
            raise util.ProcessError(["install", commit_hash], 1, "", str(error)) from None
        self._set_installed_commit_hash(commit_hash)

    def _matrix(self) -> dict[str, Requirement]:
        """The matrix's requirements, which are pins that every commit shares."""
        named = {key.removeprefix("pip+"): value for key, value in self._requirements.items()}
        # asv moves asv_runner out of the matrix. If it has no version, the outer Python's copy is
        # used.
        if re.fullmatch(r"[\w.]+", runner := self._base_requirements["pip+asv_runner"]):
            named["asv_runner"] = runner
        return {
            canonicalize_name(name): Requirement(f"{name}=={version}" if version else name)
            for name, version in named.items()
        }

    def run(self, args: list[str], **kwargs: Any) -> Any:
        kwargs["env"] = {
            **kwargs.get("env", os.environ),
            **cache_variables(Path(self._path), more=("XDG_CACHE_HOME",)),
        }
        return self.run_executable("python", args, **kwargs)
