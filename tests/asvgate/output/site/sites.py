"""Projects to publish, and ways to read what came of it."""

import datetime
import html
import json
import re

from asvgate.model.cases import cases_of
from asvgate.model.explanation import DriverCallChange, Explanation
from asvgate.model.records import Confirmation, Measured
from asvgate.model.results import Reading
from asvgate.project.release_projects import set_up
from asvgate.project.releases.listing import Release, append_releases
from asvgate.store.catalogue import read_catalogue, write_catalogue
from asvgate.store.sidecar import write_records
from asvgate.store.writing import update_result, write_machine
from tests.support.stored import CASE, ENV, MACHINE, Past, result_file

KIB, MIB = 1 << 10, 1 << 20
VERSIONS = [f"0.{minor}.0" for minor in range(1, 11)]
WEB = "https://code.invalid/toy/commit/"
IMAGE = "<img/src=x/onerror=window.ran=1>"
NASTY = (
    f"=\"'></svg></script>{IMAGE}<script>ran=1</script>|`$x^$`@name ::error::##[error]\x1b[31m 機"
)
INJECTED = "window.ran || document.querySelectorAll('img[src^=x]').length"


def publish(toy, *options, status=0, cwd=None):
    outcome = toy.asvgate("publish", *options, cwd=cwd)
    assert outcome.status == status, outcome.text
    return (cwd or toy.path) / "html"


def drawn(past):
    """Our pages alone, which is quicker than the whole command."""
    return publish(past.toy, "--no-explorer")


def commit_page(site, commit):
    return site / "commits" / f"{commit}.html"


def confirm(past, name, good, bad, ratio, **fields):
    """Store what pairs made of a step."""
    ends = past.commits[good], past.commits[bad]
    answer = {"case": name, "version": "1", "good": ends[0], "bad": ends[1], "measured": [*ends]}
    answer |= {"threshold": 0.05, "slower": ratio > 1.05, "ratio": ratio} | fields
    write_records(
        past.results, [Confirmation(**{"machine": MACHINE, "env": ENV, "at": 2} | answer)]
    )


def words(path):
    """What a page says."""
    text = re.sub(r"<(td|th|tr|li|p|div|dd|h\d)\b", r" \g<0>", path.read_text(encoding="utf-8"))
    return " ".join(html.unescape(re.sub("<[^>]*>", "", text)).split())


def page_for(site, benchmark, machine="rig"):
    (path,) = (site / "machines" / machine).glob(re.sub("[._]", "-", benchmark) + "-*.html")
    return path


def explorer_values(site, benchmark=CASE):
    (path,) = (site / "asv/graphs").glob(f"branch-*/**/{benchmark}.json")
    return [value for _, value in json.loads(path.read_text())]


def record(past, name, value, at=-1, **entry):
    """Store `value(*parameters)` for each case of a benchmark."""
    past.describe(name, **entry)
    readings = [
        Reading(name, case.params, value(*(each.strip("'") for each in case.params)), "1")
        for case in cases_of([read_catalogue(past.results)[name]])
    ]
    past.put(at % len(past.commits), readings)


def build_showcase(toy):
    toy.configure(show_commit_url=WEB)
    past = Past(toy, 16)
    toy.git("tag", "v1.0", past.commits[3])
    for name, values in {
        "suite.time_open": [1e-3] * 8 + [1.5e-3] * 8,
        "suite.time_pending": [1e-3] * 14 + [1.2e-3] * 2,
        "suite.time_accepted": [1e-3] * 5 + [1.2e-3] * 11,
        "suite.time_fixed": [1e-3] * 4 + [2e-3] * 6 + [1e-3] * 6,
        "suite.time_broken": [1e-3] * 6 + [3e-3] * 10,
    }.items():
        past.describe(name)
        for at, value in enumerate(values):
            low, high = (0.95, 1.05) if name == "suite.time_pending" else (0.9, 1.1)
            interval = {"low": low * value, "high": high * value}
            past.put(at, [Reading(name, (), value, "1", 1.8e12, **interval)])
    calls = (DriverCallChange("cuStreamSynchronize", 0, 100),)
    why = Explanation("Each call now waits for the GPU 100 more times.", cuda=calls)
    confirm(past, "suite.time_open", 7, 8, 1.5, before=2e-3, after=3e-3, explanation=why)
    past.store([20.0] * 8 + [40.0] * 8, "suite.track_speed")
    past.describe("suite.track_speed", unit="GB/s")
    past.store([4e-3] * 4, "suite.time_open", machine="laptop")
    for at, commit in enumerate(past.commits):
        conditions = {"driver": "580" if at < 12 else "590"}
        record = Measured(machine=MACHINE, env=ENV, at=1, commit=commit, conditions=conditions)
        write_records(past.results, [record])
    ends = {"after": past.commits[4], "commit": past.commits[5]}
    past.settings("accept", case="suite.time_accepted", ratio=1.2, reason="Checks bounds", **ends)
    past.settings("break", commit=past.commits[6], bench="broken", reason="Times the sync too")
    past.settings("budget", machine="rig", case=f"suite.time_upload({MIB})", min_gb_per_s=5)
    past.settings("budget", machine="A100", case="suite.time_open", max=5e-5, method="published")
    _comparisons(past)
    _releases(toy)
    return past


