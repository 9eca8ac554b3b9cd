"""Finds the folders that are likely to hold a benchmark suite, and the runner of each."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asvgate.model.errors import UsageError
from asvgate.model.settings import RunnerName
from asvgate.project.git import Git
from asvgate.project.survey.declarations import Declarations, is_built, name_of

_FOR_BENCHMARKS = re.compile(r"bench|asv")
_NAMED_FOR_ASV = re.compile(r"bench|asv|perf|speed|timing")
_NAMED_FOR_PYTEST = re.compile(r"test|bench|perf|speed|timing|spec|check")
_ASV_FUNCTION = re.compile(rb"(?m)^(    |\t|  )?def (time|timeraw|track|mem|peakmem)_")
_USES_PYPERF = re.compile(rb"(?m)^\s*(import|from) ([\w.]+, *)*pyperf\b")
_USES_DO_BENCH = re.compile(rb"\b(do_bench(_cudagraph)?|perf_report)\(")
_NO_PROJECT = re.compile(r"bench|docs?$|examples?$|tests?$|third|vendor")
_NAMES = ("benchmark", "codspeed_benchmark")
_MOST_BYTES = 1 << 20
_PREFERENCE = (
    RunnerName.PYPERF,
    RunnerName.CODSPEED,
    RunnerName.PYTEST,
    RunnerName.DO_BENCH,
    RunnerName.ASV,
)
"""The order of preference within a folder.

asv comes last, because a helper in another runner's suite may have a name such as `time_this`.
"""


@dataclass(frozen=True)
class Candidate:
    runner: RunnerName
    folder: Path
    files: tuple[Path, ...]
    """The files in the folder that look like benchmarks."""


def find_suites(
    root: Path, home: Path, within: Path | None, runner: RunnerName | None
) -> list[Candidate]:
    """List the possible suites of the project in `home`, the likeliest first.

    `within` and `runner` are the folder and the runner that the user named, if any.
    """

    def under(folder: Path) -> list[Candidate]:
        return [
            replace(each, runner=runner or each.runner)
            for each in _candidates(folder)
            if runner in (None, each.runner)
            or (runner and runner.is_pytest and each.runner.is_pytest)
        ]

    if within is None:
        found = under(home)
        if not found and home != root:  # It may be `benchmarks/PROJECT`, in a larger repository.
            found = [c for c in under(root) if home.name in c.folder.relative_to(root).parts]
        # A test may use the benchmark fixture indirectly, through a fixture that a plugin defines.
        usual = [home / name for name in ("tests", "test") if (home / name).is_dir()]
        pytests = [each for each in found if each.runner.is_pytest]
        if pytests and not any(each.folder.is_relative_to(f) for each in pytests for f in usual):
            found += [replace(pytests[0], folder=each, files=()) for each in usual]
    elif not within.is_dir():
        raise UsageError(f"There is no folder {within}.")
    else:
        files: dict[RunnerName, list[Path]] = {}
        for each in under(root):
            files.setdefault(each.runner, []).extend(f for f in each.files if within in f.parents)
        files = (
            files if any(files.values()) else {runner or RunnerName.ASV: [*within.rglob("*.py")]}
        )
        found = [Candidate(kind, within, tuple(files[kind])) for kind in files if files[kind]]
    if not found:
        raise UsageError(
            f"Found no benchmarks for {runner or 'asv, pytest, pyperf or do_bench'} "
            f"in {within or home}. "
            "Name them with --benchmarks DIR and --runner, or begin with benchmarks/first.py:\n"
            "  def time_sorting():\n      sorted(range(1000))"
        )
    return found


def project_of(suite: Candidate, home: Path) -> Path:
    """Return `home` if it declares a build, or else the project below it that owns the suite."""
    if is_built(home):
        return home
    around = (each for each in (suite.folder, *suite.folder.parents) if home in each.parents)
    projects = _projects(home)
    named = (each for each in projects if each.name in suite.folder.parts[len(home.parts) :])
    only = projects if len(projects) == 1 and not any(home.glob("*/__init__.py")) else []
    return next(iter((*filter(is_built, around), *named, *only)), home)


def pytest_plugin(suite: Candidate, declared: Declarations, root: Path) -> RunnerName:
    """Choose between pytest-benchmark and pytest-codspeed, whose fixtures have the same name.

    pytest-codspeed wins if the project mentions it, since it runs pytest-benchmark's tests as well
    as tests with its own mark.
    """
    names = set(map(name_of, declared.requirements))
    workflows = (each.read_bytes().lower() for each in root.glob(".github/workflows/*.y*ml"))
    if RunnerName.CODSPEED in names or any(b"codspeed" in each for each in workflows):
        return RunnerName.CODSPEED
    return RunnerName.PYTEST if RunnerName.PYTEST in names else suite.runner


def _projects(folder: Path) -> list[Path]:
    inner = (each for each in sorted(folder.iterdir()) if each.is_dir() and each.name[0] != ".")
    return [each for each in inner if not _NO_PROJECT.match(each.name) and is_built(each)]


def _candidates(folder: Path) -> list[Candidate]:
    """List one candidate per runner and top-level folder (or `benchmarks/PROJECT`), best first."""
    projects = [] if is_built(folder) else [each.name for each in _projects(folder)]
    groups: dict[Path, dict[Path, RunnerName]] = {}
    for path in python_files(folder):
        name = path.relative_to(folder)
        if runner := _runner_of(path, name):
            depth = 2 if set(name.parent.parts[1:2]) & set(projects) else 1
            groups.setdefault(folder.joinpath(*name.parent.parts[:depth]), {})[path] = runner
    ranked = []
    for top, runners in groups.items():
        if RunnerName.CODSPEED in runners.values():
            runners = {p: RunnerName.CODSPEED if r.is_pytest else r for p, r in runners.items()}
        for runner in dict.fromkeys(runners.values()):
            files = tuple(path for path in runners if runners[path] is runner)
            found = Candidate(runner, _suite_folder(runner, files, top), files)
            # Any script may have a `time_` function, so only a package is surely an asv suite.
            is_sure = runner is not RunnerName.ASV or (found.folder / "__init__.py").exists()
            if runner is RunnerName.DO_BENCH and _is_a_package(top, found.folder):
                continue  # This is library code that times kernels in order to tune them.
            if not is_sure and any(found.folder in p.parents for p in runners.keys() - set(files)):
                continue
            place = (found.folder if is_sure else top).relative_to(folder)
            is_own = bool(_FOR_BENCHMARKS.search(str(place)))
            rank = not is_own, not (is_own or is_sure), -len(runners), _PREFERENCE.index(runner)
            ranked.append((rank, found))
    return [found for _, found in sorted(ranked, key=lambda each: each[0])]


def _is_a_package(top: Path, folder: Path) -> bool:
    """Say whether the folder is a package of the project's own code, and not of benchmarks."""
    is_named = _FOR_BENCHMARKS.search(str(folder.relative_to(top.parent)))
    return not is_named and (folder / "__init__.py").exists()


