"""Whether `paths` lets a change go unmeasured."""

from asvgate.actions.policy.settings_edits import is_exclusion, settings_at
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.project.project import Project
from asvgate.project.revisions import Revisions


def is_unchanged(project: Project, revisions: Revisions) -> bool:
    """Whether nothing differs that can affect speed, or the suite's ability to run."""
    # BASE's paths count too, or a pull request could exempt itself.
    ours, theirs = project.settings.paths, settings_at(project, revisions.base).paths
    if not ours or not theirs:
        return False
    git, ends = project.git, (revisions.base, revisions.head)
    try:
        if git.differs(*ends, ours):
            return False
    except CannotMeasure as error:
        raise UsageError(f"{project.settings_path}: git refuses paths. {error}") from None
    harness = map(project.in_repository, (project.benchmark_dir, project.config_path))
    harness_paths = [f":(literal){path}" for path in harness if path]
    try:
        if git.differs(*ends, [*theirs]) or (harness_paths and git.differs(*ends, harness_paths)):
            return False
    except CannotMeasure:
        return False  # git rejects BASE's paths, which this change mends.
    _refuse_slips(project, revisions.head)
    return True


def _refuse_slips(project: Project, commit: str) -> None:
    """Reject an entry of `paths` that matches no included file. It would switch the gate off."""
    git, paths = project.git, project.settings.paths
    nothing = git.run("hash-object", "-t", "tree", "--stdin")
    excluded = list(filter(is_exclusion, paths))
    for path in [path for path in paths if path not in excluded] or ["."]:
        if not git.differs(nothing, commit, [path, *excluded]):
            rest = " that is not excluded" if git.differs(nothing, commit, [path]) else ""
            raise UsageError(
                f"{project.settings_path}: paths names {path!r}, which matches no file{rest}."
            )
