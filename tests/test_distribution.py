"""The wheel, the boundaries between its three parts, and `make run` away from a full clone."""

import ast
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.toy import Toy
from tests.support.wheels import repack_installed, write_wheel

ROOT = Path(__file__).parents[1]


def imported_under(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.partition(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield path, node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("src/cudaops", {"asvgate", "benchmarks"}),
        ("benchmarks", {"asvgate", "benchmarks"}),
        ("tools/asvgate", {"cudaops", "benchmarks", "torch", "cuda"}),
    ],
)
def test_the_three_parts_keep_apart(folder, forbidden):
    assert [each for each in imported_under(folder) if each[1] in forbidden] == []


def test_asv_is_imported_in_one_package_and_by_its_runner_alone():
    users = {path for path, name in imported_under("tools") if name in ("asv", "asv_runner")}
    assert {path.name for path in users if path.parent.name != "asv_api"} == {"asv_suite.py"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A virtual environment that holds the built wheel, and no torch."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    venv.create(folder)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    shutil.unpack_archive(next(folder.glob("*.whl")), site, "zip")
    # The dependencies come from this environment, less the project and the heavy stack.
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        left_out = ("asvgate", "torch", "triton", "cuda", "nvidia", "__pycache__")
        if not any(word in path.name for word in left_out):
            (site / path.name).symlink_to(path)
    (folder / "bin/asvgate").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m asvgate "$@"\n')
    (folder / "bin/asvgate").chmod(0o755)
    return folder


@pytest.mark.lengthy
def test_the_tutorial_goes_as_it_is_written(installed, tmp_path):
    def plain(text):
        """Without hashes, measured figures, and the padding of columns."""
        varying = r"(?m)\b[0-9a-f]{8}\b|[+-]?[\d.]+( [nµm]s|%|x)| \d+$"
        return re.sub(r" +", " ", re.sub(varying, "#", text))

    toy = Toy(tmp_path)
    needed = ["asv-runner", "pympler", "build", "wheel", "hatchling", "pytest-benchmark"]
    toy.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Or pip would compile itself each time.
    toy.env |= {
        "PATH": f"{installed}/bin:{toy.env['PATH']}",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(repack_installed(tmp_path / "wheels", needed)),
        "PIP_COMPILE": "0",
        "PIP_NO_BUILD_ISOLATION": "0",  # Which switches it off.
    }
    page = (ROOT / "docs/tutorial.md").read_text()
    steps = re.findall(r"(?s)```sh\n(.*?)```\s+```text\n(.*?)```", page)
    assert len(steps) == page.count("```sh") == 3

    for (commands, shown), status, folder in zip(
        steps, (0, 1, 0), (".", "words", "words"), strict=True
    ):
        outcome = toy.execute("bash", "-ec", commands, cwd=tmp_path / folder)
        assert outcome.status == status, outcome.text
        assert "Uncommitted" not in outcome.stdout
        # How these two are worded depends on the times.
        for line in re.sub(r".*(Each call now|Going by those).*\n", "", shown).splitlines():
            assert plain(line) in plain(outcome.stdout), outcome.stdout
        if folder == ".":
            # The clock is real here, and no step may hang on how quiet this host is.
            loosen = "sed -i s/0.05/0.2/ asvgate.toml && git commit -qa --amend --no-edit"
            assert toy.execute("bash", "-c", loosen, cwd=tmp_path / "words").status == 0


def test_the_wheel_runs_its_bundled_suite_anywhere(installed, tmp_path):
    write_wheel(tmp_path / "wheels", "gadget", "1.0", "")
    (tmp_path / "elsewhere").mkdir()

    bundled = Toy(tmp_path).execute(
        *[installed / "bin/asvgate", "releases", "gadget", "-b", "lanes.Host.track_plan"],
        *["--rounds", "1"],
        cwd=tmp_path / "elsewhere",
        env={"ASVGATE_WHEELS": str(tmp_path / "wheels")},
    )

    assert (bundled.status, "Recorded 1 value" in bundled.stdout) == (0, True), bundled.text
    assert "asvgate[cuda]" in bundled.stderr
    config = json.loads((tmp_path / "elsewhere/releases/gadget/asv.conf.json").read_text())
    assert Path(config["benchmark_dir"]).relative_to(installed).name == "asvgate_suite"


@pytest.mark.parametrize(
    "source", ["shallow clone", pytest.param("archive", marks=pytest.mark.lengthy)]
)
def test_make_run_measures_checks_and_publishes(tmp_path, source):
    toy = Toy(tmp_path)
    toy.configure(thin={"packages": ["src/toy"]}, html_dir="html/asv")
    for name in ("Makefile", "pyproject.toml", "constraints.txt", "pins.txt"):
        shutil.copy(ROOT / name, toy.path)
    toy.write("asvgate.toml", "")
    toy.write("src/toy/__init__.py", "COSTS = {'a': 1.0}")
    toy.commit_costs(a=1.0)
    toy.git("switch", "-qc", "other")
    toy.commit()
    copy = tmp_path / "copy"
    toy.git("clone", "-q", "--depth=1", toy.path.as_uri(), copy)
    if source == "archive":
        shutil.rmtree(copy / ".git")

    tools = sysconfig.get_path("scripts")
    outcome = toy.execute("make", "--assume-old=install", "run", f"BIN={tools}", cwd=copy)

    assert outcome.status == 0, outcome.text
    (page,) = copy.glob("**/html/index.html")
    measured, verdict, site = outcome.stdout.splitlines()[-3:]
    assert measured.startswith("Recorded 1 value for 1 commit")
    assert verdict.startswith("No open regression")
    assert str(page) in site
    assert any("track_cost" in path.read_text() for path in page.parent.glob("**/*.html"))
