"""What tracing saw of one case on one build, as plain data. Figures are for one call of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

OUTSIDE = ""
"""The caller of whatever the runner calls."""


class Owner(Enum):
    RUNNER = auto()
    SUITE = auto()
    PROJECT = auto()
    LIBRARY = auto()
    STANDARD_LIBRARY = auto()

    @property
    def is_library(self) -> bool:
        return self in (Owner.LIBRARY, Owner.STANDARD_LIBRARY)


class SourceLine(NamedTuple):
    number: int
    text: str
    is_new: bool = False
    """The other commit's version of the function lacks it."""


@dataclass(frozen=True)
class TracedFunction:
    owner: Owner
    file: str | None = None
    line: int | None = None
    in_repository: bool = False
    changed: bool = False
    source: tuple[SourceLine, ...] = ()


class Cost(NamedTuple):
    calls: float = 0.0
    seconds: float = 0.0
    """Of a function, with all that it calls."""
    bytes: float = 0.0


@dataclass(frozen=True)
class Profile:
    """One round under the Python profiler, without the profiler's cost."""

    functions: Mapping[str, Cost]
    edges: Mapping[tuple[str, str], Cost]
    """By caller and callee."""
    own_seconds: Mapping[str, float]

    @property
    def seconds(self) -> float:
        return sum(self.own_seconds.values())


Stack = tuple[tuple[str, int], ...]
"""Functions and the lines that they are at, innermost first."""


class KernelCode(NamedTuple):
    """What a launch ran. After `digests` come the fields of `KernelResources`."""

    digests: tuple[str, ...]
    """Of the machine code of each loaded kernel that fits the launch; as a rule, one."""
    registers: int
    spills: int | None
    local_bytes: int | None
    shared_bytes: int


class GpuEvent(NamedTuple):
    kind: Literal["driver", "kernel", "copy", "memset"]
    name: str
    shape: str
    """A kernel's grid and block."""
    stack: Stack
    """Of the driver call behind it."""
    code: KernelCode | None = None


GpuWork = Mapping[GpuEvent, Cost]
"""One round under CUPTI. Seconds are the device's."""


class NativeFrame(NamedTuple):
    name: str
    """The same as `file` in a library without symbols."""
    file: str


class Allocator(NamedTuple):
    """A line that allocates memory, itself or through a library."""

    file: str
    line: int
    code: str
    function: str
    in_repository: bool


@dataclass(frozen=True)
class Trace:
    """The rounds can come from several processes. A part that was not traced has none."""

    functions: Mapping[str, TracedFunction] = field(default_factory=dict)
    profiles: tuple[Profile, ...] = ()
    gpu: tuple[GpuWork, ...] = ()
    native: Mapping[tuple[NativeFrame, ...], int] = field(default_factory=dict)
    """Samples by stack, outermost frame first."""
    memory: Mapping[Allocator, float] | None = None
    missing: tuple[str, ...] = ()
    gpu_memory: Mapping[str, int] | None = None
    """The peak, in bytes by allocator."""
    conversion: tuple[float, int] | None = None
    """For a case that is timed on the device: its value is `factor * seconds ** power`."""

    def device_seconds(self, value: float) -> float:
        factor, power = self.conversion or (1.0, 1)
        return float((value / factor) ** power)
