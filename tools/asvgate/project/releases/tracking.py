"""Brings a package's list of releases up to date, and chooses the ones to measure."""

from collections.abc import Sequence
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import Version

from asvgate.model.errors import UsageError
from asvgate.project.pins import parse_pins
from asvgate.project.releases.index import Offer, release_dates
from asvgate.project.releases.listing import (
    FILE_NAME,
    Listing,
    Release,
    append_releases,
    read_listing,
)


def package_name(text: str) -> str:
    try:
        return canonicalize_name(text, validate=True)
    except InvalidName:
        raise UsageError(f"{text!r} is not a package's name; a range goes after it.") from None


def version_range(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        raise UsageError(f"{text!r} is not a version range, such as '>=0.5,<2'.") from None


def update_listing(folder: Path, offer: Offer, pins: Sequence[str]) -> tuple[Listing, list[str]]:
    """Append the releases that are newer than the list's last. Return the list and any notices."""
    try:
        if offer.package in parse_pins("\n".join(pins)):
            raise ValueError(f"{offer.package} is the package being measured; pin only others")
    except ValueError as error:
        raise UsageError(f"--pin: {error}.") from None
    earlier = read_listing(folder).release if (folder / FILE_NAME).exists() else ()
    listed = [Version(release.version) for release in earlier]
    new = [version for version in offer.versions if not listed or version > listed[-1]]
    if not new and not set(pins) <= {pin for release in earlier for pin in release.pins}:
        raise UsageError(
            "--pin applies only to releases that are not listed yet, and there are none. "
            f"Leave it out, or run this again once {offer.package} has a new release."
        )
    releases = [
        Release(str(version), date, tuple(pins) if version == new[0] else ())
        for version, date in zip(new, release_dates(offer, new), strict=True)
    ]
    notices = []
    if releases:
        append_releases(folder, offer.package, releases)
        notices.append(f"Added to {folder / FILE_NAME}: {', '.join(map(str, new))}.")
    if late := [v for v in offer.versions if listed and v > listed[0] and v not in (*listed, *new)]:
        notices.append(
            f"Not listed, since the list only grows at its end: {', '.join(map(str, late))}."
        )
    return read_listing(folder), notices


def choose_releases(
    listing: Listing, offer: Offer, wanted: SpecifierSet
) -> tuple[list[str], list[str]]:
    """Return the versions to measure, and any notices for the user."""
    matching = [each.version for each in listing.release if wanted.contains(each.version, True)]
    chosen = [version for version in matching if Version(version) in offer.versions]
    if not chosen:
        offered = ", ".join(map(str, offer.versions))
        raise UsageError(
            f"No listed release of {listing.package} matches '{wanted}'. On offer: {offered}."
        )
    absent = ", ".join(version for version in matching if version not in chosen)
    return chosen, [f"Left out, as yanked or not on offer here: {absent}."] if absent else []
