"""Orders the commits: by git's history where there is one, and otherwise by date."""

from collections.abc import Sequence

from asvgate.model.history import Branch, Commit
from asvgate.project.git import Git


def read_branch(git: Git, name: str, paths: Sequence[str]) -> Branch:
    tip = git.resolve(name)
    relevant = set(affecting(git, [tip], paths))
    fields = [
        "--format=%H%x00%ct%x00%D%x00%aN%x00%s",
        "--decorate=short",
        "--decorate-refs=refs/tags/",
    ]
    log = git.run("log", "--first-parent", "--reverse", "--no-show-signature", *fields, tip, "--")
    commits = []
    for line in log.split("\n"):
        commit, date, refs, author, subject = line.split("\0", 4)
        tags = tuple(ref[5:] for ref in refs.split(", ") if ref.startswith("tag: "))
        commits.append(Commit(commit, int(date) * 1000, subject, tags, commit in relevant, author))
    return Branch(name, tuple(commits), git.is_shallow)


def affecting(git: Git, revisions: Sequence[str], paths: Sequence[str]) -> list[str]:
    """List the first-parent commits that change any of the paths (all, if none), oldest first."""
    return git.run("rev-list", "--reverse", "--first-parent", *revisions, "--", *paths).split()


def order_commits(measured: Sequence[Commit], branch: Branch | None) -> tuple[Commit, ...]:
    """Return the branch's commits in order. `measured` must be oldest first.

    A measured commit that is missing from the result is not on the branch.
    """
    if branch is None:
        return tuple(measured)
    if not branch.is_shallow:
        return branch.commits
    # A shallow clone lacks the older commits, so those are ordered by date.
    known = {commit.hash for commit in branch.commits}
    horizon = branch.commits[0].date
    behind = [each for each in measured if each.hash not in known and each.date <= horizon]
    return (*behind, *branch.commits)
