"""A second package's releases, from a wheel folder and from an index, with a user's own suite."""

import base64
import json
import shutil
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from asvgate.model.errors import UsageError
from asvgate.project.git import Git
from asvgate.project.releases.listing import read_listing
from asvgate.project.releases.timeline import REPOSITORY, ensure_timeline
from asvgate.store.folder import read_folder
from tests.support.serving import serving
from tests.support.wheels import write_wheel

ROOT = Path(__file__).parents[4]
SUITE = """
def track_cost():
    import gadget
    return gadget.COST

track_cost.unit = "seconds"
"""


LOGIN = "reader:made-up%40word"


class Index(SimpleHTTPRequestHandler):
    def do_GET(self):
        wanted = base64.b64encode(b"reader:made-up@word").decode()
        if self.headers["Authorization"] == f"Basic {wanted}":
            return super().do_GET()
        return self.send_error(403)

    def guess_type(self, path):
        return (
            "application/vnd.pypi.simple.v1+json" if path.endswith(".html") else "application/zip"
        )


class Gadget:
    def __init__(self, toy):
        self.toy, self.wheels = toy, toy.scratch / "wheels"
        self.home = toy.scratch / "no checkout"
        self.folder = self.home / "releases" / "gadget"
        (self.home / "mine").mkdir(parents=True)
        (self.home / "mine" / "__init__.py").write_text(SUITE)
        toy.env["ASVGATE_WHEELS"] = str(self.wheels)

    def publish(self, **sources):
        for version, source in sources.items():
            source = source if isinstance(source, str) else f"COST = {source}"
            write_wheel(self.wheels, "gadget", version[1:].replace("_", "."), source)

    def track(self, *arguments):
        options = ["--benchmarks", "mine", "--rounds", "1"]
        return self.toy.judge("releases", "gadget", *arguments, *options, cwd=self.home)

    def values(self):
        git = Git(self.folder / REPOSITORY)
        return {
            git.run("describe", "--tags", result.commit): result.readings["track_cost"].value
            for result in read_folder(self.folder / "results")
        }


@pytest.fixture
def toy(untraced_toy):
    return untraced_toy


@pytest.fixture
def gadget(toy):
    return Gadget(toy)


@pytest.mark.lengthy
def test_every_verb_works_on_releases_even_in_a_fresh_clone(toy, gadget):
    gadget.publish(v1_0=1.0, v1_1=1.0, v1_2=1.0, v1_10=2.0, v2_0=2.0, v2_1=2.0)
    tracked = gadget.track()
    commits, here = tracked.json["releases"], {"cwd": gadget.folder}
    assert (tracked.status, list(commits)) == (0, ["1.0", "1.1", "1.2", "1.10", "2.0", "2.1"])

    shutil.rmtree(gadget.folder / ".asv")
    assert toy.asv("run", "1.2^!", **here).status == 0
    shutil.rmtree(gadget.folder / ".asv")
    compared = toy.judge("compare", "1.0", "2.1", **here)
    (regression,) = toy.judge("check", **here).json["regressions"]
    (culprit,) = toy.judge("bisect", "1.0", "2.1", **here).json["culprits"]

    assert (compared.status, compared.verdicts) == (1, {"track_cost": "slower"})
    assert regression["bad"] == culprit["bad"] == commits["1.10"]
    assert toy.asvgate("publish", **here).status == 0
    assert "1.10" in (gadget.folder / "html" / "index.html").read_text()


@pytest.mark.lengthy
def test_confirming_covers_a_slowdown_that_the_next_release_undid_and_asks_once(gadget):
    gadget.publish(v1=1.0, v2=2.0, v3=1.0)
    first, again = gadget.track("--confirm"), gadget.track("--confirm")
    for outcome in (first, again):
        assert (outcome.status, "Pairs confirm 1 slowdown." in outcome.stdout) == (0, True)
        assert "asvgate compare 1 2 -b" in outcome.stdout
    assert ("Confirming" in first.stderr, "Confirming" in again.stderr) == (True, False)


@pytest.mark.lengthy
def test_a_range_selects_and_a_second_call_measures_only_what_is_new(gadget):
    gadget.publish(v1_0=1.0, v2_0=2.0)
    first = gadget.track(">=2")
    assert gadget.values() == {"2.0": 2.0}
    (stored,) = gadget.folder.glob("results/*/*-thin*.json")
    before, listed = stored.read_bytes(), (gadget.folder / "releases.toml").read_text()

    gadget.publish(v3_0=3.0, v1_5=1.5)
    second = gadget.track()

    assert gadget.values() == {"1.0": 1.0, "2.0": 2.0, "3.0": 3.0}
    assert second.json["releases"]["2.0"] == first.json["releases"]["2.0"]
    assert stored.read_bytes() == before
    assert (gadget.folder / "releases.toml").read_text().startswith(listed)
    assert "only grows at its end: 1.5" in second.stdout


