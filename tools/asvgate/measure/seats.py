"""One case in one team of workers, from its opening to the round of evidence that it gives."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from asvgate.measure.plans import Plan, Task
from asvgate.measure.processes import Process
from asvgate.model.cases import Case
from asvgate.model.samples import Failure, Fidelity, Measurement, Round, Wish
from asvgate.runners.messages import Opened, Sampled
from asvgate.runners.protocol import Traits

FEW_TIMINGS = 4


@dataclass(eq=False)
class Seat:
    case: Case
    plan: Plan
    wish: Wish
    tasks: dict[int, Task]
    number: int
    """Of the round, which decides who goes first."""
    origin: int
    draw: int
    fidelity: Fidelity = Fidelity.FIRST
    workers: dict[int, Process] = field(default_factory=dict)
    """Those that have the case open."""
    folders: dict[int, Path] = field(default_factory=dict)
    opened: dict[int, Opened] = field(default_factory=dict)
    taken: dict[int, list[Sampled]] = field(default_factory=dict)
    failures: dict[int, Failure] = field(default_factory=dict)
    disturbance: str = ""
    had_company: bool = False
    """Another team had a case open at the same time."""
    was_alone: bool = False
    """Its sides ran one after the other."""
    has_stalled: bool = False
    """Its time ran out in a relay of turns, which does not tell whose fault that was."""

    def order(self, turn: int = 0) -> list[int]:
        """ABBA: a steady drift favours each side equally often."""
        sides = self.tasks.keys() - self.failures.keys()
        return sorted(sides, reverse=(turn + self.number) % 2 == 1)

    def of_one_side(self, side: int) -> "Seat":
        tasks = {side: self.tasks[side]}
        return Seat(self.case, self.plan, self.wish, tasks, self.number, self.origin, self.origin)

    @property
    def traits(self) -> list[Traits]:
        return [each.traits for each in self.opened.values()]

    @property
    def timings(self) -> int | None:
        """How many count from the first call on, if the case is not to be warmed up."""
        limits = (each.timings if each.repeatable else 1 for each in self.traits)
        return min(filter(None, limits), default=None)

    @property
    def is_repeatable(self) -> bool:
        return self.timings is None or self.timings > FEW_TIMINGS

    @property
    def has_context(self) -> bool:
        return any(each.has_context for each in self.opened.values())

    def round(self, sides: int) -> Round:
        is_long = self.wish.seconds > 0 and self.timings is None
        found = [
            _measurement(self.taken[side], is_long, forgiving=not self.plan.pace.threaded)
            if self.taken.get(side) and side not in self.failures
            else None
            for side in range(sides)
        ]
        return Round(tuple(found), self.origin, self.draw, self.fidelity)


def _measurement(taken: Sequence[Sampled], is_long: bool, forgiving: bool) -> Measurement:
    values = tuple(float(value) for each in taken for value in each.sample.values)
    if not is_long:
        return Measurement(values, taken[0].sample.number)
    total = sum(each.sample.seconds or 0.0 for each in taken)
    is_real_time = all((each.sample.seconds or 0.0) <= each.wall for each in taken)
    if forgiving and is_real_time:
        total -= _timed_waits(taken, statistics.median(values))
    mean = total / sum(each.sample.calls for each in taken)
    return Measurement(values, taken[0].sample.number, mean or None)


def _timed_waits(taken: Sequence[Sampled], typical: float) -> float:
    """The seconds by which samples stand out because their core was doing other work.

    The kernel tells how long a sample waited, but not whether the timer counted it: it does not run
    in a setup, and may be of CPU time. So a sample keeps as much as it also worked for longer.
    """
    excess = [(each.sample.seconds or 0.0) - typical * each.sample.calls for each in taken]
    samples, middle = list(zip(taken, excess, strict=True)), statistics.median(excess)
    usual = max(each.worked for each, more in samples if more <= middle)
    return sum(
        max(min(each.waited, more - max(each.worked - usual, 0.0)), 0.0) for each, more in samples
    )
