"""`asvgate comment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asvgate import api
from asvgate.cli.delivery import recount


def command(
    report: Annotated[Path, Argument(metavar="FILE", help="The report, as --markdown wrote it.")],
    key: Annotated[
        str,
        Option(
            metavar="NAME",
            help="A name for the comment. If a pull request has several gates, give each its own.",
        ),
    ] = "gate",
    author: Annotated[
        str | None,
        Option(
            metavar="LOGIN",
            help="The GitHub user whose earlier comment is replaced. By default, the token's "
            "owner.",
        ),
    ] = None,
) -> None:
    """Post a report as a comment on a GitHub pull request.

        asvgate comment comment.md

    Run it in a GitHub Actions job, with GITHUB_TOKEN set. It replaces the comment of an earlier
    run. If FILE is missing or empty, the comment says that there is no verdict.
    """
    recount(api.comment(report, key=key, author=author))
