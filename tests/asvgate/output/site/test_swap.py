"""The old site is replaced whole or not at all, and other people's files stay."""

import errno
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from asvgate.model.errors import UsageError
from asvgate.output.site.addresses import slug
from asvgate.output.site.swap import MANIFEST, drafting
from tests.asvgate.output.site.sites import publish, words
from tests.support.stored import Past, snapshot


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def swap_in(target, files, meanwhile=lambda: None):
    with drafting(target) as draft:
        write(draft.site, {"asv/index.html": "explorer", "asv/asv.js": "", **files})
        meanwhile()


def test_files_that_we_did_not_write_survive_and_our_old_ones_go(tmp_path):
    theirs = {"CNAME": "perf.invalid", ".git/HEAD": "x", "machines/a/notes.txt": "x", "asv/x": "x"}
    write(tmp_path, theirs)
    old = ["machines/a/old.html", "machines/b/index.html", "asv/graphs/old.json", "asv/vendor/a.js"]
    swap_in(tmp_path, {"index.html": "old", **dict.fromkeys(old, "old")})
    swap_in(tmp_path, {"index.html": "new"})
    left = {path.relative_to(tmp_path).as_posix() for path in snapshot(tmp_path)}
    assert left == {*theirs, MANIFEST, "index.html", "asv/index.html", "asv/asv.js"}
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
