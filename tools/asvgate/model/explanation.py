"""Why a case changed, as plain data. The names are those of the JSON and of the sidecar.

Every figure is for one call of the benchmark, so a count can be a fraction. Paths are relative: to
the repository for its own files, and otherwise to where the package is installed.
"""

import re
from dataclasses import dataclass

from asvgate.model.numbers import quantity

NOT_TRACED = "It was not traced."
"""The summary where `missing` is all that there is to say."""
_LONGEST_NAME = 90


@dataclass(frozen=True)
class FunctionChange:
    name: str
    file: str | None
    """None for a built-in."""
    line: int | None
    calls_before: float
    calls_after: float
    seconds_before: float
    """With all that it calls, and without the profiler's own cost."""
    seconds_after: float
    changed: bool = False
    """The commits changed its code."""
    path: tuple[str, ...] = ()
    """Its callers, outermost first, from the project's code on."""


@dataclass(frozen=True)
class DriverCallChange:
    name: str
    calls_before: float
    calls_after: float
    file: str | None = None
    """With `line`, the Python code that makes most of the added calls."""
    line: int | None = None


@dataclass(frozen=True)
class KernelResources:
    """None stands for what its cubin does not tell."""

    registers: int
    """Of a thread."""
    spills: int | None
    """Instructions that move a register to local memory or back."""
    local_bytes: int | None
    """Of a thread, for its spills and for arrays that are indexed at run time."""
    shared_bytes: int
    """Of a block, static and dynamic."""


@dataclass(frozen=True)
class KernelChange:
    name: str
    calls_before: float
    calls_after: float
    seconds_before: float
    """On the device."""
    seconds_after: float
    shape_before: str | None = None
    """Grid and block of its longest-running launches: `<<<(128, 2), 256>>>`."""
    shape_after: str | None = None
    code_changed: bool | None = None
    """Its machine code. None if that is not known, or if only one commit runs it."""
    resources_before: KernelResources | None = None
    resources_after: KernelResources | None = None


@dataclass(frozen=True)
class CopyChange:
    name: str
    """Such as `pageable host to device`, or `memset`."""
    calls_before: float
    calls_after: float
    bytes_before: float
    bytes_after: float


@dataclass(frozen=True)
class NativeChange:
    """A frame of compiled code. It was sampled, and so has no count."""

    name: str
    file: str
    seconds_before: float
    seconds_after: float


@dataclass(frozen=True)
class MemoryChange:
    file: str
    line: int
    code: str
    bytes_before: float
    bytes_after: float


@dataclass(frozen=True)
class GpuMemory:
    """The most that one allocator had in use."""

    name: str
    """`torch`, `CuPy`, or `driver` for all that is outside their pools."""
    bytes_before: float
    bytes_after: float


@dataclass(frozen=True)
class Explanation:
    """The lists hold only what differs, the largest share first."""

    summary: str
    functions: tuple[FunctionChange, ...] = ()
    cuda: tuple[DriverCallChange, ...] = ()
    kernels: tuple[KernelChange, ...] = ()
    copies: tuple[CopyChange, ...] = ()
    native: tuple[NativeChange, ...] = ()
    memory: tuple[MemoryChange, ...] = ()
    cause: str | None = None
    """The same for all cases that have one cause, whatever its size. None if none was found."""
    file: str | None = None
    """With `line`, the place in the repository to look at first."""
    line: int | None = None
    missing: tuple[str, ...] = ()
    """What could not be traced, and why."""
    gpu_memory: tuple[GpuMemory, ...] = ()
    """Whether or not it differs."""


def resource_changes(
    before: KernelResources, after: KernelResources, all_of_them: bool = False
) -> list[str]:
    """Such as `32 -> 255 registers`."""

    def size(value: int) -> str:
        return quantity(value, "bytes") if value else "0 B"

    rows = (
        (before.spills, after.spills, "{:,}".format, "spill instructions"),
        (before.registers, after.registers, str, "registers"),
        (before.local_bytes, after.local_bytes, size, "of local memory"),
        (before.shared_bytes, after.shared_bytes, size, "of shared memory"),
    )
    return [
        f"{' -> '.join(map(written, dict.fromkeys((old, new))))} {noun}"
        for old, new, written, noun in rows
        if old is not None and new is not None and (all_of_them or old != new)
    ]


def short_kernel_name(name: str) -> str:
    """Without the return type, namespaces and parameters, which in torch's run to many lines."""
    name = re.sub(r"^void |(\w+|\(anonymous namespace\))::", "", name)
    name = re.sub(r">\((?!.*>\().*\)$", ">", name) if "<" in name else name.partition("(")[0]
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."
