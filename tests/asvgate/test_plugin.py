"""Plain asv, with the plugin, in a checkout that has never seen asv."""

import json
import platform
import pstats
import re
import sys
import urllib.request

import pytest

from asvgate.measure.machine.identity import Hardware
from asvgate.store.sidecar import read_records
from tests.support.wheels import write_wheel

VERSION_SUITE = """
def track_version():
    import gadget
    return gadget.VERSION
"""


def stored(toy, commit, benchmark):
    (path,) = toy.path.glob(f"results/*/{commit[:8]}-*.json")
    return json.loads(path.read_text())["results"][benchmark][0]


def test_asv_run_files_each_commit_under_the_hardwares_name(toy):
    commits = [toy.commit_costs(a=cost) for cost in (1.0, 2.0, 3.0)]
    toy.write("toy/__init__.py", "COSTS = {'a': 99.0}")

    assert toy.asv("run", "main").status == 0

    assert [stored(toy, commit, "suite.track_cost") for commit in commits] == [[1.0], [2.0], [3.0]]
    (machine,) = toy.path.glob("results/*/machine.json")
    on_the_cpu = Hardware(Hardware.detect().cpu, gpu=None)
    assert json.loads(machine.read_text()) == on_the_cpu.record | {"version": 1}


@pytest.mark.lengthy
def test_continuous_find_profile_publish_and_preview_need_no_prompt(toy):
    toy.commit_costs(a=1.0)
    toy.commit("Idle")
    toy.git("switch", "-qc", "work")
    culprit = toy.commit_costs(a=2.0)
    toy.commit("Idle")

    continuous = toy.asv("continuous", "main", "HEAD")
    assert (continuous.status, "PERFORMANCE DECREASED" in continuous.text) == (1, True)
    found = toy.asv("find", "main~1..HEAD", "track_cost")
    assert f"Greatest regression found: {culprit[:8]}" in found.text
    toy.write("benchmarks/plain.py", "def time_sum():\n    sum(range(9))")
    assert toy.asv("profile", "plain.time_sum", "-o", toy.scratch / "profile").status == 0
    assert (
        "time_sum" in pstats.Stats(str(toy.scratch / "profile")).get_stats_profile().func_profiles
    )
    assert toy.asv("publish").status == 0
    with toy.start(sys.executable, "-u", "-m", "asv", "preview", "--port", "0") as server:
        try:
            port = next(m[1] for line in server.stdout if (m := re.search(r"1:(\d+)/", line)))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert json.load(direct.open(f"http://127.0.0.1:{port}/index.json"))["project"] == "toy"
        finally:
            server.kill()


@pytest.mark.parametrize(
    "command",
    [
        "compare HEAD^ --no-explain",
        "run HEAD^! --rounds 1",
        pytest.param("continuous HEAD^ HEAD --no-explain", marks=pytest.mark.lengthy),
        pytest.param("doctor", marks=pytest.mark.lengthy),
    ],
)
def test_our_verbs_leave_the_users_machine_file_alone(toy, command):
    path = toy.scratch / "home/.asv-machine.json"
    path.write_text(theirs := json.dumps({"version": 1, "laptop": {"machine": "laptop"}}))
    toy.write("theirs.py", "from asvgate.plugin import setup")
    toy.configure(plugins=[".asvgate.plugin", ".theirs"])
    toy.commit_costs(a=1.0)
    toy.commit_costs(a=0.5)

    assert toy.asvgate(*command.split()).status == 0
    assert path.read_text() == theirs


def test_the_pin_refuses_measuring_but_not_publishing(toy):
    toy.write("asvgate.toml", 'pinned = "A100"')
    commit = toy.commit_costs(a=1.0)
    pin = {"ASVGATE_PIN": "1"}

    refused = toy.asv("run", "main", env=pin)
    assert refused.status != 0
    assert "pinned to A100, and this machine has no GPU" in " ".join(refused.text.split())
    assert not list(toy.path.glob(f"results/*/{commit[:8]}*"))

    assert toy.asv("run", "main").status == 0
    assert toy.asv("publish", env=pin).status == 0


