"""Programs that some tests need and that pip does not install."""

import os
import shutil
import subprocess

import pytest


def require_tool(*names):
    """The path of the first one found."""
    return next(filter(None, map(shutil.which, names)), None) or _missing(names[0])


def require_python(version):
    """Its path. A version manager's shim may be on the PATH and yet not run."""
    path = require_tool(f"python{version}")
    if subprocess.run([path, "-c", ""], capture_output=True, check=False).returncode:
        _missing(f"a python{version} that runs")
    return path


def _missing(what):
    """CI sets ASVGATE_REQUIRE_TOOLS=1, so that no test is skipped."""
    missing = pytest.fail if os.environ.get("ASVGATE_REQUIRE_TOOLS") == "1" else pytest.skip
    missing(f"needs {what} on PATH")
