"""asv's `virtualenv` and `uv` environments, with faster installs that keep the matrix's pins.

Their names, folders and records are the same as asv's, so that plain asv can run in them.
"""

import os
import sys
from collections.abc import Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from asv import util
from asv.plugins.virtualenv import Virtualenv
from packaging.requirements import Requirement

from asvgate.project.installers import UV, with_uv
from asvgate.project.pins import matrix_requirement
from asvgate.project.pythons import RUNNING, find_python
from asvgate.project.thin.install import borrow_outer, site_packages

_TOO_OLD_FOR_VIRTUALENV = ("3.8", "3.9")


class Venv(Virtualenv):  # type: ignore[misc]
    @classmethod
    def in_place_of(cls, env: Any, *, borrows: bool, as_conda: bool) -> "Venv":
        """Convert asv's environment to this class. With `as_conda`, `2.2` means `2.2.*`."""
        venv: Venv = object.__new__(cls)
        venv.__dict__.update(vars(env), tool_name=env.tool_name)
        venv._borrows, venv._as_conda = borrows and env.python == RUNNING, as_conda
        return venv

    def _setup(self) -> None:
        if (python := find_python(self._python)) and self._python not in _TOO_OLD_FOR_VIRTUALENV:
            # A setuptools of its own would hide the borrowed one, whose version torch restricts.
            seed = "none" if self._borrows and find_spec("setuptools") else "bundle"
            command = [sys.executable, "-m", "virtualenv", f"--setuptools={seed}", "-p", python]
        else:  # If no Python was found, the type is `uv`, and uv fetches one itself.
            command = [*UV, "venv", "--no-project", "--seed", f"--python={python or self._python}"]
        util.check_call([*command, self._path], env=self._variables())
        self._borrow(())
        pinned = {self._name(key, value) for key, value in self._requirements.items()}
        tools = {k: v for k, v in self._base_requirements.items() if self._name(k, v) not in pinned}
        # Install these separately, since the build's requirements may conflict with the matrix.
        self._install({"wheel": "", **tools}, keeping_pins=False)
        self._install(self._requirements, keeping_pins=True)

    def install_project(self, conf: Any, repo: Any, commit_hash: str) -> None:
        if self.installed_commit_hash != commit_hash:
            self._borrow(())
        super().install_project(conf, repo, commit_hash)
        if self._borrows:
            self._borrow(self._own_packages())

    def run_executable(self, executable: str, args: list[str], **kwargs: Any) -> Any:
        """Run a command for asv. Those that build or install a wheel are redirected to `_pip`."""
        words = [executable, *args]
        pip = words[3:] if words[:3] == ["python", "-m", "pip"] else args * (executable == "pip")
        # uv may take a source folder's wheel from its cache, though the source has changed.
        if pip[:1] == ["wheel"] or (pip[:1] == ["install"] and any(".whl" in w for w in pip)):
            return self._pip(pip, keeping_pins=True, **kwargs)
        return super().run_executable(executable, args, **kwargs)

    def _install(self, wanted: dict[str, str], keeping_pins: bool) -> None:
        parsed = {key: self._requirement(key, value) for key, value in wanted.items()}
        if plain := [str(each) for each in parsed.values() if each]:
            self._pip(["install", *plain], keeping_pins, env=self._variables())
        # asv also takes paths, URLs and pip's flags here.
        for key in (key for key in wanted if parsed[key] is None):
            declaration = util.ParsedPipDeclaration(f"{key.removeprefix('pip+')} {wanted[key]}")
            util.construct_pip_call(self._run_pip, declaration)()

    def _pip(self, args: list[str], keeping_pins: bool, **kwargs: Any) -> Any:
        is_install = args[0] == "install"
        args = [*args, *(self._constraints() if is_install and keeping_pins else ())]
        python, variables = self.find_executable("python"), kwargs.get("env", os.environ)
        # uv does not see borrowed packages, and would install them again.
        if not (is_install and self._borrows) and (call := with_uv(args, python, variables)):
            trying = {"env": call.variables, "display_error": False, "valid_return_codes": (0,)}
            try:
                return super().run_executable(call.command[0], call.command[1:], **kwargs | trying)
            except util.ProcessError as error:
                if error.retcode == util.TIMEOUT_RETCODE:
                    raise
        return super().run_executable("python", ["-m", "pip", *args], **kwargs)

    def _constraints(self) -> list[str]:
        # asv moves a pin of one of its own tools, or of the build's, out of the matrix.
        moved = {key: value for key, value in self._base_requirements.items() if value}
        found = (self._requirement(*each) for each in (self._requirements | moved).items())
        pins = [f"{each.name}{each.specifier}\n" for each in found if each and each.specifier]
        (file := Path(self._path, "asvgate-pins.txt")).write_text("".join(pins))
        return ["--constraint", file.as_uri()] * bool(pins)

    def _borrow(self, own: Sequence[str]) -> None:
        if self._borrows:
            borrow_outer(site_packages(Path(self._path)), own)

    def _own_packages(self) -> list[str]:
        """List the top-level modules of the distributions that were installed from a file.

        Namespace packages are left out, because other distributions share them.
        """
        installed = metadata.distributions(path=[str(site_packages(Path(self._path)))])
        files = (f for d in installed if d.read_text("direct_url.json") for f in d.files or ())
        return sorted(
            file.parts[0].removesuffix(".py")
            for file in files
            if file.suffix == ".py" and file.parts[1:] in ((), ("__init__.py",))
        )

    def _requirement(self, key: str, value: str) -> Requirement | None:
        return matrix_requirement(key, value, self._as_conda and not key.startswith("pip+"))

    def _name(self, key: str, value: str) -> str:
        found = self._requirement(key, value)
        return found.name.lower() if found else key

    def _variables(self) -> dict[str, str]:
        return {**os.environ, **self.build_env_vars}
