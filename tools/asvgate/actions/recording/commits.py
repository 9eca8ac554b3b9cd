"""Which commits a run covers."""

import re
from dataclasses import dataclass
from pathlib import Path

from asvgate.model.errors import UsageError
from asvgate.project.branch import affecting
from asvgate.project.git import Git
from asvgate.project.project import Project

RECENT = 20
"""How far back a run with no range looks for gaps."""


@dataclass(frozen=True)
class CommitChoice:
    commits: list[str]
    """Oldest first."""
    passed_over: int = 0
    """Commits of the range that change nothing that can affect speed."""


def choose_commits(
    project: Project, spec: str | None = None, last: int | None = None
) -> CommitChoice:
    """Return the first-parent commits of a range in asv's syntax. `last` keeps the newest."""
    git, paths = project.git, project.settings.paths
    revisions = _revisions(git, project.branch if spec in (None, "ALL") else str(spec))
    line = git.commits(*revisions)
    if not line:
        raise UsageError(f"The range {spec} holds no commits.")
    commits = affecting(git, revisions, paths)
    if line[0] not in commits:
        # The range starts with the code of an earlier commit, which therefore stands for it.
        commits = affecting(git, ["--max-count=1", line[0]], paths) + commits
    if not commits:
        raise UsageError(f"No commit changes any of `paths` in {project.settings_path}.")
    return _newest(CommitChoice(commits), line, last or len(commits))


def choose_recent(project: Project, machine_dir: Path) -> CommitChoice:
    """The newest commits, and any older ones that came after the last one recorded."""
    everything = choose_commits(project)
    stored = {hash8 for path in machine_dir.glob("*.json") for hash8 in short_hashes(path)}
    ages = (age for age, each in enumerate(reversed(everything.commits)) if each[:8] in stored)
    line = project.git.commits(project.git.resolve(project.branch))
    return _newest(everything, line, max(RECENT, next(ages, 0)))


def short_hashes(path: Path) -> list[str]:
    """Return the parts of a result file's name that could be a commit's hash."""
    return re.findall(r"(?<![^\W_])[0-9a-f]{8}(?=-)", path.name)


def _newest(choice: CommitChoice, line: list[str], count: int) -> CommitChoice:
    commits = choice.commits[-count:]
    covered = line[line.index(commits[0]) :] if commits[0] in line else line
    return CommitChoice(commits, len(set(covered) - set(commits)))


def _revisions(git: Git, spec: str) -> list[str]:
    if spec.endswith("^!"):
        return [f"{git.resolve(spec[:-2])}^!"]
    start, dots, end = spec.partition("..")
    if not dots:
        return [git.resolve(spec)]
    if end.startswith("."):
        raise UsageError(f"Write the range {spec} with two dots.")
    return [f"{git.resolve(start or 'HEAD')}..{git.resolve(end or 'HEAD')}"]