@pytest.mark.lengthy
def test_releases_that_do_not_install_or_import_are_recorded_and_the_rest_go_on(gadget):
    gadget.publish(v1_0=1.0, v2_0="raise ImportError('needs a newer driver')", v3_0=3.0, v4_0=4.0)
    (gadget.wheels / "gadget-3.0-py3-none-any.whl").write_text("not a wheel")

    assert gadget.track().status == 0

    assert gadget.values() == {"1.0": 1.0, "2.0": None, "3.0": None, "4.0": 4.0}
    reasons = "".join(path.read_text() for path in gadget.folder.glob("results/*/*.jsonl"))
    assert "needs a newer driver" in reasons
    assert "gadget==3.0 does not install" in reasons


@pytest.mark.lengthy
def test_a_private_index_gives_the_dates_and_a_later_yank_orphans_nothing(toy, gadget):
    gadget.publish(v1_0=1.0, v2_0=2.0, v3_0=3.0)
    page = gadget.wheels / "gadget" / "index.html"
    page.parent.mkdir()

    def offer(yanked):
        files = [
            {
                "filename": (name := f"gadget-{number}.0-py3-none-any.whl"),
                "url": f"../{name}",
                "hashes": {},
                "upload-time": f"2024-0{number}-15T08:00:00Z",
                "yanked": number in yanked,
            }
            for number in (1, 2, 3)
        ]
        page.write_text(json.dumps({"meta": {"api-version": "1.1"}, "files": files}))

    with serving(partial(Index, directory=gadget.wheels)) as url:
        toy.env = {k: v for k, v in toy.env.items() if not k.startswith(("PIP_", "ASVGATE_WH"))}
        url = url.replace("://", f"://{LOGIN}@")
        toy.env |= {"PIP_INDEX_URL": url, "PIP_CONFIG_FILE": "/dev/null", "no_proxy": "127.0.0.1"}
        offer(yanked=[2])
        first = gadget.track()
        offer(yanked=[1, 2])
        second = gadget.track()

    listed = [(each.version, str(each.date)) for each in read_listing(gadget.folder).release]
    assert listed == [("1.0", "2024-01-15"), ("3.0", "2024-03-15")]
    assert second.json["releases"] == {"3.0": first.json["releases"]["3.0"]}
    assert "yanked or not on offer here: 1.0" in second.stdout
    assert gadget.values() == {"1.0": 1.0, "3.0": 3.0}
    stored = [path.read_text() for path in gadget.folder.glob("[!.]*/*/*.json*")]
    assert "made-up" not in "".join([first.text, second.text, *stored])


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["gadget>=1"], 2, "a range goes after it"),
        (["gadget", "1.0"], 2, "not a version range"),
        (["gadget", ">5"], 2, "On offer: 1.0"),
        (["gadget", "--pin", "cog>=1"], 2, "name==version"),
        (["gadget", "--benchmarks", "."], 2, "lacks __init__.py"),
        (["nonesuch"], 3, "no wheel of nonesuch"),
    ],
)
def test_a_mistake_is_named(toy, gadget, arguments, status, complaint):
    gadget.publish(v1_0=1.0)
    outcome = toy.asvgate("releases", *arguments, cwd=gadget.home)
    assert (outcome.status, complaint in outcome.stderr) == (status, True), outcome.text


def test_the_committed_list_gives_the_hashes_that_another_machine_filed_results_under(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("TZ", "Asia/Kathmandu")
    source = ROOT / "releases" / "cuda-core"
    text = (source / "releases.toml").read_text()
    (tmp_path / "releases.toml").write_text("\ufeff" + text, newline="\r\n")

    ensure_timeline(tmp_path)

    measured = {result.commit for result in read_folder(source / "results")}
    assert len(measured) >= 16
    assert measured <= set(Git(tmp_path / REPOSITORY).commits("main"))
    subprocess.run(["git", "-C", tmp_path / REPOSITORY, "fsck", "--strict"], check=True)


def test_a_list_that_is_out_of_order_is_refused(tmp_path):
    entries = "".join(f'[[release]]\nversion = "{v}"\ndate = 2024-01-01\n' for v in ("2", "1"))
    (tmp_path / "releases.toml").write_text(f'package = "gadget"\n{entries}')
    with pytest.raises(UsageError, match="1 is listed after 2"):
        read_listing(tmp_path)
