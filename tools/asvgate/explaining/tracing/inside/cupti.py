"""libcupti through ctypes: finding it, and the little of its interface that is needed.

The records are declared only as far as the last field that is read. Up to there they are the same
in CUPTI 11.8, 12.8, 13.0 and 13.5: Kernel8 to Kernel13, Memcpy5 to Memcpy7, Memset4 and Memset5.
"""

from __future__ import annotations

import ctypes
import ctypes.util
import os
import sys
from ctypes import c_char_p, c_int32, c_size_t, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Iterator

DRIVER_API, API_ENTER = 1, 0
RESOURCE, MODULE_LOADED = 3, 6
MEMCPY, MEMSET, CONCURRENT_KERNEL = 1, 2, 10
FLUSH_FORCED = 1
_MULTIPLE_SUBSCRIBERS = 39
_MOST_DRIVER_FUNCTIONS = 2000

Callback = ctypes.CFUNCTYPE(None, c_void_p, c_uint32, c_uint32, c_void_p)
BufferRequested = ctypes.CFUNCTYPE(
    None, ctypes.POINTER(c_void_p), ctypes.POINTER(c_size_t), ctypes.POINTER(c_size_t)
)
BufferCompleted = ctypes.CFUNCTYPE(None, c_void_p, c_uint32, c_void_p, c_size_t, c_size_t)


class Unavailable(Exception):
    """Why CUDA cannot be traced."""


class CallbackData(ctypes.Structure):
    _fields_ = (
        ("site", c_uint32),
        ("function", c_char_p),
        ("parameters", c_void_p),
        ("result", c_void_p),
        ("_symbol_and_context", c_uint8 * 32),
        ("correlation", c_uint32),
    )


class ModuleData(ctypes.Structure):
    _fields_ = (("_id", c_uint32), ("size", c_size_t), ("cubin", c_void_p))


class ResourceData(ctypes.Structure):
    _fields_ = (("_context_and_stream", c_void_p * 2), ("module", ctypes.POINTER(ModuleData)))


class KernelRecord(ctypes.Structure):
    _fields_ = (
        ("_kind_and_configuration", c_uint8 * 6),
        ("registers", c_uint16),
        ("_cache", c_uint8 * 8),
        ("start", c_uint64),
        ("end", c_uint64),
        ("_completion_and_stream", c_uint8 * 20),
        ("grid", c_int32 * 3),
        ("block", c_int32 * 3),
        ("static_shared_bytes", c_int32),
        ("dynamic_shared_bytes", c_int32),
        ("_local_memory", c_uint8 * 8),
        ("correlation", c_uint32),
        ("_grid_id", c_uint64),
        ("name", c_char_p),
    )


class CopyRecord(ctypes.Structure):
    """Of a memset too, which has its value in place of `source` and `target`."""

    _fields_ = (
        ("_kinds", c_uint8 * 5),
        ("source", c_uint8),
        ("target", c_uint8),
        ("bytes", c_uint64),
        ("start", c_uint64),
        ("end", c_uint64),
        ("_stream", c_uint8 * 12),
        ("correlation", c_uint32),
    )


class Cupti:
    def __init__(self) -> None:
        self.library = _load()

    def call(self, function: str, *arguments: Any) -> None:
        status = getattr(self.library, function)(*arguments)
        if status == _MULTIPLE_SUBSCRIBERS:
            raise Unavailable("another profiler, such as torch.profiler or Nsight, holds CUPTI")
        if status:
            text = c_char_p()
            self.library.cuptiGetResultString(status, ctypes.byref(text))
            raise Unavailable(f"{function} gave {(text.value or b'').decode() or status}")

    def driver_functions(self) -> Iterator[tuple[int, bytes]]:
        """With the number by which each one's callback is enabled."""
        for number in range(_MOST_DRIVER_FUNCTIONS):
            name = c_char_p()
            if not self.library.cuptiGetCallbackName(DRIVER_API, number, ctypes.byref(name)):
                yield number, name.value or b""


def driver(load: bool) -> ctypes.CDLL | None:
    """The CUDA driver, if the process has initialised it; with `load`, if the machine has one."""
    try:
        library = ctypes.CDLL("libcuda.so.1", 0 if load else os.RTLD_NOLOAD)
    except OSError:
        return None
    return library if load or not library.cuCtxGetCurrent(ctypes.byref(c_void_p())) else None


def demangled(symbol: bytes) -> str:
    if symbol.startswith(b"_Z"):
        try:
            demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
        except OSError:
            pass
        else:
            demangle.restype = c_char_p
            symbol = demangle(symbol, None, None, None) or symbol
    return symbol.decode(errors="replace")


def _load() -> ctypes.CDLL:
    reason = "the environment has no libcupti, which the nvidia-cuda-cupti wheel holds"
    for path in _candidates():
        try:
            return ctypes.CDLL(path)
        except OSError:
            reason = f"{Path(path).name} does not load"
    raise Unavailable(reason)


def _candidates() -> Iterator[str]:
    """One that is already loaded comes first, since two in one process do not get on."""
    maps = Path("/proc/self/maps")
    for line in os.fsdecode(maps.read_bytes() if maps.exists() else b"").splitlines():
        if "/libcupti" in line:
            yield line[line.index("/") :]
    toolkits = filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")))
    places = [(folder, "nvidia/*/lib") for folder in sys.path]
    for root in (sys.prefix, *toolkits, "/usr/local/cuda"):
        places += [(root, "lib*"), (root, "extras/CUPTI/lib64")]
    for folder, pattern in places:
        yield from map(str, sorted(Path(folder).glob(f"{pattern}/libcupti.so*")))
    if found := ctypes.util.find_library("cupti"):
        yield found
