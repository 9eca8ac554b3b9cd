"""The old site is replaced whole or not at all, and other people's files stay."""

import errno
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from asvgate.model.errors import UsageError
from asvgate.output.site.addresses import slug
from asvgate.output.site.explorer.scripts import PACKAGES, bundle_scripts
from asvgate.output.site.swap import MANIFEST, drafting
from tests.asvgate.output.site.sites import publish, words
from tests.support.stored import Past, snapshot


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def tree(folder):
    """Folders too, unlike `snapshot`."""
    return {str(p.relative_to(folder)): p.is_dir() or p.read_bytes() for p in folder.rglob("*")}


def swap_in(target, files, meanwhile=lambda: None):
    with drafting(target) as draft:
        write(draft.site, {"asv/index.html": "explorer", "asv/asv.js": "", **files})
        meanwhile()


def test_files_that_we_did_not_write_survive_and_our_old_ones_go(tmp_path):
    theirs = {"CNAME": "perf.invalid", ".git/HEAD": "x", "machines/a/notes.txt": "x", "asv/x": "x"}
    theirs |= {"asv/graphs/mine.svg": "x", "asv/graphs/mine.json": "x", "asv/vendor/mine.js": "x"}
    write(tmp_path, theirs)
    old = ["machines/a/old.html", "machines/b/index.html", "asv/graphs/o d.json", "asv/vendor/a.js"]
    swap_in(tmp_path, {"index.html": "old", **dict.fromkeys(old, "old")})
    swap_in(tmp_path, {"index.html": "new"})
    left = {path.relative_to(tmp_path).as_posix() for path in snapshot(tmp_path)}
    ours = {MANIFEST, "index.html", f"asv/{MANIFEST}", "asv/index.html", "asv/asv.js"}
    assert left == {*theirs, *ours}
    assert (tmp_path / "index.html").read_text() == "new"
    assert not (tmp_path / "machines/b").exists()


def test_a_page_that_is_not_ours_is_not_overwritten_unless_plain_asv_made_it(tmp_path):
    write(tmp_path, {"index.html": "a home page"})
    with pytest.raises(UsageError, match=r"index\.html is in the way"):
        swap_in(tmp_path, {"index.html": "ours"})
    assert list(snapshot(tmp_path).values()) == [b"a home page"]
    write(tmp_path, {"asv.js": ""})
    swap_in(tmp_path, {"index.html": "ours"})
    assert (tmp_path / "index.html").read_text() == "ours"


@pytest.mark.parametrize("name", ["asv/asv.css", "asv/index.html", "asv/graphs/a.json"])
def test_a_file_in_the_way_of_the_explorer_is_not_overwritten(tmp_path, name):
    write(tmp_path, {name: "mine"})
    with pytest.raises(UsageError, match=f"{name} is in the way"):
        swap_in(tmp_path, {"index.html": "ours", name: "ours"})
    assert list(snapshot(tmp_path).values()) == [b"mine"]


def test_an_explorer_without_a_manifest_is_renewed_and_the_users_files_in_it_stay(toy):
    past = Past(toy, 3)
    past.store([1.0] * 3, name="suite.time_gone", machine="an old rig")
    site = publish(toy)
    (site / "asv" / MANIFEST).unlink()
    bundle_scripts(site / "asv", {copy: b"" for p in PACKAGES for copy in p.copies.values()})
    theirs = {"asv/graphs/mine.json": "[]", "asv/graphs/summary/mine.svg": "", "asv/vendor/a": ""}
    write(site, theirs)
    shutil.rmtree(past.results)
    past.store([1.0] * 3)

    publish(toy)

    assert toy.asvgate("publish", "-o", toy.scratch / "fresh").status == 0
    assert tree(site).keys() == {*tree(toy.scratch / "fresh"), *theirs, "asv/vendor"}


# Publishes into copies of a site. The nth is killed just before its nth change to a file.
KILLED_AT_EACH_STEP = """
import itertools, os, pathlib, shutil, signal, sys
from asvgate.output.site.swap import drafting

def publish(target, steps):
    def count(event, _):
        changes = ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir")
        if event in changes and next(steps, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    with drafting(target) as draft:
        shutil.copytree("draft", draft.site, dirs_exist_ok=True)
        sys.addaudithook(count)

for step in itertools.count():
    target = pathlib.Path(shutil.copytree("site", f"killed/{step}"))
    if not os.fork():
        publish(target, iter(range(step)))
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        sys.exit(status)
"""


