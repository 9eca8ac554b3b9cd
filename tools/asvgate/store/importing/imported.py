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
    """The commit that was measured, if the tool recorded it."""
    dirty: bool = False

    @property
    def python(self) -> str:
        """The Python version, such as 3.12. It is empty if the file names none."""
        return ".".join(self.conditions.get("python", "").split(".")[:2])

    @property
    def environment(self) -> str:
        return f"{self.tool}-py{self.python}" if self.python else self.tool

    @property
    def entry(self) -> dict[str, Any]:
        """The entry for benchmarks.json. Its code is empty, since neither tool records that."""
        return {
            "name": self.reading.benchmark,
            "type": self.kind,
            "unit": self.unit,
            "version": self.tool,
            "params": [[value] for value in self.reading.params],
            "param_names": ["id"] * len(self.reading.params),
            "code": "",
        }
