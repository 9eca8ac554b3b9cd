"""Runs the examples of the manual. Those of api.md and the tutorial have tests of their own."""

import doctest
import json
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from asvgate.model.numbers import change
from asvgate.project.git import Git
from asvgate.project.releases.timeline import REPOSITORY
from tests.support.toy import Toy
from tests.support.wheels import write_wheel

ROOT = Path(__file__).parents[1]
# What differs from run to run: hashes, dates, Python's version, figures, and the number of pairs.
VARYING = r"\b[0-9a-f]{8,12}\b|py3\.\d+|[+-]?\d[\d.]*( [nµm]?s\b|%)| \d+$"
# Every call reads 5 µs, so that no verdict hangs on how quiet this host is.
SCRIPTED_SAMPLER = """
def repeated(call):
    call()
    return lambda number: number * 5e-6
"""


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page(name))


def plain(line):
    return " ".join(re.sub(VARYING, " # ", line.rstrip()).split())


def replay(toy, transcript):
    """Run a transcript's commands, and return their exit statuses.

    Each must print the lines that are shown after it, in which `...` stands for any text.
    """
    statuses = []
    for step in re.split(r"(?m)^\$ ", transcript)[1:]:
        command, *shown = step.splitlines()
        outcome = toy.execute("bash", "-c", command)
        printed = [plain(line) for line in outcome.stdout.splitlines()]
        for line in shown:
            pattern = ".*".join(map(re.escape, plain(line).split("...")))
            assert any(re.fullmatch(pattern, each) for each in printed), f"{line}\n{outcome.text}"
        statuses.append(outcome.status)
    return statuses


def copy_from_repository(toy, *folders):
    unwanted = shutil.ignore_patterns("__pycache__", ".asv")
    for folder in folders:
        shutil.copytree(ROOT / folder, toy.path / folder, ignore=unwanted, dirs_exist_ok=True)


@pytest.fixture
def toy(tmp_path):
    toy = Toy(tmp_path)
    toy.env |= {"PATH": f"{sysconfig.get_path('scripts')}:{toy.env['PATH']}", "COLUMNS": "120"}
    return toy


@pytest.fixture
def parser(toy):
    """A project whose one case takes at least 10 ms on any host."""
    toy.write("benchmarks/text.py", "import time\ndef time_parse(): time.sleep(0.01)")
    toy.commit(library="")
    return toy


@pytest.fixture
def with_fill(toy):
    """A copy of our suite, with the manual's benchmark added."""
    copy_from_repository(toy, "benchmarks")
    toy.write("benchmarks/fill.py", blocks("benchmarks.md", "python")[0])
    return toy


def test_a_budget_is_broken_and_another_is_calibrated(parser):
    (budget,) = blocks("budgets.md", "toml")
    settings = parser.write("asvgate.toml", budget)

    statuses = [replay(parser, each) for each in blocks("budgets.md", "console")]

    assert statuses == [[0, 1], [0]]
    assert settings.read_text().startswith(budget)
    assert settings.read_text().count("[[budget]]") == 2


def test_results_are_stored_and_merged(parser):
    storing, merging = blocks("results.md", "console")
    assert replay(parser, storing) == [0, 0]
    for runner in ("runner-1", "runner-2"):
        shutil.copytree(parser.path / "results", parser.path / runner)

    assert replay(parser, merging) == [0]

    stored, joined = (
        {path.name for path in (parser.path / folder).rglob("*")}
        for folder in ("results", "joined")
    )
    assert joined == stored


def test_a_packages_releases_are_measured(toy):
    """The wheels stand in for those of attrs, so that no package index is needed."""
    wheels = toy.scratch / "wheels"
    # The clock is real, so the later release is far quicker, and noise cannot make a finding.
    for version, seconds in {"25.2.0": 0, "25.3.0": 0.02, "25.4.0": 0, "26.1.0": 0}.items():
        source = f"import time\ndef make_class(name, fields): time.sleep({seconds})"
        write_wheel(wheels, "attrs", version, source)
    toy.env["ASVGATE_WHEELS"] = str(wheels)
    toy.write("mine/__init__.py", *blocks("releases.md", "python"))
    (toy.path / "asv.conf.json").unlink()

    assert replay(toy, *blocks("releases.md", "console")) == [0, 0]


