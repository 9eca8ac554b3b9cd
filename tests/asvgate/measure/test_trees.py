"""Each side runs in a tree of its own. BASE's package has COST = 1, and HEAD's 3."""

import os
import shutil

import pytest

from asvgate import api

HEADER = """
import os, pathlib, subprocess, sys, tempfile, pytest
def report(benchmark, value):
    "Has the benchmark read this value."
    benchmark.pedantic(lambda: NOW.append(NOW[-1] + value))
NOW = [0]
pytestmark = pytest.mark.benchmark(timer=lambda: NOW[-1])
"""


@pytest.fixture
def pytest_toy(toy):
    toy.git("clean", "-qfd", "benchmarks")
    toy.configure(benchmark_dir="tests")
    toy.write("asvgate.toml", 'runner = "pytest-benchmark"\nworkers = 4')
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    return toy


def commit_both(toy, files, *changing):
    """Each of the `changing` files holds its commit's COST."""
    for name, text in files.items():
        toy.write(name, text)
    for cost in (1, 3):
        for name in changing or ["toy/__init__.py"]:
            toy.write(name, f"COST = {cost}")
        toy.commit()


def values(toy, **options):
    toy.enter()
    result = api.compare("main~1", quick=True, **options)
    return {case.name.rpartition(".")[2]: (case.before, case.after) for case in result.cases}


def test_what_is_imported_by_path_is_the_sides_own(pytest_toy):
    pytest_toy.configure(thin={"packages": ["src/toy"]})
    tests = """
def test_through_src(benchmark):
    import src.toy, toy
    assert os.path.samefile(src.toy.__file__, toy.__file__)
    report(benchmark, src.toy.COST)

def test_never_built(benchmark):
    import loose
    report(benchmark, loose.COST)

def test_in_a_child(benchmark):
    program = [sys.executable, "-c", "import loose; print(loose.COST)"]
    report(benchmark, int(subprocess.check_output(program)))

def test_from_gits_root(benchmark):
    root = subprocess.check_output(["git", "rev-parse", "--show-toplevel"], text=True).strip()
    report(benchmark, int(pathlib.Path(root, "loose.py").read_text()[-1]))
"""
    files = {"conftest.py": "", "tests/test_a.py": HEADER + tests}
    commit_both(pytest_toy, files, "src/toy/__init__.py", "loose.py")
    assert list(values(pytest_toy).values()) == [(1, 3)] * 4


def test_what_a_case_writes_is_its_own_and_stays_out_of_the_checkout(pytest_toy):
    tests = """
import time, toy

@pytest.fixture(params=["relative", "beside", "temporary"])
def saved(request):
    folders = {"relative": ".", "beside": os.path.dirname(__file__)}
    path = pathlib.Path(folders.get(request.param) or tempfile.gettempdir(), "data")
    with path.open("x") as file:
        file.write("x" * toy.COST)
    time.sleep(0.05)
    yield path
    path.rename(path.with_name("left"))

def test_load(benchmark, saved): report(benchmark, len(saved.read_text()))
"""
    commit_both(pytest_toy, {"tests/test_a.py": HEADER + tests})
    pytest_toy.enter()

    cases = api.compare("main~1", quick=True).cases

    assert [(case.before, case.after, case.note) for case in cases] == [(1, 3, "")] * 3
    assert pytest_toy.git("status", "--porcelain", "--ignored") == "!! .asv/"


def test_untracked_data_is_readable_and_rewriting_it_spares_the_checkout(toy):
    suite = """
    import pathlib, toy
    ROOT = pathlib.Path(__file__).parents[1]
    def track_data():
        size = len((ROOT / "data/rows").read_text()) + len((ROOT / "benchmarks/link").read_text())
        (ROOT / "data/rows").write_text("")
        (ROOT / "data/made.py").write_text("")
        return size * toy.COST
    def track_environments(): return 1 + (ROOT / "venv").exists()
    """
    toy.write(".gitignore", ".asv/\ndata/\nvenv/")
    (toy.path / "benchmarks/link").symlink_to("../data/rows")
    commit_both(
        toy,
        {
            "benchmarks/suite.py": suite,
            "data/rows": "12345",
            "data/made.py": "1",
            "venv/pyvenv.cfg": "",
        },
    )

    assert values(toy) == {"track_data": (10, 30), "track_environments": (1, 1)}
    assert (toy.path / "data/rows").read_text() == "12345"
    assert (toy.path / "data/made.py").read_text() == "1"


def test_the_sides_have_their_own_compiler_caches_and_paths_of_one_length(toy):
    suite = """
    import os, pathlib, tempfile, toy
    def track_cached():
        cache = pathlib.Path(os.environ["TRITON_CACHE_DIR"], "kernel")
        cache.exists() or cache.write_text(str(toy.COST))
        return int(cache.read_text())
    def track_lengths(): return len(__file__ + toy.__file__ + tempfile.gettempdir())
    """
    toy.env["TRITON_CACHE_DIR"] = str(toy.scratch)
    commit_both(toy, {"benchmarks/suite.py": suite})
    found = values(toy)
    assert (found["track_cached"], len(set(found["track_lengths"]))) == ((1, 3), 1)


