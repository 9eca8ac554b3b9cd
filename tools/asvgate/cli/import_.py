"""`asvgate import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import recount


def command(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="JSON of pyperf or pytest-benchmark, or a folder of it."),
    ],
    commit: Annotated[
        str | None, Option(metavar="REV", help="What was measured; what the file says, or HEAD.")
    ] = None,
    env: Annotated[
        str | None, Option(metavar="NAME", help="The environment; by default TOOL-py3.X.")
    ] = None,
    results: Annotated[
        Path | None, Option(metavar="DIR", help="Where to; the project's results folder.")
    ] = None,
    config: options.Config = None,
    machine: options.Machine = None,
) -> None:
    """Store the JSON of pyperf or pytest-benchmark as asv results."""
    recount(
        api.import_(*files, commit=commit, env=env, results=results, config=config, machine=machine)
    )
