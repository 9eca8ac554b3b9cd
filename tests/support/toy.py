"""A real git repository with a real asv project in it, whose benchmarks report scripted values."""

import contextlib
import io
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from asvgate.cli.application import execute

SUITE = """
import toy

def track_cost(name):
    return toy.COSTS[name]

track_cost.params = {names!r}
track_cost.unit = "seconds"
track_cost.version = "1"
"""


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    json: dict | None = None

    @property
    def text(self):
        return self.stdout + self.stderr

    @property
    def verdicts(self):
        return {case["name"]: case["verdict"] for case in self.json["cases"]}


def cost(name):
    """The name of the scripted case."""
    return f"suite.track_cost({name!r})"


class Toy:
    selects = False

    def __init__(self, root: Path, monkeypatch=None):
        self._monkeypatch = monkeypatch
        self.path = root / "toy project"
        self.scratch = root
        (root / "home").mkdir(exist_ok=True)
        # asv_runner imports Pympler for `mem_` benchmarks, and it NumPy: most of a worker's start.
        (root / "without-pympler").mkdir(exist_ok=True)
        (root / "without-pympler" / "pympler.py").write_text("raise ImportError")
        hidden = ("GITHUB_", "ASVGATE_", "GIT_", "PYTEST_", "MAKE", "XDG_CACHE_HOME")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(hidden)} | {
            "HOME": str(root / "home"),
            "ASVGATE_LOCK": str(root / "lock"),
            "CUDA_VISIBLE_DEVICES": "",
            "OPENBLAS_NUM_THREADS": "1",
            "ASV_PYTHONPATH": str(root / "without-pympler"),
            **{f"GIT_{role}_NAME": "Toy" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "toy@invalid" for role in ("AUTHOR", "COMMITTER")},
        }
        self.config = {
            "version": 1,
            "project": "toy",
            "repo": ".",
            "branches": ["main"],
            "plugins": [".asvgate.plugin"],
            "environment_type": "thin",
            "thin": {"packages": ["toy"]},
            "launch_method": "forkserver",
            "env_dir": ".asv/env",
        }
        self.write(".gitignore", ".asv/\n__pycache__/\n")
        self.write("benchmarks/__init__.py", "")
        self.configure()
        self.git("init", "-q", "-b", "main")

    def enter(self):
        """Give this process the toy's folder and variables, for calls of `asvgate.api`."""
        self._monkeypatch.chdir(self.path)
        for name in os.environ.keys() - self.env.keys():
            self._monkeypatch.delenv(name)
        for name, value in self.env.items():
            self._monkeypatch.setenv(name, value)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def configure(self, **keys):
        self.config = {k: v for k, v in (self.config | keys).items() if v is not None}
        self.write("asv.conf.json", json.dumps(self.config, indent=2))

    def git(self, *arguments):
        done = self.execute("git", *arguments)
        assert done.status == 0, done.text
        return done.stdout.strip()

    def commit(self, message="Change", *, library=None, suite=None):
        """Commit everything, after replacing the package's or the suite's source if given."""
        if library is not None:
            self.write("toy/__init__.py", library)
        if suite is not None:
            self.write("benchmarks/suite.py", suite)
        self.git("add", "--all", "--", ".", ":!results", ":!html")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def commit_costs(self, message="Change", **costs):
        """Commit a version in which each named case reports exactly that many seconds."""
        suite = SUITE.format(names=list(costs))
        return self.commit(message, library=f"COSTS = {costs!r}\n", suite=suite)

    def start(self, *command, cwd=None, env=None):
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd or self.path,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def execute(self, *command, **options):
        with self.start(*command, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=300)
            finally:
                process.kill()
        return Outcome(process.returncode, stdout, stderr)

    def asv(self, *arguments, **options):
        return self.execute(sys.executable, "-m", "asv", *arguments, **options)

    def command(self, arguments):
        """Most tests are about timing, and compare commits that may differ in nothing."""
        timing = ["--all"] * (arguments[:1] in (("compare",), ("continuous",)) and not self.selects)
        return [str(each) for each in (*arguments[:1], *timing, *arguments[1:])]

    def asvgate(self, *arguments, **options):
        outcome = self.execute(sys.executable, "-m", "asvgate", *self.command(arguments), **options)
        assert "bug in asvgate" not in outcome.text, outcome.text
        return outcome

    def judge(self, *arguments, **options):
        """Run a verb with --json, and read what it wrote."""
        path = self.scratch / "verdict.json"
        outcome = self.asvgate(*arguments, "--json", path, **options)
        outcome.json = json.loads(path.read_text(), parse_constant=_refuse)
        return outcome


class QuickToy(Toy):
    """Runs the command in this process, which saves a second of imports each time."""

    def asvgate(self, *arguments, cwd=None, env=None):
        stdout, stderr = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.env | (env or {}), clear=True),
            contextlib.chdir(cwd or self.path),
            contextlib.redirect_stdout(stdout),
            contextlib.redirect_stderr(stderr),
            pytest.raises(SystemExit) as end,
        ):
            execute(self.command(arguments), is_stopping=lambda: False)
        assert "bug in asvgate" not in stderr.getvalue(), stderr.getvalue()
        return Outcome(end.value.code, stdout.getvalue(), stderr.getvalue())


class UntracedToy(QuickToy):
    """For tests of verdicts, to which explanations would only add processes."""

    def asvgate(self, verb, *arguments, **options):
        untraced = ["--no-explain"] if verb in ("compare", "continuous", "bisect") else []
        return super().asvgate(verb, *arguments, *untraced, **options)


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")
