"""What counts as slower in a comparison. A change cannot loosen its own judgement."""

from collections.abc import Callable

from asvgate.actions.policy.settings_edits import settings_at
from asvgate.model.settings import Criterion
from asvgate.project.project import Project
from asvgate.project.revisions import Revisions


def criteria_of(project: Project, revisions: Revisions) -> Callable[[str, str], list[Criterion]]:
    """Returns the function from a case's name and unit to the criteria that it has to meet.

    Those are both commits', where the change edits them, and otherwise the checkout's. Flags and
    uncommitted settings override both.
    """
    today = project.settings
    committed, base, head = (
        settings_at(project, commit).overridden(today.flagged_threshold, today.factor)
        for commit in ("HEAD", revisions.base, revisions.head)
    )

    def criteria(name: str, unit: str) -> list[Criterion]:
        now, then, before, after = (s.criterion(name, unit) for s in (today, committed, base, head))
        return [now] if now != then or before == after else [after, before]

    return criteria
