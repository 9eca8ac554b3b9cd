"""How a project is built and installed, as keys of asv.conf.json."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from asvgate.model.errors import UsageError
from asvgate.model.settings import RunnerName
from asvgate.project.asv_api.environments import BUILD_COMMAND, INSTALL_COMMANDS
from asvgate.project.pythons import RUNNING, find_python
from asvgate.project.survey.declarations import Declarations, name_of
from asvgate.project.survey.needs import Needs, imported_by
from asvgate.project.survey.suites import Candidate

_GPU_STACK = re.compile(
    r"torch|triton|jax(lib)?|tensorflow|paddlepaddle-gpu|warp-lang|numba-cuda|pycuda|tensorrt"
    r"|(cupy|cudf|cuml|cugraph|rmm|cuda|nvidia)(-.*)?"
)
_MINORS = range(8, 30)


def building_keys(needs: Needs, home: Path, suite: Candidate) -> dict[str, Any]:
    """Return the keys that build and install the project. `home` is asv.conf.json's folder."""
    declared = needs.declared
    if not declared.is_built:
        # The project has no build, so its code is copied into a thin environment, which also sees
        # the packages that are installed beside asvgate.
        return {
            "matrix": {"req": {name_of(each): [] for each in needs.singly}},
            "plugins": [".asvgate.plugin"],
            "environment_type": "thin",
            "thin": {"packages": _packages(declared.folder, suite)},
        }
    python = python_for(declared.pythons)
    # An extension must be compiled against the stack that it will run with.
    for_the_build = [*map(name_of, declared.build_requirements), *imported_by_setup(declared)]
    shared = " --no-build-isolation" * bool(python == RUNNING and installed_stack(for_the_build))
    siblings = needs.siblings.values() if needs.builds_siblings else ()
    folders = ("{build_dir}/" + os.path.relpath(each, declared.folder) for each in siblings)
    ours = " ".join([INSTALL_COMMANDS[0], *map(_quoted, folders)])
    return {
        "environment_type": "virtualenv",
        **({} if python == RUNNING else {"pythons": [python]}),
        "build_command": [BUILD_COMMAND + shared],
        "install_command": [ours, INSTALL_COMMANDS[1] + _requirements(needs, home)],
        "uninstall_command": [],
    }


def imported_by_setup(declared: Declarations) -> list[str]:
    script = declared.folder / "setup.py"
    return list(imported_by(script)) if script.is_file() else []


def installed_stack(names: Iterable[str]) -> list[str]:
    """Return the names that are large GPU libraries and are installed in the running Python."""
    wanted = {name for name in map(canonicalize_name, names) if _GPU_STACK.fullmatch(name)}
    return sorted(name for name in wanted if any(metadata.distributions(name=name)))


def python_for(allowed: SpecifierSet) -> str:
    """Choose the running Python if it is allowed, or else a near version, preferably installed."""
    if allowed.contains(".".join(map(str, sys.version_info[:3]))):
        return RUNNING
    nearest = sorted(_MINORS, key=lambda minor: abs(minor - sys.version_info.minor))
    fitting = [f"3.{m}" for m in nearest[1:] if any(allowed.filter([f"3.{m}.0", f"3.{m}.99"]))]
    if not fitting:
        raise UsageError(
            f"The project requires Python {allowed}, and asvgate measures 3.8 or newer."
        )
    return next(filter(find_python, fitting[:5]), fitting[0])


def _requirements(needs: Needs, home: Path) -> str:
    """Return the extra and the requirements that follow the wheel on pip's command line."""
    whole, extra, words = needs.whole, "", list(map(str, needs.singly))
    if whole and whole.is_extra:
        extra = f"[{whole.name}]"
    elif whole and whole.file:
        words += ["-r", "{conf_dir}/" + os.path.relpath(whole.file, home)]
    elif whole:
        words += dict.fromkeys(map(str, whole.requirements))
    return " ".join([extra, *map(_quoted, words)])


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[\w{}/.=-]+", word) else shlex.quote(word)


def _packages(folder: Path, suite: Candidate) -> list[str]:
    patterns = ("*/__init__.py", "src/*/__init__.py")
    packages = [path.parent for pattern in patterns for path in folder.glob(pattern)]
    found = [
        path.relative_to(folder).as_posix()
        for path in sorted([*packages, *folder.glob("*.py"), *folder.glob("src/*.py")])
        if path != suite.folder and not re.match("test|conftest|bench", path.name)
    ]
    # Triton's scripts may define the kernels that they time.
    if not found and suite.runner is not RunnerName.DO_BENCH:
        raise UsageError(f"{folder} has no pyproject.toml, setup.py, package or module to measure.")
    return found
