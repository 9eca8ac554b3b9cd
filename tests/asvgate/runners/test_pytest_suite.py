"""A pytest-benchmark suite, unmodified. Its timer is a clock that only the package moves."""

import pytest

from asvgate import api
from asvgate.store.folder import read_folder

LIBRARY = """
NOW = 0.0
def clock(): return NOW
def spend(seconds):
    global NOW
    NOW += seconds
def work(size):
    spend({cost} * size / 1024)
    return size
"""
CONFTEST = """
import pytest, toy

def pytest_configure(config):
    config.addinivalue_line("markers", "ours")

@pytest.fixture
def timed(benchmark):
    toy.spend(100)
    yield benchmark
    assert benchmark.stats["median"] > 0
"""
TESTS = """
import pathlib, pytest, toy
from ..sizes import SIZES

pytestmark = [pytest.mark.benchmark(timer=toy.clock), pytest.mark.ours]

@pytest.mark.parametrize("size", SIZES)
def test_work(timed, size):
    assert timed(toy.work, size=size) == size

class TestRounds:
    def test_pedantic(self, benchmark):
        fresh = [[1] for _ in range(4)]
        def setup():
            toy.spend(100)
            return (fresh.pop(),), {}
        target = lambda sizes: toy.work(sizes.pop())
        assert benchmark.pedantic(target, setup=setup, rounds=3, warmup_rounds=1) == 1

    def test_first_call(self, benchmark):
        sizes = iter([8])
        benchmark.pedantic(lambda: toy.work(next(sizes, 0)))

    def test_iterations(self, benchmark):
        benchmark.pedantic(toy.spend, [0.5], rounds=2, iterations=5)

@pytest.mark.skipif(True, reason="needs a GPU")
def test_marked(benchmark): pass

def test_unused(benchmark): pass

def test_wrong(benchmark):
    assert benchmark(toy.work, 1) == 2, "a wrong answer"

def test_ordinary():
    pathlib.Path("ran").touch()
"""


@pytest.fixture
def toy(toy):
    """A flat layout, whose root pytest puts on the path."""
    toy.git("clean", "-qfd", "benchmarks")
    toy.write("asvgate.toml", 'runner = "pytest-benchmark"')
    # The other plugins that are installed here take longer to load than all the rest.
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    return toy


def test_each_test_gets_the_value_or_the_outcome_that_pytest_would_give_it(toy):
    toy.configure(benchmark_dir="tests/speed", launch_method=None)
    habits = "--strict-markers --benchmark-skip -m 'not benchmark' --benchmark-autosave"
    files = {
        "pytest.ini": f"[pytest]\npythonpath = .\naddopts = {habits}",
        "tests/__init__.py": "",
        "tests/conftest.py": CONFTEST,
        "tests/sizes.py": "SIZES = [1, 4]",
        "tests/speed/__init__.py": "",
        "tests/speed/test_a.py": TESTS,
        "tests/speed/test_other.py": "import absent\ndef test_other(): pass",
        "tests/speed/bench_gpu.py": (
            "import pytest\npytest.importorskip('absent')\ndef test_gpu(benchmark): pass"
        ),
    }
    for name, text in files.items():
        toy.write(name, text)
    toy.commit(library=LIBRARY.format(cost=1))
    toy.write("toy/__init__.py", LIBRARY.format(cost=50))  # Not the commit's, so not measured.
    toy.enter()

    api.run(rounds=1)

    (result,) = read_folder(toy.path / "results")
    values = {name: each.value for name, each in result.readings.items() if not each.is_blank}
    assert values == {
        "test_a.test_work(1)": pytest.approx(1 / 1024),
        "test_a.test_work(4)": pytest.approx(4 / 1024),
        "test_a.TestRounds.test_pedantic": pytest.approx(1 / 1024),
        "test_a.TestRounds.test_first_call": pytest.approx(8 / 1024),
        "test_a.TestRounds.test_iterations": 0.5,
        "test_a.test_wrong": None,
    }
    reasons = "".join(path.read_text() for path in toy.path.glob("results/*/*.jsonl"))
    for reason in ("needs a GPU", "does not call", "a wrong answer", "import 'absent'"):
        assert reason in reasons
    assert "worker.py" not in reasons, "pytest's account of a failure needs none of our frames"
    assert toy.git("status", "--porcelain").split() == ["M", "toy/__init__.py", "??", "results/"]