@pytest.mark.lengthy
def test_two_runs_at_once_file_every_value_under_its_own_commit(toy):
    commits = [toy.commit_costs(a=float(cost)) for cost in range(1, 5)]
    assert toy.asv("check").status == 0

    runs = [toy.start(sys.executable, "-m", "asv", "run", r) for r in ("main~2", "main~2..main")]
    printed = ["".join(run.communicate()) for run in runs]

    assert [run.returncode for run in runs] == [0, 0]
    assert sum("Waiting for another run" in text for text in printed) == 1
    assert [stored(toy, commit, "suite.track_cost")[0] for commit in commits] == [1, 2, 3, 4]


def test_a_package_that_the_commit_lacks_is_not_taken_from_the_host(toy):
    toy.configure(thin={"packages": ["src/json5"]})
    suite = """
    def track_source():
        try:
            import json5
        except ModuleNotFoundError:
            return 0
        return json5.ORIGIN
    """
    without = toy.commit(suite=suite)
    toy.write("src/json5/__init__.py", "ORIGIN = 7")
    having = toy.commit()

    assert toy.asv("run", "main").status == 0
    assert [stored(toy, each, "suite.track_source") for each in (without, having)] == [[0], [7]]


def test_each_commit_gets_its_own_pins_and_their_needs_from_a_wheel_folder(toy):
    wheels = toy.scratch / "wheels"
    write_wheel(wheels, "gadget", "1.0", "VERSION = 1")
    write_wheel(wheels, "gadget", "2.0", "from cog import VERSION", requires=["cog>=1"])
    write_wheel(wheels, "cog", "1.0", "VERSION = 2")
    toy.configure(thin={"packages": [], "pins": "pins.txt"})
    commits = []
    for version in ("1.0", "2.0", "3.0"):
        toy.write("pins.txt", f"\ufeffgadget=={version}  # tracked\r\n")
        commits.append(toy.commit(suite=VERSION_SUITE))

    outcome = toy.asv("run", "main", env={"ASVGATE_WHEELS": str(wheels)})

    assert [stored(toy, each, "suite.track_version") for each in commits] == [[1], [2], None]
    assert "gadget==3.0 does not install" in outcome.text


def test_a_pin_has_bytecode_even_where_python_may_not_write_any(toy):
    suite = """
    import os, gadget

    def track_cached():
        return int(os.path.exists(gadget.__cached__))
    """
    write_wheel(toy.scratch / "wheels", "gadget", "1.0", "")
    toy.configure(thin={"packages": [], "pins": "pins.txt"})
    toy.write("pins.txt", "gadget==1.0")
    commit = toy.commit(suite=suite)
    env = {"ASVGATE_WHEELS": str(toy.scratch / "wheels"), "PYTHONDONTWRITEBYTECODE": "1"}

    assert toy.asv("run", "main", env=env).status == 0
    assert stored(toy, commit, "suite.track_cached") == [1]


def test_commits_share_no_kernel_cache(toy):
    suite = """
    import os, pathlib

    def track_cached():
        cache = pathlib.Path(os.environ["TRITON_CACHE_DIR"])
        found = len(list(cache.iterdir()))
        (cache / "kernel").touch()
        return found
    """
    commits = [toy.commit(suite=suite), toy.commit()]

    assert toy.asv("run", "main").status == 0
    assert [stored(toy, each, "suite.track_cached") for each in commits] == [[0], [0]]


def test_plain_asv_records_conditions_beside_what_it_stores_and_only_then(toy):
    commit = toy.commit_costs(a=1.0)
    assert toy.asv("run", "--dry-run", "main").status == 0
    assert not list(read_records(toy.path / "results"))

    assert toy.asv("run", "main").status == 0

    (record,) = read_records(toy.path / "results")
    assert record.commit == commit
    assert record.conditions["kernel"] == platform.release()
    assert record.conditions["asv-runner"] == "0.3.2"
