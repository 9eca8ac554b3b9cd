"""Where asvgate can run."""

import os

from asvgate.model.errors import CannotMeasure


def require_posix() -> None:
    """Call it before importing an action: those need `fcntl`, and POSIX signals."""
    if not hasattr(os, "fork"):
        raise CannotMeasure("Cannot measure on Windows, which lacks fork. Use Linux, or WSL.")
