"""Which files of a pyperf suite are run."""

import pytest

from asvgate.runners.protocol import Place
from asvgate.runners.pyperf_scripts import scripts
from asvgate.runners.suite_files import SuiteFiles

OWN_RUNNER = """
import pyperf
def make(): return pyperf.Runner()
def main():
    for name in find(): make().bench_func(name, int)
if __name__ == "__main__": main()
"""
LAUNCHER = "from runner.main import main\nmain()"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"runner/main.py": OWN_RUNNER, "go.py": LAUNCHER, "test_go.py": LAUNCHER}, ["go.py"]),
        ({"../other/runner/main.py": OWN_RUNNER, "go.py": LAUNCHER}, ["go.py"]),
        ({"a.py": OWN_RUNNER, "b.py": "import a\na.make().timeit('b')"}, ["a.py", "b.py"]),
        ({"a.py": OWN_RUNNER, "plot.py": "from a import find\nfind()"}, ["a.py"]),
        (
            {
                "c.py": "import pyperf\nR = pyperf.Runner()",
                "a.py": "from c import R\nR.timeit('a')",
            },
            ["a.py"],
        ),
    ],
    ids=["a launcher", "a neighbour's runner", "two scripts", "a mere reader", "a shared Runner"],
)
def test_scripts_are_told_from_the_modules_that_they_share(tmp_path, files, expected):
    suite = tmp_path / "benchmarks/ours"
    for name, text in files.items():
        (suite / name).parent.mkdir(parents=True, exist_ok=True)
        (suite / name).write_text(text)
    place = Place(str(tmp_path), str(suite), "")

    found = scripts(SuiteFiles(place, {"depth": 2, "arguments": [], "files": []}))

    assert [str(each.relative_to(suite)) for each in found] == expected
