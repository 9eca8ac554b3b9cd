"""Runs the tracers in turn, safest first. What each finds is on disk before the next one starts."""

from __future__ import annotations

import contextlib
import faulthandler
import json
import os
import re
import shutil
import sys
import sysconfig
import time
from collections import Counter
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterator, NamedTuple

from . import cupti, device_memory, gpu
from .calls import CallRecorder
from .memory import HeldMemory, PeakMemory
from .names import Names, module_files
from .raw import RawBody, trace_in_child
from .rounds import Instrument, call_untraced, take_rounds

if TYPE_CHECKING:
    from .rounds import Table

_RUNNERS = ("_asvgate", "asv_runner", "_pytest", "pytest", "pyperf")
_USED_BY_RUNNERS = ("psutil", "cpuinfo", "pympler", "numpy")
_REACHES_COMPILED_CODE = re.compile(rb"ctypes|numpy")


class Orders(NamedTuple):
    output: str
    number: int
    """Calls in a round."""
    seconds: float
    """Of rounds, for each tracer."""
    stretch: int
    """The Python profiler's rounds have this many times the calls, for what is rare."""
    warm: bool
    limit: float
    """After this the process ends itself, even if compiled code holds the GIL."""
    sampled: float
    """Seconds of native samples."""
    programs: str
    """One more folder that may have py-spy."""
    code: tuple[str, str] | None = None
    """Of a raw benchmark, once it has given it."""
    only_gpu_memory: bool = False


def trace(subject: Any, early: gpu.GpuRecorder | None, **arguments: Any) -> None:
    """`early` was made before the setup."""
    orders = Orders(**arguments)
    if not orders.code and subject.traits.kind == "timeraw":
        trace_in_child(subject, arguments)
        return
    faulthandler.dump_traceback_later(orders.limit, exit=True, file=2)
    notebook = _Notebook(Path(orders.output))
    subject = RawBody(*orders.code) if orders.code else subject
    traits = subject.traits
    if traits.kind == "device":
        notebook.save(conversion=traits.conversion)
    if orders.only_gpu_memory:
        notebook.save(stage="GPU memory")
        if traits.kind == "hook":
            call_untraced(subject, 1)
        _trace_device_memory(subject, notebook, early)
    elif traits.kind in ("memory", "peakmemory"):
        _trace_memory(subject, notebook)
    elif traits.repeatable and traits.timings is None:
        _trace_rounds(subject, notebook, orders, early)
    else:
        _trace_once(subject, notebook, early)
    notebook.save(stage="")
    faulthandler.cancel_dump_traceback_later()


class _Notebook:
    def __init__(self, path: Path) -> None:
        self.names = Names()
        self.missing: list[str] = []
        self._path, self._started = path, time.monotonic()
        self._found: dict[str, Any] = {
            "frames": self.names.frames,
            "missing": self.missing,
            "standard_library": sysconfig.get_path("stdlib"),
        }
        self.save(stage="Python")

    def save(self, **found: Any) -> None:
        """`stage` is what is traced next, for the message if the process does not survive it."""
        self._found.update(found, seconds=time.monotonic() - self._started)
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps(self._found), encoding="ascii")
        draft.replace(self._path)


def _trace_memory(subject: Any, notebook: _Notebook) -> None:
    notebook.save(stage="Memory")
    recorder = HeldMemory() if subject.traits.kind == "memory" else PeakMemory()
    subject.call(lambda: recorder)
    files = {file for stack in recorder.sizes for file, _ in stack}
    modules = {file: notebook.names.module(file) for file in files}
    notebook.save(memory=list(recorder.sizes.items()), modules=modules)


def _trace_rounds(
    subject: Any, notebook: _Notebook, orders: Orders, early: gpu.GpuRecorder | None
) -> None:
    def rounds_under(instrument: Instrument, warm: bool, stretch: int = 1) -> list[Table]:
        if warm:
            call_untraced(subject, 1)
        seconds = orders.seconds * stretch**0.5
        return take_rounds(subject, instrument, orders.number * stretch, seconds)

    is_cold = subject.traits.kind == "hook"  # Any other has had its first call.
    if orders.warm and is_cold:
        call_untraced(subject, 1)
    if early and orders.warm and cupti.driver(load=False):
        # First, so that both sides have made as many calls, in case each one leaks.
        _trace_device_memory(subject, notebook, early)
    calls = CallRecorder(notebook.names)
    rounds = rounds_under(calls, False, orders.stretch)
    spy = _find_spy(notebook, orders.programs)
    notebook.save(calls=_listed(rounds), costs=calls.costs(), stage="CUDA")
    if spy and orders.sampled:
        # Before CUPTI, whose hooks would be among the frames.
        _trace_native(subject, notebook, spy, rounds[0], orders)
    with contextlib.ExitStack() as stack:
        if device := _start(notebook, stack, early, load=False):
            notebook.save(gpu=_listed(rounds_under(device, orders.warm)))


