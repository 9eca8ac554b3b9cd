"""Asks pip which releases the user's package index, or offline wheel folder, offers."""

import base64
import contextlib
import datetime
import http.client
import json
import re
import tempfile
import urllib.request
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from asvgate.model.errors import CannotMeasure
from asvgate.project.thin.overlay import WHEELS_VARIABLE, pip

_JSON = "application/vnd.pypi.simple.v1+json"
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Offer:
    package: str
    versions: tuple[Version, ...]
    """Oldest first: the final releases that have a wheel for this machine and are not yanked."""
    pages: tuple[str, ...]


def find_offer(package: str) -> Offer:
    done = pip("index", "versions", "-vv", "--only-binary=:all:", package)
    listed = re.search(r"(?m)^Available versions: (.+)$", done.stdout)
    if listed is None:
        complaint = next(
            (line for line in done.stderr.splitlines() if line.startswith("ERROR")), ""
        )
        raise CannotMeasure(
            f"pip finds no wheel of {package}. With no network, put the wheels in a folder and "
            f"name that in {WHEELS_VARIABLE}.\n{complaint}"
        )
    versions = sorted(Version(text) for text in listed[1].split(", "))
    return Offer(
        package, tuple(versions), tuple(re.findall(r"(?m)^\* (https?://\S+)$", done.stdout))
    )


def release_dates(offer: Offer, versions: Sequence[Version]) -> list[datetime.date]:
    """Return each version's first upload day, or the wheel's own date if the index gives none."""
    uploads: dict[Version, datetime.date] = {}
    for page in offer.pages if versions else ():
        with contextlib.suppress(
            OSError, ValueError, KeyError, TypeError, http.client.HTTPException
        ):
            uploads = _uploads(page) | uploads
    return [uploads.get(version) or _packed(offer.package, version) for version in versions]


def _uploads(page: str) -> dict[Version, datetime.date]:
    address = urlsplit(page)
    login, _, host = address.netloc.rpartition("@")
    request = urllib.request.Request(
        address._replace(netloc=host).geturl(), None, {"Accept": _JSON}
    )
    if login:
        request.add_unredirected_header("Authorization", _authorization(address.scheme, host))
    with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
        files = json.load(response)["files"]
    dates: dict[Version, datetime.date] = {}
    for file in files:
        with contextlib.suppress(InvalidWheelFilename):
            version = parse_wheel_filename(file["filename"])[1]
            day = datetime.date.fromisoformat(file["upload-time"][:10])
            dates[version] = min(day, dates.get(version, day))
    return dates


def _authorization(scheme: str, host: str) -> str:
    """Read the index's login from pip's configuration, since pip's log masks the password."""
    pattern = rf"{scheme}://([^\s/]+)@{re.escape(host)}(?![\w.:-])"
    found = re.search(pattern, pip("config", "list").stdout)
    user, _, password = (found[1] if found else "").partition(":")
    return "Basic " + base64.b64encode(f"{unquote(user)}:{unquote(password)}".encode()).decode()


def _packed(package: str, version: Version) -> datetime.date:
    with tempfile.TemporaryDirectory(prefix="asvgate-wheel-") as folder:
        pip("download", "--no-deps", "--only-binary=:all:", "-d", folder, f"{package}=={version}")
        for path in Path(folder).glob("*.whl"):
            with zipfile.ZipFile(path) as wheel:
                return datetime.date(*max(member.date_time for member in wheel.infolist())[:3])
    # The wheel did not download. The release still needs a date, so that it can be listed and then
    # recorded as one that does not install.
    return datetime.date.today()
