"""Notes what a process uses of the project, for a case's footprint. It takes no samples.

During the imports each use is put down to the module-level statement that is running. After that,
all of it belongs to one case, whichever thread it comes from.
"""

from __future__ import annotations

import contextlib
import cProfile
import dis
import functools
import inspect
import os
import sys
import threading
import types
import typing
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import forking

_ANY = "*"
_RUNNERS = ("_asvgate", "asv_runner", "_pytest", "pytest", "pluggy", "pyperf", "doctest")
_SETTINGS = ("_pytest.config", "_pytest.cacheprovider")
_SOURCE_READERS = ("importlib", "_frozen_importlib", "zipimport", "tokenize", "linecache")
_SOURCE_HASHERS = ("torch._dynamo.pgo",)
"""It compiles from code objects, and opens a source file only to make the key of a cache."""
_COMPILER_DRIVERS = ("torch._inductor",)
"""Whatever these start, Python included, only builds or probes the code that they generated."""
_INTROSPECTION = (
    "inspect",
    "functools",
    "warnings",
    "dataclasses",
    "annotationlib",
    *_SOURCE_READERS,
)
_SIGNATURES = ("__annotate__", "<generic parameters")
"""Code that has a function's first line, and runs without that being called."""
_SIGNATURE_FIELDS = ("co_argcount", "co_kwonlyargcount", "co_varnames", "co_flags", "co_name")
_STARTS = ("subprocess.Popen", "os.posix_spawn", "os.exec")
_FORKS = ("os.fork", "os.forkpty", "os.system", "os.spawn")
_PROCESS_POOLS = ("popen_spawn_posix.py", "popen_forkserver.py")
_STATE_ID_OFFSET = 256
"""In Python 3.8's `PyThreadState`, whose id no function gives."""
_MONITOR = 4
"""An id for `sys.monitoring` that no usual tool takes."""


def _new_notes() -> dict[str, set[Any]]:
    """By the fields of `Usage`."""
    return defaultdict(set)


