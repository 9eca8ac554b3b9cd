"""Each side runs in a copy of the project, so that all it reaches by path is its own commit's.

A tree holds, from the bottom layer up: the commit's files; links to what was built from them; the
suite under test; and the checkout's untracked files. It lies in the session's scratch folder.
"""

import itertools
import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from asvgate.measure.builds import Build
from asvgate.measure.mirror import Mirror
from asvgate.measure.suite import Suite, suite_patterns
from asvgate.project.compiler_caches import with_unquoted_cache
from asvgate.project.project import Project
from asvgate.runners.kinds import is_measured_code
from asvgate.runners.protocol import Place

_POINTING_AT_THE_CHECKOUT = ("ASV_CONF_DIR", "PYTHONPATH", "PWD")
_CACHES = {".git", ".asv", ".tox", ".nox", "__pycache__", ".pytest_cache", ".mypy_cache"}
_CODE = (".py", ".pyc", ".so", ".dylib")
_MOST_FILES = 5_000
"""An untracked folder with more goes to the mirror as a whole."""
_LARGEST_COPY, _MOST_COPIED = 16 << 20, 256 << 20


@dataclass(frozen=True)
class Workspace:
    place: Place
    variables: Mapping[str, str]


class Trees:
    """Workers that are alive at once have different slots, and so different trees."""

    def __init__(self, project: Project, scratch: Path) -> None:
        self._project, self._scratch, self._home = project, scratch, scratch / "trees"
        self._templates: dict[tuple[Build, Suite], Path] = {}
        self._outputs = {project.env_dir, project.results_dir, project.html_dir, scratch}

    def original(self, build: Build, suite: Suite) -> Path:
        """The tree of which each slot gets a copy. Nothing runs in it."""
        # All paths have one length, since even that can move a timing.
        if (template := self._templates.get((build, suite))) is None:
            template = self._home / f"{len(self._templates):02}"
            self._assemble(build, suite, template / suite.checkout.name)
            self._templates[build, suite] = template
        return template / suite.checkout.name

    def workspace(self, build: Build, suite: Suite, slot: int) -> Workspace:
        template = self.original(build, suite).parent
        folder = template.with_name(f"{template.name}-{slot}")
        tree, temporary = folder / suite.checkout.name, folder.with_suffix(".tmp")
        if not folder.exists():
            shutil.copytree(template, folder, symlinks=True, copy_function=_copy_or_link)
            temporary.mkdir()
        variables = with_unquoted_cache(build.interpreter.variables, folder.with_suffix(".cache"))
        variables["TMPDIR"] = str(temporary)
        for name in variables.keys() & _POINTING_AT_THE_CHECKOUT:
            paths = variables[name].split(os.pathsep)
            variables[name] = os.pathsep.join(_moved(each, suite.checkout, tree) for each in paths)
        return Workspace(Place(str(tree), str(tree / suite.folder), str(temporary)), variables)

    def clear(self) -> None:
        if self._templates:
            # What a benchmark has made undeletable must not end up in a later commit's tree.
            old = self._home.rename(self._scratch / os.urandom(8).hex())
            shutil.rmtree(old, ignore_errors=True)
        self._templates.clear()

    def _assemble(self, build: Build, suite: Suite, tree: Path) -> None:
        git = self._project.git
        tree.mkdir(parents=True)
        if git.path.is_relative_to(suite.checkout) and not git.is_bare:
            self._lay_commit(build, tree / git.path.relative_to(suite.checkout))
        if suite.commit is None:
            copier = _Copier(suite.checkout, tree, {*self._outputs, git.path}, self._mirror)
            copier.add_suite([suite.checkout / suite.folder])
            copier.add_data(suite.checkout.iterdir())
            return
        if suite.is_checked_out or suite.commit != build.commit:
            self._lay_suite(build, suite, suite.commit, tree)
        packages = [git.path / name for name in build.installed]
        data = (path for path in self._untracked if not any(map(path.is_relative_to, packages)))
        _Copier(git.path, tree, self._outputs, self._mirror, build.installed).add_data(data)

    def _lay_commit(self, build: Build, top: Path) -> None:
        git = self._project.git
        git.export(build.commit, "", top, needs_submodules=False)
        for name, built in build.installed.items():
            if build.settings is None:  # Someone else built it, perhaps from other source.
                _remove(top / name, top)
            _link_over(built, top / name)
        # Suites ask git for their root, and for the commit.
        (top / ".git/refs").mkdir(parents=True)
        (top / ".git/objects/info").mkdir(parents=True)
        (top / ".git/objects/info/alternates").write_bytes(os.fsencode(self._objects))
        (top / ".git/HEAD").write_text(f"{build.commit}\n")

    def _lay_suite(self, build: Build, suite: Suite, commit: str, tree: Path) -> None:
        """In place of the build's own copy, except for files that hold what is measured."""
        git = self._project.git
        source = suite.checkout if suite.is_checked_out else self._scratch / commit
        if not source.exists():
            git.export(commit, "", source, needs_submodules=False)
        patterns = suite_patterns(self._project, suite, build)
        replaced = git.expand(patterns, build.commit)
        files = (path for name in replaced for path in (tree / name, *(tree / name).rglob("*.py")))
        kept = {path: path.read_bytes() for path in files if is_measured_code(self._project, path)}
        for name in replaced:
            _remove(tree / name, tree)
        names = git.expand(patterns, None if suite.is_checked_out else commit)
        _Copier(source, tree, self._outputs, self._mirror).add_suite(
            source / name for name in names
        )
        for path, content in kept.items():
            if path.is_file() and _is_inside(path, tree):
                path.unlink()
                path.write_bytes(content)

    @cached_property
    def _mirror(self) -> Mirror:
        return Mirror(self._scratch)

    @cached_property
    def _untracked(self) -> list[Path]:
        return [self._project.git.path / name for name in self._project.git.untracked()]

    @cached_property
    def _objects(self) -> Path:
        return self._project.git.objects


