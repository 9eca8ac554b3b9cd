"""Programs that some tests need and that pip does not install."""

import os
import shutil

import pytest


def require_tool(*names):
    """The path of the first one found. CI sets ASVGATE_REQUIRE_TOOLS=1, so that none is skipped."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    missing = pytest.fail if os.environ.get("ASVGATE_REQUIRE_TOOLS") == "1" else pytest.skip
    missing(f"needs {names[0]} on PATH")
    return None
