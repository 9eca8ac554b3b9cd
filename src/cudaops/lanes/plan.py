"""How many lanes to use. Pure arithmetic: no GPU is needed."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass

from ..geometry import ceil_div

MAX_LANES = 32
_MULTIPROCESSORS_PER_LANE = 8
_MEMORY_SHARE = 64  # all lanes together take one 64th of the device's memory


class Role(enum.Enum):
    """Which way a buffer's bytes travel with each batch."""

    INPUT = enum.auto()
    OUTPUT = enum.auto()
    INOUT = enum.auto()
    SCRATCH = enum.auto()


@dataclass(frozen=True)
class LaneBuffer:
    """A pointer argument of a pipeline's kernel. Every lane gets its own."""

    nbytes: int
    role: Role

    def __post_init__(self) -> None:
        if self.nbytes < 1:
            raise ValueError(f"a lane buffer needs at least one byte, not {self.nbytes}")
        if not isinstance(self.role, Role):
            raise TypeError(f"role must be a cudaops.Role, not {self.role!r}")

    @property
    def is_input(self) -> bool:
        return self.role in (Role.INPUT, Role.INOUT)

    @property
    def is_output(self) -> bool:
        return self.role in (Role.OUTPUT, Role.INOUT)


@dataclass(frozen=True)
class DeviceLimits:
    """What the planner needs to know of a GPU."""

    multiprocessors: int
    memory_bytes: int
    concurrent_kernels: bool = True

    def __post_init__(self) -> None:
        if self.multiprocessors < 1 or self.memory_bytes < 1:
            raise ValueError(f"a device has multiprocessors and memory, unlike {self}")


def plan_lanes(
    batches: int, buffers: Iterable[LaneBuffer], parameter_bytes: int, device: DeviceLimits
) -> int:
    """The number of lanes worth having: the least that batches, hardware and memory allow."""
    if batches < 0 or parameter_bytes < 0:
        raise ValueError(
            f"batches ({batches}) and parameter_bytes ({parameter_bytes}) cannot be negative"
        )
    lane_bytes = max(1, bytes_per_lane(buffers, parameter_bytes))
    by_memory = _clamp(device.memory_bytes // _MEMORY_SHARE // lane_bytes, 1)
    by_hardware = 1
    if device.concurrent_kernels:
        by_hardware = _clamp(ceil_div(device.multiprocessors, _MULTIPROCESSORS_PER_LANE), 2)
    return min(batches, by_hardware, by_memory)


def bytes_per_lane(buffers: Iterable[LaneBuffer], parameter_bytes: int) -> int:
    """Device memory plus pinned staging in each direction, as size-class allocators round it."""
    return _power_of_two(parameter_bytes) + sum(
        _power_of_two(buffer.nbytes) * (1 + buffer.is_input + buffer.is_output)
        for buffer in buffers
    )


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length() if size else 0


def _clamp(lanes: int, least: int) -> int:
    return max(least, min(lanes, MAX_LANES))
