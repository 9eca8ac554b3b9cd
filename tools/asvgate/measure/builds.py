"""Commits installed side by side, each in its own copy of an environment."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from asvgate.measure import installs
from asvgate.measure.leftovers import InstallRecord, has_leftovers
from asvgate.measure.machine.libraries import libraries
from asvgate.measure.reaper import Reaper
from asvgate.model.errors import GateError
from asvgate.model.progress import detail, say
from asvgate.project.asv_api.environments import Copy, Environment, logged
from asvgate.project.backends import CONDA_TYPES
from asvgate.project.commit_settings import BuildSettings, settings_for
from asvgate.project.compiler_caches import cache_variables, clear_caches
from asvgate.project.pins import broken_pin, pins_file
from asvgate.project.project import Project


@dataclass(frozen=True)
class Interpreter:
    executable: str
    variables: Mapping[str, str] = field(repr=False)


@dataclass(frozen=True)
class Build:
    commit: str
    environment: Environment
    folder: Path
    error: str | None = None
    """What the build printed, if it failed."""
    interpreter: Interpreter = field(default=Interpreter("", {}), compare=False)
    versions: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The installed libraries' versions, without the tracked pins, which count as code."""
    seconds: float = field(default=0.0, compare=False)
    modules: frozenset[str] | None = field(default=None, compare=False)
    """The commit's own modules, which must be imported from `folder`. None skips that check."""
    settings: BuildSettings | None = field(default=None, compare=False)
    installed: Mapping[str, Path] = field(default_factory=dict, compare=False)
    """Where each package and module was installed, by its path in the repository."""
    note: str = field(default="", compare=False)
    """How it was built, if not as the checkout's asv.conf.json says."""


class Builder:
    """Keeps numbered copies of each environment, which later runs find and use again."""

    def __init__(self, project: Project, reaper: Reaper, at_once: int) -> None:
        self._project, self._reaper, self._at_once = project, reaper, at_once
        self._broken: dict[tuple[Environment, str], Build] = {}

    def build(
        self, environment: Environment, commits: Sequence[str], checkout: str | None
    ) -> list[Build]:
        """Build each commit in its own copy of the environment.

        With `checkout`, the commit that the working tree stands for, each commit is built with its
        own build settings. Without it, all use the working tree's.
        """
        project, most = self._project, self._project.settings.max_builds
        if len(commits) > most:
            raise ValueError(f"{len(commits)} builds at once, and max_builds is {most}")
        usual = BuildSettings(project, environment)
        wanted = [
            settings_for(project, environment, c, checkout) if checkout else usual for c in commits
        ]
        folders = self._folders(commits, wanted)
        jobs = {
            side: partial(_build, environment, commit, wanted[side], folders[side])
            for side, commit in enumerate(commits)
            if (environment, commit) not in self._broken
        }
        builds = dict(zip(jobs, self._run(list(jobs.values()), self._at_once), strict=True))
        matrices = [each.project.config["matrix"] for each in wanted]
        if len(found := _runners(builds.values())) > 1 and all(m == matrices[0] for m in matrices):
            say(f"Recreating the environments, since they hold asv-runner {' and '.join(found)}")
            for side in jobs:
                Copy(wanted[side].project, wanted[side].environment, folders[side]).discard()
            builds = dict(zip(jobs, self._run(list(jobs.values()), self._at_once), strict=True))
        for side, build in builds.items():
            # Retry alone: parallel builds may have clashed over a file, or run out of memory.
            if build.error is not None and len(jobs) > 1 and self._at_once > 1:
                (build,) = self._run([jobs[side]], 1)
            if build.error is not None and wanted[side] != usual:
                (build,) = self._run(
                    [partial(_build, environment, build.commit, usual, build.folder)], 1
                )
                note = "does not build with its own settings, so the checkout's were used"
                build = replace(build, note=f"{build.commit[:8]} {note}")
            if build.error is not None:
                self._broken[environment, build.commit] = build
            builds[side] = build
        if len(found := _runners(builds.values())) > 1:
            note = f"The sides have asv-runner {' and '.join(found)}, which may time differently"
            builds = {side: replace(each, note=each.note or note) for side, each in builds.items()}
        return [builds.get(side) or self._broken[environment, c] for side, c in enumerate(commits)]

    def _run(self, jobs: Sequence["partial[tuple[Build, str]]"], at_once: int) -> list[Build]:
        found = self._reaper.in_forks(jobs, at_once)
        for _, log in found:
            if log:
                detail(log)
        return [build for build, _ in found]

    def _folders(self, commits: Sequence[str], wanted: Sequence[BuildSettings]) -> list[Path]:
        """Choose a folder for each commit: one that already holds it, or else a free one."""
        root, most = self._project.env_dir / "sides", self._project.settings.max_builds
        every = [root / f"{number:02}" for number in range(most)]
        free = [each for number, each in enumerate(every) if number < len(commits) or each.exists()]
        ready = {}
        for side, (commit, settings) in enumerate(zip(commits, wanted, strict=True)):
            holding = (
                f for f in free if Copy(settings.project, settings.environment, f).commit == commit
            )
            if folder := next(holding, None):
                free.remove(folder)
                ready[side] = folder
            elif (settings.environment, commit) not in self._broken:
                say(f"Building {commit[:8]} in {settings.environment.name}", "dim")
        return [ready.get(side) or free.pop(0) for side in range(len(commits))]


