"""From a project to its site."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path

from asvgate.errors import CannotMeasure, GateError, UsageError
from asvgate.git import Git
from asvgate.history.judging import judge_project
from asvgate.project import Project, find_config
from asvgate.site.addresses import commit_url
from asvgate.site.chapter import Chapter
from asvgate.site.comparisons import chart_faults
from asvgate.site.explorer.build import building_explorer
from asvgate.site.explorer.scripts import bundle_scripts
from asvgate.site.pages import write_pages
from asvgate.site.swap import EXPLORER, drafting

_UNSHALLOW = "Their subjects and tags are missing; `git fetch --unshallow --tags` brings them."


def default_folder(project: Project) -> Path:
    """An `html_dir` that ends in `asv` is the explorer's own folder, for plain asv's sake."""
    return project.html_dir.parent if project.html_dir.name == EXPLORER else project.html_dir


def publish(project: Project, target: Path, scripts: Mapping[str, bytes] | None) -> list[Chapter]:
    """Returns the project's own chapter, then those of its release histories."""
    if target.exists() and not target.is_dir():
        raise UsageError(f"Cannot publish into {target}, which is a file.")
    if target.is_relative_to(project.results_dir):
        raise UsageError(f"Cannot publish into {target}: asv would read the site as results.")
    git = _repository(project)
    try:
        with drafting(target) as draft:
            with building_explorer(project, git, draft.site / EXPLORER, draft.scratch):
                is_usual = (found := find_config()) and found.samefile(project.config_path)
                here = Path.cwd()
                main = _chapter(project, git, "", None if is_usual else here)
                releases: list[Chapter] = []
                write_pages(draft.site, main, releases)
            if scripts:
                bundle_scripts(draft.site / EXPLORER, scripts)
    except (OSError, CannotMeasure) as error:
        raise CannotMeasure(f"Nothing was published, and {target} is as it was. {error}") from None
    return [main, *releases]


def _repository(project: Project) -> Git | None:
    """None in a source archive, whose results go by date."""
    try:
        project.git.resolve("HEAD")
    except GateError:
        return None
    project.git.resolve(project.branch)
    return project.git


def _chapter(project: Project, git: Git | None, folder: str, cwd: Path | None) -> Chapter:
    """With `cwd`, the suggested commands are run from there and must name the configuration."""
    history = judge_project(project)
    chapter = Chapter(
        title=project.config["project"],
        history=history,
        folder=folder,
        commit_url=commit_url(project, git),
        options=("--config", os.path.relpath(project.config_path, cwd)) if cwd else (),
        pinned=project.settings.pinned,
        problems=[
            f"{os.path.relpath(each.path, cwd or project.folder)}: {each.reason}"
            for each in history.problems
        ],
    )
    notices = [f"{n} {_UNSHALLOW}" if "is shallow" in n else n for n in history.notices]
    faults = dict.fromkeys(fault for each in chapter.machines for fault in chart_faults(each))
    return dataclasses.replace(chapter, notices=[*notices, *faults])
