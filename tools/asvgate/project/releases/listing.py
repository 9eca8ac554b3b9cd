"""releases.toml: the append-only list from which a package's history is generated."""

import datetime
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from packaging.version import Version

from asvgate.model.errors import UsageError
from asvgate.project.files import read_text, write_atomically
from asvgate.project.pins import parse_pins
from asvgate.project.tables import from_toml

FILE_NAME = "releases.toml"
FORMAT = 1
_MAX_BYTES = 1 << 20
_HEADER = """\
# Only ever append: each entry becomes a commit whose hash depends on all before it,
# and results are filed under those hashes. A release that is yanked later stays listed.
format = {format}
package = "{package}"
"""


@dataclass(frozen=True)
class Release:
    version: str
    date: datetime.date
    pins: tuple[str, ...] = ()
    """Pins of other packages. They apply to this release and to every later one."""

    def __post_init__(self) -> None:
        Version(self.version)
        parse_pins("\n".join(self.pins))


@dataclass(frozen=True)
class Listing:
    package: str
    format: int = FORMAT
    release: tuple[Release, ...] = ()

    def __post_init__(self) -> None:
        if self.format != FORMAT:
            raise ValueError(f"format {self.format} needs another release of asvgate")
        parse_pins(f"{self.package}==0")
        for earlier, later in itertools.pairwise(each.version for each in self.release):
            if Version(later) <= Version(earlier):
                raise ValueError(f"{later} is listed after {earlier}; versions must rise")


def read_listing(folder: Path) -> Listing:
    path = folder / FILE_NAME
    try:
        return from_toml(Listing, read_text(path, _MAX_BYTES))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from None


def append_releases(folder: Path, package: str, releases: Sequence[Release]) -> None:
    path = folder / FILE_NAME
    text = (
        read_text(path, _MAX_BYTES)
        if path.exists()
        else _HEADER.format(format=FORMAT, package=package)
    )
    for release in releases:
        pins = {"pins": list(release.pins)} if release.pins else {}
        table = {"version": release.version, "date": release.date, **pins}
        text = f"{text.rstrip()}\n\n[[release]]\n{tomlkit.dumps(table)}"
    write_atomically(path, text)
