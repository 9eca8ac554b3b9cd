"""The command line's options for how benchmarks are run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class MeasureOptions:
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """These override every benchmark's own attributes, as with asv's `--attribute`."""
    cpu_affinity: tuple[int, ...] = ()
    launch_method: Literal["auto", "spawn", "forkserver"] | None = None
    """By default the one in asv.conf.json."""
    quick: bool = False
    """Run each case once on each side, which shows only whether it runs."""
    show_output: bool = False
    """Show what each case prints, the first time that it runs on a side."""
    pythons: tuple[str, ...] = ()
    """Interpreters for BASE and HEAD that already have the project installed, if any were given."""
