"""What counts as slower in a comparison. A change cannot loosen its own judgement."""

from collections.abc import Callable
from dataclasses import replace

from asvgate.actions.policy.settings_edits import settings_at
from asvgate.actions.request import selection_of
from asvgate.model.cases import Selection
from asvgate.model.settings import Criterion
from asvgate.project.project import Project
from asvgate.project.revisions import Revisions


def without_excluded(project: Project, revisions: Revisions, selection: Selection) -> Selection:
    """Add the settings' `exclude` patterns, except those that the judged change itself adds."""
    base, head = (settings_at(project, each).exclude for each in (revisions.base, revisions.head))
    path = project.in_repository(project.settings_path)
    is_set_up = path is not None and project.git.holds(revisions.base, path)
    kept = (p for p in project.settings.exclude if p in base or p not in head or not is_set_up)
    return replace(selection, excluded=(*selection.excluded, *selection_of(None, [*kept]).excluded))


def criteria_of(project: Project, revisions: Revisions) -> Callable[[str, str], list[Criterion]]:
    """Returns the function from a case's name and unit to the criteria that it has to meet.

    If the change edits a case's criterion, the case must meet both the old and the new one.
    Otherwise the checkout's applies. Flags and uncommitted settings override both commits.
    """
    today = project.settings
    committed, base, head = (
        settings_at(project, commit).overridden(today.flagged_threshold, today.factor)
        for commit in ("HEAD", revisions.base, revisions.head)
    )

    def criteria(name: str, unit: str) -> list[Criterion]:
        now, then, before, after = (s.criterion(name, unit) for s in (today, committed, base, head))
        held = [now] if now != then or before == after else [after, before]
        return [each for criterion in held for each in criterion.directions]

    return criteria
