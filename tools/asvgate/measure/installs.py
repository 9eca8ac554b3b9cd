"""Checks that a side runs its own commit: what was installed, and what was imported."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from asvgate.project.git import Git

_HELPERS = {"test", "tests", "testing"}
_TESTS = {"test", "tests", "conftest"}
_NO_PACKAGES = {*_TESTS, "benchmarks", "docs", "examples", "setup"}


@dataclass(frozen=True)
class Audit:
    modules: frozenset[str]
    """The names of the project's own modules."""
    stale: tuple[str, ...]
    """The installed files that come from another commit."""
    files: frozenset[str]
    """The installed files that match this commit."""
    installed: Mapping[str, Path]
    """Where each of the repository's packages and modules went."""


def audit(git: Git, commit: str, sites: Sequence[Path], project: str, subdir: str) -> Audit:
    """Compare the installed files with the commit's.

    A build may generate or rewrite files. So one that differs is stale only if git knows its
    content, or if it matches an uncommitted edit.
    """
    sources = _sources(git, commit, subdir)
    files = [(name, site / name) for name in sources for site in sites if (site / name).is_file()]
    paths = "".join(f"{path}\n" for _, path in files).encode()
    blobs = git.run("hash-object", "--no-filters", "--stdin-paths", stdin=paths).split()
    known = git.run("cat-file", "--batch-check", stdin="".join(f"{b}\n" for b in blobs).encode())
    own, stale = set(), []
    # A link, or the build, may put another of the commit's files in this one's place.
    every = functools.cache(lambda: set(_blobs(git, commit, "").values()))
    for (name, path), blob, entry in zip(files, blobs, known.splitlines(), strict=True):
        if blob in sources[name].values() or (path.stat().st_size and blob in every()):
            own.add(name)
            if name.endswith(".py"):
                _drop_older_bytecode(path)
        elif path.stat().st_size and (
            "missing" not in entry or _is_from_checkout(git, path, sources[name])
        ):
            stale.append(name)
    if stale:
        stale = sorted(set(stale) - set(files_of_dependencies(sites, project)))
    top = canonicalize_name(project).replace("-", "_")
    named = sources.keys() & {f"{top}.py", f"{top}/__init__.py"}
    code = (name.removesuffix(".py") for name in own | named if name.endswith(".py"))
    modules = (name.removesuffix("/__init__").replace("/", ".") for name in code)
    installed = {
        source.removesuffix(name) + name.partition("/")[0]: site / name.partition("/")[0]
        for (name, path), blob in zip(files, blobs, strict=True)
        for source, known_blob in sources[name].items()
        if name in named or (blob == known_blob and path.stat().st_size)
        for site in [path.parents[name.count("/")]]
    }
    return Audit(frozenset(modules), tuple(stale), frozenset(own), installed)


def built_in_place(git: Git, commit: str, project: str, subdir: str, top: Path) -> dict[str, Path]:
    """Compute `Audit.installed` for an editable install, whose files stay in the build folder."""
    names = (name.replace(".", "/") for name in packages(git, commit, project, subdir))
    paths = (Path(folder, name) for name in names for folder in ("", "src"))
    return {str(subdir / path): top / path for path in paths if (top / path).is_dir()}


def sources_of(git: Git, commit: str, subdir: str, files: Mapping[str, str]) -> dict[str, Path]:
    """Compute `Audit.installed` from `files`, which maps modules to their imported files."""
    sources, found = _sources(git, commit, subdir), {}
    for module, file in files.items():
        name, is_package = module.replace(".", "/"), Path(file).stem == "__init__"
        for source in sources.get(f"{name}/__init__.py" if is_package else f"{name}.py", ()):
            found[source.removesuffix("/__init__.py")] = (
                Path(file).parent if is_package else Path(file)
            )
    return found


