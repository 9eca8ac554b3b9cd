"""Where asvgate can run."""

import os

from asvgate.model.errors import CannotMeasure


def require_posix() -> None:
    """Refuse to run on Windows. Call this before importing an action, which needs `fcntl`."""
    if not hasattr(os, "fork"):
        raise CannotMeasure("Cannot measure on Windows, which lacks fork. Use Linux, or WSL.")
