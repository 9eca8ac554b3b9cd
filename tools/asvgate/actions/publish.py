"""`asvgate publish`: judges a project's stored results and writes its static site."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path

from asvgate.actions.history import judge_project
from asvgate.actions.request import (
    Location,
    load_project,
)
from asvgate.model.errors import CannotMeasure, GateError, UsageError
from asvgate.model.history import History
from asvgate.output.results import PublishResult
from asvgate.output.site.addresses import commit_url, slug
from asvgate.output.site.explorer.build import building_explorer
from asvgate.output.site.explorer.scripts import bundle_scripts, fetch_scripts
from asvgate.output.site.pages import write_pages
from asvgate.output.site.panels import chart_faults
from asvgate.output.site.section import Section
from asvgate.output.site.swap import EXPLORER, drafting
from asvgate.output.site.verdict import verdict_of
from asvgate.project.branch import affecting
from asvgate.project.git import Git
from asvgate.project.pins import pins_at, pins_file
from asvgate.project.project import Project
from asvgate.project.release_projects import tracked_releases

_UNSHALLOW = "Their subjects and tags are missing; `git fetch --unshallow --tags` brings them."


def publish(
    output: Location | None = None,
    *,
    explorer: bool = True,
    offline: bool = False,
    tarballs: Location | None = None,
    branch: str | None = None,
    config: Location | None = None,
    threshold: float | None = None,
) -> PublishResult:
    """Write the site into `output`, or else into asv's `html_dir`.

    The site is asvgate's own pages and, unless `explorer` is false, asv's explorer under `asv/`.
    `offline` and `tarballs` copy the explorer's scripts into the site, from npm or from a folder.
    """
    if not explorer and (offline or tarballs):
        raise UsageError(
            "--offline and --tarballs bundle the scripts of asv's explorer, and --no-explorer "
            "does not build it. Leave out one or the other."
        )
    project = following(load_project(config, threshold), branch)
    target = Path(output or default_folder(project)).resolve()
    scripts = fetch_scripts(Path(tarballs) if tarballs else None) if offline or tarballs else None
    sections = write_site(project, target, scripts, explorer)
    problems = [problem for section in sections for problem in section.problems]
    heading = "The site was published without these files, which could not be read:"
    return PublishResult.done(
        "publish",
        *(f"{section.title}: {verdict_of(section.history).headline}." for section in sections),
        f"The site is at {(target / 'index.html').as_uri()}",
        notices=[notice for section in sections for notice in section.notices],
        error="\n  ".join([heading, *problems]) if problems else None,
        folder=str(target),
    )


def default_folder(project: Project) -> Path:
    """asv's `html_dir`, or its parent if it ends in `asv`.

    With such a setting, plain `asv publish` renews the explorer and leaves the other pages alone.
    """
    return project.html_dir.parent if project.html_dir.name == EXPLORER else project.html_dir


def following(project: Project, branch: str | None) -> Project:
    """The project, with `branch` in place of its configured branches.

    If none is given and a shallow clone lacks the configured one, HEAD is followed.
    """
    if branch is None and (git := _repository(project)) and git.is_shallow:
        branch = None if git.find(project.branch) else "HEAD"
    if branch is None:
        return project
    return dataclasses.replace(project, config=project.config | {"branches": [branch]})


def write_site(
    project: Project, target: Path, scripts: Mapping[str, bytes] | None, explorer: bool = True
) -> list[Section]:
    """Replace the site in `target`. Returns the project's section, then its release histories'."""
    if target.exists() and not target.is_dir():
        raise UsageError(f"Cannot publish into {target}, which is a file. Name a folder with -o.")
    if target.is_relative_to(project.results_dir):
        raise UsageError(
            f"Cannot publish into {target}: it is inside the results folder, where asv would read "
            "the site as results. Name another folder with -o."
        )
    git, tracked = _repository(project), tracked_releases(project)
    if git:
        git.resolve(project.branch)
    try:
        with drafting(target) as draft:
            building = building_explorer(project, git, draft.site / EXPLORER, draft.scratch)
            with building if explorer else contextlib.nullcontext():
                main = _section(project, "", _start(project))
                main = dataclasses.replace(main, has_explorer=explorer)
                releases = [
                    _section(each.project, f"releases/{slug(each.package)}/", _start(project))
                    for each in tracked
                ]
                write_pages(draft.site, main, releases)
            if scripts:
                bundle_scripts(draft.site / EXPLORER, scripts)
    except (OSError, CannotMeasure) as error:
        raise CannotMeasure(f"Nothing was published, and {target} is as it was. {error}") from None
    return [main, *releases]


def _repository(project: Project) -> Git | None:
    """None if there are no commits, as in a source archive. Results are then ordered by date."""
    try:
        project.git.resolve("HEAD")
    except GateError:
        return None
    return project.git


def _start(project: Project) -> Path:
    """Where a reader runs the suggested commands: the root of the checkout that holds them."""
    folders = (project.folder, *project.folder.parents)
    return next((each for each in folders if (each / ".git").exists()), project.folder).resolve()


def _section(project: Project, folder: str, start: Path) -> Section:
    history = judge_project(project)
    config = os.path.relpath(project.config_path.resolve(), start)
    section = Section(
        title=project.config["project"],
        history=history,
        folder=folder,
        commit_url=commit_url(project, None if history.by_date else project.git),
        options=() if config == "asv.conf.json" else ("--config", config),
        pinned=project.settings.pinned,
        problems=[f"{os.path.relpath(p.path, start)}: {p.reason}" for p in history.problems],
        pins=_pins(project, history),
    )
    notices = [f"{n} {_UNSHALLOW}" if "is shallow" in n else n for n in history.notices]
    faults = dict.fromkeys(fault for each in section.machines for fault in chart_faults(each))
    return dataclasses.replace(section, notices=[*notices, *faults])


def _pins(project: Project, history: History) -> dict[int, dict[str, str]]:
    """The pinned versions at each commit that changed the pins file, by the commit's position."""
    path = pins_file(project.config)
    if path is None or history.by_date:
        return {}
    movers = set(affecting(project.git, [history.commits[-1].hash], [path]))
    found: dict[int, dict[str, str]] = {}
    for position, commit in enumerate(history.commits):
        if commit.hash in movers:
            found[position] = {}
            with contextlib.suppress(ValueError):  # Such a commit does not build.
                pins = sorted(pins_at(project.git, commit.hash, path).items())
                found[position] = {name: str(pin.specifier).lstrip("=") for name, pin in pins}
    return found
