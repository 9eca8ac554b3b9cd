"""git's answers, whatever the user has configured, and the working tree as a commit."""

import pytest

from asvgate.model.errors import CannotMeasure
from asvgate.project.branch import read_branch
from asvgate.project.git import Git
from tests.support import stored
from tests.support.toy import Toy

CONFIGURATION = """
[color]
    ui = always
[column]
    ui = always
[commit]
    gpgSign = true
[core]
    autocrlf = true
    safecrlf = true
    ignoreStat = true
    hooksPath = {hooks}
[diff]
    ignoreSubmodules = all
    orderFile = missing
    external = false
[i18n]
    logOutputEncoding = UTF-16
[log]
    showSignature = true
    follow = true
[status]
    showUntrackedFiles = no
    branch = true
[tag]
    sort = -refname
"""


@pytest.fixture
def toy(untraced_toy):
    return untraced_toy


def answers(toy, name):
    git = Git(toy.path)
    target = toy.scratch / name
    with git.snapshot(excluding=[]) as snapshot:
        git.export(snapshot, "toy", target)
        subject, differs = git.subject(snapshot), git.differs("HEAD", snapshot, ["toy/*.py"])
    return (
        (git.subject("HEAD"), git.date("HEAD"), git.label("HEAD"), read_branch(git, "main", [])),
        (git.uncommitted(["."]), differs),
        (subject, {path.name: path.read_bytes() for path in target.iterdir()}),
    )


def test_the_users_configuration_changes_no_answer(toy, monkeypatch):
    toy.commit_costs("Größe", a=1.0)
    header, _, message = toy.git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN SSH SIGNATURE-----\n AAAA\n -----END SSH SIGNATURE-----"
    signed = toy.write("../signed", f"{header}\n{signature}\n\n{message}\n")
    toy.git("reset", "-q", toy.git("hash-object", "-w", "-t", "commit", signed))
    for tag in ("v1", "v2"):
        toy.git("tag", tag)
    toy.write("toy/größe.py", "one\ntwo\n")
    toy.enter()
    plain = answers(toy, "plain")

    hook = toy.write("../hooks/post-index-change", f"#!/bin/sh\ntouch '{toy.scratch}/ran'\n")
    hook.chmod(0o755)
    toy.write("../home/.gitconfig", CONFIGURATION.format(hooks=hook.parent))
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    monkeypatch.setenv("GIT_DIR", "elsewhere")

    assert answers(toy, "configured") == plain
    assert (plain[0][0], plain[0][2], plain[1]) == ("Größe", "v1", (["toy/größe.py"], True))
    assert not (toy.scratch / "ran").exists()


def test_a_snapshot_has_what_is_new_changed_or_gone_and_not_what_git_ignores(toy):
    for name in ("gone.py", "becomes_a_folder", "becomes_a_file/inside"):
        toy.write(name, "")
    toy.commit_costs(a=1.0)
    toy.git("rm", "-rq", "gone.py", "becomes_a_folder", "becomes_a_file")
    toy.git("reset", "-q")
    for name in ("new/[x].py", "new/__pycache__/x", "becomes_a_folder/inside", "becomes_a_file"):
        toy.write(name, "")
    with (git := Git(toy.path)).snapshot(excluding=[]) as snapshot:
        tree = git.run("rev-parse", f"{snapshot}^{{tree}}")
    toy.git("add", "--all")
    assert tree == toy.git("write-tree")


def test_a_snapshot_leaves_nothing_behind_even_from_a_linked_worktree(toy, monkeypatch):
    toy.commit_costs(a=1.0)
    toy.git("worktree", "add", "-q", "--detach", linked := toy.scratch / "linked")
    (linked / ".env").write_text("KEY=made-up")
    (temporary := toy.scratch / "a:b").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    git, before = Git(linked), stored.snapshot(toy.path / ".git")

    with git.snapshot(excluding=[]) as snapshot:
        assert git.read(snapshot, ".env") == b"KEY=made-up"
        assert stored.snapshot(toy.path / ".git") == before

    assert (git.find(snapshot), list(temporary.iterdir())) == (None, [])


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_was_told_to_overlook_are_uncommitted_work(toy, mark):
    names = ["edited", "missing", "untouched"]
    for name in names:
        toy.write(name, "old")
    toy.commit()
    toy.git("update-index", mark, *names)
    toy.write("edited", "new")
    (toy.path / "missing").unlink()
    git, index = Git(toy.path), (toy.path / ".git/index").read_bytes()

    with git.snapshot(excluding=[]) as snapshot:
        kept = [git.read(snapshot, name) for name in names]

    is_sparse = mark == "--skip-worktree"
    assert git.uncommitted(["."]) == (["edited"] if is_sparse else ["edited", "missing"])
    assert git.uncommitted(["untouched"]) == []
    assert kept == [b"new", b"old" if is_sparse else None, b"old"]
    assert (toy.path / ".git/index").read_bytes() == index


@pytest.fixture
def with_submodules(toy):
    """toy/outer holds toy/outer/inner, which holds the cost."""
    (toy.scratch / "a").mkdir()
    (toy.scratch / "b").mkdir()
    inner, outer = Toy(toy.scratch / "a"), Toy(toy.scratch / "b")
    inner.write("level.py", "COSTS = {'a': 1.0}")
    inner.commit()
    allowed = ["-c", "protocol.file.allow=always", "submodule", "-q"]
    outer.git(*allowed, "add", inner.path, "inner")
    outer.commit()
    toy.commit_costs(a=1.0)
    toy.git(*allowed, "add", outer.path, "toy/outer")
    toy.git(*allowed, "update", "--init", "--recursive")
    toy.git("config", "submodule.toy/outer.ignore", "all")
    toy.commit(library="from .outer.inner.level import COSTS")
    return toy


def test_an_edit_in_a_submodule_is_warned_of_and_measured_with_worktree(with_submodules):
    toy = with_submodules
    toy.write("toy/outer/inner/level.py", "COSTS = {'a': 2.0}")
    assert Git(toy.path).uncommitted(["toy"]) == ["toy/outer"]
    outcome = toy.judge("compare", "main", "--worktree")
    assert (outcome.status, outcome.json["cases"][0]["ratio"]) == (1, pytest.approx(2))


def test_an_overlooked_edit_in_a_submodule_is_in_the_snapshot(with_submodules):
    toy, git = with_submodules, Git(with_submodules.path)
    toy.git("-C", "toy/outer/inner", "update-index", "--assume-unchanged", "level.py")
    assert git.uncommitted(["."]) == []
    toy.write("toy/outer/inner/level.py", "new")
    with git.snapshot(excluding=[]) as snapshot:
        assert git.read(snapshot, "toy/outer/inner/level.py") == b"new"


def test_a_path_in_a_submodule_is_exported_and_a_commit_that_it_lacks_is_named(with_submodules):
    toy, git = with_submodules, Git(with_submodules.path)
    assert git.export("HEAD", "toy/outer/inner/level.py", toy.scratch / "level.py")
    assert "1.0" in (toy.scratch / "level.py").read_text()
    toy.git("update-index", "--cacheinfo", f"160000,{'1' * 40},toy/outer")
    toy.git("commit", "-qm", "Bump")
    with pytest.raises(CannotMeasure, match="toy/outer lacks 11111111"):
        git.export("HEAD", "toy", toy.scratch / "export")
