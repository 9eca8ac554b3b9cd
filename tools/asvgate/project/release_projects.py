"""The asv project that holds one package's release history."""

import importlib.util
import json
import os
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from asvgate.model.errors import UsageError
from asvgate.model.progress import say
from asvgate.project.files import write_atomically
from asvgate.project.project import Project
from asvgate.project.releases import listing
from asvgate.project.releases.timeline import PINS_FILE, REPOSITORY
from asvgate.project.settings_file import FILE_NAME
from asvgate.project.thin.overlay import outer_satisfies

FOLDER = "releases"
_CONFIG = "asv.conf.json"
_SETTINGS = """\
format = 1

# Where benchmarks declare this peer, those alone are measured.
peer = "{package}"

# How many releases are measured in one batch, taking turns.
max_builds = 24
"""


@dataclass(frozen=True)
class ReleaseHistory:
    package: str
    project: Project


def tracked_releases(project: Project) -> list[ReleaseHistory]:
    """The release histories that a project keeps beside its own."""
    folders = sorted(path.parent for path in project.folder.glob(f"{FOLDER}/*/{listing.FILE_NAME}"))
    return [
        ReleaseHistory(listing.read_listing(folder).package, Project.load(folder / _CONFIG))
        for folder in folders
    ]


def suite_for(parent: Project | None, chosen: Path | None) -> Path:
    """The folder that was asked for, or else the project's own suite, or else the bundled one."""
    if chosen is not None:
        if not (chosen / "__init__.py").is_file():
            raise UsageError(f"--benchmarks {chosen} is not an asv suite: it lacks __init__.py.")
        return chosen.resolve()
    if parent is not None:
        return parent.benchmark_dir
    bundled = importlib.util.find_spec("asvgate_suite")
    if bundled is None or bundled.origin is None:
        raise UsageError("The bundled suite is not installed; name one with --benchmarks.")
    if not outer_satisfies(Requirement("cuda-bindings")):
        say("The bundled suite's CUDA cases need an extra: pip install 'asvgate[cuda]'", "yellow")
    return Path(bundled.origin).parent


def set_up(folder: Path, package: str, suite: Path, *, insist: bool, pinned: str | None) -> Project:
    """Create any missing files of the release project, and load it.

    An existing project switches to `suite` only with `insist`, or if its own suite is gone.
    """
    path = folder / _CONFIG
    inside = suite.is_relative_to(folder.resolve().parents[1])
    benchmark_dir = os.path.relpath(suite, folder.resolve()) if inside else str(suite)
    if not (folder / FILE_NAME).exists():
        pin = f"\npinned = {json.dumps(pinned)}\n" if pinned else ""
        write_atomically(folder / FILE_NAME, _SETTINGS.format(package=package) + pin)
    if not path.exists():
        config = {
            "version": 1,
            "project": package,
            "repo": REPOSITORY,
            "branches": ["main"],
            "plugins": [".asvgate.plugin"],
            "environment_type": "thin",
            "thin": {"packages": [], "pins": PINS_FILE, "must_import": package},
            "launch_method": "forkserver",
            "benchmark_dir": benchmark_dir,
            "env_dir": ".asv/env",
            "results_dir": "results",
            "html_dir": "html/asv",
        }
        write_atomically(path, json.dumps(config, indent=4) + "\n")
    project = Project.load(path)
    if project.benchmark_dir != suite and (insist or not project.benchmark_dir.is_dir()):
        old, new = (json.dumps(each) for each in (project.config["benchmark_dir"], benchmark_dir))
        write_atomically(path, path.read_text(encoding="utf-8").replace(old, new))
        project = Project.load(path)
    return project
