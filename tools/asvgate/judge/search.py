"""Bisects a list of commits by position. The caller does the measuring."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, Flag, auto

from asvgate.model.cases import Case


class Split(Flag):
    """Which halves of a range are slower, as found by measuring its middle commit."""

    NEITHER = 0
    EARLIER = auto()
    LATER = auto()
    UNTESTABLE = auto()


class Ending(Enum):
    NARROWED = auto()
    """No commit that can be tested lies between the ends."""
    SPREAD = auto()
    """The range as a whole is slower, but neither half of it is."""


@dataclass(frozen=True)
class Suspect:
    good: int
    bad: int
    cases: tuple[Case, ...]
    untestable: frozenset[int] = frozenset()


Probe = Callable[[int, int, int, Sequence[Case]], Mapping[Case, Split]]


def narrow(last: int, cases: Sequence[Case], probe: Probe) -> Iterator[tuple[Suspect, Ending]]:
    """Halve the range from 0 to `last` for as long as some half stays slower, oldest first."""
    stack = [Suspect(0, last, tuple(cases))]
    while stack:
        suspect = stack.pop()
        middle = _middle(suspect)
        if middle is None:
            yield suspect, Ending.NARROWED
            continue
        splits = probe(suspect.good, middle, suspect.bad, suspect.cases)
        if spread := tuple(case for case in suspect.cases if not splits[case]):
            yield replace(suspect, cases=spread), Ending.SPREAD
        for flag, part in (
            (Split.LATER, replace(suspect, good=middle)),
            (Split.UNTESTABLE, replace(suspect, untestable=suspect.untestable | {middle})),
            (Split.EARLIER, replace(suspect, bad=middle)),
        ):
            if chosen := tuple(case for case in suspect.cases if flag in splits[case]):
                stack.append(replace(part, cases=chosen))


def _middle(suspect: Suspect) -> int | None:
    """Returns the centre of the longest untested stretch, since broken commits come in runs."""
    inside = (at for at in suspect.untestable if suspect.good < at < suspect.bad)
    fences = sorted([suspect.good, suspect.bad, *inside])
    start, end = max(itertools.pairwise(fences), key=lambda gap: gap[1] - gap[0])
    return (start + end) // 2 if end - start > 1 else None
