"""Footprints are kept between runs, and recorded again when they may be stale."""

import textwrap

from tests.support.selection import edit, reached, start


def test_a_case_that_skips_is_recorded_again_only_once_both_commits_are_others(toy):
    log = toy.scratch / "log"
    suite = f"""
    import toy
    from asv_runner.benchmarks.mark import SkipNotImplemented
    def track_works(): return toy.a()
    def track_skips(): open({str(log)!r}, "a").write("."); raise SkipNotImplemented
    """
    library = "def a(): return 1\ndef b(): return 1"
    base = start(toy, {"toy/__init__.py": library, "benchmarks/suite.py": textwrap.dedent(suite)})
    edit(toy, base, "toy/__init__.py", "b(): return 1", "b(): return 2")
    assert (reached(base)[0], reached(base)[0], log.read_text()) == ({"skips"}, {"skips"}, ".")

    edit(toy, base, "toy/__init__.py", "b(): return 1", "b(): return 3")
    assert (reached(base)[0], log.read_text()) == ({"skips"}, "..")


def test_the_cache_saves_recording_and_a_stale_or_damaged_one_costs_no_case(toy):
    log = toy.scratch / "log"
    library = "import os\ndef a(): return 1\ndef b(): return 1\ndef work(): return a()"
    suite = f"import toy\ndef track_it(): open({str(log)!r}, 'a').write('.'); return toy.work()"
    first = start(toy, {"toy/__init__.py": library, "benchmarks/suite.py": suite})

    def reaches_b(base):
        edit(toy, base, "toy/__init__.py", "b(): return 1", "b(): return 3")
        return reached(base)[1]

    assert (reaches_b(first), reaches_b(first), log.read_text()) == (False, False, ".")
    calls_b = edit(toy, first, "toy/__init__.py", "return a()", "return b()")
    assert reaches_b(calls_b)

    asks = edit(
        toy, first, "toy/__init__.py", "return a()", "return b() if os.getenv('B') else a()"
    )
    assert not reaches_b(asks)
    toy.env["B"] = "1"
    toy.enter()
    assert reaches_b(asks)

    (cache,) = (toy.path / ".asv/env/footprints").iterdir()
    for damaged in (cache.read_bytes()[:-9], b"", b"\x1f\x8b" + bytes(99)):
        cache.write_bytes(damaged)
        assert reaches_b(asks)


def test_footprints_do_not_outlive_a_new_conftest(toy):
    toy.git("clean", "-qfd", "benchmarks")
    toy.configure(benchmark_dir="tests")
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    files = {
        "asvgate.toml": 'runner = "pytest-benchmark"',
        "toy/__init__.py": "def a(): return 1\ndef b(): return 2\nwork = a",
        "tests/test_a.py": "import toy\ndef test_it(benchmark): benchmark.pedantic(toy.work)",
    }
    first, found = start(toy, files), []
    for base in (
        first,
        edit(toy, first, "tests/conftest.py", None, "import toy\ntoy.work = toy.b"),
    ):
        edit(toy, base, "toy/__init__.py", "2", "3")
        found.append(reached(base)[0])
    assert found == [set(), {"it"}]


def test_what_a_case_writes_is_removed_before_the_next_is_recorded(toy):
    log = toy.scratch / "log"
    suite = f"""
    import os, pathlib, toy
    class Suite:
        params = list(range(6))
        def track_it(self, number):
            pathlib.Path("data").touch()
            kept = list(pathlib.Path.cwd().parent.glob("*/data"))
            with open({str(log)!r}, "a") as file: print(len(kept), file=file)
            return toy.a()
    """
    library = "def a(): return 1\ndef b(): return 1"
    files = {"toy/__init__.py": library, "benchmarks/suite.py": textwrap.dedent(suite)}
    base = start(toy, files | {"asvgate.toml": "workers = 1"})
    edit(toy, base, "toy/__init__.py", "b(): return 1", "b(): return 2")
    assert reached(base)[0] == set()
    assert log.read_text().split() == ["1"] * 6
