"""What counts as slower in a comparison. A change cannot loosen its own judgement."""

from collections.abc import Callable
from dataclasses import replace

from asvgate.actions.policy.settings_edits import settings_at
from asvgate.actions.request import selection_of
from asvgate.model.cases import Selection
from asvgate.model.settings import Criterion, RunnerName
from asvgate.project.project import Project
from asvgate.project.revisions import Revisions


def without_excluded(project: Project, revisions: Revisions, selection: Selection) -> Selection:
    """Add the settings' `exclude` patterns, except those that the judged change itself adds.

    A change that sets the gate up may bring its own, since it has nothing to loosen.
    """
    base, head = (settings_at(project, each) for each in (revisions.base, revisions.head))
    # An asv suite is gated with no asvgate.toml.
    needed = project.config_path if head.runner is RunnerName.ASV else project.settings_path
    path = project.in_repository(needed)
    is_set_up = path is not None and project.git.holds(revisions.base, path)
    added = set(head.exclude) - set(base.exclude) if is_set_up else ()
    kept = (each for each in project.settings.exclude if each not in added)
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