@pytest.mark.parametrize("earlier", ["nothing", "a site", "an explorer without a manifest"])
def test_after_a_kill_at_any_step_the_next_publish_leaves_what_it_would_have(tmp_path, earlier):
    def version(name):
        files = ["index.html", f"{name}/a.html", "asv/index.html", "asv/asv.js"]
        return dict.fromkeys(files + [f"asv/graphs/{name}/a.json"] * (earlier == "a site"), name)

    theirs = {"CNAME": "mine", "asv/graphs/mine.svg": "mine"}
    for name in ("site", "expected"):
        write(tmp_path / name, theirs)
    if earlier != "nothing":
        swap_in(tmp_path / "site", version("first"))
    if earlier == "an explorer without a manifest":
        (tmp_path / "site/asv" / MANIFEST).unlink()
    write(tmp_path / "draft", version("second"))
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP], cwd=tmp_path, check=True)

    swap_in(tmp_path / "expected", version("third"))
    killed = list((tmp_path / "killed").iterdir())
    assert len(killed) > 20
    for site in killed:
        swap_in(site, version("third"))
        assert tree(site) == tree(tmp_path / "expected"), f"killed at step {site.name}"


def test_a_manifest_cannot_name_files_outside_the_site(tmp_path):
    write(tmp_path, {"keep": "x", f"site/{MANIFEST}": f"../keep\n{tmp_path}/keep\n"})
    swap_in(tmp_path / "site", {"index.html": ""})
    assert (tmp_path / "keep").exists()


def test_a_failure_half_way_through_the_swap_is_undone(tmp_path):
    swap_in(tmp_path, {"index.html": "old", "a.html": "old", "gone.html": "old"})
    write(tmp_path, {"machines": "a file where a folder must go"})
    before = snapshot(tmp_path)
    with pytest.raises(FileExistsError):
        swap_in(tmp_path, {"index.html": "new", "a.html": "new", "machines/x.html": "new"})
    assert snapshot(tmp_path) == before


def test_a_second_publish_waits_for_the_first(tmp_path, monkeypatch):
    waiting = threading.Event()
    monkeypatch.setattr("asvgate.project.locking.say", lambda _: waiting.set())
    with ThreadPoolExecutor() as pool:

        def start_another():
            pool.submit(swap_in, tmp_path, {"index.html": "second"})
            assert waiting.wait(30)

        swap_in(tmp_path, {"index.html": "first"}, start_another)
    assert (tmp_path / "index.html").read_text() == "second"


@pytest.mark.lengthy
def test_a_full_disk_is_a_clear_error_and_leaves_the_old_site(toy):
    past = Past(toy, 10)
    past.store([1.0] * 5)
    site = publish(toy)
    before = snapshot(site)
    past.store([2.0] * 5, start=5)
    for kibibytes in (4, 32):  # The first stops our pages, the second only the explorer.
        limited = f'ulimit -f {kibibytes}; exec "$0" -m asvgate publish'
        outcome = toy.execute("bash", "-c", limited, sys.executable)
        assert outcome.status == 3
        assert "Nothing was published" in outcome.stderr
        assert os.strerror(errno.EFBIG) in outcome.stderr
        assert "Traceback" not in outcome.stderr
        assert snapshot(site) == before
    assert "No open regression" in words(site / "index.html")


@pytest.mark.lengthy
def test_a_killed_publish_leaves_no_process_and_the_next_one_tidies_up(toy):
    past = Past(toy, 3)
    past.store([1.0] * 3)
    os.mkfifo(stall := toy.scratch / "stall")
    # The explorer's process alone asks git for every tag, and is held up there.
    script = f'case "$*" in *" --tags "*) cat "{stall}";; esac; exec "{shutil.which("git")}" "$@"'
    toy.write("bin/git", f"#!/bin/sh\n{script}\n").chmod(0o755)
    env = {"PATH": f"{toy.path / 'bin'}:{toy.env['PATH']}"}
    with toy.start(sys.executable, "-m", "asvgate", "publish", env=env) as first, stall.open("w"):
        children = psutil.Process(first.pid).children(recursive=True)
        first.kill()
        _, alive = psutil.wait_procs(children, timeout=30)
        assert children
        assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
    assert not (publish(toy) / ".asvgate-draft").exists()


def test_names_that_differ_get_different_safe_files():
    names = ["rig", "Rig", "r ig", "r-ig", "..", "../up", "index", "機械", "計算", "x" * 300, ""]
    slugs = [slug(name) for name in names]
    assert len(set(slugs)) == len(names)
    assert all(each.replace("-", "").isalnum() and len(each) < 100 for each in slugs)
    assert "index" not in slugs
