"""A `timeraw_` benchmark, which returns code for a fresh interpreter to run."""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable

_CHILD = (
    "import json, runpy, sys\n"
    "runpy.run_path(sys.argv[1])['probe'](lambda hold: hold(None), **json.load(sys.stdin))"
)


def trace_in_child(subject: Any, arguments: dict[str, Any]) -> None:
    returned = subject.call(contextlib.nullcontext)
    code = returned if isinstance(returned, tuple) else (returned, "")
    command = [sys.executable, "-c", _CHILD, str(Path(__file__).parents[1] / "probe.py")]
    if subprocess.run(command, input=json.dumps({**arguments, "code": code}).encode()).returncode:
        raise ChildProcessError("its own interpreter failed")


class RawBody:
    traits = SimpleNamespace(kind="time", repeatable=False)

    def __init__(self, statement: str, setup: str) -> None:
        self._statement = compile(textwrap.dedent(statement), "<timeit-src>", "exec")
        self._namespace: dict[str, Any] = {}
        exec(textwrap.dedent(setup), self._namespace)

    def call(self, around: Callable[[], Any]) -> None:
        with around():
            exec(self._statement, self._namespace)
