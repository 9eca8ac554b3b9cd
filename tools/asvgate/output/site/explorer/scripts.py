"""Replaces the explorer's links to CDNs with copies from the same libraries' npm packages."""

import hashlib
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from asvgate.model.errors import CannotMeasure, UsageError

FOLDER = "vendor"
_REMOTE = re.compile(r'(<script src|<link rel="stylesheet" href)="https://[^"]*/([^"/]+)"[^>]*>')


@dataclass(frozen=True)
class Package:
    spec: str
    sha256: str
    files: tuple[str, ...]

    @property
    def tarball(self) -> str:
        return f"{self.spec.replace('@', '-')}.tgz"

    @property
    def copies(self) -> dict[str, str]:
        """Where each file goes under `FOLDER`."""
        return {name: f"{self.spec.partition('@')[0]}/{Path(name).name}" for name in self.files}


PACKAGES = (
    Package(
        "jquery@3.3.1",
        "2c7c70a1e796c1568ff05d45a8cb2da2a0fc6e37426c65e4eef6ee55e217933e",
        ("dist/jquery.min.js", "LICENSE.txt"),
    ),
    Package(
        "flot@0.8.3",
        "5e4cea78a9efa2d3dbba363ac76c688951e6c638ee916883c36e23516208b1ed",
        (
            *(f"jquery.flot{part}.js" for part in ("", ".time", ".selection", ".categories")),
            "LICENSE.txt",
        ),
    ),
    Package(
        "flot-orderbars@1.0.0",
        "e5523ee7cca778f194b34fc31afb6dda40bf1557e6669fda4730c29f53e87101",
        ("js/jquery.flot.orderBars.js",),
    ),
    Package(
        "stupid-table-plugin@1.1.3",
        "1186089584b7c2f7fec9ad4232e9aa1adbfea273eaa233b713beb8c2c916b4ac",
        ("stupidtable.min.js", "LICENSE"),
    ),
    Package(
        "blueimp-md5@2.19.0",
        "0fff5798c7733b21f3e4c0de69ccba12af266e0f01c3e3a41051c0e49a655512",
        ("js/md5.min.js", "LICENSE.txt"),
    ),
    Package(
        "bootstrap@3.1.1",
        "23b27da4dd80b8fbe8972ac4be87037627e007ad5dd1edb27435844f0a4646a0",
        ("dist/js/bootstrap.min.js", "dist/css/bootstrap.min.css", "LICENSE"),
    ),
)
_PACK = ["npm", "pack", *(package.spec for package in PACKAGES)]
_ADVICE = f"Run this in an empty folder, and name that with --tarballs:\n  {' '.join(_PACK)}"


def fetch_scripts(tarballs: Path | None) -> dict[str, bytes]:
    """The scripts, by path under `FOLDER`. They come from `tarballs`, or else npm fetches them."""
    if tarballs is not None:
        return _unpack(tarballs)
    if shutil.which("npm") is None:
        raise UsageError(f"--offline needs npm, or the tarballs that npm fetches. {_ADVICE}")
    with tempfile.TemporaryDirectory(prefix="asvgate-npm-") as folder:
        options = ["--prefer-offline", "--loglevel=error", "--pack-destination", folder]
        done = subprocess.run([*_PACK, *options], capture_output=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip()
            raise CannotMeasure(f"npm could not fetch the scripts:\n{complaint}\n{_ADVICE}")
        return _unpack(Path(folder))


def bundle_scripts(explorer: Path, scripts: Mapping[str, bytes]) -> None:
    for name, content in scripts.items():
        (path := explorer / FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    copies = {_library(name): name for name in scripts}
    page = explorer / "index.html"
    text = _REMOTE.sub(
        lambda tag: f'{tag[1]}="{FOLDER}/{copies[_library(tag[2])]}">', page.read_text("utf-8")
    )
    page.write_text(text, "utf-8")


def bundled(explorer: Path) -> list[str]:
    """The files that `bundle_scripts` wrote there, if the front page shows that it ran."""
    if f'<script src="{FOLDER}/'.encode() not in (explorer / "index.html").read_bytes():
        return []
    return [f"{FOLDER}/{copy}" for package in PACKAGES for copy in package.copies.values()]


def _library(path: str) -> str:
    """`jquery.js`, for `jquery-3.3.1.min.js` as for `jquery.js`."""
    return re.sub(r"-[\d.]+\d|\.min", "", PurePosixPath(path).name)


def _unpack(folder: Path) -> dict[str, bytes]:
    scripts = {}
    for package in PACKAGES:
        if not (path := folder / package.tarball).is_file():
            raise UsageError(f"{folder} lacks {package.tarball}. {_ADVICE}")
        if hashlib.sha256(path.read_bytes()).hexdigest() != package.sha256:
            raise UsageError(
                f"{path} is not the published {package.spec}: its checksum differs. {_ADVICE}"
            )
        with tarfile.open(path) as archive:
            for name, copy in package.copies.items():
                member = archive.extractfile(f"package/{name}")
                assert member is not None
                scripts[copy] = member.read()
    return scripts
