"""Resolves the BASE and HEAD of a comparison to two commits."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from asvgate.model.errors import UsageError
from asvgate.model.numbers import count
from asvgate.project.events import EVENT_BASE, base_of_event
from asvgate.project.git import Git
from asvgate.project.project import Project


@dataclass(frozen=True)
class Revisions:
    base: str
    head: str
    notices: tuple[str, ...] = ()
    uncommitted: bool = False
    """Whether `head` is a snapshot of the working tree, which no other clone has."""


@contextmanager
def open_revisions(
    project: Project, base: str, head: str | None, worktree: bool, warn: bool = True
) -> Iterator[Revisions]:
    """With `worktree`, HEAD is a snapshot of the checkout, which lasts as long as the block."""
    if not worktree:
        yield resolve_revisions(project, base, head, warn)
        return
    git = project.git
    if _ends(git, base, head)[1] not in (None, "HEAD") or git.is_bare:
        raise UsageError(
            "--worktree measures the working tree as HEAD: name BASE alone, and use a local "
            "`repo` in asv.conf.json."
        )
    git.resolve("HEAD")
    with git.snapshot(excluding=_outputs(project)) as snapshot:
        yield resolve_revisions(project, base, head, warn, snapshot)


def resolve_revisions(
    project: Project, base: str, head: str | None, warn: bool = True, snapshot: str | None = None
) -> Revisions:
    git = project.git
    base, head = _ends(git, base, head)
    last = git.resolve(head or "HEAD")
    base = base_of_event(git, last) if base == EVENT_BASE else base
    first = git.resolve(base)
    notices = []
    if snapshot:
        last = snapshot
    elif (
        warn and not git.is_bare and last == git.find("HEAD") and (changed := _uncommitted(project))
    ):
        notices.append(
            f"Uncommitted changes to {count(len(changed), 'file')}, such as {changed[0]}, are not "
            "measured. Commit them, or pass --worktree."
        )
    fork = git.merge_base(first, last)
    if fork is None:
        git.refuse_if_shallow(f"lacks the commit where {head or 'HEAD'} left {base}")
    elif fork not in (first, last):
        moved = count(len(git.commits(f"{fork}..{first}")), "commit")
        notices.append(f"{base} has moved on by {moved}; compared with the merge base {fork[:8]}.")
        first = fork
    elif first == last and warn:
        notices.append(
            f"BASE and HEAD are the same commit. To judge that commit, name {last[:8]}^ as BASE."
        )
    elif fork == last != first:
        notices.append("HEAD is older than BASE, so a slowdown between them reads as faster.")
    return Revisions(first, last, tuple(notices), snapshot is not None)


def _ends(git: Git, base: str, head: str | None) -> tuple[str, str | None]:
    """Return BASE and HEAD, splitting BASE if it is a range such as `main..work`."""
    if ".." in base and head in (None, "HEAD") and git.find(base) is None:
        base, head = (end or "HEAD" for end in re.split(r"\.\.\.?", base, maxsplit=1))
    return base, head


def _outputs(project: Project) -> list[str]:
    folders = (project.env_dir, project.results_dir, project.html_dir)
    return [path for folder in folders if (path := project.in_repository(folder))]


def _uncommitted(project: Project) -> list[str]:
    """List the uncommitted files whose changes will not be measured.

    The suite and the settings are not listed, since they are read from the working tree.
    """
    read = (project.benchmark_dir, project.settings_path, project.config_path)
    ignored = [*_outputs(project), *filter(None, map(project.in_repository, read))]
    paths = [*(project.settings.paths or ["."]), *(f":(exclude){path}" for path in ignored)]
    # Skip empty files: a report's file is created empty before the run, and is not a code change.
    files = ((name, project.git.path / name) for name in project.git.uncommitted(paths))
    return [name for name, file in files if not file.is_file() or file.stat().st_size]
