"""Commits results on top of a remote branch, whatever else is pushed to it meanwhile.

git never merges a result file: each attempt starts from the remote's tip, joins the values as
`asvgate merge` does, and pushes without force. The checkout is left as it is.
"""

import random
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.progress import say
from asvgate.model.results import Problem
from asvgate.project.git import ANONYMOUS, Git
from asvgate.project.releases import listing
from asvgate.store import catalogue
from asvgate.store.archive import BASE_SUFFIX, Checkout, digest
from asvgate.store.merging import Merge, merge_folder

ATTEMPTS = 10


@dataclass(frozen=True)
class Pushed:
    commit: str | None
    """None if the branch held everything already."""
    merge: Merge


def store(checkout: Checkout, archives: Sequence[Path], remote: str, branch: str) -> Pushed:
    """Commit the archives' results and push them. Each archive is laid out like the repository."""
    git = checkout.git
    tip = _fetch(git, remote, branch)
    for attempt in range(ATTEMPTS):
        with tempfile.TemporaryDirectory(prefix="asvgate-store-") as scratch:
            stored = _commit_onto(checkout, tip, archives, Path(scratch))
        if stored.commit is None:
            return stored
        pushed = git.attempt("push", "--quiet", remote, f"{stored.commit}:refs/heads/{branch}")
        if pushed.returncode == 0:
            return stored
        # Wait a random time, so that two runners do not keep colliding.
        time.sleep(random.uniform(0, attempt))
        earlier, tip = tip, _fetch(git, remote, branch)
        if tip == earlier:
            complaint = pushed.stderr.decode(errors="replace").strip()
            raise CannotMeasure(f"{remote} refused the push to {branch}:\n{complaint}")
        say(f"{branch} has moved to {tip[:8]}; joining the results again.")
    raise CannotMeasure(f"{branch} moved during each of {ATTEMPTS} attempts. Run this again.")


def _fetch(git: Git, remote: str, branch: str) -> str:
    git.run("fetch", "--quiet", "--no-tags", "--", remote, f"refs/heads/{branch}")
    return git.resolve("FETCH_HEAD")


def _commit_onto(checkout: Checkout, tip: str, archives: Sequence[Path], scratch: Path) -> Pushed:
    git, tree, merge = checkout.git, scratch / "tree", Merge()
    tree.mkdir()
    for folder in (checkout.results, checkout.releases):
        git.export(tip, folder, tree / folder)
    for archive in archives:
        _join_results(archive / checkout.results, tree / checkout.results, merge)
        for source in sorted((archive / checkout.releases).glob("*/")):
            target = tree / checkout.releases / source.name
            if _join_listing(source, target, merge):
                _join_results(source / "results", target / "results", merge)
    env = {"GIT_INDEX_FILE": str(scratch / "index")}
    git.run("read-tree", tip, env=env)
    git.run(f"--work-tree={tree}", "add", "--force", "--ignore-removal", "--", ":/", env=env)
    content = git.run("write-tree", env=env)
    if content == git.run("rev-parse", f"{tip}^{{tree}}"):
        return Pushed(None, merge)
    is_known = git.attempt("config", "user.email").returncode == 0
    creating = ["commit-tree", content, "-p", tip, "-m", "Record benchmark results"]
    return Pushed(git.run(*creating, env=None if is_known else ANONYMOUS), merge)


def _join_results(source: Path, target: Path, merge: Merge) -> None:
    """Merge one results folder into the branch's.

    A merge keeps the benchmarks of both lists. So if only the source has changed benchmarks.json,
    its file replaces the branch's, and removals take effect.
    """
    if not source.is_dir():
        return
    ours, base = target / catalogue.FILE_NAME, source / (catalogue.FILE_NAME + BASE_SUFFIX)
    is_behind = ours.is_file() and base.is_file() and base.read_text() == digest(ours.read_bytes())
    known = len(merge.problems)
    merge_folder(source, target, merge)
    if is_behind and all(each.path.name != ours.name for each in merge.problems[known:]):
        shutil.copyfile(source / ours.name, ours)


def _join_listing(source: Path, target: Path, merge: Merge) -> bool:
    """Join two lists of releases. Return False unless one list is a continuation of the other."""
    path = source / listing.FILE_NAME
    try:
        if not (target / listing.FILE_NAME).is_file():
            raise UsageError(f"the branch does not track {source.name}; commit its folder first")
        if path.is_file():
            ours, theirs = (listing.read_listing(each).release for each in (target, source))
            if ours[: len(theirs)] != theirs[: len(ours)]:
                raise UsageError(
                    "the branch lists other releases, so it lacks these results' commits"
                )
            if len(theirs) > len(ours):
                shutil.copyfile(path, target / listing.FILE_NAME)
    except UsageError as error:
        merge.problems.append(Problem(path, str(error)))
        return False
    return True