def _comparisons(past):
    record(
        past,
        "suite.time_launch",
        lambda library: {"native": 2e-6, "ours": 4e-6, "other": 1e-6}[library],
        params=[["'native'", "'ours'", "'other'"]],
        param_names=["library"],
        chart={"title": "Launch by library", "x": "library", "baseline": "native"},
    )
    record(
        past,
        "suite.time_copy",
        lambda backend, size: int(size) * {"python": 1e-6, "kernel": 1e-8}[backend],
        params=[["'python'", "'kernel'"], ["16", "65536"]],
        param_names=["backend", "elements"],
        chart={
            "title": "Copy backends",
            "x": "elements",
            "series": "backend",
            "baseline": "python",
        },
    )
    sizes = [KIB, MIB, 64 * MIB]
    record(
        past,
        "suite.time_upload",
        lambda size: 1e-5 + int(size) / 25e9,
        params=[[*map(str, sizes)]],
        param_names=["bytes"],
        bytes_moved=sizes,
        pretty_name="Upload",
    )
    record(
        past,
        "suite.time_lanes",
        lambda lanes: 0.1 / int(lanes),
        params=[["1", "2", "4"]],
        param_names=["lanes"],
        items=20,
        chart={"title": "Replay by lanes", "kind": "lines", "x": "lanes", "y": "throughput"},
    )


def _releases(toy):
    folder = toy.path / "releases/widget"
    dates = (datetime.date(2025, month, 1) for month in range(1, 13))
    append_releases(folder, "widget", [*map(Release, VERSIONS, dates)])
    project = set_up(folder, "widget", toy.path / "benchmarks", insist=False, pinned=None)
    values = {"suite.time_call": [8e-6] * 3 + [2e-6] * 7, "suite.time_free": [1.0] * 5 + [1.25] * 5}
    values["suite.time_view"] = [1.0, 1.02, 1.0, 4.0] + [1.0] * 6
    entry = {"unit": "seconds", "version": "1", "params": [], "param_names": []}
    write_catalogue(project.results_dir, {name: {"name": name, **entry} for name in values})
    for at, version in enumerate(VERSIONS):
        readings = [Reading(name, (), each[at], "1") for name, each in values.items()]
        update_result(project.results_dir, result_file(project.git.resolve(version), readings))


def build_nasty(toy):
    toy.configure(project=NASTY, project_url="javascript:ran=1", show_commit_url="javascript:")
    past, name, machine = Past(toy, 7), f"suite.{IMAGE.replace('.', '')}.time_x", "<img src=x>"
    toy.env["GIT_AUTHOR_NAME"] = "A &amp; 'B\" @name x"
    past.commits.append(toy.commit(NASTY))
    toy.git("tag", IMAGE, past.commits[3])
    labels = dict.fromkeys(["pretty_name", "code", "unit"], NASTY)
    chart = {"title": NASTY, "x": NASTY}
    past.describe(name, params=[[NASTY, "b"]], param_names=[NASTY], chart=chart, **labels)
    write_machine(past.results, {"machine": machine, NASTY: NASTY})
    for at in range(8):
        readings = [Reading(name, (each,), 1.0 + at // 4, "1") for each in (NASTY, "b")]
        past.put(at, readings, machine, **{IMAGE: IMAGE + str(at // 7)})
    why = Explanation(NASTY, cuda=(DriverCallChange(NASTY, 0, 1),), missing=(NASTY,))
    confirm(past, f"{name}(b)", 3, 4, 2.0, machine=machine, explanation=why)
    past.settings("budget", machine="A100", case=IMAGE, max=1, method=IMAGE)
    outcome = toy.asvgate("publish", "--offline", env={"HOME": str(toy.path.home())})
    assert outcome.status == 0, outcome.text
    assert "\x1b" not in outcome.text
    assert "##[" not in outcome.text
    past.site = toy.path / "html"
    return past
