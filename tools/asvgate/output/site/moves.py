"""The cases that changed at each commit, for better or for worse.

Such a change is a *move*. Only a finding is a verdict; any other move may be a passing spike.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asvgate.judge.criterion import allowing_for_host, judge_values
from asvgate.judge.scatter import leaps
from asvgate.model.history import Finding, Floats, Series, State
from asvgate.model.numbers import magnitude
from asvgate.model.verdicts import Verdict
from asvgate.output.site.findings import Basis, Figures, ends_of, figures_of, stored_figures
from asvgate.output.site.section import Machine, Section


@dataclass(frozen=True)
class Move:
    series: Series
    since: int
    until: int
    """With `since`, positions of commits."""
    is_worse: bool
    figures: Figures
    """The best measurement of the move."""
    ends: tuple[int, int]
    """The indices of the series' values on either side. A finding's own commits may have none."""
    finding: Finding | None = None

    @property
    def stored(self) -> Figures:
        return stored_figures(self.series, *self.ends)

    @property
    def compared(self) -> tuple[int, int]:
        """The positions of the two commits whose comparison shows this move."""
        base, head = self.series.positions[list(self.ends)].tolist()
        return base, head


def verdict_between(series: Series, before: int, after: int) -> Verdict:
    """Compare the series' values at two indices, allowing for a change in the host's speed."""
    pair = [before, after]
    stored = np.array([series.values[pair], series.lows[pair], series.highs[pair]])

    def judged(table: Floats) -> Verdict:
        (old, new), lows, highs = table.tolist()
        return judge_values(series.criterion, old, new, list(zip(lows, highs, strict=True)))

    return allowing_for_host(judged(stored), judged(stored / series.host[pair]))


def moves_on(section: Section, machine: Machine) -> dict[int, list[Move]]:
    """The machine's moves by the position of the commit at which they show; the largest first."""
    moves = (move for series in machine.measured for move in _moves_of(section, series))
    found: dict[int, list[Move]] = {}
    for move in sorted(moves, key=lambda move: -magnitude(move.figures.ratio)):
        found.setdefault(move.until, []).append(move)
    return found


def _moves_of(section: Section, series: Series) -> Iterator[Move]:
    """Each step once: as a finding if there is one, else as two stored values, else as two levels.

    A step that pairs refuted is no move, whatever the stored values say.
    """
    told, positions = set[int](), series.positions.tolist()
    steps = [finding for finding in section.findings(series) if not finding.is_drift]
    ended = set[str]()
    for finding in sorted(steps, key=lambda each: not each.confirmed):
        ends = ends_of(section, finding)
        told.add(ends[1])
        if finding.state is not State.REFUTED and finding.bad not in ended:
            ended.add(finding.bad)
            since, until = section.position[finding.good], section.position[finding.bad]
            yield Move(series, since, until, True, figures_of(section, finding)[0], ends, finding)
    gains = set[int]()
    comparable = np.diff(series.stretches) == 0
    for at in (np.flatnonzero(comparable & leaps(series.corrected)) + 1).tolist():
        verdict = verdict_between(series, at - 1, at)
        if at not in told and verdict in (Verdict.SLOWER, Verdict.FASTER):
            is_worse, ends = verdict is Verdict.SLOWER, (at - 1, at)
            (told if is_worse else gains).add(at)
            figures = stored_figures(series, *ends)
            yield Move(series, positions[at - 1], positions[at], is_worse, figures, ends)
    for last, at, before, after in series.improvements:
        if at not in told and gains.isdisjoint(range(last + 1, at + 1)):
            figures = Figures.of(Basis.LEVELS, series.unit_at(at), before, after)
            yield Move(series, positions[last], positions[at], False, figures, (last, at))
