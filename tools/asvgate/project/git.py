"""The git commands that asvgate runs. None of them changes the user's checkout or index."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from asvgate.model.errors import CannotMeasure, UsageError

ANONYMOUS = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "asvgate"), ("EMAIL", "asvgate@invalid"))
}
# The user's git configuration still supplies their identity and their access to remotes. These keys
# are overridden, because they could change git's output or make it fail.
_NEUTRAL = [
    word
    for setting in (
        *("color.ui=never", "color.diff=never", "column.ui=never", "column.tag=never"),
        *("core.quotePath=false", "core.safecrlf=false", "core.splitIndex=false"),
        "core.ignoreStat=false",
        *("diff.ignoreSubmodules=none", "diff.relative=false", "diff.renames=false"),
        *(f"diff.orderFile={os.devnull}", "diff.submodule=short", "safe.bareRepository=all"),
        *("i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8", "tag.sort=refname"),
        *("log.follow=false", "log.showRoot=true", "log.showSignature=false"),
    )
    for word in ("-c", setting)
]
_NO_HOOKS = ["-c", f"core.hooksPath={os.devnull}"]
_AS_COMMITTED = ["-c", "core.autocrlf=false", "-c", "core.eol=lf"]
# git sets the first five inside a hook, where they would point a build's git commands at the user's
# own checkout. The others change how pathspecs match.
_INHERITED = [
    *(f"GIT_{name}" for name in ("DIR", "COMMON_DIR", "WORK_TREE", "INDEX_FILE", "PREFIX")),
    *(f"GIT_{name}_PATHSPECS" for name in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
]
_ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"
_SUBMODULE_MODE = "160000 "
_TRUSTING = re.compile(r"git config --global --add safe\.directory .*")


@contextmanager
def without_git_variables() -> Iterator[None]:
    """Unset the inherited git variables during the block, for the git that asv and builds run."""
    removed = {name: os.environ.pop(name) for name in _INHERITED if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(removed)


@dataclass(frozen=True)
class Git:
    path: Path

    def attempt(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        # The user's hooks run only for a push, which is made on their behalf.
        hooks = [] if arguments[0] == "push" else _NO_HOOKS
        inherited = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        done = subprocess.run(
            ["git", "-C", str(self.path), *_NEUTRAL, *hooks, *arguments],
            input=stdin,
            capture_output=True,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
        )
        if done.returncode and (advice := _TRUSTING.search(done.stderr.decode(errors="replace"))):
            raise UsageError(
                f"git refuses the repository at {self.path}, which belongs to another user, as "
                f"is usual in a container. If you trust it, run:\n  {advice[0]}"
            )
        return done

    def run(self, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> str:
        return self.output(*arguments, env=env, stdin=stdin).decode(errors="replace").rstrip("\n")

    def output(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b""
    ) -> bytes:
        done = self.attempt(*arguments, env=env, stdin=stdin)
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip()
            raise CannotMeasure(f"git {' '.join(arguments)} failed in {self.path}: {complaint}")
        return done.stdout

    def find(self, name: str) -> str | None:
        """The commit that `name` means. CI checkouts often have `origin/main` but no `main`."""
        for candidate in (name, f"origin/{name}"):
            done = self.attempt("rev-parse", "-q", "--verify", "--end-of-options", f"{candidate}^0")
            if done.returncode == 0:
                return done.stdout.decode().strip()
        return None

    def resolve(self, name: str) -> str:
        commit = self.find(name)
        if commit is None:
            self.refuse_if_shallow(f"{name} is not in it")
            raise UsageError(f"There is no commit named {name!r} in {self.path}.")
        return commit

    @property
    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def is_bare(self) -> bool:
        return self.run("rev-parse", "--is-bare-repository") == "true"

    def refuse_if_shallow(self, consequence: str) -> None:
        if self.is_shallow:
            raise CannotMeasure(
                f"This clone is shallow and {consequence}. Fetch the history with\n"
                "  git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'\n"
                "or give actions/checkout `fetch-depth: 0`."
            )

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        """A commit is its own ancestor."""
        return self.attempt("merge-base", "--is-ancestor", ancestor, commit).returncode == 0

    def merge_base(self, first: str, second: str) -> str | None:
        return self.attempt("merge-base", first, second).stdout.decode().strip() or None

    def commits(self, *revisions: str, first_parent: bool = True) -> list[str]:
        """Oldest first."""
        walk = ["--first-parent"] if first_parent else []
        return self.run("rev-list", "--reverse", *walk, *revisions, "--").split()

    def subject(self, commit: str) -> str:
        return self.run("log", "-1", "--format=%s", commit, "--")

    def label(self, commit: str) -> str:
        """Its tag if it has one, which is how people know a release; otherwise a short hash."""
        return self.run("tag", "--points-at", commit).partition("\n")[0] or commit[:8]

    def date(self, commit: str) -> int:
        """When it was committed, in milliseconds since 1970, as result files have it."""
        return int(self.run("log", "-1", "--format=%ct", commit, "--")) * 1000

    def differs(self, first: str, second: str, paths: Sequence[str]) -> bool:
        listing = ["diff-tree", "-r", "--name-only", "--ignore-submodules=none"]
        return bool(self.run(*listing, first, second, "--", *paths))

    def uncommitted(self, paths: Sequence[str]) -> list[str]:
        """List the changed and the untracked files under the pathspecs."""
        options = ["--porcelain", "--no-renames", "-uall", "--ignore-submodules=none"]
        told = [entry[3:] for entry in self._listed("status", *options, "--", *paths)]
        return list(dict.fromkeys([*told, *self._overlooked(paths)]))

    def read(self, commit: str, path: str) -> bytes | None:
        done = self.attempt("cat-file", "blob", f"{commit}:{path}")
        return None if done.returncode else done.stdout

    def holds(self, commit: str, path: str) -> bool:
        """Say whether the commit has this file or folder, possibly inside a submodule."""
        if path == "." or self.run("ls-tree", "--full-tree", commit, "--", f":(literal){path}"):
            return True
        return any(
            (submodule := self.submodule_with(folder, inner))
            and submodule.holds(inner, str(Path(path).relative_to(folder)))
            for folder, inner in self.submodules(commit)
            if Path(path).is_relative_to(folder)
        )

    def expand(self, patterns: Sequence[str], commit: str | None) -> list[str]:
        """Expand the globs against a commit, or the checkout if it is None. Keep plain paths."""
        globs = [f":(glob){each}" for each in patterns if "*" in each]
        if not globs:
            return list(patterns)
        if commit is None:
            found = self._listed("ls-files", "-c", "-o", "--exclude-standard", "--", *globs)
        else:
            listing = ["diff-tree", "-r", "--name-only", self._empty_tree, commit]
            found = self._listed(*listing, "--", *globs)
        return [*(each for each in patterns if "*" not in each), *found]

    def untracked(self) -> list[str]:
        """List untracked and ignored files. A wholly untracked folder is listed as one entry."""
        return self._listed("ls-files", "--others", "--directory")

    @property
    def objects(self) -> Path:
        return (self.path / self.run("rev-parse", "--git-path", "objects")).absolute()

    def export(self, commit: str, path: str, target: Path, needs_submodules: bool = True) -> bool:
        """Copy a folder or a file of a commit to `target`; false if the commit has neither.

        Submodules come along if they are checked out.
        """
        if path in ("", "."):
            target.mkdir(parents=True, exist_ok=True)
            found = self._write_files(commit, ".", target)
        else:
            # Write it at its full path, so that the .gitattributes of the folders above it apply.
            with tempfile.TemporaryDirectory(prefix="asvgate-export-") as top:
                found, written = self._write_files(commit, path, Path(top)), Path(top, path)
                if _is_folder(written):
                    shutil.copytree(written, target, symlinks=True, dirs_exist_ok=True)
                elif found:
                    shutil.copy(written, target, follow_symlinks=False)
        for folder, inner in self.submodules(commit):
            if Path(path).is_relative_to(folder):
                rest, place = path[len(folder) :].lstrip("/"), target
            elif Path(folder).is_relative_to(path):
                rest, place = "", target / Path(folder).relative_to(path)
            else:
                continue
            if submodule := self.submodule_with(folder, inner):
                found |= submodule.export(inner, rest, place, needs_submodules)
            elif needs_submodules and (self.path / folder / ".git").exists():
                raise CannotMeasure(
                    f"The submodule {folder} lacks {inner[:8]}, which {commit[:8]} needs. "
                    f"Fetch it with `git -C {shlex.quote(folder)} fetch`."
                )
        return found

    def submodules(self, commit: str) -> Iterator[tuple[str, str]]:
        """Yield the folder and the commit of each submodule."""
        if self.read(commit, ".gitmodules") is not None:
            for entry in self._listed("ls-tree", "-r", commit):
                about, _, folder = entry.partition("\t")
                if about.startswith(_SUBMODULE_MODE):
                    yield folder, about.split()[-1]

    def submodule_with(self, folder: str, commit: str) -> "Git | None":
        """Return the submodule if it is checked out and has, or can fetch, the commit."""
        submodule = Git(self.path / folder)
        if not (submodule.path / ".git").exists():
            return None
        if not submodule.find(commit):  # CI clones submodules with their newest commit alone.
            fetching = ["fetch", "-q", "--no-tags", "--no-write-fetch-head", "origin", commit]
            submodule.attempt(*fetching, env={"GIT_TERMINAL_PROMPT": "0"})
        return submodule if submodule.find(commit) else None

    @contextmanager
    def snapshot(self, excluding: Sequence[str]) -> Iterator[str]:
        """Yield a temporary commit of the working tree, whose parent is HEAD if there is one.

        Untracked files may hold secrets, so its objects go to a private folder, not the user's
        repository. Every git that starts during the block, a build's too, can read that folder.
        """
        theirs, usual = self.objects, os.environ.get(_ALTERNATES)
        with tempfile.TemporaryDirectory(prefix="asvgate-objects-") as objects:
            writing = {"GIT_OBJECT_DIRECTORY": objects, _ALTERNATES: _alternates(theirs, usual)}
            commit = self._commit_worktree(excluding, writing)
            os.environ[_ALTERNATES] = _alternates(Path(objects), usual)
            try:
                yield commit
            finally:
                del os.environ[_ALTERNATES]
                os.environ.update({_ALTERNATES: usual} if usual else {})

    def _commit_worktree(self, excluding: Sequence[str], writing: Mapping[str, str]) -> str:
        """Commit the working tree. A changed submodule is committed as plain files.

        No other clone of the submodule could supply its uncommitted changes.
        """
        changed = self.uncommitted([".", *(f":(exclude){path}" for path in excluding)])
        nested = [name for name in changed if (self.path / name / ".git").exists()]
        # A changed folder's own entry is removed from the index, and its files are added singly.
        folders = [n.rstrip("/") for n in changed if _is_folder(self.path / n)]
        files = [name for name in changed if not _is_folder(self.path / name)]
        files += [file for name in nested for file in self._files_in(name.rstrip("/"))]
        with _scratch_index() as index:
            env = {**index, **writing, **ANONYMOUS}
            parent = self.find("HEAD")
            self.run("read-tree", parent or "--empty", env=env)
            for names, how in ((folders, ["--force-remove"]), (files, ["--add", "--remove"])):
                self._stage(names, how, env)
            tree = self.run("write-tree", env=env)
        parents = ["-p", parent] if parent else []
        return self.run("commit-tree", tree, *parents, "-m", "Uncommitted work", env=env)

    def _write_files(self, commit: str, path: str, top: Path) -> bool:
        """Write a commit's files through filters such as Git LFS. Return whether it has any."""
        within = ["--", f":(literal){path}"]
        if self._is_partial:
            # A diff fetches all the missing blobs in one request. A checkout makes a request for
            # each.
            self.run("diff-tree", "-r", "--shortstat", self._empty_tree, commit, *within)
        settings = [*_AS_COMMITTED, "-c", "core.sparseCheckout=false", f"--work-tree={top}"]
        with _scratch_index() as env:
            self.run(*settings, "read-tree", commit, env=env)
            names = self.output(*settings, "ls-files", "-z", *within, env=env)
            self.run(*settings, "checkout-index", "-f", "-z", "--stdin", env=env, stdin=names)
        return bool(names)

    @cached_property
    def _is_partial(self) -> bool:
        return not self.attempt("config", "--get-regexp", r"^remote\..*\.promisor$").returncode

    @cached_property
    def _empty_tree(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin")

    def _overlooked(self, paths: Sequence[str]) -> Iterator[str]:
        """Yield the edits that assume-unchanged, skip-worktree or ignoreStat hide from git."""
        marked = []
        for entry in self._listed("ls-files", "-v", "--stage", "--", *paths):
            about, _, name = entry.partition("\t")
            # A file that a sparse checkout lacks is not deleted.
            if about[0] == "h" or (about[0] in "Ss" and os.path.lexists(self.path / name)):
                marked.append(name)
            if about[2:].startswith(_SUBMODULE_MODE) and (self.path / name / ".git").exists():
                yield from [name] * any(Git(self.path / name)._overlooked(["."]))
        if marked:
            with _scratch_index() as env:
                self.run("read-tree", "HEAD", env=env)
                self._stage(marked, ["--add", "--remove", "--info-only"], env)
                yield from self._listed("diff-index", "--cached", "--name-only", "HEAD", env=env)

    def _stage(self, names: Sequence[str], how: Sequence[str], env: Mapping[str, str]) -> None:
        listed = os.fsencode("".join(f"{name}\0" for name in names))
        self.run("update-index", *how, "--replace", "-z", "--stdin", env=env, stdin=listed)

    def _files_in(self, submodule: str) -> Iterator[str]:
        everything = ["--cached", "--others", "--exclude-standard"]
        for name in Git(self.path / submodule)._listed("ls-files", *everything):
            path = f"{submodule}/{name.rstrip('/')}"
            if (self.path / path / ".git").exists():
                yield from self._files_in(path)
            elif not _is_folder(self.path / path):
                yield path

    def _listed(self, verb: str, *words: str, env: Mapping[str, str] | None = None) -> list[str]:
        return os.fsdecode(self.output(verb, "-z", *words, env=env)).split("\0")[:-1]


def _alternates(folder: Path, others: str | None) -> str:
    """Put the folder first in a list of object folders. It is quoted, as it may hold a colon."""
    return os.pathsep.join(filter(None, [json.dumps(str(folder), ensure_ascii=False), others]))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


@contextmanager
def _scratch_index() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory(prefix="asvgate-index-") as folder:
        yield {"GIT_INDEX_FILE": str(Path(folder) / "index")}
