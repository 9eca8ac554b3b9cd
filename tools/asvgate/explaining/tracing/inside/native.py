"""Samples of the native stack, taken by py-spy from outside while the body runs unprofiled."""

from __future__ import annotations

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, Collection

from .rounds import call_untraced

_RATE = 300
_PR_SET_PTRACER = 0x59616D61
# Python code, and the interpreter: by its libraries or, with debug information, its sources.
_PYTHON = re.compile(
    r"\.py$|^<.*>$|/lib-dynload/|/lib(python|ffi)|/python[\d.]*$"
    r"|(^|/)(Modules|Objects|Python|Include)/"
)


class NotSampled(Exception):
    """Why there are no samples."""


def sample(
    subject: Any, spy: str, roots: Collection[tuple[str, str]], number: int, seconds: float
) -> Counter[tuple[tuple[str, str], ...]]:
    """How often each stack of compiled frames was seen below `roots`: the body's names and files.

    A stack is outermost first, and is empty for a sample that was in Python code alone.
    """
    if sys.platform == "linux":
        # Under Yama a process must name who may attach to it. Its own id stands for its children.
        ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_ulong(os.getpid()), 0, 0, 0)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "samples.json")
        command = [spy, "record", "--native", "--idle", "--full-filenames", "--nolineno"]
        command += ["--format=speedscope", f"--rate={_RATE}", f"--pid={os.getpid()}"]
        said = _record([*command, f"--output={output}"], subject, number, seconds)
        if not output.is_file():
            raise NotSampled("py-spy said: " + said.strip().partition("\n")[0][:200].rstrip("."))
        document = json.loads(output.read_bytes())
    frames = [(each["name"], each["file"] or "") for each in document["shared"]["frames"]]
    outermost = {frame for frame in frames if (frame[0].rpartition(".")[2], frame[1]) in roots}
    stacks: Counter[tuple[tuple[str, str], ...]] = Counter()
    for thread in document["profiles"]:
        for indices in thread["samples"]:
            stack = [frames[index] for index in indices]
            start = next((at for at, frame in enumerate(stack) if frame in outermost), None)
            if start is not None:
                below = (frame for frame in stack[start:] if not _PYTHON.search(frame[1]))
                stacks[tuple((name, Path(file).name) for name, file in below)] += 1
    if not stacks:
        raise NotSampled("py-spy took no sample of it")
    return stacks


def _record(command: list[str], subject: Any, number: int, seconds: float) -> str:
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **pipes) as process:
        try:
            assert process.stdout is not None
            said = process.stdout.readline()  # It speaks once it has attached, or failed to.
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline and process.poll() is None:
                call_untraced(subject, 2 * number)
        finally:
            process.send_signal(signal.SIGINT)
        return str((said + process.communicate()[0]).decode(errors="replace"))