def _runners(builds: Iterable[Build]) -> list[str]:
    """List the builds' asv-runner versions. They can differ, since asv never upgrades it."""
    return list(dict.fromkeys(filter(None, (each.versions.get("asv-runner") for each in builds))))


def _build(
    environment: Environment, commit: str, settings: BuildSettings, folder: Path
) -> tuple[Build, str]:
    """Build one commit, and return the build and its log. This runs in a process of its own."""
    started, copy = time.monotonic(), Copy(settings.project, settings.environment, folder)
    unfinished = copy.root.with_suffix(".unfinished")
    # asv reuses a commit's wheel and installed files even after the commands have changed. So start
    # afresh if they have, or if the last build was interrupted.
    if unfinished.exists() or (
        (last := InstallRecord.read(copy.root)) and last.recipe != settings.recipe
    ):
        copy.discard()
    folder.mkdir(parents=True, exist_ok=True)
    unfinished.touch()
    build = Build(commit, environment, folder, settings=settings, note=settings.note)
    is_new, is_used = copy.commit != commit, copy.root.exists()
    with logged() as log:
        try:
            since = unfinished.stat().st_mtime if is_new and is_used else None
            found, is_stale = _install(build, settings, copy, since)
            if is_stale and is_used:
                copy.discard()
                found, _ = _install(
                    build, settings, Copy(settings.project, settings.environment, folder)
                )
        except GateError as error:
            if settings.environment == environment:
                raise
            found = replace(build, error=str(error))
    unfinished.unlink()
    printed = copy.masker.text("\n".join(log)) if is_new else ""
    return replace(found, seconds=time.monotonic() - started), printed


def _install(
    build: Build, settings: BuildSettings, copy: Copy, since: float | None = None
) -> tuple[Build, bool]:
    """Install the commit and check it. Also return whether an earlier install left anything."""
    project, commit = settings.project, build.commit
    if copy.commit != commit:
        clear_caches(copy.root)
    if (error := copy.install(commit)) is not None:
        return replace(build, error=error), False
    config = project.config
    requirements = [*settings.environment.requirements, *project.settings.runner.distributions]
    found = copy.describe(libraries(project.git, commit, pins_file(config), requirements))
    as_conda = config["environment_type"] in CONDA_TYPES
    if error := broken_pin(settings.environment.requirements, found.versions, as_conda):
        return replace(build, error=error), True
    audit = installs.audit(
        project.git, commit, found.sites, config["project"], config["repo_subdir"]
    )
    if audit.stale:
        error = (
            f"After installing {commit[:8]}, the environment's {audit.stale[0]} is not that "
            "commit's. The build and install commands must take the code from {build_dir}."
        )
        return replace(build, error=error), True
    now = InstallRecord.of(settings.recipe, found.sites, config["project"], audit)
    before = InstallRecord.read(copy.root) or now
    now.write(copy.root)
    installed = audit.installed
    if not installed and (source := found.variables.get("ASV_BUILD_DIR")):
        where = project.git, commit, config["project"], config["repo_subdir"]
        installed = installs.built_in_place(*where, Path(source))
    build = replace(
        build,
        interpreter=Interpreter(found.executable, found.variables | cache_variables(copy.root)),
        versions=found.versions,
        modules=audit.modules,
        installed=installed,
    )
    is_stale = (
        since is not None
        and config["install_command"] != []
        and has_leftovers(before, now, found.sites, config["project"], audit, since)
    )
    return build, is_stale
