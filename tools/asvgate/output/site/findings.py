"""A finding's figures, each set from one measurement, and the commands that follow it up."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from asvgate.model.cases import exactly
from asvgate.model.history import Finding, FindingGroup, State
from asvgate.output.commands import command_line
from asvgate.output.reports.advice import accepting, bisecting
from asvgate.output.site.section import Section


class Basis(StrEnum):
    """Each is a term that the site explains."""

    PAIRS = "in pairs"
    STORED = "stored values"
    LEVELS = "levels"
    LEFT = "remains"
    NOW = "by now"


@dataclass(frozen=True)
class Figures:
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
    """Of the step itself. The best measurement comes first."""
    levels = Figures.of(Basis.LEVELS, finding.unit, finding.before, finding.after)
    if (paired := finding.paired) is None:
        return [levels]
    pairs = Figures(Basis.PAIRS, finding.unit, paired.before, paired.after, paired.ratio)
    if not finding.confirmed:
        return [pairs, levels]
    if paired.before is not None:
        return [pairs]
    # A confirmed finding's `after` is worked out from the pairs' ratio: nothing read it.
    good, bad = finding.series.corrected[list(ends_of(section, finding))].tolist()
    return [pairs, Figures.of(Basis.STORED, finding.unit, good, bad)]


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
    """What there is to do about the whole group, and its line."""
    if section.history.by_date or group.state not in (State.OPEN, State.PENDING):
        return None
    options = [*_environment(section, group.worst), *section.options]
    if group.state is State.PENDING:
        return "Settle it", command_line("check", "--confirm", *options)
    if group.commits > 1:
        return f"Find the {section.noun}", bisecting(group, section.label, options)
    return "Accept it", accepting(section.label(group.bad), section.options)


def commands_for(section: Section, finding: Finding) -> list[tuple[str, str]]:
    """The same for one case."""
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
