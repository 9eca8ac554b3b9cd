"""`asvgate init`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from asvgate import api
from asvgate.cli.delivery import recount


def command(
    workflow: Annotated[
        bool,
        Option("--workflow", help="Also write a GitHub workflow that checks each pull request."),
    ] = False,
    shards: Annotated[
        int, Option(metavar="N", help="With --workflow, split the cases among N jobs.")
    ] = 1,
    runner: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The tool that the benchmarks are written for: asv, pytest-benchmark, "
            "pytest-codspeed, pyperf or do_bench. By default it is detected.",
        ),
    ] = None,
    benchmarks: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder that holds the benchmarks. By default it is searched for.",
        ),
    ] = None,
    proof: Annotated[
        bool,
        Option(
            "--proof/--no-proof",
            help="With --no-proof, write the files without building the project or running a "
            "benchmark.",
        ),
    ] = True,
) -> None:
    """Set up asvgate in a project.

        asvgate init
        asvgate init --workflow

    Run it in the project's git repository. It finds the benchmarks, works out how to build the
    project, and checks both by building it and running some benchmarks. Then it writes
    asv.conf.json and asvgate.toml. It never overwrites a file.
    """
    recount(
        api.init(
            workflow=workflow, shards=shards, runner=runner, benchmarks=benchmarks, proof=proof
        )
    )
