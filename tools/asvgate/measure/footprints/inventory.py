"""Lists what a side consists of: its tree, what was installed for it, and its settings."""

import functools
import hashlib
import json
import os
import re
import struct
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from asvgate.measure.session import Build, Session, Suite
from asvgate.model.credentials import is_secret
from asvgate.model.footprints import ANY, INSTALLED, Distribution, Inventory

_ASK = "import json, sys; print('\\n' + json.dumps([sys.version, sys.path]))"
_LARGEST_READ = 16 << 20
"""An untracked file past this is known by its size and time."""
_OF_THE_RUN = re.compile(
    r"(ASV|ASVGATE|GITHUB|RUNNER|ACTIONS|CI|SSH|GIT)_.*|PYTEST_CURRENT_TEST|PYTHONHASHSEED"
    r"|_|(OLD)?PWD|SHLVL|TMPDIR|HOSTNAME|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID"
)
_VERSION_FILE = re.compile(r"_*version\w*\.py")
_OF_THE_COMMIT = re.compile(
    rb"\b((dev|post)\d+|(\d+\.)?g[0-9a-f]{7,40}|[0-9a-f]{40}|d\d{8}|\d{4}-\d\d-\d\dT[\d:+-]+)\b"
)
"""What setuptools_scm and versioneer write there of a commit: its distance, hash and date."""
_ALLOCATED, _NOTE, _NO_BITS = 0x2, 7, 8


@dataclass(frozen=True)
class SideFiles:
    inventory: Inventory
    paths: Mapping[str, Path]
    """Where each of its files can be read."""
    roots: Mapping[Path, str]
    """The folders and files outside its tree that hold some, with their names."""
    search_path: tuple[Path, ...]
    variables: Mapping[str, str]
    """Without what is particular to one run, or to this side's folder."""

    def has_module(self, name: str) -> bool:
        """Among its dependencies."""
        paths = (folder.joinpath(*name.split(".")) for folder in self.search_path)
        return any(path.is_dir() or any(path.parent.glob(f"{path.name}.*")) for path in paths)


def take_inventory(session: Session, build: Build, suite: Suite) -> SideFiles:
    git, interpreter = session.project.git, build.interpreter
    tree = session.trees.original(build, suite)
    asked = [interpreter.executable, "-c", _ASK]
    printed = subprocess.run(
        asked, env=interpreter.variables, cwd=session.scratch, capture_output=True
    ).stdout
    python, entries = json.loads(printed.splitlines()[-1])
    search_path = tuple(Path(each) for each in entries if each and Path(each).is_dir())
    distributions: dict[str, Distribution] = {}
    for folder in reversed(search_path):
        distributions |= _distributions(folder)

    paths = dict(_files(tree, ""))
    roots = {built: name for name, built in build.installed.items()}
    claimed = {name for each in distributions.values() for name in each.packages}
    for site in (each for each in search_path if each.is_relative_to(build.folder)):
        for top in site.iterdir() if site.name == "site-packages" else ():
            is_ours = top.name.partition(".")[0] not in claimed and top not in roots
            if top.suffix in (".dist-info", ".egg-info"):
                # The rest of the project's own metadata differs with every commit and build.
                if top.name.partition("-")[0].lower() not in distributions:
                    name = f"{INSTALLED}{top.name.partition('-')[0]}{top.suffix}/entry_points.txt"
                    roots |= dict.fromkeys(top.glob("entry_points.txt"), name)
            elif is_ours and not top.name.startswith(("_asvgate", "__pycache__")):
                roots[top] = INSTALLED + top.name
    built = {name: path for root, top in roots.items() for name, path in _files(root, top)}
    paths = built | paths
    tracked = set(git.expand(["**"], build.commit))
    in_suite = {name for name in paths if Path(name).is_relative_to(suite.folder)}
    untracked = paths.keys() - tracked - built.keys() if suite.commit else set()
    if source := interpreter.variables.get("ASV_BUILD_DIR"):
        roots[Path(source)] = session.project.config["repo_subdir"]

    def plain(text: str) -> str:
        return text.replace(str(build.folder), "")

    variables = {
        name: plain(value)
        for name, value in interpreter.variables.items()
        if not _OF_THE_RUN.fullmatch(name) and not is_secret(name, value)
    }
    conda = sorted(
        path.stem for path in Path(interpreter.executable).parents[1].glob("conda-meta/*")
    )
    inventory = Inventory(
        {name: _digest(path, build.folder, name in untracked) for name, path in paths.items()},
        frozenset(built.keys() | (in_suite if suite.folder != "." else set())),
        frozenset(untracked),
        distributions,
        {"the Python version": python, "the conda packages": " ".join(conda)},
    )
    return SideFiles(inventory, paths, roots, search_path, variables)


