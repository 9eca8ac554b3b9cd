"""Applies asvgate.toml to a comparison's results."""

from collections.abc import Sequence
from dataclasses import replace

from asvgate.actions.policy.settings_edits import edited_settings
from asvgate.judge.acceptance import accepted_among
from asvgate.judge.peers import is_yardstick
from asvgate.model.cases import Case
from asvgate.model.settings import SET_BETTER, Acceptance
from asvgate.model.verdicts import CaseResult, Comparison, Doubt
from asvgate.project.acceptance import span
from asvgate.project.events import proposed_commits
from asvgate.project.project import Project
from asvgate.project.revisions import Revisions


def conclude(
    project: Project,
    revisions: Revisions,
    results: Sequence[CaseResult],
    unchanged: bool = False,
    notices: Sequence[str] = (),
) -> Comparison:
    cases = list(dict.fromkeys(result.case for result in results))
    notices = (*edited_settings(project, revisions, cases), *notices, *revisions.notices)
    ends = revisions.base, revisions.head
    authors = proposed_commits(project.git, *ends)
    first, last = authors or ends
    commits = len(project.git.commits(f"{first}..{last}"))
    labels = project.git.label(revisions.base), project.git.label(last)
    noted = tuple(_with_direction_noted(project, each) for each in results)
    return Comparison(*ends, noted, notices, unchanged, commits, labels, authors)


def _with_direction_noted(project: Project, result: CaseResult) -> CaseResult:
    case, fails = result.case, result.is_regression or result.doubt is Doubt.NOISY
    if not fails or project.settings.criterion(case.name, case.unit).is_directed:
        return result
    return replace(result, note="; ".join(filter(None, [result.note, SET_BETTER])))


def yardsticks(project: Project, revisions: Revisions, cases: Sequence[Case]) -> frozenset[Case]:
    """The cases that time a peer library whose pin stays where it was."""
    moved = project.moved_pins(revisions.base, revisions.head)
    return frozenset(case for case in cases if is_yardstick(case, moved))


def acceptance(project: Project, revisions: Revisions, case: Case) -> Acceptance | None:
    """Return the acceptance that covers this case between these commits, if any.

    This runs git for each of the case's `[[accept]]` entries.
    """
    entries = [entry for entry in project.settings.accept if entry.case == case.name]
    if not entries:
        return None
    compared = project.git.commits(f"{revisions.base}..{revisions.head}", first_parent=False)
    placed = [(each, span(project, each, revisions.head)) for each in entries]
    return accepted_among(placed, compared)
