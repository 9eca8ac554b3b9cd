"""Whether an environment that is used again still holds something of an earlier install."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path

from asvgate.measure.installs import Audit, files_of_dependencies

_FILE = "asvgate-install.json"


@dataclass(frozen=True)
class InstallRecord:
    """What was last installed in an environment."""

    recipe: str
    tops: Sequence[str] = ()
    """The project's files and folders at the top of site-packages."""
    requires: Sequence[str] = ()
    """The project's requirement lines, whole: a new marker, extra or bound changes the install."""

    @classmethod
    def of(cls, recipe: str, sites: Sequence[Path], project: str, audit: Audit) -> "InstallRecord":
        own = metadata.distributions(name=project, path=list(map(str, sites)))
        requires = {line for each in own for line in each.requires or ()}
        tops = {name.partition("/")[0] for name in audit.files}
        return cls(recipe, sorted(tops), sorted(requires))

    @classmethod
    def read(cls, root: Path) -> "InstallRecord | None":
        file = root / _FILE
        return cls(**json.loads(file.read_text())) if file.exists() else None

    def write(self, root: Path) -> None:
        (root / _FILE).write_text(json.dumps(asdict(self)))


def has_leftovers(
    before: InstallRecord,
    after: InstallRecord,
    sites: Sequence[Path],
    project: str,
    audit: Audit,
    started: float,
) -> bool:
    """Say whether the install changed no file, or left an earlier install's file or dependency."""
    paths = list(map(str, sites))
    dropped = (re.split(r"[^\w.-]", line)[0] for line in {*before.requires} - {*after.requires})
    if any(list(metadata.distributions(name=name, path=paths)) for name in dropped):
        return True
    if not any(_changed(file) >= started for site in sites for file in _files(site)):
        return True
    untouched = {
        file.relative_to(site).as_posix()
        for site in sites
        for top in {*before.tops, *after.tops}
        for file in _files(site / top)
        if _changed(file) < started
    } - audit.files
    return bool(untouched and untouched - set(files_of_dependencies(sites, project)))


def _changed(file: Path) -> float:
    return file.lstat().st_ctime


def _files(top: Path) -> Iterator[Path]:
    if top.is_file():
        yield top
    for root, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != "__pycache__"]
        yield from (Path(root, name) for name in names)
