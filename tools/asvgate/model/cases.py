"""Cases: one benchmark with one combination of its parameters."""

import itertools
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from packaging.utils import canonicalize_name

from asvgate.model.errors import UsageError

GPU_MEMORY = " [GPU memory]"
"""A case's name plus this suffix names its peak GPU memory. `--bench` selects both together."""


@dataclass(frozen=True)
class Case:
    name: str
    """As asv spells it: `module.Class.time_x(1024)`."""
    index: int = field(compare=False)
    """Position in the product of the parameters."""
    params: tuple[str, ...] = field(compare=False)
    benchmark: Mapping[str, Any] = field(compare=False, repr=False)
    """The benchmark's entry in benchmarks.json."""

    @property
    def unit(self) -> str:
        return str(self.benchmark.get("unit", "unit"))

    @property
    def version(self) -> str | None:
        return self.benchmark.get("version")

    @property
    def bytes_moved(self) -> float | None:
        moved = self.declared("bytes_moved")
        return moved if isinstance(moved, int | float) and moved > 0 else None

    @property
    def peers(self) -> tuple[str, ...]:
        """The distributions that this case times in place of the project's own code."""
        peer = self.declared("peer")
        names = peer.split(",") if isinstance(peer, str) else ()
        return tuple(filter(None, map(str.strip, names)))

    def has_peer(self, distribution: str) -> bool:
        """Say whether the case has this peer, in any spelling: `cuda.core` matches `cuda-core`."""
        return canonicalize_name(distribution) in map(canonicalize_name, self.peers)

    def declared(self, attribute: str) -> Any:
        """Return this case's value of a benchmark attribute. A list holds one value per case."""
        value = self.benchmark.get(attribute)
        if isinstance(value, list):
            return value[self.index] if self.index < len(value) else None
        return value

    def shard(self, count: int) -> int:
        """Return the case's shard, from 1 to `count`. Adding other cases never changes it."""
        return zlib.crc32(self.name.encode()) % count + 1


@dataclass(frozen=True)
class Shard:
    """The part of the cases that one of several machines measures."""

    number: int = 1
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise UsageError(f"--shard must be I/N with I from 1 to N, such as 2/3, not {text!r}.")
        return cls(int(found[1]), int(found[2]))

    def __contains__(self, case: Case) -> bool:
        return case.shard(self.count) == self.number


def case_name(benchmark: str, params: Sequence[str]) -> str:
    return f"{benchmark}({', '.join(params)})" if params else benchmark


def cases_of(benchmarks: Iterable[Mapping[str, Any]]) -> list[Case]:
    return [
        Case(case_name(benchmark["name"], params), index, params, benchmark)
        for benchmark in sorted(benchmarks, key=lambda benchmark: benchmark["name"])
        for index, params in enumerate(itertools.product(*benchmark.get("params") or []))
    ]


def exactly(name: str) -> str:
    """Return a `--bench` pattern that matches only this case, with as few escapes as possible."""
    return "^" + re.sub(r"([][(){}.*+?^$|\\])", r"\\\1", name.removesuffix(GPU_MEMORY)) + "$"


@dataclass(frozen=True)
class Selection:
    """The `--bench` patterns. As in asv, any one may match anywhere in a name."""

    patterns: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    """The `--exclude` patterns. A case that matches one is left out, whatever `--bench` says."""

    def __post_init__(self) -> None:
        for option, pattern in self._options:
            try:
                re.compile(pattern)
            except re.error as error:
                message = f"{option} {pattern!r} is not a regular expression: {error}"
                raise UsageError(message) from None

    @property
    def _options(self) -> list[tuple[str, str]]:
        return [
            *(("--bench", p) for p in self.patterns),
            *(("--exclude", p) for p in self.excluded),
        ]

    def __contains__(self, name: str) -> bool:
        name = name.removesuffix(GPU_MEMORY)
        if any(re.search(pattern, name) for pattern in self.excluded):
            return False
        return not self.patterns or any(re.search(pattern, name) for pattern in self.patterns)

    def among(self, cases: Sequence[Case]) -> list[Case]:
        """Return the selected cases. None is an error, or the run would pass without measuring."""
        if not cases:
            raise UsageError("The benchmark suite holds no benchmarks.")
        chosen = [case for case in cases if case.name in self]
        if not chosen:
            given = " ".join(word for option in self._options for word in option)
            verb = "leaves" if self.excluded else "matches"
            raise UsageError(
                f"{given} {verb} none of the {len(cases)} cases. "
                f"Names look like {cases[0].name}; write \\( for a bracket."
            )
        return chosen
