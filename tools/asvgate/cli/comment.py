"""`asvgate comment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asvgate import api
from asvgate.cli.delivery import recount


def command(
    report: Annotated[Path, Argument(metavar="FILE", help="What --markdown wrote.")],
    key: Annotated[
        str, Option(metavar="NAME", help="Tells the comments of several gates apart.")
    ] = "gate",
    author: Annotated[
        str | None, Option(metavar="LOGIN", help="Whose comment to replace; the token's owner's.")
    ] = None,
) -> None:
    """In GitHub Actions: keep a report as the pull request's one comment."""
    recount(api.comment(report, key=key, author=author))
