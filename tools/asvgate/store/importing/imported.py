"""One case that another tool measured."""

from dataclasses import dataclass
from typing import Any

from asvgate.model.results import Reading


@dataclass(frozen=True)
class Imported:
    tool: str
    reading: Reading
    kind: str
    unit: str
    hostname: str
    conditions: dict[str, str]
    commit: str | None = None
    """Where the tool notes it."""
    dirty: bool = False

    @property
    def python(self) -> str:
        """Such as 3.12; empty if it is not Python that was measured."""
        return ".".join(self.conditions.get("python", "").split(".")[:2])

    @property
    def environment(self) -> str:
        return f"{self.tool}-py{self.python}" if self.python else self.tool

    @property
    def entry(self) -> dict[str, Any]:
        """For benchmarks.json. Neither tool keeps a trace of a benchmark's source."""
        return {
            "name": self.reading.benchmark,
            "type": self.kind,
            "unit": self.unit,
            "version": self.tool,
            "params": [[value] for value in self.reading.params],
            "param_names": ["id"] * len(self.reading.params),
            "code": "",
        }