def python_files(folder: Path) -> list[Path]:
    listing = Git(folder).run("ls-files", "-z", "-co", "--exclude-standard", "--", "*.py")
    names = sorted({name for name in listing.split("\0") if "site-packages/" not in name})
    paths = (folder / name for name in names if not name.startswith("."))
    return [path for path in paths if path.is_file() and path.stat().st_size <= _MOST_BYTES]


def syntax_of(path: Path) -> ast.Module:
    """Parse the file. Return an empty module if this Python cannot parse it."""
    try:
        return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _suite_folder(runner: RunnerName, files: Sequence[Path], top: Path) -> Path:
    """Return the outermost folder named for benchmarks, or else the files' common folder.

    Taking the whole folder also covers benchmarks that are added to it later.
    """
    common = Path(os.path.commonpath([file.parent for file in files]))
    above = (each for each in (*reversed(common.parents), common) if each.is_relative_to(top))
    if runner is RunnerName.ASV:
        above = (each for each in above if (each / "__init__.py").exists())
    return next((each for each in above if _FOR_BENCHMARKS.search(each.name)), common)


def _runner_of(path: Path, name: Path) -> RunnerName | None:
    text, is_test = path.read_bytes(), bool(re.match("test_|conftest", name.name))
    if not is_test and ("pyperf" in name.name or _USES_PYPERF.search(text)):
        return RunnerName.PYPERF
    if _NAMED_FOR_PYTEST.search(str(name).lower()) and b"benchmark" in text:
        module = syntax_of(path)
        # A file that does not parse may need a newer Python, so assume that it uses the fixture.
        uses = set(_uses_of_benchmark(module)) if module.body else {"fixture"}
        if uses:
            is_codspeed = b"codspeed" in text or "fixture" not in uses
            return RunnerName.CODSPEED if is_codspeed else RunnerName.PYTEST
    if not is_test and b"triton" in text and _USES_DO_BENCH.search(text):
        return RunnerName.DO_BENCH
    is_asv = _NAMED_FOR_ASV.search(str(name.parent).lower()) and _ASV_FUNCTION.search(text)
    return RunnerName.ASV if is_asv and not is_test else None


def _uses_of_benchmark(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            arguments = (each.arg for each in (*node.args.args, *node.args.kwonlyargs))
            is_pytests = _NAMED_FOR_PYTEST.match(node.name) or node.decorator_list
            if is_pytests and any(each.endswith("benchmark") for each in arguments):
                yield "fixture"
        elif isinstance(node, ast.Attribute) and node.attr in _NAMES:
            yield from ["mark"] * ast.unparse(node.value).endswith("mark")
        elif isinstance(node, ast.Call) and "fixture" in getattr(node.func, "attr", ""):
            yield from ("fixture" for each in node.args if getattr(each, "value", "") in _NAMES)
