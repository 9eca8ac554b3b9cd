"""`"environment_type": "thin"`. asv finds the class by its being a subclass."""

import atexit
import contextlib
import multiprocessing
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asv import environment, util
from asv.console import log
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from asvgate.asv_api.environments import describe
from asvgate.errors import GateError
from asvgate.git import Git
from asvgate.machine.identity import Hardware
from asvgate.machine.libraries import libraries
from asvgate.machine.lock import measuring
from asvgate.project import settings_in
from asvgate.results import sidecar
from asvgate.results.model import result_path
from asvgate.thin import install
from asvgate.thin.overlay import BuildError

_HOST_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


@contextlib.contextmanager
def asv_errors() -> Iterator[None]:
    """asv prints its own kind of error without a traceback."""
    try:
        yield
    except GateError as error:
        raise util.UserError(str(error)) from None


class Thin(environment.Environment):  # type: ignore[misc]
    tool_name = "thin"
    matches_python_fallback = False

    def __init__(
        self, conf: Any, python: str, requirements: dict[str, str], tagged_env_vars: Any
    ) -> None:
        if python != _HOST_PYTHON:
            raise environment.EnvironmentUnavailable(
                f"A thin environment uses the host's Python {_HOST_PYTHON}, not {python}"
            )
        with asv_errors():
            self._recipe = install.Recipe.from_config(getattr(conf, "thin", None))
            self._pinned = settings_in(Path.cwd()).pinned
        self._requirements = requirements
        self._results_dir = Path(conf.results_dir).absolute()
        self._pin_store = Path(getattr(conf, "shared_env_dir", conf.env_dir)).absolute() / "pins"
        self._git = Git(Path(conf.repo if Path(conf.repo).is_dir() else conf.project).absolute())
        self._measuring: sidecar.Measured | None = None
        super().__init__(conf, python, requirements, tagged_env_vars)

    def check_presence(self) -> bool:
        python = Path(self._path) / "bin" / "python"
        return python.exists() and python.resolve() == Path(sys._base_executable).resolve()  # type: ignore[attr-defined]

    def create(self) -> None:
        # Only the commands that measure create environments, so the pin and the lock sit here
        # and leave `publish` and `preview` alone. asv has no hook for the end of a run.
        with contextlib.ExitStack() as stack, asv_errors():
            stack.enter_context(measuring(self._pinned))
            super().create()
            if multiprocessing.parent_process() is None:
                stack.callback(self._file_conditions)
                atexit.register(stack.pop_all().close)

    def _setup(self) -> None:
        install.create(Path(self._path))

    def _get_install_checksum(self) -> list[Any]:
        return [repr(self._recipe), *install.host_fingerprint()]

    def install_project(self, conf: Any, repo: Any, commit_hash: str) -> None:
        self._file_conditions()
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
        return {
            canonicalize_name(name): Requirement(f"{name}=={version}" if version else name)
            for name, version in named.items()
        }

    def run(self, args: list[str], **kwargs: Any) -> Any:
        if args[1:2] in (["run"], ["run_server"]) and self._measuring is None:
            self._measuring = self._conditions()
        kwargs["env"] = {
            **kwargs.get("env", os.environ),
            **install.cache_variables(Path(self._path)),
        }
        return self.run_executable("python", args, **kwargs)

    def _conditions(self) -> sidecar.Measured:
        commit, hardware = self.installed_commit_hash, Hardware.detect()
        names = libraries(self._git, commit, self._recipe.pins, self._requirements)
        conditions = hardware.conditions() | describe(self, names).versions
        return sidecar.Measured(
            machine=hardware.name,
            env=self.name,
            at=sidecar.now(),
            commit=commit,
            conditions=conditions,
        )

    def _file_conditions(self) -> None:
        """Once asv has stored what it measured; a profile or a dry run stores nothing."""
        record, self._measuring = self._measuring, None
        if record is not None:
            path = result_path(self._results_dir, record.machine, record.commit, record.env)
            if path.exists() and path.stat().st_mtime * 1000 >= record.at:
                sidecar.write_records(self._results_dir, [record])
