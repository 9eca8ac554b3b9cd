"""The file that `inside/stages.py` leaves, which is whole up to the stage that it names."""

import msgspec

from asvgate.explaining.traces import GpuEvent, Stack

CallRows = list[tuple[tuple[str, ...], tuple[float, float, float, float]]]
"""For a function, or a caller and its callee: calls, outermost calls, own and whole seconds."""
GpuRows = list[tuple[GpuEvent, tuple[float, float, float]]]


class Definition(msgspec.Struct, frozen=True):
    file: str
    line: int
    module: str
    local: str
    """Its name within the module."""


class Notes(msgspec.Struct):
    stage: str = ""
    """What was being traced when the process ended, if it ended early."""
    seconds: float = 0.0
    missing: list[str] = []
    standard_library: str = ""
    has_compiled_code: bool = False
    has_spy: bool = False
    conversion: tuple[float, int] | None = None
    frames: dict[str, Definition] = {}
    calls: list[CallRows] = []
    costs: dict[str, tuple[float, float]] = {}
    gpu: list[GpuRows] = []
    gpu_memory: dict[str, int] | None = None
    native: list[tuple[list[tuple[str, str]], int]] = []
    memory: list[tuple[Stack, int]] | None = None
    """Its stacks name files, whose modules are in `modules`."""
    modules: dict[str, str] = {}
