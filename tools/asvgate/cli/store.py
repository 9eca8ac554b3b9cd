"""`asvgate store`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import recount


def command(
    archives: Annotated[
        list[Path] | None,
        Argument(
            metavar="FILE...",
            help="With --push, files that --pack wrote. By default, this checkout's new results "
            "are pushed.",
        ),
    ] = None,
    pack: Annotated[
        Path | None, Option(metavar="FILE", help="Write this checkout's new results to a zip file.")
    ] = None,
    push: Annotated[
        str | None,
        Option(metavar="BRANCH", help="Commit the results on top of this remote branch, and push."),
    ] = None,
    remote: Annotated[str, Option(metavar="NAME", help="The git remote to push to.")] = "origin",
    config: options.Config = None,
) -> None:
    """Commit new results to a remote branch, or pack them for another job.

        asvgate store --push main
        asvgate store --pack results.zip
        asvgate store --push main results.zip

    --push merges the results with those on the branch, so nothing is lost if other jobs push at the
    same time. A job that may not push uses --pack, and hands the file to one that may.
    """
    recount(api.store(*archives or (), pack=pack, push=push, remote=remote, config=config))
