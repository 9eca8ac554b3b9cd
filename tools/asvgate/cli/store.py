"""`asvgate store`."""

import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asvgate.ci import parcel
from asvgate.ci.storing import store
from asvgate.cli import options
from asvgate.console import show
from asvgate.errors import CannotMeasure, UsageError
from asvgate.project import Project
from asvgate.reports.numbers import count


def command(
    parcels: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="What --pack wrote; by default, this checkout's."),
    ] = None,
    pack: Annotated[
        Path | None, Option(metavar="FILE", help="Zip the new results, for another job to push.")
    ] = None,
    push: Annotated[
        str | None, Option(metavar="BRANCH", help="Commit them on top of this remote branch.")
    ] = None,
    remote: Annotated[str, Option(metavar="NAME", help="The git remote.")] = "origin",
    config: options.Config = None,
) -> None:
    """Keep new results in git, without losing what others push meanwhile."""
    if (pack is None) == (push is None) or (pack and parcels):
        raise UsageError("Give either --pack FILE, or --push BRANCH and any packed files.")
    checkout = parcel.Checkout.of(Project.load(config))
    if pack:
        show(f"Packed {count(parcel.pack(checkout, pack), 'new file')} into {pack}.")
        return
    assert push is not None
    with tempfile.TemporaryDirectory(prefix="asvgate-parcels-") as scratch:
        if not parcels:
            parcel.pack(checkout, own := Path(scratch, "checkout.zip"))
            parcels = [own]
        folders = [Path(scratch, f"{at}-{each.stem}") for at, each in enumerate(parcels)]
        for source, folder in zip(parcels, folders, strict=True):
            parcel.unpack(source, folder)
        stored = store(checkout, folders, remote, push)
    if stored.commit:
        files = count(stored.merge.files, "result file")
        show(f"Pushed {files} to {remote}'s {push} as {stored.commit[:8]}.")
    else:
        show(f"There is nothing new for {remote}'s {push}.")
    if problems := [str(each).removeprefix(f"{scratch}/") for each in stored.merge.problems]:
        raise CannotMeasure("\n  ".join(["These were not stored:", *problems]))
