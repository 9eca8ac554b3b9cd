"""`asvgate publish`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from asvgate.cli import options
from asvgate.console import say, show
from asvgate.errors import CannotMeasure
from asvgate.project import Project
from asvgate.site.explorer.scripts import fetch_scripts
from asvgate.site.publishing import default_folder, following, publish
from asvgate.site.verdict import verdict_of


def command(
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Where to; by default, asv's html_dir."),
    ] = None,
    offline: Annotated[
        bool, Option("--offline", help="Bundle the explorer's scripts, fetched with npm.")
    ] = False,
    tarballs: Annotated[
        Path | None, Option(metavar="DIR", help="Bundle them from these npm tarballs instead.")
    ] = None,
    branch: Annotated[
        str | None, Option(metavar="NAME", help="The branch to show; the first configured one.")
    ] = None,
    config: options.Config = None,
    threshold: options.Threshold = None,
) -> None:
    """Write the site: our pages, and asv's explorer under asv/."""
    project = following(Project.load(config, threshold), branch)
    target = (output or default_folder(project)).resolve()
    scripts = fetch_scripts(tarballs) if offline or tarballs else None
    chapters = publish(project, target, scripts)
    for chapter in chapters:
        show(f"{chapter.title}: {verdict_of(chapter.history).headline}.")
        for notice in chapter.notices:
            say(notice, "yellow")
    show(f"The site is at {(target / 'index.html').as_uri()}")
    if problems := [problem for chapter in chapters for problem in chapter.problems]:
        raise CannotMeasure("\n  ".join(["It lacks what could not be read:", *problems]))
