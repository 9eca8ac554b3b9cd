"""`asvgate publish`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import recount


def command(
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="The folder to write to. By default, html_dir of asv.conf.json.",
        ),
    ] = None,
    no_explorer: Annotated[
        bool,
        Option(
            "--no-explorer",
            help="Write only asvgate's own pages, and leave asv's explorer as it is.",
        ),
    ] = False,
    offline: Annotated[
        bool,
        Option(
            "--offline",
            help="Fetch the explorer's scripts with npm and put them in the site, so that it "
            "works without the internet.",
        ),
    ] = False,
    tarballs: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Like --offline, but take the scripts from the npm tarballs in this folder.",
        ),
    ] = None,
    branch: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The branch to show. By default, the first of `branches` in asv.conf.json.",
        ),
    ] = None,
    config: options.Config = None,
    threshold: options.Threshold = None,
) -> None:
    """Write the stored history as a static web site.

        asvgate publish -o site

    The site has asvgate's own pages, and asv's usual pages (the explorer) in the folder asv/.
    """
    recount(
        api.publish(
            output,
            explorer=not no_explorer,
            offline=offline,
            tarballs=tarballs,
            branch=branch,
            config=config,
            threshold=threshold,
        )
    )
