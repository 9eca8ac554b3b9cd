"""One copy of the benchmark suite, and which of the repository's files belong to it."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from asvgate.measure.builds import Build
from asvgate.project.project import Project
from asvgate.runners.kinds import needs_the_tree

_TEST_FOLDER = re.compile(r"tests?|testing|bench\w*")
_TOP_FOLDERS = ("test", "tests", "testing", "benchmarks")
_TEST_FILES = ("test_*.py", "*_test.py", "bench*.py", "conftest.py", "test/**", "tests/**")
PYTEST_FILES = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    *("tox.ini", "setup.cfg", "pyproject.toml"),
)


@dataclass(frozen=True)
class Suite:
    checkout: Path
    """The user's folder that a side's tree stands in for."""
    folder: str
    """Within it."""
    commit: str | None
    """The commit that it belongs to, if it lives in the measured repository."""
    is_checked_out: bool = True
    """Its files are the checkout's, uncommitted edits included, and not the commit's."""

    @classmethod
    def checked_out(cls, project: Project) -> "Suite":
        path, home = project.benchmark_dir, project.folder.resolve()
        if within := project.in_repository(path):
            return cls(project.git.path, within, project.git.find("HEAD"))
        checkout = home if path.is_relative_to(home) else path
        return cls(checkout, path.relative_to(checkout).as_posix(), None)


def suite_patterns(project: Project, suite: Suite, build: Build) -> list[str]:
    """Paths and globs, from the repository's root. They never take in the code that is measured."""
    if not needs_the_tree(project):
        return [suite.folder]
    folder, packages = PurePosixPath(suite.folder), [*map(PurePosixPath, build.installed)]

    def holds_code(path: PurePosixPath) -> bool:
        return not path.parts or any(each.is_relative_to(path) for each in packages)

    def is_in_a_package(path: PurePosixPath) -> bool:
        return any(map(path.is_relative_to, packages))

    # A suite in `tests/speed` takes its helpers from `tests`.
    named = (
        each
        for each in (*reversed(folder.parents), folder)
        if _TEST_FOLDER.fullmatch(each.name) and not holds_code(each)
    )
    if outermost := next(named, None):
        own = [outermost]
    elif holds_code(folder) or is_in_a_package(folder):
        own = [folder / "**" / each for each in _TEST_FILES]
        own += [folder / each for each in project.settings.runner_files]
    else:
        own = [folder]
    above = [each / name for each in (folder, *folder.parents) for name in PYTEST_FILES]
    above += [each / "__init__.py" for each in folder.parents if not is_in_a_package(each)]
    tops = (PurePosixPath(project.config["repo_subdir"], name) for name in _TOP_FOLDERS)
    return [*map(str, (*own, *above, *(each for each in tops if not holds_code(each))))]