def test_a_suite_among_the_code_is_laid_over_it_file_by_file(pytest_toy):
    pytest_toy.configure(benchmark_dir=".")
    commit_both(pytest_toy, {}, "toy/__init__.py", "loose.py")
    tests = "import loose, toy\ndef test_it(benchmark): report(benchmark, loose.COST * toy.COST)"
    pytest_toy.write("test_a.py", HEADER + tests)
    assert values(pytest_toy) == {"test_it": (1, 9)}


def test_nothing_is_changed_through_a_link_that_an_old_commit_holds(pytest_toy):
    kept = pytest_toy.write(pytest_toy.scratch / "elsewhere/speed/kept", "mine")
    (pytest_toy.path / "checks").symlink_to(kept.parents[1])
    pytest_toy.commit(library="")
    (pytest_toy.path / "checks").unlink()
    pytest_toy.configure(benchmark_dir="checks/speed")
    pytest_toy.write(
        "checks/speed/test_a.py", HEADER + "def test_it(benchmark): report(benchmark, 1)"
    )
    pytest_toy.commit()

    assert values(pytest_toy)["test_it"][1] == 1
    assert list(kept.parent.iterdir()) == [kept]


def test_base_runs_its_own_conftest_where_heads_needs_new_code(pytest_toy):
    conftest = "import pytest, toy\n@pytest.fixture(autouse=True)\ndef clean(): {}"
    tests = HEADER + "import toy\ndef test_it(benchmark): report(benchmark, toy.COST)"
    pytest_toy.configure(benchmark_dir="tests/speed")
    pytest_toy.write("tests/speed/test_a.py", tests)
    for library, line in (("COST = 1", "pass"), ("COST = 3\ndef reset(): pass", "toy.reset()")):
        pytest_toy.write("conftest.py", conftest.format(line))
        pytest_toy.commit(library=library)
    pytest_toy.enter()

    result = api.compare("main~1", quick=True)

    assert [(case.before, case.after) for case in result.cases] == [(1, 3)]
    assert "BASE cannot run the present copy of test_a.test_it" in result.notices[0]


@pytest.mark.parametrize("name", ["large", "many/link", "build/toy/made.py"])
def test_data_too_bulky_for_each_tree_is_not_written_through_to_the_checkout(toy, name):
    suite = f"""
    import pathlib, toy
    def track_first_byte():
        with pathlib.Path(__file__).parents[1].joinpath({name!r}).open("r+") as file:
            first = file.read(1)
            file.seek(1), file.write("changed")
        return int(first)
    """
    toy.write(".gitignore", ".asv/\nlarge\nmany/\nbuild/")
    commit_both(toy, {"benchmarks/suite.py": suite})
    if name.startswith("many"):
        for number in range(5001):
            toy.write(f"many/{number}", "")
        (toy.path / "many/link").symlink_to(toy.path / "many/0")

    for digit in (1, 2):
        content = str(digit) * (17 << 20 if name == "large" else 1)
        data = toy.write(name, content)
        assert values(toy) == {"track_first_byte": (digit, digit)}
        is_intact = data.read_text() == content
        assert is_intact


def test_bulky_data_is_copied_once_and_its_copy_goes_when_it_does(toy):
    suite = """
    import pathlib
    def track_copied_at():
        path = pathlib.Path(__file__).parents[1] / "large"
        return path.stat().st_ctime if path.exists() else 1
    """
    toy.write(".gitignore", ".asv/\nlarge")
    commit_both(toy, {"benchmarks/suite.py": suite, "large": "1" * (17 << 20)})
    cache = toy.scratch / "home/.cache/asvgate"

    assert values(toy) == values(toy)
    assert len(list(cache.rglob("large"))) == 1

    (toy.path / "large").unlink()
    assert values(toy) == {"track_copied_at": (1, 1)}
    assert not list(cache.rglob("large"))


def test_data_that_would_fill_the_disk_is_left_out_and_named(toy):
    suite = """
    import pathlib
    def track_there(): return 1 + (pathlib.Path(__file__).parents[1] / "huge").exists()
    """
    toy.write(".gitignore", ".asv/\nhuge")
    commit_both(toy, {"benchmarks/suite.py": suite, "huge": ""})
    os.truncate(toy.path / "huge", shutil.disk_usage(toy.path).free)  # It has no blocks.

    outcome = toy.judge("compare", "main~1", "--quick")

    assert outcome.json["cases"][0]["after"] == 1
    assert "will not find huge" in outcome.text
