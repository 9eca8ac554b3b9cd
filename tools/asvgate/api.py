"""asvgate for programs: a function for each verb of the command line. See docs/api.md.

The functions print nothing. They return the verdict, with the field names that `--json` uses. A
mistake in the arguments or the configuration raises `UsageError`, and work that reaches no verdict
raises `CannotMeasure`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from asvgate.model.errors import CannotMeasure, Exit, GateError, UsageError
from asvgate.model.platforms import require_posix
from asvgate.model.progress import Listener, listening
from asvgate.model.verdicts import Verdict
from asvgate.output.results import (
    BisectResult,
    CheckResult,
    CompareResult,
    PublishResult,
    Result,
    RunResult,
)

__all__ = [
    "BisectResult",
    "CannotMeasure",
    "CheckResult",
    "CompareResult",
    "Exit",
    "GateError",
    "Listener",
    "PublishResult",
    "Result",
    "RunResult",
    "UsageError",
    "Verdict",
    "accept",
    "bisect",
    "calibrate",
    "check",
    "comment",
    "compare",
    "continuous",
    "doctor",
    "explain",
    "import_",
    "init",
    "listening",
    "merge",
    "publish",
    "releases",
    "run",
    "store",
]

if TYPE_CHECKING:
    from asvgate.actions.accept import accept
    from asvgate.actions.bisect import bisect
    from asvgate.actions.calibrate import calibrate
    from asvgate.actions.check import check
    from asvgate.actions.comment import comment
    from asvgate.actions.compare import compare
    from asvgate.actions.continuous import continuous
    from asvgate.actions.doctor import doctor
    from asvgate.actions.explain import explain
    from asvgate.actions.import_ import import_
    from asvgate.actions.init import init
    from asvgate.actions.merge import merge
    from asvgate.actions.publish import publish
    from asvgate.actions.releases import releases
    from asvgate.actions.run import run
    from asvgate.actions.store import store
else:

    def __getattr__(name: str) -> Any:
        """A verb is loaded when first used, so that `check` does not wait for the others."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        require_posix()
        return getattr(importlib.import_module(f"asvgate.actions.{name}"), name)


def __dir__() -> list[str]:
    return __all__
