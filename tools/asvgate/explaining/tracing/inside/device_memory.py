"""The most GPU memory that is in use during a call, with what its setup holds.

torch and CuPy take memory from the driver in large pieces and keep it, so they are asked how much
of it they use. What the driver has given to anyone else counts in full.
"""

from __future__ import annotations

import contextlib
import re
import sys
from ctypes import c_int, c_uint64
from typing import Any, Iterator

from . import cupti

CALLS = re.compile(
    rb"cuMem(?:(?P<allocates>Alloc(?P<pitch>Pitch)?(Managed|Async|FromPoolAsync)?|Create)"
    rb"|Free(Async)?|Release)(_v2|_ptsz)?"
)


class Allocations:
    """Follows the driver's, from the returns of the functions that match `CALLS`."""

    def __init__(self) -> None:
        self.held = self.peak = 0
        self._sizes: dict[int, int] = {}
        """By address, or by the handle that `cuMemCreate` gave."""

    def note(self, call: cupti.CallbackData) -> None:
        function = CALLS.fullmatch(call.function)
        if not function or c_int.from_address(call.result).value:
            return
        words = (c_uint64 * 4).from_address(call.parameters)
        if not function["allocates"]:
            self.held -= self._sizes.pop(words[0], 0)
            return
        address = c_uint64.from_address(words[0]).value
        size = c_uint64.from_address(words[1]).value * words[3] if function["pitch"] else words[1]
        # A graph frees its own, and its addresses come again.
        self.held += size - self._sizes.get(address, 0)
        self._sizes[address] = size
        self.peak = max(self.peak, self.held)


@contextlib.contextmanager
def peaks(allocations: Allocations, found: dict[str, int]) -> Iterator[None]:
    """Leaves in `found` the bytes of each allocator that has any."""
    with contextlib.ExitStack() as stack:
        pools: dict[str, _Torch | _Cupy] = {"torch": _Torch(), "CuPy": _Cupy(stack)}
        allocations.peak = allocations.held
        at_first = allocations.held - sum(pool.most_reserved() for pool in pools.values())
        yield
    at_most = allocations.peak - sum(pool.most_reserved() for pool in pools.values())
    sizes = {name: pool.most_used() for name, pool in pools.items()}
    sizes["driver"] = max(at_first, at_most, 0)
    found.update({name: size for name, size in sizes.items() if size})


class _Torch:
    def __init__(self) -> None:
        self._total("reset_peak_memory_stats")

    def most_used(self) -> int:
        return self._total("max_memory_allocated")

    def most_reserved(self) -> int:
        return self._total("max_memory_reserved")

    def _total(self, function: str) -> int:
        cuda: Any = sys.modules.get("torch.cuda")
        try:
            devices = range(cuda.device_count() if cuda and cuda.is_initialized() else 0)
            return sum(getattr(cuda, function)(device) or 0 for device in devices)
        except RuntimeError:  # An allocator that was plugged in keeps no statistics.
            return 0


class _Cupy:
    """Its pool keeps no peak, so it is looked at after each allocation."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._used = self._reserved = 0
        cupy: Any = sys.modules.get("cupy")
        if cupy:
            self._pool = cupy.get_default_memory_pool()
            self._look()
            hook = type("Hook", (cupy.cuda.MemoryHook,), {"malloc_postprocess": self._look})
            stack.enter_context(hook())

    def most_used(self) -> int:
        return self._used

    def most_reserved(self) -> int:
        return self._reserved

    def _look(self, **_allocation: object) -> None:
        self._used = max(self._used, self._pool.used_bytes())
        self._reserved = max(self._reserved, self._pool.total_bytes())
