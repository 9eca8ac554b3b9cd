"""Finds the commits that an `[[accept]]` entry covers, so that it excuses no other slowdown."""

from asvgate.model.settings import Acceptance
from asvgate.project.git import Git
from asvgate.project.project import Project

_MOST_SEARCHED = 500
_SECONDS_OF_A_REBASE = 60


def span(project: Project, entry: Acceptance, tip: str) -> frozenset[str]:
    """Return the commits in the history of `tip` whose slowdown the entry accepts.

    A rebase or a squash changes their hashes. They are then recognised by their patches, or by
    having reached the branch together with the entry.
    """
    git = project.git
    checkout = git.find("HEAD")
    newest = checkout if checkout and git.is_ancestor(tip, checkout) else tip
    after, until = git.find(entry.after), _fixed(git, entry.commit)
    if until and git.is_ancestor(until, newest):
        return frozenset(git.commits(f"{after}..{until}", first_parent=False) if after else [until])
    path = project.in_repository(project.settings_path)
    landing = path and _landing(git, entry, newest, path)
    copies = _copies(git, after, until, landing or newest) if after and until else []
    if path and landing:
        brought = git.commits(f"{landing}^!", first_parent=False)
        return frozenset([*brought, *(copies or _rebased_with(git, landing, after, path))])
    # The entry is not committed yet, and names a commit that was amended, or that only CI made.
    is_gone = not until or not git.run("for-each-ref", "--count=1", "--contains", until)
    return frozenset(copies or ([newest] if path and is_gone and newest == checkout else []))


def _fixed(git: Git, name: str) -> str | None:
    """Resolve a hash or a tag, but not a branch, which would also cover its future commits."""
    found = git.find(name)
    return found if found and found.startswith(name.lower()) else git.find(f"refs/tags/{name}")


def _landing(git: Git, entry: Acceptance, tip: str, path: str) -> str | None:
    """The commit that brought the entry to this branch."""
    search = ["log", "--reverse", "--first-parent", "--format=%H", "-s", f"-S{entry.commit}"]
    return next(iter(git.run(*search, tip, "--", f":(literal){path}").split()), None)


def _copies(git: Git, after: str, until: str, tip: str) -> list[str]:
    """Find the first commits of `tip` with the patch of an accepted commit, or of their squash."""
    originals = git.commits(f"{after}..{until}", first_parent=False)[-_MOST_SEARCHED:]
    wanted = _by_patch(git, originals) | _by_patch(git, [f"{until} {after}"])
    found = _by_patch(git, git.commits(f"{after}..{tip}", first_parent=False)[:_MOST_SEARCHED])
    return [commit for patch, commit in found.items() if patch in wanted]


def _by_patch(git: Git, commits: list[str]) -> dict[str, str]:
    lines = "".join(f"{commit}\n" for commit in commits).encode()
    patches = git.output("diff-tree", "--stdin", "-p", "-U0", "--full-index", stdin=lines)
    pairs = git.run("patch-id", "--stable", stdin=patches).splitlines()
    return dict(map(str.split, reversed(pairs)))


def _rebased_with(git: Git, landing: str, after: str | None, path: str) -> list[str]:
    """Guess the accepted commits when no patch matches.

    They are the commits just before `landing` that have its author and were rebased along with it.
    If there are none and `landing` changes only the settings file, its parent is taken.
    """
    walk = ["log", "--first-parent", f"-{_MOST_SEARCHED}", "--format=%H %at %ct %ae", landing]
    log = git.run(*walk, *[f"^{after}"] * bool(after), "--")
    if len(commits := [line.split(" ", 3) for line in log.split("\n")]) < 2:
        return []
    (*_, landed, author), *earlier = commits
    found = []
    for commit, written, committed, by in earlier:
        is_recent = abs(int(landed) - int(committed)) <= _SECONDS_OF_A_REBASE
        if by != author or written == committed or not is_recent:
            break
        found.append(commit)
    parent = earlier[0][0]
    is_entry_alone = not git.differs(parent, landing, [f":(exclude,literal){path}"])
    return found or [parent] * is_entry_alone
