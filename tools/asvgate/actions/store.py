"""Keeps new results in git."""

import tempfile
from pathlib import Path

from asvgate.actions.request import (
    Location,
    load_project,
)
from asvgate.model.errors import UsageError
from asvgate.model.numbers import count
from asvgate.output.results import Result
from asvgate.store import archive, pushing


def store(
    *archives: Location,
    pack: Location | None = None,
    push: str | None = None,
    remote: str = "origin",
    config: Location | None = None,
) -> Result:
    """Zip the new results into `pack`, or commit them (or `archives`) onto the branch `push`."""
    if (pack is None) == (push is None) or (pack and archives):
        raise UsageError("Give either --pack FILE, or --push BRANCH and any packed files.")
    checkout = archive.Checkout.of(load_project(config))
    if pack:
        files = count(archive.pack(checkout, Path(pack)), "new file")
        return Result.done("store", f"Packed {files} into {pack}.")
    assert push is not None
    with tempfile.TemporaryDirectory(prefix="asvgate-archives-") as scratch:
        sources = list(map(Path, archives)) or [Path(scratch, "checkout.zip")]
        if not archives:
            archive.pack(checkout, sources[0])
        folders = [Path(scratch, f"{at}-{each.stem}") for at, each in enumerate(sources)]
        for source, folder in zip(sources, folders, strict=True):
            archive.unpack(source, folder)
        stored = pushing.store(checkout, folders, remote, push)
    line = f"There is nothing new for {remote}'s {push}."
    if stored.commit:
        files = count(stored.merge.files, "result file")
        line = f"Pushed {files} to {remote}'s {push} as {stored.commit[:8]}."
    problems = [str(each).removeprefix(f"{scratch}/") for each in stored.merge.problems]
    error = "\n  ".join(["These were not stored:", *problems]) if problems else None
    return Result.done("store", line, error=error)
