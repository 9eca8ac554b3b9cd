"""The Pythons that this machine has."""

import functools
import os
import sys
from pathlib import Path

from python_discovery import get_interpreter

RUNNING = f"{sys.version_info.major}.{sys.version_info.minor}"


@functools.cache
def find_python(version: str) -> str | None:
    """Find a Python such as `3.12` or `pypy3`: the running one, or one from PATH, uv or pyenv."""
    if version == RUNNING:
        return sys.executable
    # pyenv's shims are on the PATH, but start only the versions that were activated.
    shims = (Path(each) for each in os.get_exec_path() if Path(each).name == "shims")
    inactive = [str(each) for shim in shims for each in shim.parent.glob("versions/*/bin")]
    path = os.pathsep.join([*os.get_exec_path(), *sorted(inactive, reverse=True)])
    found = get_interpreter(version, env={**os.environ, "PATH": path})
    return found.system_executable if found else None
