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
        Argument(
            metavar="FILE...",
            help="JSON files that pytest-benchmark or pyperf wrote, or folders of them.",
        ),
    ],
    commit: Annotated[
        str | None,
        Option(
            metavar="REV",
            help="The commit that was measured. By default, the one that the file names, or else "
            "HEAD.",
        ),
    ] = None,
    env: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The environment name to store them under. By default, the tool and the Python "
            "version, as TOOL-py3.X.",
        ),
    ] = None,
    results: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder to store them in. By default, the project's results_dir.",
        ),
    ] = None,
    config: options.Config = None,
    machine: options.Machine = None,
) -> None:
    """Add result files of pytest-benchmark or pyperf to the history.

        asvgate import .benchmarks

    They are stored as asv results, which `asvgate check` and `asvgate publish` read. If a commit
    was run several times, its newest run without uncommitted changes counts.
    """
    recount(
        api.import_(*files, commit=commit, env=env, results=results, config=config, machine=machine)
    )
