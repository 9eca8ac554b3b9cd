"""What a GitHub Actions job's event says about the commits to compare."""

import json
import os
import re
from pathlib import Path
from typing import Any

from asvgate.model.errors import UsageError
from asvgate.project.git import Git

EVENT_BASE = ":github"
"""As BASE, this means "read it from the event". No branch or tag has a colon in its name."""


def job_variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise UsageError(f"{name} is not set. This command runs in a GitHub Actions job.")
    return value


def read_event() -> Any:
    path = Path(job_variable("GITHUB_EVENT_PATH"))
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read this job's event, {path}: {error}") from None


def base_of_event(git: Git, head: str) -> str:
    """Return the branch or commit that this job's change is based on. It is never `head` itself."""
    match event := read_event():
        # A pull request's event has a `before` too, which is its own previous push.
        case {"pull_request": {"base": {"ref": str(branch)}}}:
            return f"origin/{branch}"
        case {"merge_group": {"base_sha": str(commit)}}:
            return commit
    match event:
        case {"repository": {"default_branch": str(branch)}} if (
            tip := git.find(f"origin/{branch}")
        ) and not git.is_ancestor(head, tip):
            return f"origin/{branch}"
        # `before` is all zeros for a new branch, and is not in the clone after a forced push.
        case {"before": str(commit)} if commit != head and git.is_ancestor(commit, head):
            return commit
    return f"{head}^"


def proposed_commits(git: Git, base: str, head: str) -> tuple[str, str] | None:
    """If `head` is GitHub's trial merge, return the pull request's own fork point and tip."""
    parents = git.run("log", "-1", "--format=%P", head, "--").split()
    is_this_jobs = os.environ.get("GITHUB_SHA") == head and re.fullmatch(
        r"refs/pull/\d+/merge", os.environ.get("GITHUB_REF", "")
    )
    if len(parents) != 2:
        return None
    if not is_this_jobs and git.subject(head) != f"Merge {parents[1]} into {parents[0]}":
        return None
    return git.merge_base(base, parents[1]) or base, parents[1]