class UsageRecorder:
    def __init__(self, roots: list[list[str]]) -> None:
        """`roots` has each of the project's folders and files, with its name in the repository."""
        self._roots = sorted(roots, key=lambda root: -len(root[0]))
        self._names: dict[str, str | None] = {}
        self._statements: dict[Any, dict[str, set[Any]]] = defaultdict(_new_notes)
        self._modules: dict[str, str] = {}
        self._loaded: list[str] = []
        self._case: dict[str, set[Any]] | None = None
        self._profiler: cProfile.Profile | None = None
        self._threads = self._first_thread = 0
        self._handlers = {
            "object.__getattr__": self._on_code,
            "open": self._on_open,
            "sqlite3.connect": self._on_open,
            "os.listdir": self._on_listing,
            "os.scandir": self._on_listing,
            **dict.fromkeys(_STARTS, self._on_start),
            **dict.fromkeys((*_FORKS, "sys.setprofile"), self._on_escape),
        }

    def watch_imports(self) -> None:
        for module in list(sys.modules.values()):
            self._note_file(getattr(module, "__dict__", {}).get("__file__"), sys._getframe())
        handlers = self._handlers
        sys.addaudithook(lambda event, what: event in handlers and handlers[event](what))
        sys.meta_path.insert(0, self)
        self._wrap(type(os.environ), "__getitem__", self._on_variable)
        self._wrap(inspect, "findsource", self._on_source)
        self._wrap(typing, "get_type_hints", self._on_hints)
        threading.settrace(self._on_thread)
        sys.settrace(self._on_call)

    def end_imports(self) -> None:
        if sys.gettrace() != self._on_call:
            self._statements[None]["programs"].add(_ANY)
        sys.settrace(None)
        self._note_process(self._statements[None])
        self._loaded = sorted(sys.modules)

    def imports(self) -> dict[str, Any]:
        """As `Imports` has them."""
        statements: dict[str, dict[int, Any]] = defaultdict(dict)
        for place, notes in self._statements.items():
            if place:
                statements[place[0]][place[1]] = _listed(notes)
        rest = _listed(self._statements[None])
        return {
            "statements": statements,
            "rest": rest,
            "modules": self._modules,
            "loaded": self._loaded,
        }

    @contextlib.contextmanager
    def case(self) -> Iterator[dict[str, Any]]:
        """Yields what will hold the case's `Usage`."""
        usage: dict[str, Any] = {}
        monitoring = getattr(sys, "monitoring", None)
        self._case = notes = _new_notes()
        if monitoring:
            monitoring.use_tool_id(_MONITOR, "asvgate")
            events = monitoring.events.PY_START, monitoring.events.PY_RESUME
            for event in events:
                monitoring.register_callback(_MONITOR, event, self._on_first_call)
            monitoring.set_events(_MONITOR, sum(events))
            threading.settrace(None)
        else:
            self._profiler = cProfile.Profile(builtins=False, subcalls=False)
            self._first_thread = _thread_states() - self._threads
            self._profile(self._profiler.enable)
        yield usage
        if self._profiler:
            self._profile(self._profiler.disable)
            for entry in self._profiler.getstats():
                self._note_code(entry.code, notes)
            # Native code has called Python from a thread of its own, where no hook is set.
            if _thread_states() - self._threads > self._first_thread + 1:
                notes["programs"].add(_ANY)
        self._note_process(notes)
        usage.update(_listed(notes))

    @contextlib.contextmanager
    def at_full_speed(self) -> Iterator[None]:
        """Before Python 3.12, calls are then not seen."""
        if self._profiler:
            self._profile(self._profiler.disable)
        yield
        if self._profiler:
            self._profile(self._profiler.enable)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        self._notes(sys._getframe(1), directly=True)["imports"].add(name)

    def _profile(self, switch: Any) -> None:
        handler = self._handlers.pop("sys.setprofile")
        switch()
        self._handlers["sys.setprofile"] = handler

    def _on_thread(self, frame: types.FrameType, event: str, argument: Any) -> None:
        self._threads += 1
        sys.settrace(self._on_call)
        self._on_call(frame, event, argument)

    def _on_call(self, frame: types.FrameType, event: str, argument: Any) -> None:
        code = frame.f_code
        if (file := self._name(code.co_filename)) is None:
            if code.co_filename.endswith(_PROCESS_POOLS):
                self._note_code(code, self._notes(frame))
            return
        is_module = code.co_name == "<module>"
        self._note_code(code, self._notes(frame.f_back if is_module else frame))
        if is_module and self._case is None:
            self._watch(file, frame.f_globals)

    def _on_first_call(self, code: types.CodeType, offset: int) -> Any:
        assert self._case is not None
        self._note_code(code, self._case)
        return sys.monitoring.DISABLE  # type: ignore[attr-defined]

    def _note_code(self, code: Any, notes: dict[str, set[Any]]) -> None:
        if (file := self._name(code.co_filename)) and code.co_name == "<module>":
            notes["modules"].add(file)
        elif file and not code.co_name.startswith(_SIGNATURES):
            notes["ran"].add((file, code.co_firstlineno))
        elif code.co_name == "_launch" and code.co_filename.endswith(_PROCESS_POOLS):
            notes["programs"].add(_ANY)  # They start their processes without an audit event.

    def _watch(self, file: str, namespace: dict[str, Any]) -> None:
        """Has the module tell which of its attributes are read."""
        self._modules[file] = name = str(namespace.get("__name__"))
        module = sys.modules.get(name)
        if type(module) is not types.ModuleType or vars(module) is not namespace:
            self._statements[None]["attributes"].add((file, _ANY))
            return
        recorder = self
        seen: set[str] = set()

        class Watched(types.ModuleType):
            def __getattribute__(self, attribute: str) -> Any:
                if attribute not in seen:
                    recorder._on_attribute(file, attribute, sys._getframe(1), seen)
                return types.ModuleType.__getattribute__(self, attribute)

            def __setattr__(self, attribute: str, value: Any) -> None:
                if attribute == "__class__":
                    recorder._statements[None]["attributes"].add((file, _ANY))
                types.ModuleType.__setattr__(self, attribute, value)

        Watched.__name__ = Watched.__qualname__ = "module"
        module.__class__ = Watched

    def _on_attribute(self, file: str, name: str, frame: types.FrameType, seen: set[str]) -> None:
        reader = _module_of(frame)
        # A runner looks at everything, to find the benchmarks. Then it reads what one case needs.
        is_browsing = name == "__dict__" or self._case is None
        if (is_browsing and reader.startswith(_RUNNERS)) or (
            name == "__dict__" and reader.startswith(_INTROSPECTION) and not _lists_members(frame)
        ):
            return
        self._notes(frame)["attributes"].add((file, _ANY if name == "__dict__" else name))
        if self._case is not None:
            seen.add(name)

    def _on_code(self, what: tuple[Any, ...]) -> None:
        if what[1] != "__code__" or sys._getframe(2).f_code.co_name == "_on_code":
            return
        frame, asked = _past(sys._getframe(2), (*_INTROSPECTION, "typing"))
        is_compiling = "source" in asked or frame is sys._getframe(2)
        if is_compiling and not _module_of(frame).startswith(_RUNNERS):
            code = what[0].__code__
            if file := self._name(code.co_filename):
                # All that a compiled function names counts too, which is a great deal.
                is_plain = frame is sys._getframe(2) and _is_plain_use(frame.f_code, frame.f_lasti)
                field = "ran" if is_plain else "read"
                self._notes(frame)[field].add((file, code.co_firstlineno))

    def _on_source(self, subject: Any) -> None:
        frame, _ = _past(sys._getframe(2), _INTROSPECTION)
        if isinstance(subject, (type, types.ModuleType)) and not _module_of(frame).startswith(
            _RUNNERS
        ):
            with contextlib.suppress(TypeError, OSError):
                self._note_file(inspect.getfile(subject), frame)

    def _on_hints(self, subject: Any, *_: Any) -> None:
        """It looks names up in the subject's module, by no way that can be watched."""
        for file, name in list(self._modules.items()):
            if name == getattr(subject, "__module__", None):
                self._notes(sys._getframe(2))["attributes"].add((file, _ANY))

    def _on_open(self, what: tuple[Any, ...]) -> None:
        if isinstance(what[0], (str, bytes, os.PathLike)):
            path, frame = os.fsdecode(what[0]), sys._getframe(2)
            # Both sides run with the same settings of pytest, and with no cache of its own.
            is_pytests = _module_of(_past(frame, ("pathlib", "iniconfig"))[0]).startswith(_SETTINGS)
            if not (is_pytests or (path.endswith((".py", ".pyc")) and _is_machinery(frame))):
                self._note_file(path, frame)

    def _on_listing(self, what: tuple[Any, ...]) -> None:
        frame = sys._getframe(2)
        if not isinstance(what[0], int) and not _is_machinery(frame):
            folder = self._name(os.path.abspath(os.fsdecode(what[0] or ".")))  # noqa: PTH100
            if folder is not None:
                self._notes(frame)["folders"].add(folder)

    def _on_start(self, what: tuple[Any, ...]) -> None:
        starter, _ = _past(sys._getframe(2), ("subprocess",))
        is_compiling = _module_of(starter).startswith(_COMPILER_DRIVERS)
        program = "cc" if is_compiling else Path(os.fsdecode(what[0])).name
        self._notes(sys._getframe(2))["programs"].add(program)

    def _on_escape(self, what: tuple[Any, ...]) -> None:
        frame = sys._getframe(2)
        if not _module_of(frame).startswith("_asvgate"):
            self._notes(frame)["programs"].add(_ANY)

    def _on_variable(self, environment: Any, name: Any) -> None:
        (self._case if self._case is not None else self._statements[None])["variables"].add(
            os.fsdecode(name) if isinstance(name, bytes) else str(name)
        )

    def _note_file(self, path: Any, frame: types.FrameType | None) -> None:
        if isinstance(path, str):
            self._note_path(os.path.abspath(path), self._notes(frame))  # noqa: PTH100

    def _note_path(self, path: str, notes: dict[str, set[Any]]) -> None:
        if file := self._name(path):
            notes["files"].add(file)
            return
        for folder in (each + os.sep for each in sys.path if isinstance(each, str) and each):
            if path.startswith(folder):
                notes["packages"].add(path[len(folder) :].partition(os.sep)[0].partition(".")[0])

    def _note_process(self, notes: dict[str, set[Any]]) -> None:
        """Its native libraries, and the packages that it has loaded."""
        notes["packages"].update(name.partition(".")[0] for name in list(sys.modules))
        try:
            maps = Path("/proc/self/maps").read_text(errors="surrogateescape")
        except OSError:
            notes["programs"].add(_ANY)
            return
        for path in {line[line.find("/") :] for line in maps.splitlines() if "/" in line}:
            self._note_path(path, notes)

    def _notes(self, frame: types.FrameType | None, directly: bool = False) -> dict[str, set[Any]]:
        """Where a use goes. With `directly`, nowhere if a dependency's own import makes it."""
        if self._case is not None:
            return self._case
        while frame is not None:
            code = frame.f_code
            if code.co_name == "<module>":
                if file := self._name(code.co_filename):
                    return self._statements[file, frame.f_lineno]
                if directly:
                    break
            frame = frame.f_back
        return self._statements[None]

    def _name(self, path: str) -> str | None:
        """In the repository, if it is the project's."""
        if path not in self._names:
            self._names[path] = None
            is_file = not path.startswith("<")
            for spelling in (os.path.abspath(path), os.path.realpath(path)) * is_file:  # noqa: PTH100
                for root, name in self._roots:
                    if self._names[path] is None and f"{spelling}/".startswith(f"{root}/"):
                        self._names[path] = (name + spelling[len(root) :]).lstrip("/")
        return self._names[path]

    @staticmethod
    def _wrap(owner: Any, name: str, before: Any) -> None:
        original = getattr(owner, name)

        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            before(*(arguments or keywords.values()))
            return original(*arguments, **keywords)

        setattr(owner, name, wrapper)