def test_another_branchs_tests_inside_the_package_time_each_sides_build(toy):
    toy.configure(benchmark_dir="toy/tests/speed")
    for name in ("tests", "tests/speed"):
        toy.write(f"toy/{name}/__init__.py", "")
    toy.commit(library=LIBRARY.format(cost=1))
    toy.git("switch", "-qc", "slow")
    toy.write("toy/tests/conftest.py", CONFTEST)
    header = "import pytest\nfrom ... import clock, work\n@pytest.mark.benchmark(timer=clock)\n"
    toy.write("toy/tests/speed/test_new.py", header + "def test_it(timed): timed(work, 1024)")
    toy.commit(library=LIBRARY.format(cost=3))
    toy.git("switch", "-q", "main")
    toy.enter()

    (case,) = api.compare("main", "slow", quick=True).cases

    assert case.name == "test_new.test_it"
    assert (case.before, case.after) == pytest.approx((1, 3))


def test_what_the_projects_settings_deselect_is_named_or_measured(toy):
    toy.configure(benchmark_dir="tests")
    toy.write("pytest.ini", "[pytest]\naddopts = -m 'not slow'\nmarkers = slow")
    tests = "def test_{}(benchmark): benchmark.pedantic(int)\n"
    toy.write("tests/test_a.py", f"import pytest\n{tests}@pytest.mark.slow\n{tests}".format(*"ab"))
    toy.commit(library="")
    toy.enter()

    usual = api.compare("HEAD", quick=True)
    toy.write("asvgate.toml", 'runner = "pytest-benchmark"\nrunner_args = ["-m", ""]')
    whole = api.compare("HEAD", quick=True)

    assert [len(each.cases) for each in (usual, whole)] == [1, 2]
    assert ["leave out test_a.test_b" in str(each.notices) for each in (usual, whole)] == [1, 0]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("[B(1), B(2)]", "[B(1), B(5)]", [(1, 1), (2, 5)]),
        ("[B(1), B(2)]", "[B(3), B(1), B(2)]", ["new", (1, 1), (2, 2)]),
        ("[B(1), B(2)]", "[B(3), B(1), B(5)]", ["unmeasured", (1, 1), "unmeasured"]),
    ],
    ids=["as long", "one more in front", "one more, and one changed"],
)
def test_cases_that_pytest_names_by_position_are_matched(toy, before, after, expected):
    toy.configure(benchmark_dir="tests")
    tests = """
    import pytest, toy
    @pytest.mark.benchmark(timer=toy.clock)
    @pytest.mark.parametrize("backend", toy.BACKENDS)
    def test_it(benchmark, backend): benchmark.pedantic(toy.spend, [backend.cost])
    """
    toy.write("tests/test_a.py", tests)
    library = LIBRARY.format(cost=1) + "class B:\n    def __init__(self, cost): self.cost = cost\n"
    for backends in (before, after):
        toy.commit(library=f"{library}BACKENDS = {backends}")
    toy.enter()

    result = api.compare("main~1", quick=True, allow_inconclusive=True)

    cases = sorted(result.cases, key=lambda case: case.name)
    assert [(c.before, c.after) if c.before else c.doubt or c.verdict for c in cases] == expected
    assert result.status == 3 * ("unmeasured" in expected)


def test_an_attribute_that_pytest_would_ignore_is_refused(toy):
    toy.configure(benchmark_dir="tests")
    toy.write("tests/test_a.py", "def test_it(benchmark): benchmark(int)")
    toy.commit(library="")
    outcome = toy.asvgate("compare", "HEAD", "-a", "number=3")
    assert (outcome.status, "would ignore" in outcome.stderr) == (2, True)