def _files(root: Path, name: str) -> Iterator[tuple[str, Path]]:
    if not root.is_dir():
        yield name, root
    for folder, inner, files in os.walk(root):
        inner[:] = [each for each in inner if each not in ("__pycache__", ".git")]
        above = Path(name, Path(folder).relative_to(root))
        links = [each for each in inner if Path(folder, each).is_symlink()]
        yield from ((str(above / each), Path(folder, each)) for each in (*files, *links))


def _digest(path: Path, side: Path, is_untracked: bool) -> str:
    try:
        if not path.is_file():
            return f"to {path.readlink()}"
        if is_untracked and (found := path.stat()).st_size > _LARGEST_READ:
            return f"{found.st_size} {found.st_mtime_ns}"
        content = path.read_bytes()
    except OSError:
        return "unreadable"
    if _VERSION_FILE.fullmatch(path.name) and path.resolve().is_relative_to(side):
        content = _OF_THE_COMMIT.sub(b"", content)
    digest = hashlib.sha256()
    for part in _what_is_loaded(content):
        digest.update(part.replace(os.fsencode(side), b""))
    return digest.hexdigest()[:24]


def _what_is_loaded(content: bytes) -> Iterable[bytes]:
    """Of a compiled module, all but its debug information and id, which differ in every build."""
    if not content.startswith(b"\x7fELF\x02\x01"):
        return [content]
    try:
        table, size, count = struct.unpack_from("<Q10xHH", content, 0x28)
        sections = [
            struct.unpack_from("<4xIQ8xQQ", content, table + n * size) for n in range(count)
        ]
    except (struct.error, OverflowError):
        return [content]
    return [
        content[start : start + length]
        for kind, flags, start, length in sections
        if flags & _ALLOCATED and kind not in (_NOTE, _NO_BITS)
    ] or [content]


def _distributions(folder: Path) -> dict[str, Distribution]:
    """What was installed from a path or a URL is left out, since its version proves nothing."""
    found = {}
    for info in (*folder.glob("*.dist-info"), *folder.glob("*.egg-info")):
        if not (info / "direct_url.json").exists():
            name, _, version = info.stem.partition("-")
            record = info / "RECORD"
            changed = record.stat().st_mtime_ns if record.exists() else 0
            found[name.lower()] = _distribution(record, version, changed)
    return found


@functools.lru_cache(1024)
def _distribution(record: Path, version: str, changed: int) -> Distribution:
    rows = record.read_text(errors="replace").splitlines() if changed else []
    rows = sorted(row for row in rows if not row.startswith("..") and ".pyc," not in row)
    tops = {row.partition(",")[0].partition("/")[0] for row in rows}
    packages = {top.partition(".")[0] for top in tops}
    # A .pth file runs in every process.
    packages |= {ANY} if not rows or any(top.endswith(".pth") for top in tops) else set()
    content = "\n".join(row for row in rows if ".dist-info/" not in row)
    digest = hashlib.sha256(content.encode()).hexdigest()
    points = metadata.PathDistribution(record.parent).entry_points
    has_plugins = any(not each.group.endswith("_scripts") for each in points)
    return Distribution(version, digest, frozenset(packages), has_plugins)
