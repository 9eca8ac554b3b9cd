"""What a build finds, in the kinds of clone that CI makes."""

import pytest

from asvgate.project.build_checkout import check_out
from asvgate.project.git import Git
from tests.support.tools import require_tool
from tests.support.toy import Toy

LOCAL = ["-c", "protocol.file.allow=always"]


@pytest.fixture
def origin(toy):
    for key in ("allowFilter", "allowAnySHA1InWant"):
        toy.git("config", f"uploadpack.{key}", "true")
    toy.enter()
    return toy


def cloned(origin, *options):
    origin.git(*LOCAL, "clone", "-q", *options, origin.path.as_uri(), origin.scratch / "ci")
    return Git(origin.scratch / "ci")


@pytest.mark.parametrize("how", ["--filter=blob:none", "--filter=tree:0", "--depth=2"])
def test_an_older_commit_has_its_files_and_its_version(origin, how):
    origin.commit(library="oldest")
    for number in range(9):
        origin.write(f"toy/{number}.py", f"old {number}")
    old = origin.commit(library="old")
    origin.git("tag", "-am", "One", "v1")
    origin.git("rm", "-rq", "toy")
    origin.commit(library="new")
    git, build = cloned(origin, how), Git(origin.scratch / "build")

    check_out(git, git.resolve("HEAD"), build.path)
    check_out(git, old, build.path)

    assert (build.path / "toy/8.py").read_text() == "old 8"
    assert (build.run("describe", "--dirty"), build.uncommitted(["."])) == ("v1", [])
    assert build.commits("HEAD") == git.commits(old)
    assert len(list(git.objects.glob("pack/*.pack"))) < 9, "a request for each file"


def test_lfs_data_is_fetched_for_a_build_and_for_a_part_of_a_commit(origin):
    require_tool("git-lfs")
    origin.git("lfs", "install", "--skip-repo")
    origin.write(".gitattributes", "*.bin filter=lfs -text")
    for content in ("old", "new"):
        origin.write("toy/data.bin", content)
        origin.commit()
    git, old = cloned(origin), origin.git("rev-parse", "HEAD^")

    git.export(old, "toy", origin.scratch / "part")
    check_out(git, old, origin.scratch / "build")

    assert git.read(old, "toy/data.bin").startswith(b"version ")
    copies = (origin.scratch / each / "data.bin" for each in ("part", "build/toy"))
    assert [each.read_text() for each in copies] == ["old", "old"]
    assert git.uncommitted(["."]) == []


@pytest.mark.parametrize("how", [[], ["--recurse-submodules", "--shallow-submodules"]])
def test_a_submodule_has_its_own_commit_whether_it_was_cloned_or_not(origin, how):
    (origin.scratch / "inner").mkdir()
    inner = Toy(origin.scratch / "inner")
    first = inner.commit(library="old")
    origin.git(*LOCAL, "submodule", "-q", "add", "../inner/toy project", "vendor")
    old = origin.commit()
    inner.commit(library="new")
    origin.git(*LOCAL, "submodule", "-q", "update", "--remote")
    origin.commit()

    git = cloned(origin, *how)
    git.run("remote", "set-url", "origin", origin.path.as_uri().replace("//", "//ci:TOKEN@here", 1))

    check_out(git, old, build := origin.scratch / "build")

    assert not [each for each in build.glob("**/config") if "TOKEN" in each.read_text()]
    assert (build / "vendor/toy/__init__.py").read_text() == "old"
    assert Git(build / "vendor").find("HEAD") == first


def test_a_submodule_that_the_user_lacks_and_cannot_have_is_done_without(origin):
    origin.write(".gitmodules", '[submodule "private"]\npath = private\nurl = ../absent')
    origin.commit(library="ours")
    origin.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},private")
    origin.git("commit", "-qm", "Add a submodule")

    check_out(Git(origin.path), origin.git("rev-parse", "HEAD"), build := origin.scratch / "build")

    assert (build / "toy/__init__.py").read_text() == "ours"


@pytest.mark.parametrize("verb", [["init"], ["compare", "HEAD"]])
def test_a_checkout_of_another_user_is_named_with_the_command_that_trusts_it(toy, verb):
    toy.commit_costs(a=1.0)
    outcome = toy.asvgate(*verb, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    assert outcome.status == 2
    assert "git config --global --add safe.directory" in outcome.stderr
