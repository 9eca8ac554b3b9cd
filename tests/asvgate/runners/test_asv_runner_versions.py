"""asv installs the newest asv-runner in a new environment, and leaves an old one as it is."""

import os
import subprocess
import sys

import pytest

from asvgate import api
from asvgate.store.folder import read_folder
from asvgate.store.sidecar import read_records

VERSIONS = os.environ.get("ASV_RUNNER_VERSIONS", "0.2.1").split()
SUITE = """
import toy

class Cached:
    params = [1, 2]
    timer = staticmethod(lambda: toy.NOW)

    def setup_cache(self):
        return 0.25

    def setup(self, cache, size):
        if size == 2:
            raise NotImplementedError
        toy.NOW += 100

    def time_it(self, cache, size):
        toy.NOW += cache

    def track_it(self, cache, size):
        return cache

def peakmem_it(): pass
def timeraw_it(): return "pass"
timeraw_it.repeat = 1
"""


@pytest.mark.lengthy
@pytest.mark.parametrize("version", VERSIONS)
def test_an_older_release_gives_the_same_values_and_is_recorded(toy, version):
    wheels = toy.scratch / "wheels"
    download = ["download", "--no-deps", "-d", wheels, f"asv-runner=={version}"]
    done = subprocess.run([sys.executable, "-m", "pip", *download], capture_output=True, text=True)
    if done.returncode:
        assert not os.environ.get("ASVGATE_REQUIRE_TOOLS"), done.stderr
        pytest.skip("needs a package index")
    toy.configure(matrix={"req": {"pip+asv_runner": [version]}}, launch_method=None)
    toy.env["ASVGATE_WHEELS"] = str(wheels)
    toy.commit(library="NOW = 0.0", suite=SUITE)
    toy.enter()

    assert api.run(rounds=1).status == 0

    (result,) = read_folder(toy.path / "results")
    values = {name: each.value for name, each in result.readings.items() if each.has_value}
    assert (values.pop("suite.Cached.time_it(1)"), values.pop("suite.Cached.track_it(1)")) == (
        0.25,
        0.25,
    )
    assert values.keys() == {"suite.peakmem_it", "suite.timeraw_it"}
    records = [each for each in read_records(toy.path / "results") if hasattr(each, "conditions")]
    assert [each.conditions["asv-runner"] for each in records] == [version]

    toy.configure(matrix=None)
    toy.commit()
    notices = api.compare("main~1", bench="track_it.1", quick=True).notices
    assert f"The sides have asv-runner {version} and 0.3.2" in " ".join(notices)
