"""Gets every other thread to run a function, as it must to have a profiler before Python 3.12."""

from __future__ import annotations

import ctypes
import threading
from ctypes import c_int, c_void_p
from typing import Any, Callable

_ProfileFunction = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p, c_int, c_void_p)


def in_other_threads(function: Callable[[], None]) -> object:
    """Each runs it at its next call or return, and a new one as it starts.

    `function` must set the thread's profiler. Keep what this returns for as long as threads run.
    """

    def hook(*_: object) -> int:
        function()
        return 0

    threading.setprofile(hook)
    callback = _ProfileFunction(hook)
    if hasattr(ctypes.pythonapi, "_PyEval_SetProfile"):  # From Python 3.9.
        own = _api("PyThreadState_Get")
        state = _api("PyInterpreterState_ThreadHead", _api("PyInterpreterState_Main"))
        while state:
            if state != own:
                _api("_PyEval_SetProfile", state, callback, None)
            state = _api("PyThreadState_Next", state)
    return callback


def _api(name: str, *pointers: Any) -> Any:
    prototype = ctypes.PYFUNCTYPE(c_void_p, *[c_void_p] * len(pointers))
    return prototype((name, ctypes.pythonapi))(*pointers)
