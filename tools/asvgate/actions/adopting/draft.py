"""A set-up for one suite, which exists only in memory until it is written."""

import json
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from asvgate.model.cases import exactly
from asvgate.model.errors import UsageError
from asvgate.model.settings import RunnerName
from asvgate.project.asv_api.config import default_config
from asvgate.project.backends import VENV_TYPES, lack, usable_type
from asvgate.project.project import Project
from asvgate.project.pythons import RUNNING, find_python
from asvgate.project.settings_file import FILE_NAME, parse_settings
from asvgate.project.survey.building import (
    building_keys,
    imported_by_setup,
    installed_stack,
    python_for,
)
from asvgate.project.survey.declarations import name_of
from asvgate.project.survey.needs import Needs
from asvgate.project.survey.suites import Candidate

_SETTINGS = """\
format = 1
runner = "{runner}"

# The smallest slowdown that fails, as a fraction.
threshold = 0.05

# A change to none of these is not measured. By default every file counts.
# paths = ["src", "pyproject.toml"]
"""
_BORROW = """
# Use the {stack} of the Python that runs asvgate, and install only what that lacks.
borrow = true
"""
_EXCLUDE = """
# These ran for longer than "default_benchmark_timeout" of asv.conf.json, or 60 s.
exclude = {patterns}
"""
_NO_ADDOPTS = """
# The benchmarks do not run with the `addopts` of pytest's settings.
runner_args = ["-o", "addopts="]
"""


@dataclass(frozen=True)
class Draft:
    root: Path
    """The repository's root folder."""
    config_path: Path
    branch: str
    suite: Candidate
    needs: Needs
    too_slow: tuple[str, ...] = ()
    """The names of cases to exclude."""
    drops_addopts: bool = False

    @cached_property
    def is_configured(self) -> bool:
        """Whether the project already has an asv.conf.json, which is then used unchanged."""
        return self.config_path.exists()

    @cached_property
    def project(self) -> Project:
        bare = self._unsettled
        if bare.settings_path.exists():
            return bare
        return replace(bare, settings=parse_settings(self._settings, FILE_NAME, bare.config))

    @cached_property
    def borrowed(self) -> list[str]:
        config, declared = self._unsettled.config, self.needs.declared
        is_venv = usable_type(config, self.config_path.parent) in VENV_TYPES
        wanted = (*declared.dependencies, *declared.build_requirements, *self.needs.requirements)
        matrix = (key.removeprefix("pip+") for key in config["matrix"].get("req", config["matrix"]))
        names = [*map(name_of, wanted), *matrix, *imported_by_setup(declared)]
        return installed_stack(names) if is_venv and RUNNING in config["pythons"] else []

    @property
    def files(self) -> dict[Path, str]:
        """The files to write, with their content. Files that already exist are left out."""
        files = {} if self.is_configured else {self.config_path: self._config_text}
        files[self.config_path.with_name(FILE_NAME)] = self._settings
        if self.suite.runner is RunnerName.ASV:
            files[self.suite.folder / "__init__.py"] = ""
        return {path: text for path, text in files.items() if not os.path.lexists(path)}

    @property
    def absent(self) -> str | None:
        """A Python or a tool that the set-up needs, and that this machine lacks."""
        if tool := self._absent_tool:
            return tool
        return (version := self._absent_python) and f"Python {version}"

    @property
    def specs(self) -> list[str]:
        """`--environment` values for what this machine has, if that is not all that is wanted."""
        pythons = self.project.config["pythons"]
        is_partly = self._absent_tool or (len(pythons) > 1 and self._absent_python)
        return [f"virtualenv:{each}" for each in pythons if is_partly and find_python(each)]

    @property
    def _absent_tool(self) -> str | None:
        kind = usable_type(self.project.config, self.config_path.parent)
        return kind if lack(kind) else None

    @property
    def _absent_python(self) -> str | None:
        config, allowed = self.project.config, self.needs.declared.pythons
        if usable_type(config, self.config_path.parent) != "virtualenv":
            return None  # The other types fetch a Python, or use ours.
        if config["pythons"] == [RUNNING] and (fitting := python_for(allowed)) != RUNNING:
            if not find_python(fitting):
                return fitting
            raise UsageError(
                f"The project requires Python {allowed}, and {self.config_path.name} would use "
                f'{RUNNING}. Write in it:\n  "pythons": ["{fitting}"]'
            )
        return next((each for each in config["pythons"] if not find_python(each)), None)

    @cached_property
    def _unsettled(self) -> Project:
        keys = None if self.is_configured else default_config() | self._config
        return Project.load(self.config_path, keys=keys)

    @property
    def _settings(self) -> str:
        borrow = _BORROW.format(stack=" and ".join(self.borrowed[:2])) * bool(self.borrowed)
        patterns = json.dumps(list(map(exactly, self.too_slow)), ensure_ascii=False)
        exclude = _EXCLUDE.format(patterns=patterns) * bool(self.too_slow)
        arguments = _NO_ADDOPTS * self.drops_addopts
        return _SETTINGS.format(runner=self.suite.runner) + borrow + exclude + arguments

    @property
    def _config_text(self) -> str:
        return json.dumps({"version": 1, **self._config}, indent=4) + "\n"

    @cached_property
    def _config(self) -> dict[str, Any]:
        home, source = self.config_path.parent, self.needs.declared.folder
        return {
            "project": self.needs.declared.name,
            "repo": os.path.relpath(self.root, home),
            **({"repo_subdir": os.path.relpath(source, self.root)} if source != self.root else {}),
            "branches": [self.branch],
            "benchmark_dir": os.path.relpath(self.suite.folder, home),
            **building_keys(self.needs, home, self.suite),
            **{f"{name}_dir": f".asv/{name}" for name in ("env", "results", "html")},
        }