def _module_of(frame: types.FrameType | None) -> str:
    """`forking` loads compiled modules for importlib, and what those do is no runner's doing."""
    name = str(frame.f_globals.get("__name__")) if frame else ""
    return "importlib._bootstrap" if name == forking.__name__ else name


def _past(frame: Any, modules: tuple[str, ...]) -> tuple[Any, str]:
    """The first frame outside those modules, and the function of `inspect` that it called."""
    asked = ""
    while frame and (frame.f_globals is globals() or _module_of(frame).startswith(modules)):
        asked = frame.f_code.co_name if _module_of(frame) == "inspect" else asked
        frame = frame.f_back
    return frame, asked


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _is_plain_use(code: types.CodeType, offset: int) -> bool:
    """Whether the `f.__code__` here only yields a signature, or a copy for Python itself to run."""
    steps = list(dis.get_instructions(code))
    loaded = [each.argval for each in steps if each.offset < offset and "LOAD" in each.opname]
    after = next((each for each in steps if each.offset > offset), steps[-1])
    is_peek = after.opname == "LOAD_ATTR" and after.argval in _SIGNATURE_FIELDS
    return is_peek or loaded[-2:-1] == ["FunctionType"]


def _lists_members(frame: types.FrameType) -> bool:
    caller, asked = _past(frame, _INTROSPECTION)
    return "members" in asked and not _module_of(caller).startswith(_RUNNERS)


def _is_machinery(frame: types.FrameType) -> bool:
    """Whether it is Python or the runner that looks for code, to run it or to quote it."""
    reader = _module_of(frame)
    is_reading = reader.startswith((*_SOURCE_READERS, *_SOURCE_HASHERS))
    if is_reading and not reader.startswith("importlib.resources"):
        return True
    caller, _ = _past(frame, ("os", "pathlib", "glob", "pkgutil", "runpy"))
    return _module_of(caller).startswith(_RUNNERS)


def _thread_states() -> int:
    """How many the interpreter has ever made, counting one for this."""
    import _thread
    import ctypes

    found, done, api = [], _thread.allocate_lock(), ctypes.pythonapi

    def ask() -> None:
        state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", api))()
        if hasattr(api, "PyThreadState_GetID"):
            number = ctypes.PYFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)
            found.append(number(("PyThreadState_GetID", api))(state))
        else:
            found.append(ctypes.c_uint64.from_address(state + _STATE_ID_OFFSET).value)
        done.release()

    done.acquire()
    _thread.start_new_thread(ask, ())
    done.acquire()
    return int(found[0])


def _listed(notes: dict[str, set[Any]]) -> dict[str, list[Any]]:
    return {field: list(values) for field, values in list(notes.items())}
