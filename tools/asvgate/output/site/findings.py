"""What the pages say of a finding: its sizes, its notes, and the commands that follow it up."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from asvgate.model.cases import exactly
from asvgate.model.history import Finding, FindingGroup, Series, State
from asvgate.model.settings import Note
from asvgate.output.commands import command_line
from asvgate.output.reports.advice import accepting, bisecting
from asvgate.output.site.addresses import slug
from asvgate.output.site.section import Section, key_of
from asvgate.output.site.tiles import rounded


class Basis(StrEnum):
    """How a change was measured. Each value is explained in `terms.TERMS`."""

    PAIRS = "in pairs"
    STORED = "stored values"
    LEVELS = "levels"
    LEFT = "remains"
    NOW = "by now"


@dataclass(frozen=True)
class Figures:
    """A value before and after a change, and their ratio, all from the same measurement."""

    source: Basis
    unit: str
    before: float | None
    after: float | None
    ratio: float | None

    @classmethod
    def of(cls, source: Basis, unit: str, before: float, after: float) -> "Figures":
        return cls(source, unit, before, after, after / before if before else None)


def standing_of(finding: Finding) -> list[Figures]:
    """What remains of it and where the case stands, if those are not the step's first size."""
    if finding.state in (State.FIXED, State.REFUTED):
        return []
    values = {finding.now: Basis.NOW, finding.left: Basis.LEFT}
    found = ((basis, value) for value, basis in reversed(values.items()) if value is not None)
    return [Figures.of(basis, finding.unit, finding.before, value) for basis, value in found]


def figures_of(section: Section, finding: Finding) -> list[Figures]:
    """The size that the step first had, by each way in which it was measured; the best first."""
    levels = Figures.of(Basis.LEVELS, finding.unit, finding.before, finding.after)
    if (paired := finding.paired) is None:
        return [levels]
    pairs = Figures(Basis.PAIRS, finding.unit, paired.before, paired.after, paired.ratio)
    if not finding.confirmed:
        return [pairs, levels]
    if paired.before is not None:
        return [pairs]
    # A confirmed finding's `after` is computed from the pairs' ratio, so show measured values.
    return [pairs, stored_figures(finding.series, *ends_of(section, finding))]


def size_today(section: Section, finding: Finding) -> Figures:
    """The figure to lead with: what remains of the step, or its best measurement if all does."""
    remains = (each for each in standing_of(finding) if each.source is Basis.LEFT)
    return next(remains, None) or figures_of(section, finding)[0]


def stored_figures(series: Series, before: int, after: int) -> Figures:
    """The values at these two indices, rounded as they are for the page that compares commits."""
    values = rounded(series.values[[before, after]]) / rounded(series.host[[before, after]])
    return Figures.of(Basis.STORED, series.unit_at(after), *values.tolist())


def range_of(section: Section, group: FindingGroup) -> Finding | FindingGroup:
    """Whose range of commits to give beside the size of the group's worst finding.

    The group's range is the narrowest. But the worst case may have got worse over several of its
    own measured commits, and its size would then be too large for that range.
    """
    worst = group.worst
    first, last = ends_of(section, worst)
    return worst if worst.is_drift or last - first > 1 else group


def notes_on(section: Section, finding: Finding) -> list[Note]:
    """The maintainer's notes on the finding's group that apply to its case."""
    notes = section.group_of(finding).notes
    return [note for note in notes if re.search(note.bench, finding.series.case.name)]


def best_explained(section: Section, group: FindingGroup) -> Finding | None:
    """The finding whose cause a group's row gives: the worst, or else another with a known one."""
    noted = [each for each in group.findings if notes_on(section, each)]
    traced = [each for each in group.findings if each.explanation and each.explanation.cause]
    known = [*noted, *traced]
    return group.worst if any(each is group.worst for each in known) else next(iter(known), None)


def anchor_of_group(group: FindingGroup) -> str:
    """The `id` of the group's card, for links to it."""
    series, ends = group.worst.series, (group.worst.good, group.worst.bad)
    return f"group-{slug(' '.join([series.machine, key_of(series), *ends]))[-8:]}"


def ends_of(section: Section, finding: Finding) -> tuple[int, int]:
    """The indices of the series' values on the two sides of a finding."""
    positions = finding.series.positions
    good = np.searchsorted(positions, section.position[finding.good], side="right") - 1
    bad = np.searchsorted(positions, section.position[finding.bad])
    return max(int(good), 0), min(int(bad), len(positions) - 1)


def remark_on(finding: Finding) -> str:
    """The judge's note, unless the page says the same from the finding's own fields."""
    is_told = finding.state is State.FIXED or finding.note == "confirmed in pairs"
    return "" if is_told else finding.note


def group_command(section: Section, group: FindingGroup) -> tuple[str, str] | None:
    """The next thing to do about the whole group: its purpose, and the command."""
    if section.history.by_date or group.state not in (State.OPEN, State.PENDING):
        return None
    options = [*_environment(section, group.worst), *section.options]
    if group.state is State.PENDING:
        return "Settle it", command_line("check", "--confirm", *options)
    if group.commits > 1:
        return f"Find the {section.noun}", bisecting(group, section.label, options)
    return "Accept it", accepting(section.label(group.bad), section.options)


def commands_for(section: Section, finding: Finding) -> list[tuple[str, str]]:
    """The commands that follow up one finding, each with its purpose."""
    if section.history.by_date:
        return []
    ends = map(section.label, (finding.good, finding.bad))
    chosen = *ends, "-b", exactly(finding.series.case.name), *_environment(section, finding)
    verbs = [("Measure it again", "compare")]
    if finding.commits == 1 and not (finding.explanation and finding.explanation.cause):
        verbs.append(("See why", "explain"))
    return [(purpose, command_line(verb, *chosen, *section.options)) for purpose, verb in verbs]


def _environment(section: Section, finding: Finding) -> tuple[str, ...]:
    series = finding.series
    return ("-E", series.env) if section.machine(series.machine).has_several_envs else ()


def pairing_command(section: Section, base: int, head: int) -> str:
    return command_line("compare", section.label(base), section.label(head), *section.options)