def path_in_tree(path: Path, scratch: Path) -> Path | None:
    """From the root of whichever side's tree holds it."""
    parts = path.relative_to(scratch).parts if path.is_relative_to(scratch / "trees") else ()
    return Path(*parts[3:]) if parts[3:] else None


class _Copier:
    """Brings files to a tree, unless it has some of that name."""

    def __init__(
        self,
        source: Path,
        tree: Path,
        left_out: set[Path],
        mirror: Mirror,
        packages: Iterable[str] = (),
    ) -> None:
        self._packages = {Path(name).name for name in packages}
        self._source, self._tree, self._left_out = source, tree, {*left_out, mirror.root}
        self._mirror, self._copied = mirror, 0

    def add_suite(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self._add(path, is_suite=True)

    def add_data(self, paths: Iterable[Path]) -> None:
        for path in filter(self._is_wanted, paths):
            is_bulky = any(itertools.islice(path.rglob("*"), _MOST_FILES, None))
            self._add(path, is_suite=False, as_link=is_bulky)

    def _add(self, path: Path, is_suite: bool, as_link: bool = False) -> None:
        target = self._tree / path.relative_to(self._source)
        if not self._is_wanted(path) or not _is_inside(target, self._tree):
            return
        is_folder = path.is_dir() and not path.is_symlink()
        if os.path.lexists(target) and not (is_folder and target.is_dir()):
            return
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink():
                target.symlink_to(_moved(str(path.resolve()), self._source, self._tree, target))
            elif is_folder and (target.exists() or not as_link):
                target.mkdir(exist_ok=True)
                for each in path.iterdir():
                    self._add(each, is_suite, as_link)
            elif path.is_file() and not as_link and self._takes_a_copy(path, is_suite):
                shutil.copy2(path, target)
            elif copy := self._mirror.copy_of(path, self._source, self._is_wanted):
                target.symlink_to(copy)
        except (PermissionError, FileNotFoundError, FileExistsError, NotADirectoryError):
            pass  # It is not ours to read, has just gone, or lies below a file of this commit.

    def _is_wanted(self, path: Path) -> bool:
        if path.name in _CACHES or path in self._left_out or not os.path.lexists(path):
            return False
        return not any(os.path.lexists(path / each) for each in ("pyvenv.cfg", "conda-meta"))

    def _takes_a_copy(self, file: Path, is_suite: bool) -> bool:
        if file.suffix in _CODE:
            # As a link, the checkout's own build of the project is known to the check of imports.
            return is_suite or self._packages.isdisjoint(file.relative_to(self._source).parts)
        size = file.stat().st_size
        fits = size <= min(_LARGEST_COPY, _MOST_COPIED - self._copied)
        self._copied += size * fits
        return fits


def _copy_or_link(source: str, target: str) -> None:
    """A benchmark may update a data file in place, which must not show in another slot."""
    is_shared = source.endswith(_CODE) or Path(source).stat().st_size > _LARGEST_COPY
    os.link(source, target) if is_shared else shutil.copy2(source, target)


def _link_over(built: Path, target: Path) -> None:
    """File by file, so that a suite inside the package can be laid beside them."""
    if target.is_symlink() or target.is_file():
        target.unlink()
    if built.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        for each in built.iterdir():
            _link_over(each, target / each.name)
    elif not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.symlink_to(built)


def _remove(path: Path, tree: Path) -> None:
    if not _is_inside(path, tree):
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def _is_inside(path: Path, tree: Path) -> bool:
    """A commit may hold a link that leads anywhere, and nothing may be changed through it."""
    return path == tree or path.parent.resolve().is_relative_to(tree)


def _moved(path: str, source: Path, tree: Path, link: Path | None = None) -> str:
    """The path's counterpart in the tree, if it is in the source; relative, for a `link` there."""
    real = Path(path).resolve()
    if not Path(path).is_absolute() or not real.is_relative_to(source):
        return path
    moved = tree / real.relative_to(source)
    if link:
        return os.path.relpath(moved, link.parent)
    return str(moved) if moved.exists() else path