def test_the_suite_measures_the_host_and_skips_the_gpu(toy):
    pytest.importorskip("cuda.bindings")
    copy_from_repository(toy, "benchmarks", "src")
    toy.configure(thin={"packages": ["src/cudaops"]})
    (toy.path / "benchmarks/_preload.py").unlink()  # These two cases have no use for torch.
    timing = toy.path / "benchmarks/_harness/timing.py"
    timing.write_text(timing.read_text() + SCRIPTED_SAMPLER)
    toy.commit()
    toy.commit()
    (transcript,) = blocks("benchmarks.md", "console")

    # A host that has a driver, with its GPU hidden, gives another reason.
    assert replay(toy, transcript.replace("driver is installed", "...")) == [0]


def sample_fill(toy, **env):
    sampling = blocks("benchmarks.md", "python")[1]
    script = f"from benchmarks.fill import Fill\n{sampling}print(seconds)"
    return toy.execute(sys.executable, "-c", script, env=env)


def test_the_new_benchmark_skips_with_no_gpu(with_fill):
    pytest.importorskip("cuda.bindings")
    assert "SkipNotImplemented: no CUDA" in sample_fill(with_fill).stderr


@pytest.mark.gpu
def test_the_new_benchmark_is_sampled(with_fill):
    del with_fill.env["CUDA_VISIBLE_DEVICES"]
    outcome = sample_fill(with_fill)
    assert outcome.status == 0, outcome.text
    assert float(outcome.stdout) > 0


def test_the_new_benchmarks_digest_is_recorded(with_fill):
    copy_from_repository(with_fill, "tests/benchmarks")

    outcome = with_fill.execute("bash", "-ec", *blocks("benchmarks.md", "sh"))

    assert outcome.status == 0, outcome.text
    recorded = json.loads((with_fill.path / "tests/benchmarks/methods.json").read_text())
    assert "fill.Fill.track_memset" in recorded


def test_the_cudaops_examples_that_need_no_gpu():
    pytest.importorskip("torch")
    pytest.importorskip("cuda.core")
    examples = doctest.DocTestParser().get_doctest(page("cudaops.md"), {}, "cudaops.md", None, 0)
    failures = []

    tally = doctest.DocTestRunner().run(examples, out=failures.append)

    assert not failures, "".join(failures)
    assert tally.attempted >= 10


@pytest.mark.gpu
def test_the_cudaops_examples_that_need_a_gpu():
    pytest.importorskip("torch")
    names = {}
    exec("\n".join(blocks("cudaops.md", "python")), names)
    assert len(names["results"]) == 64


def test_the_cuda_core_page_agrees_with_the_results_and_the_site(toy):
    copy_from_repository(toy, "benchmarks", "releases/cuda-core")
    folder = toy.path / "releases/cuda-core"
    assert replay(toy, *blocks("cuda-core.md", "console")) == [1]
    report = toy.judge("check", cwd=folder).json
    history, text = Git(folder / REPOSITORY), page("cuda-core.md")

    count = len(report["groups"])
    assert f"## The {count} open regressions" in text
    assert re.findall(r"(?m)^\| (\d+) \|", text) == [str(n + 1) for n in range(count)]
    site = (ROOT / "html/releases/cuda-core/index.html").read_text(encoding="utf-8")
    assert f"{count} open regressions" in site
    in_pairs = [
        (history.run("describe", "--tags", each["bad"]), change(each["ratio"]))
        for each in report["regressions"] + report["fixed"]
        if each["confirmed"]
    ]
    rows = re.findall(r"\| (\d\.\d+\.\d+) \| [^|\n]+ \| (\+[\d.]+%|[\d.]+x) \|", text)
    assert sorted(rows) == sorted(in_pairs)
