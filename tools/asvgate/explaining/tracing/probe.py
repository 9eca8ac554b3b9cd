"""The script that a worker loads. asvgate is not installed there: `inside/` is found by path."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any, Callable

_PACKAGE = "_asvgate_tracers"


def probe(
    run: Callable[[Callable[[Any], None]], None], early: bool = False, **arguments: Any
) -> None:
    """`run` sets the case up, hands its body to a function, and closes it.

    With `early`, CUPTI is there from the start, to see the modules and the memory of the setup.
    """
    device = _inside("gpu").recorder_if_possible() if early else None

    def hold(subject: Any) -> None:
        if subject and subject.traits.warm_up is not None:
            subject.sample(1)  # As before any timing. It may compile, so it is under no limit.
        _inside("stages").trace(subject, device, **arguments)

    try:
        run(hold)
    finally:
        if device:
            device.close()


def _inside(module: str) -> Any:
    if _PACKAGE not in sys.modules:
        source = Path(__file__).with_name("inside") / "__init__.py"
        spec = importlib.util.spec_from_file_location(_PACKAGE, source)
        assert spec is not None
        sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{_PACKAGE}.{module}")
