"""What each of asv's environment types needs, and which one can stand in for another."""

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from asvgate.model.errors import UsageError
from asvgate.project.pythons import find_python

CONDA_TYPES = ("rattler", "conda", "mamba")
VENV_TYPES = ("virtualenv", "uv")


def usable_type(config: Mapping[str, Any], folder: Path) -> str:
    """Return the environment type to use, which is normally the configured one.

    A missing conda tool is replaced by another. If there is none, virtualenv is used, unless the
    project has a conda environment file.
    """
    kind = str(config["environment_type"] or "virtualenv")
    if kind not in CONDA_TYPES or lack(kind) is None:
        return kind
    file = config["conda_environment_file"] or "environment.yml"
    last = kind if (folder / file).is_file() else "virtualenv"
    return next((each for each in CONDA_TYPES if lack(each) is None), last)


def stand_in_notice(config: Mapping[str, Any], folder: Path) -> str | None:
    wanted, kind = config["environment_type"], usable_type(config, folder)
    if not wanted or kind == wanted:
        return None
    source = ", with packages from pip's index" * (kind == "virtualenv")
    return (
        f'The environment type "{wanted}" is replaced by "{kind}"{source}. It needs {lack(wanted)}'
    )


def require_backends(config: Mapping[str, Any], folder: Path, specs: Sequence[str]) -> None:
    """Raise UsageError if the configured type, or one in `specs` (`--environment`), is missing."""
    for spec in specs or [""]:
        kind = re.split("[:-]", spec)[0] or usable_type(config, folder)
        if missing := lack(kind):
            raise UsageError(
                f'The environment type "{kind}" needs {missing}, '
                "or use another type with `--environment virtualenv`."
            )


def search_path(config: Mapping[str, Any], specs: Sequence[str] = ()) -> str:
    """A PATH on which asv finds our uv, and the Pythons that are asked for."""
    versions = [*config["pythons"], *(rule.get("python") for rule in config["include"])]
    versions += (spec.partition(":")[2] for spec in specs)
    is_venv = config["environment_type"] not in CONDA_TYPES or bool(specs)
    pythons = (find_python(each) for each in versions if each and is_venv)
    folders = [str(Path(each).parent) for each in pythons if each]
    return os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts"), *folders])


def lack(kind: str) -> str | None:
    """What an environment type needs and this machine lacks, and how to get it."""
    if kind == "rattler" and find_spec("rattler") is None:
        return f"py-rattler. Install it beside asvgate: {sys.executable} -m pip install py-rattler"
    if kind == "conda" and not shutil.which(os.environ.get("CONDA_EXE") or "conda"):
        return "`conda` on the PATH or in CONDA_EXE. Install Miniforge"
    if kind == "mamba":
        return 'an asv older than 0.6.5. Install py-rattler and write "rattler" in its place'
    return None
