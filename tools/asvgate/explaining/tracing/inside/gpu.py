"""Driver calls, kernels, copies and memsets, as CUPTI sees them, whichever library makes them."""

from __future__ import annotations

import ctypes
import functools
import mmap
import re
import sys
import threading
from ctypes import byref, c_size_t, c_uint32, c_void_p
from typing import TYPE_CHECKING, Any

from . import cubins, cupti, device_memory
from .names import Names, is_ours
from .rounds import add

if TYPE_CHECKING:
    from types import CodeType, FrameType

    from .rounds import Table

# CUPTI hands a full buffer back from a thread of its own, which then needs the GIL. One that holds
# a whole round is handed back only by our flush.
_BUFFER_BYTES = 16 << 20
_MEMORY = {1: "pageable host", 2: "pinned host", 3: "device", 4: "array", 5: "managed", 6: "device"}
_ACTIVITIES = (cupti.CONCURRENT_KERNEL, cupti.MEMCPY, cupti.MEMSET)
_MEMSET = ("memset", "memset")
_VARIANT = re.compile(r"(_v\d+)?(_pt[sd]+)?$")


class GpuRecorder:
    """Rows are by kind, name, launch shape, Python stack and machine code: a count, device seconds
    and bytes.

    It sees the modules and allocations from the time it is made, and the rest once it is started.
    Raises `cupti.Unavailable`.
    """

    def __init__(self) -> None:
        self._cupti = cupti.Cupti()
        self._thread = threading.get_ident()
        self._is_started = self._recording = False
        self._calls: dict[tuple[bytes, tuple[tuple[CodeType, int], ...]], list[int]] = {}
        """CUPTI's number for each call, by function and stack."""
        self._buffers: dict[int, Any] = {}
        self._filled: list[tuple[int, int]] = []
        self._cubins: set[bytes] = set()
        self._demangled = functools.lru_cache(maxsize=None)(cupti.demangled)
        self._code = functools.lru_cache(maxsize=None)(self._read_code)
        self.allocations = device_memory.Allocations()
        self.without_kernels = ""
        """Why there are driver calls alone."""
        # ctypes frees a callback's code with the object.
        self._callbacks = (
            cupti.Callback(self._on_callback),
            cupti.BufferRequested(self._on_buffer_requested),
            cupti.BufferCompleted(self._on_buffer_completed),
        )
        self._subscriber = c_void_p()
        self._cupti.call("cuptiSubscribe", byref(self._subscriber), self._callbacks[0], None)
        functions = self._cupti.driver_functions()
        self._allocating = {n for n, name in functions if device_memory.CALLS.fullmatch(name)}
        enable = self._cupti.library.cuptiEnableCallback
        enable(1, self._subscriber, cupti.RESOURCE, cupti.MODULE_LOADED)
        for number in self._allocating:
            enable(1, self._subscriber, cupti.DRIVER_API, number)

    def start(self, driver: ctypes.CDLL, names: Names) -> None:
        self._driver, self._names, self._is_started = driver, names, True
        self._cupti.call("cuptiEnableDomain", 1, self._subscriber, cupti.DRIVER_API)
        try:
            self._cupti.call("cuptiActivityRegisterCallbacks", *self._callbacks[1:])
            for kind in _ACTIVITIES:
                self._cupti.call("cuptiActivityEnable", kind)
        except cupti.Unavailable as reason:
            self.without_kernels = str(reason)

    def __enter__(self) -> None:
        self._recording = True

    def __exit__(self, *error: object) -> None:
        self._recording = False

    def close(self) -> None:
        library = self._cupti.library
        if self._is_started:
            for kind in _ACTIVITIES:
                library.cuptiActivityDisable(kind)
            library.cuptiActivityFlushAll(cupti.FLUSH_FORCED)
        library.cuptiUnsubscribe(self._subscriber)

    def take(self) -> Table:
        table: Table = {}
        stacks: dict[int, object] = {}
        for (function, frames), calls in self._calls.items():
            stack = tuple((self._names.of(code), at) for code, at in frames if not is_ours(code))
            add(table, ("driver", _VARIANT.sub("", function.decode()), "", stack), len(calls), 0, 0)
            stacks.update(dict.fromkeys(calls, stack))
        if not self.without_kernels:
            self._driver.cuCtxSynchronize()
            self._cupti.call("cuptiActivityFlushAll", cupti.FLUSH_FORCED)
        while self._filled:
            address, size = self._filled.pop()
            self._read(table, address, size, stacks)
            del self._buffers[address]
        self._calls = {}
        return table

    def _on_callback(self, _user: int, domain: int, number: int, address: int) -> None:
        if (domain, number) == (cupti.RESOURCE, cupti.MODULE_LOADED):
            module = cupti.ResourceData.from_address(address).module.contents
            if module.cubin:
                self._cubins.add(ctypes.string_at(module.cubin, module.size))
                self._code.cache_clear()
        if domain != cupti.DRIVER_API:
            return
        call = cupti.CallbackData.from_address(address)
        if call.site != cupti.API_ENTER and number in self._allocating:
            self.allocations.note(call)
        if call.site != cupti.API_ENTER or not self._recording:
            return
        # A thread with no Python of its own, such as autograd's, works for the benchmark's.
        frame: FrameType | None = sys._getframe().f_back or sys._current_frames()[self._thread]
        frames = []
        while frame:
            frames.append((frame.f_code, frame.f_lineno or 0))
            frame = frame.f_back
        self._calls.setdefault((call.function, tuple(frames)), []).append(call.correlation)

    def _on_buffer_requested(self, address: Any, size: Any, most_records: Any) -> None:
        buffer = ctypes.c_char.from_buffer(mmap.mmap(-1, _BUFFER_BYTES))
        self._buffers[ctypes.addressof(buffer)] = buffer
        address[0], size[0], most_records[0] = ctypes.addressof(buffer), _BUFFER_BYTES, 0

    def _on_buffer_completed(
        self, _context: int, _stream: int, address: int, _size: int, valid: int
    ) -> None:
        self._filled.append((address, valid))

    def _read(self, table: Table, buffer: int, size: int, stacks: dict[int, object]) -> None:
        """Work that `setup` queued is in the buffer too, under the number of another call."""
        cursor, advance = c_void_p(), self._cupti.library.cuptiActivityGetNextRecord
        while size and not advance(c_void_p(buffer), c_size_t(size), byref(cursor)):
            address = cursor.value or 0
            kind = c_uint32.from_address(address).value
            if kind == cupti.CONCURRENT_KERNEL:
                kernel = cupti.KernelRecord.from_address(address)
                if kernel.correlation in stacks:
                    name = self._demangled(kernel.name or b"?")
                    shape = f"<<<{_extent(kernel.grid)}, {_extent(kernel.block)}>>>"
                    code = self._code(kernel.name or b"?", kernel.registers, tuple(kernel.block))
                    shared = kernel.static_shared_bytes + kernel.dynamic_shared_bytes
                    key = ("kernel", name, shape, stacks[kernel.correlation], (*code, shared))
                    add(table, key, 1, _seconds(kernel), 0)
            elif kind in (cupti.MEMCPY, cupti.MEMSET):
                copy = cupti.CopyRecord.from_address(address)
                if copy.correlation in stacks:
                    ends = (_MEMORY.get(end, "other memory") for end in (copy.source, copy.target))
                    what = ("copy", " to ".join(ends)) if kind == cupti.MEMCPY else _MEMSET
                    add(table, (*what, "", stacks[copy.correlation]), 1, _seconds(copy), copy.bytes)

    def _read_code(self, symbol: bytes, registers: int, block: tuple[int, ...]) -> tuple[Any, ...]:
        """The fields of `KernelCode`, up to the shared memory, which each launch sets."""
        found = cubins.launched(list(self._cubins), symbol, registers, block)
        spills, local = {each.spills for each in found}, {each.local_bytes for each in found}
        agreed = (values.pop() if len(values) == 1 else None for values in (spills, local))
        return tuple(sorted({each.digest for each in found})), registers, *agreed


def recorder_if_possible() -> GpuRecorder | None:
    """Before the setup, which may yet load a libcupti. It is tried again then, with the reason."""
    try:
        return GpuRecorder()
    except cupti.Unavailable:
        return None


def _seconds(record: Any) -> float:
    """Work that has not finished has no end."""
    return float(max(0, record.end - record.start) * 1e-9)


def _extent(dimensions: Any) -> str:
    x, y, z = dimensions
    return str((x, y, z) if z != 1 else (x, y) if y != 1 else x)
