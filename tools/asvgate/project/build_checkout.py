"""Checks a commit out as a repository of its own, for builds that ask git for a version or files.

A plain clone is not enough. It cannot fetch Git LFS data or what a partial clone lacks, and it
downloads submodules that the user already has. So the files are exported from the user's
repository.
"""

import os
import re
import shutil
from pathlib import Path

from asvgate.model.progress import say
from asvgate.project.git import Git


def check_out(git: Git, commit: str, target: Path) -> None:
    """Check the commit out in `target`, deleting whatever was there."""
    shutil.rmtree(target, ignore_errors=True)
    git.export(commit, "", target, needs_submodules=False)
    _attach(git, commit, target)


def _origin_settings(url: str) -> list[str]:
    """Return the git options that set the origin's URL, with any login kept apart.

    git writes a submodule's URL into the checkout, and CI caches that, so the URL must hold no
    login.
    """
    if not (found := re.fullmatch(r"((?!ssh)\w+://)([^/]*@)([^/]*)(/.*)", url)):
        return ["-c", f"remote.origin.url={url}"]
    scheme, login, host, path = found.groups()
    with_login = f"url.{scheme}{login}{host}/.insteadOf={scheme}{host}/"
    return ["-c", f"remote.origin.url={scheme}{host}{path}", "-c", with_login]


def _attach(git: Git, commit: str, folder: Path) -> None:
    """Turn exported files into a checkout that borrows the objects and the refs of `git`."""
    copy, own = Git(folder), folder / ".git"
    hashing = git.run("rev-parse", "--show-object-format")
    copy.run("init", "-q", "--template=", f"--object-format={hashing}")
    (own / "objects/info/alternates").write_bytes(os.fsencode(git.objects))
    (own / "packed-refs").write_bytes(
        git.output("for-each-ref", "--format=%(objectname) %(refname)")
    )
    (own / "HEAD").write_text(f"{commit}\n")
    if git.is_shallow:
        shutil.copy(git.path / git.run("rev-parse", "--git-path", "shallow"), own)
    copy.run("reset", "-q")
    for name, inner in git.submodules(commit):
        if submodule := git.submodule_with(name, inner):
            _attach(submodule, inner, folder / name)
            continue
        # Its URL may be relative to the origin's.
        origin = git.attempt("remote", "get-url", "origin").stdout.decode().strip() or git.path
        settings = [*_origin_settings(str(origin)), "-c", "protocol.file.allow=always"]
        cloning = [*settings, "submodule", "update", "--init", "--recursive", "--", name]
        quietly = {"GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}
        if (git.path / name / ".git").exists():
            copy.run(*cloning, env=quietly)
        elif copy.attempt(*cloning, env=quietly).returncode:  # It may be private.
            say(f"Building without the submodule {name}, which is not here and cannot be cloned.")
