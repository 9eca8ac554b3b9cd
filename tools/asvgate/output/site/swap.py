"""Replaces the old site with a new one, and touches no file that asvgate did not write.

The site is built in a draft folder and moved in by renames. A manifest lists the files that
asvgate wrote. A file is listed before it arrives and until it has gone, so even after a killed
publish the next one can tell its own files from the user's.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from asvgate.model.errors import UsageError
from asvgate.output.site.explorer import scripts
from asvgate.project.asv_api.publish import graph_files
from asvgate.project.locking import acquire

EXPLORER = "asv"
MANIFEST = "asvgate-files.txt"
_FRONT = "index.html"
_DRAFT = ".asvgate-draft"


@dataclass(frozen=True)
class SiteDraft:
    site: Path
    scratch: Path


@dataclass(frozen=True)
class _Part:
    """Our pages, or the explorer. Each has its own manifest, as only the pages are committed."""

    draft: Path
    target: Path
    old: set[str]
    """The names in `target` that are ours. After a kill, some have no file."""
    new: set[str]


@contextmanager
def drafting(target: Path) -> Iterator[SiteDraft]:
    """What the block builds replaces the site in `target`, unless the block fails."""
    target.mkdir(parents=True, exist_ok=True)
    # Inside the target, so that the renames stay on one file system.
    work = target / _DRAFT
    with _alone_in(target):
        shutil.rmtree(work, ignore_errors=True)  # A killed run leaves one.
        try:
            draft = SiteDraft(work / "site", work / "scratch")
            draft.site.mkdir(parents=True)
            (work / ".gitignore").write_text("*\n")
            yield draft
            _swap(_plan(draft.site, target), work / "old")
        finally:
            shutil.rmtree(work, ignore_errors=True)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    # The folder itself is locked, since a lock file would be published.
    handle = os.open(folder, os.O_RDONLY)
    try:
        acquire(handle, f"Waiting for another publish into {folder}")
        yield
    finally:
        os.close(handle)


def _plan(draft: Path, target: Path) -> list[_Part]:
    """Work out which files to replace. A draft without an explorer leaves the old one in place."""
    pages = {name for name in _files_in(draft) if not name.startswith(f"{EXPLORER}/")}
    # Plain asv may have published here. Our front page takes the place of its own.
    old = _listed(target) | ({_FRONT} if _is_explorer(target) else set())
    parts = [_Part(draft, target, old, pages)]
    built, explorer = draft / EXPLORER, target / EXPLORER
    if files := _files_in(built):
        old = _listed(explorer) | _unlisted(explorer, files)
        parts.insert(0, _Part(built, explorer, old, files))
    for part in parts:
        _refuse_to_overwrite(part)
    return parts


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _listed(folder: Path) -> set[str]:
    path = folder / MANIFEST
    text = path.read_text("utf-8", "surrogateescape") if path.is_file() else ""
    return _inside(folder, text.split("\n"))


def _unlisted(explorer: Path, drafted: set[str]) -> set[str]:
    """The files of an explorer without a manifest, as plain `asv publish` writes it."""
    if (explorer / MANIFEST).exists() or not _is_explorer(explorer):
        return set()
    from_asv = [name for name in drafted if not name.startswith(f"{scripts.FOLDER}/")]
    return _inside(explorer, [*from_asv, *graph_files(explorer), *scripts.bundled(explorer)])


def _is_explorer(folder: Path) -> bool:
    return (folder / "asv.js").is_file() and (folder / _FRONT).is_file()


def _inside(folder: Path, names: Iterable[str]) -> set[str]:
    """Only the names of files inside `folder`, so that a damaged list can delete nothing else."""
    root = folder.resolve()
    places = {name: (root / name).resolve() for name in names if "\0" not in name}
    return {name for name, at in places.items() if root in at.parents and not at.is_dir()}


def _refuse_to_overwrite(part: _Part) -> None:
    for name in sorted(part.new - part.old):
        if os.path.lexists(part.target / name):
            raise UsageError(
                f"{part.target / name} is in the way, and asvgate did not write it. "
                "Move it, or publish elsewhere with -o."
            )


@dataclass(frozen=True)
class _Manifest:
    """What a manifest says before, during and after the swap. Each comes in by one rename."""

    path: Path
    versions: Path

    @classmethod
    def draft(cls, part: _Part, versions: Path) -> "_Manifest":
        versions.mkdir()
        if (before := _bytes(part.target / MANIFEST)) is not None:
            (versions / "before").write_bytes(before)
        for moment, names in (("during", part.old | part.new), ("after", part.new)):
            text = "".join(f"{name}\n" for name in sorted(names))
            (versions / moment).write_text(text, "utf-8", "surrogateescape")
        return cls(part.target / MANIFEST, versions)

    def install(self, moment: Literal["before", "during", "after"]) -> None:
        version = self.versions / moment
        if _bytes(version) == _bytes(self.path):
            return
        if version.exists():
            self.path.parent.mkdir(exist_ok=True)
            version.replace(self.path)
        else:
            self.path.unlink()


def _swap(parts: list[_Part], attic: Path) -> None:
    attic.mkdir()
    # All that needs room on the disk comes first. Only renames follow.
    manifests = [_Manifest.draft(part, attic / f"manifest-{at}") for at, part in enumerate(parts)]
    done: list[tuple[Path, Path]] = []

    def move(source: Path, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)
        done.append((source, destination))

    try:
        for part, manifest in zip(parts, manifests, strict=True):
            manifest.install("during")
            for name in _differing(part):
                if os.path.lexists(part.target / name):
                    move(part.target / name, attic / str(len(done)))
                if name in part.new:
                    move(part.draft / name, part.target / name)
    except BaseException:
        for source, destination in reversed(done):
            destination.rename(source)
        for manifest in manifests:
            manifest.install("before")
        raise
    for part, manifest in zip(parts, manifests, strict=True):
        _remove_emptied_folders(part)
        manifest.install("after")


def _differing(part: _Part) -> list[str]:
    """The files to remove or replace. The others keep their dates, so a mirror can skip them."""
    changed = [name for name in part.new if _bytes(part.target / name) != _bytes(part.draft / name)]
    # The front page comes last, so that it never links to what is not there yet.
    return [*sorted(part.old - part.new), *sorted(changed, key=lambda name: (name == _FRONT, name))]


def _bytes(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _remove_emptied_folders(part: _Part) -> None:
    folders = {folder for name in part.old - part.new for folder in Path(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            (part.target / folder).rmdir()
