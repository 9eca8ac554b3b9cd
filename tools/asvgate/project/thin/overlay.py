"""Pins that the outer Python lacks, each unpacked once into a folder that commits share."""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

WHEELS_VARIABLE = "ASVGATE_WHEELS"
# Containers often forbid writing bytecode. A pin that had none would then be compiled on every
# import, and read as slower than the outer Python's copy.
_OPTIONS = ("--no-deps", "--compile")


class BuildError(Exception):
    """This commit cannot be installed."""


def overlays(pins: Mapping[str, Requirement], store: Path) -> list[Path]:
    """Return a folder for each pin, or dependency of a pin, that the outer Python lacks."""
    wanted, seen, folders = list(pins.values()), set(pins), []
    for requirement in wanted:
        if outer_satisfies(requirement):
            continue
        folder = _unpacked(requirement, store)
        folders.append(folder)
        for distribution in metadata.distributions(path=[str(folder)]):
            for need in map(Requirement, distribution.requires or []):
                name = canonicalize_name(need.name)
                if name not in seen and (not need.marker or need.marker.evaluate({"extra": ""})):
                    seen.add(name)
                    wanted.append(need)
    return folders


def outer_satisfies(requirement: Requirement) -> bool:
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False


def pip(*arguments: str) -> subprocess.CompletedProcess[str]:
    """Run pip with the user's own index, or only with the offline wheel folder if one is set."""
    wheels = os.environ.get(WHEELS_VARIABLE)
    source = ["--no-index", "--find-links", str(Path(wheels).absolute())] if wheels else []
    return subprocess.run(
        [sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments, *source],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        # Constraints describe the outer Python; the point of a pin is to differ from it.
        env={**os.environ, "PIP_CONSTRAINT": os.devnull, "PIP_USER": "false"},
    )


def _unpacked(requirement: Requirement, store: Path) -> Path:
    wanted = f"{canonicalize_name(requirement.name)}{requirement.specifier}"
    # Named by a hash, so that two versions' paths are equally long.
    folder = store / hashlib.sha256(f"{wanted} {sys.version} {_OPTIONS}".encode()).hexdigest()[:16]
    store.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):  # Both sides build at once.
        if folder.is_dir():
            return folder
        with tempfile.TemporaryDirectory(dir=store) as scratch:
            draft = Path(scratch) / "site"
            done = pip("install", "-q", *_OPTIONS, f"--target={draft}", wanted)
            if done.returncode:
                raise BuildError(
                    f"{done.stderr.strip()}\n{wanted} does not install. With no network, put "
                    f"its wheel in a folder and name that in {WHEELS_VARIABLE}."
                )
            draft.rename(folder)
    return folder
