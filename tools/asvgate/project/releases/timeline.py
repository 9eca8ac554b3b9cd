"""Generates the git history of a list of releases. The same list gives the same hashes anywhere."""

import calendar
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from asvgate.project.git import Git
from asvgate.project.pins import parse_pins
from asvgate.project.releases.listing import FILE_NAME, Listing, read_listing

REPOSITORY = ".asv/history"
PINS_FILE = "pins.txt"
_NOON = 12 * 3600


def ensure_timeline(folder: Path) -> None:
    """If the folder holds a list of releases, bring its generated repository up to date."""
    if not (folder / FILE_NAME).is_file():
        return
    script, path = _script(read_listing(folder)), folder / REPOSITORY
    source = path / "generated-from"
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if source.exists() and source.read_bytes() == script:
            return
        (path.parent / ".gitignore").write_text("*\n")
        draft = Git(Path(tempfile.mkdtemp(dir=path.parent)))
        draft.run("init", "-q", "--bare", "--template=", "--object-format=sha1", "-b", "main")
        draft.run("fast-import", "--quiet", stdin=script)
        (draft.path / source.name).write_bytes(script)
        shutil.rmtree(path, ignore_errors=True)
        draft.path.rename(path)


def _script(listing: Listing) -> bytes:
    """Write the input for `git fast-import`.

    Results are filed under the commits' hashes, so no byte that goes into a commit may change.
    """
    lines: dict[str, str] = {}
    script = ""
    for release in listing.release:
        pins = parse_pins("\n".join([*release.pins, f"{listing.package}=={release.version}"]))
        lines |= {name: f"{name}{pin.specifier}\n" for name, pin in pins.items()}
        content = "".join(lines[name] for name in sorted(lines))
        subject = f"{listing.package} {release.version}\n"
        moment = calendar.timegm(release.date.timetuple()) + _NOON
        script += (
            "commit refs/heads/main\n"
            f"committer asvgate <asvgate@invalid> {moment} +0000\n"
            f"data {len(subject)}\n{subject}"
            f"M 100644 inline {PINS_FILE}\ndata {len(content)}\n{content}\n"
            f"reset refs/tags/{release.version}\nfrom refs/heads/main\n\n"
        )
    return script.encode("ascii")
