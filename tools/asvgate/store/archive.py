"""A checkout's new results as one zip file, for a job that measures and may not push."""

import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path

from asvgate.model.errors import UsageError
from asvgate.project.git import Git
from asvgate.project.project import Project
from asvgate.project.release_projects import FOLDER
from asvgate.project.releases import listing
from asvgate.store import catalogue

MAX_BYTES = 4 << 30
BASE_SUFFIX = ".base"
"""A file with this suffix, beside a benchmarks.json, holds the digest of the one it replaces."""


@dataclass(frozen=True)
class Checkout:
    """The repository that keeps the results, which need not be the one that is measured."""

    git: Git
    results: str
    releases: str

    @classmethod
    def of(cls, project: Project) -> "Checkout":
        found = Git(project.folder).attempt("rev-parse", "--show-toplevel")
        root = Path(found.stdout.decode().rstrip("\n")).resolve()
        if found.returncode or not project.results_dir.is_relative_to(root):
            raise UsageError(f"{project.results_dir} is not in the project's git checkout.")
        folders = (project.results_dir, project.folder.resolve() / FOLDER)
        return cls(Git(root), *(each.relative_to(root).as_posix() for each in folders))


def digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()


def pack(checkout: Checkout, target: Path) -> int:
    """Zip the result files that differ from HEAD, even ignored ones. Return their number."""
    git = checkout.git
    paths = [
        f":(literal){checkout.results}",
        f":(glob){checkout.releases}/*/results/**",
        f":(glob){checkout.releases}/*/{listing.FILE_NAME}",
    ]
    listed = git.run("ls-files", "-z", "--others", "--", *paths)
    listed += git.run("diff", "-z", "--name-only", "HEAD", "--", *paths)
    names = sorted({name for name in listed.split("\0") if name and (git.path / name).is_file()})
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in names:
            archive.write(git.path / name, name)
            if Path(name).name == catalogue.FILE_NAME:
                archive.writestr(name + BASE_SUFFIX, digest(git.read("HEAD", name)))
    return len(names)


def unpack(source: Path, target: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            if (size := sum(each.file_size for each in archive.infolist())) > MAX_BYTES:
                raise UsageError(f"{source} holds {size:,} bytes; the limit is {MAX_BYTES:,}.")
            archive.extractall(target)
    except (zipfile.BadZipFile, FileNotFoundError, IsADirectoryError) as error:
        raise UsageError(f"{source} is not a file from `asvgate store --pack`: {error}") from None
