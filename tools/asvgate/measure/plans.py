"""How each case is run, as far as that has been learnt, and what each side runs for it."""

from dataclasses import dataclass, field
from enum import IntEnum

from asvgate.measure.parents import Source
from asvgate.model.cases import Case
from asvgate.runners.protocol import Choice, Found


class Crowding(IntEnum):
    """How many workers may hold a case at once. A case moves down when a crowd makes it fail."""

    ALL = 0
    ONE_TEAM = 1
    ALONE = 2


@dataclass
class Pace:
    """All sides share it, so that fixed costs weigh the same on each."""

    cost: float | None = None
    """The seconds that one more in a sample's count adds, on the slowest side."""
    setup: float | None = None
    """Of the untimed work before each sample."""
    overhead: float = 0.0
    """The seconds that a sample takes beside its calls."""
    threaded: bool = False


@dataclass
class Plan:
    crowding: Crowding
    pace: Pace = field(default_factory=Pace)
    own_suite: frozenset[int] = frozenset()
    """The sides that run their own copy of the benchmark."""
    by_position: bool = False
    fresh: bool = False
    """A fork would not do: the value depends on how the process began, or forks have failed."""
    is_tidy: bool = False
    """It declares that it leaves nothing behind."""
    hostable: bool = False
    """It may follow other cases in a process."""
    stalls: bool = False
    """A relay of turns has outlasted the timeout, so each turn is asked for and timed alone."""
    redos: int = 0
    lapses: int = 0


@dataclass(frozen=True)
class Task:
    """A case as one side runs it."""

    case: Case
    source: Source
    found: Found
    choice: Choice
    timeout: float