def packages(git: Git, commit: str, project: str, subdir: str) -> list[str]:
    """The names under which the project may be imported, the likeliest first."""
    sources = _sources(git, commit, subdir)
    outermost = (
        name.removesuffix("/__init__.py")
        for name in sources
        if name.endswith("/__init__.py") and f"{Path(name).parents[1]}/__init__.py" not in sources
    )
    loose = (name[:-3] for name, paths in sources.items() if _is_top_module(name, paths, subdir))
    named = canonicalize_name(project)
    names = [named.replace("-", "_"), named.replace("-", "."), *outermost, *loose]
    dotted = (name.replace("/", ".") for name in names)
    return [name for name in dict.fromkeys(dotted) if _NO_PACKAGES.isdisjoint(name.split("."))]


def _is_top_module(name: str, paths: Mapping[str, str], subdir: str) -> bool:
    return "/" not in name and any(str(Path(subdir, top, name)) in paths for top in ("", "src"))


def misimported(
    git: Git, commit: str | None, own: frozenset[str], strays: Mapping[str, str]
) -> str | None:
    """Return the first file in `strays` that is the project's and differs from the commit's.

    With no commit, as for a Python that the user supplied, any such file of the project counts.
    """
    packages = {name.partition(".")[0] for name in own}
    for name, file in sorted(strays.items()):
        if not _TESTS.isdisjoint(name.split(".")):
            continue  # pytest takes these from beside the suite, even inside the package.
        path = Path(file)
        inside = path.relative_to(git.path) if path.is_relative_to(git.path) else None
        # The suite comes from the checkout, so it may import helpers from there too.
        is_helper = name.partition(".")[0] not in packages and inside is not None
        if is_helper and inside and (packages or not _HELPERS.isdisjoint(inside.parts)):
            continue
        if not (commit and inside and path.is_file()):
            return file
        if git.read(commit, str(inside)) != path.read_bytes():
            return file
    return None


def _sources(git: Git, commit: str, subdir: str) -> dict[str, dict[str, str]]:
    """Map each name that a file could be installed under to the matching paths and their blobs."""
    blobs = _blobs(git, commit, subdir)
    sources: dict[str, dict[str, str]] = {}
    for path, blob in blobs.items():
        parts = path.split("/")
        depths = range(1, len(parts))
        package = next((n for n in depths if "/".join((*parts[:n], "__init__.py")) in blobs), 0)
        # Installing may drop the folders above a package, but never the package's own.
        for start in range(package or len(parts) * path.endswith(".py")):
            sources.setdefault("/".join(parts[start:]), {})[path] = blob
    return sources


def _blobs(git: Git, commit: str, subdir: str) -> dict[str, str]:
    listing = git.run("ls-tree", "-r", "-z", "--full-tree", commit, "--", subdir or ".")
    entries = (entry.partition("\t") for entry in listing.split("\0") if entry)
    return {path: facts.split()[2] for facts, _, path in entries if "\n" not in path}


def _is_from_checkout(git: Git, installed: Path, paths: Mapping[str, str]) -> bool:
    # Only edited files count. Converted line ends, or a build in place, are not edits.
    edited = [] if git.is_bare else git.uncommitted([f":(literal){path}" for path in paths])
    copies = (git.path / path for path in edited)
    return any(copy.is_file() and copy.read_bytes() == installed.read_bytes() for copy in copies)


def files_of_dependencies(sites: Sequence[Path], project: str) -> Iterator[str]:
    """The files of other packages from an index, which may have their source in this repository."""
    for each in metadata.distributions(path=list(map(str, sites))):
        is_other = canonicalize_name(each.name or "") != canonicalize_name(project)
        if is_other and each.read_text("direct_url.json") is None:
            yield from map(str, each.files or ())


def _drop_older_bytecode(source: Path) -> None:
    """Delete the bytecode that is older than its source.

    Python checks only the source's size and its time in seconds, and two commits' files can match
    in both.
    """
    for compiled in source.parent.glob(f"__pycache__/{source.stem}.*.pyc"):
        if compiled.stat().st_ctime < source.stat().st_ctime:
            compiled.unlink()
