"""All that is known of one commit, gathered for its page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from asvgate.model.history import Finding, FindingGroup, Gap, MarkerKind, Series
from asvgate.output.site.conditions import Conditions, conditions_by_commit
from asvgate.output.site.moves import Move, moves_on
from asvgate.output.site.section import Machine, Section


@dataclass(frozen=True)
class Visit:
    """One machine's results for one commit."""

    machine: Machine
    previous: int | None
    """The position of the last commit before this one that the machine measured."""
    conditions: Conditions | None
    """None if no case has a value here."""
    earlier: Conditions | None
    """The conditions at `previous`."""
    moves: Sequence[Move]
    losses: Sequence[tuple[Series, Gap]]
    """The cases that failed here, or were skipped for the first time since they had a value."""
    breaks: Sequence[tuple[Series, str]]

    @property
    def comparisons(self) -> list[tuple[tuple[int, int], list[Move]]]:
        """The moves, by the two commits that each is measured between; the newest base first.

        Not every case is measured at every commit, so one commit's moves may have several bases.
        """
        found: dict[tuple[int, int], list[Move]] = {}
        for move in self.moves:
            found.setdefault(move.compared, []).append(move)
        return sorted(found.items(), key=lambda each: each[0], reverse=True)


@dataclass(frozen=True)
class CommitStory:
    """What a commit's page shows."""

    position: int
    visits: Sequence[Visit]
    groups: Sequence[FindingGroup]
    """The groups of findings whose range of commits ends here."""
    fixes: Sequence[Finding]
    """The findings of earlier commits that this one fixed."""
    changed_at: int
    """The date of this commit, or of the last that fixed one of its findings."""

    @property
    def moves(self) -> list[Move]:
        return [move for visit in self.visits for move in visit.moves]


def stories_of(section: Section) -> list[CommitStory]:
    """One for each commit that gets a page, oldest first."""
    visits: dict[int, list[Visit]] = {}
    for machine in section.machines:
        for position, visit in _visits(section, machine):
            visits.setdefault(position, []).append(visit)
    blamed: dict[int, list[FindingGroup]] = {}
    for group in section.history.groups:
        blamed.setdefault(section.position[group.bad], []).append(group)
    fixes: dict[int, list[Finding]] = {}
    for finding in section.history.findings:
        if finding.fixed_by:
            fixes.setdefault(section.position[finding.fixed_by], []).append(finding)
    stories = []
    for at in section.listed:
        own = blamed.get(at, [])
        ends = (each.fixed_by or at for group in own for each in group.findings)
        date = max(section.commit(each).date for each in (at, *ends))
        stories.append(CommitStory(at, visits.get(at, []), own, fixes.get(at, []), date))
    return stories


def _visits(section: Section, machine: Machine) -> Iterator[tuple[int, Visit]]:
    moves, conditions = moves_on(section, machine), conditions_by_commit(machine)
    losses: dict[int, list[tuple[Series, Gap]]] = {}
    breaks: dict[int, list[tuple[Series, str]]] = {}
    for series in machine.series:
        valued = set(series.positions.tolist()) if series.gaps else set()
        for gap in series.gaps:
            if gap.failed or machine.previous[gap.position] in valued:
                losses.setdefault(gap.position, []).append((series, gap))
        for marker in series.markers:
            if marker.kind is MarkerKind.BREAK:
                breaks.setdefault(marker.position, []).append((series, marker.text))
    previous = None
    for at in sorted({*machine.positions, *moves}):
        earlier = None if previous is None else conditions.get(previous)
        events = moves.get(at, []), losses.get(at, []), breaks.get(at, [])
        yield at, Visit(machine, previous, conditions.get(at), earlier, *events)
        previous = at if at in machine.previous else previous