def _trace_once(subject: Any, notebook: _Notebook, early: gpu.GpuRecorder | None) -> None:
    calls = CallRecorder(notebook.names)
    with contextlib.ExitStack() as stack:
        # The one call may be the first to use CUDA.
        device = _start(notebook, stack, early, load=True)
        both = _Both(device or contextlib.nullcontext(), calls)
        with _device_memory(notebook, early):
            subject.call(lambda: both)
        notebook.save(calls=_listed([calls.take()]), costs=calls.costs(), stage="CUDA")
        if device:
            notebook.save(gpu=_listed([device.take()]))


class _Both:
    """As ExitStack, which would show in the profile."""

    def __init__(self, outer: Any, inner: Any) -> None:
        self._outer, self._inner = outer, inner

    def __enter__(self) -> None:
        self._outer.__enter__()
        self._inner.__enter__()

    def __exit__(self, *error: object) -> None:
        self._inner.__exit__(*error)
        self._outer.__exit__(*error)


def _start(
    notebook: _Notebook, stack: contextlib.ExitStack, early: gpu.GpuRecorder | None, load: bool
) -> gpu.GpuRecorder | None:
    driver = cupti.driver(load)
    if driver is None:
        notebook.save(gpu=[[]])
        return None
    try:
        recorder = early or stack.enter_context(contextlib.closing(gpu.GpuRecorder()))
        recorder.start(driver, notebook.names)
    except cupti.Unavailable as reason:
        notebook.missing.append(f"CUDA was not traced: {reason}.")
        return None
    if recorder.without_kernels:
        notebook.missing.append(f"Kernels and copies were not traced: {recorder.without_kernels}.")
    return recorder


def _trace_device_memory(subject: Any, notebook: _Notebook, early: gpu.GpuRecorder | None) -> None:
    subject.call(lambda: _device_memory(notebook, early), *[1] * (subject.traits.kind == "hook"))


@contextlib.contextmanager
def _device_memory(notebook: _Notebook, early: gpu.GpuRecorder | None) -> Iterator[None]:
    """A recorder that came late does not know what the setup holds."""
    found: dict[str, int] = {}
    with device_memory.peaks(early.allocations, found) if early else contextlib.nullcontext():
        yield
    notebook.save(gpu_memory=found if early else None)


def _find_spy(notebook: _Notebook, folder: str) -> str | None:
    folders = [str(Path(sys.executable).parent), folder, os.environ.get("PATH", "")]
    spy = shutil.which("py-spy", path=os.pathsep.join(folders))
    notebook.save(has_compiled_code=_has_compiled_code(), has_spy=bool(spy))
    return spy


def _has_compiled_code() -> bool:
    """Whether the case may run compiled code other than Python's own and its runner's."""
    files = [
        file
        for file, name in module_files().items()
        if not name.startswith(_RUNNERS + _USED_BY_RUNNERS)
        and ("-packages" in file or not file.startswith(sysconfig.get_path("stdlib")))
    ]
    return any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files) or any(
        _REACHES_COMPILED_CODE.search(path.read_bytes())
        for path in map(Path, files)
        if path.is_file()
    )


def _trace_native(
    subject: Any, notebook: _Notebook, spy: str, calls: Table, orders: Orders
) -> None:
    from . import native

    notebook.save(stage="Compiled code")
    called = {key[1] for key in calls if len(key) == 2 and key[0] != key[1]}
    outermost = (notebook.names.frames.get(key[0]) for key in calls if key[0] not in called)
    roots = {(frame["local"].rpartition(".")[2], frame["file"]) for frame in outermost if frame}
    try:
        stacks = native.sample(subject, spy, roots, orders.number, orders.sampled)
    except native.NotSampled as reason:
        notebook.missing.append(f"Compiled code was not traced: {reason}.")
        stacks = Counter()
    notebook.save(native=list(stacks.items()), stage="CUDA")


def _listed(rounds: list[Table]) -> list[Any]:
    return [list(table.items()) for table in rounds]
