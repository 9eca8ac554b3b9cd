"""Reads a whole results folder. Every file gives a result or a problem; none is ignored."""

import os
from collections.abc import Iterator
from pathlib import Path

from asvgate.model.results import Problem, Reading, ResultFile, is_same_commit
from asvgate.store.parsing import read_result

_NOT_RESULTS = ("benchmarks.json", "machine.json", "asv.conf.json")


def find_files(folder: Path, suffix: str) -> Iterator[Path | Problem]:
    """Yield the files at any depth, in a fixed order.

    Hidden files are skipped, since they belong to git, editors or macOS.
    """
    failures: list[OSError] = []
    seen = set()
    for root, folders, names in os.walk(folder, onerror=failures.append, followlinks=True):
        if (real := os.path.realpath(root)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(suffix) and not name.startswith("."):
                yield Path(root, name)
    for failure in failures:
        if not isinstance(failure, FileNotFoundError):
            yield Problem(Path(failure.filename), str(failure.strerror))


def result_files(folder: Path, commit: str = "") -> Iterator[Path | Problem]:
    """Yield the result files. With `commit`, yield only those named for its short hash."""
    for path in find_files(folder, ".json"):
        if isinstance(path, Problem) or (path.name not in _NOT_RESULTS and commit[:8] in path.name):
            yield path


def read_folder(folder: Path, commit: str = "") -> Iterator[ResultFile | Problem]:
    """Read the result files one at a time, so that memory does not grow with the history."""
    for path in result_files(folder, commit):
        if isinstance(path, Problem):
            yield path
            continue
        try:
            result = read_result(path)
        except ValueError as error:
            yield Problem(path, str(error))
        else:
            if is_same_commit(result.commit, commit):
                yield result


def read_commit(
    results_dir: Path, machine: str, commit: str
) -> tuple[dict[str, dict[str, Reading]], list[Problem]]:
    """Return a commit's readings by environment and case name, and the unreadable files."""
    environments: dict[str, dict[str, Reading]] = {}
    problems = []
    for item in read_folder(results_dir / machine, commit):
        if isinstance(item, Problem):
            problems.append(item)
            continue
        readings = environments.setdefault(item.env, {})
        for name, reading in item.readings.items():
            if name not in readings or reading.rank > readings[name].rank:
                readings[name] = reading
    return environments, problems
