"""`asvgate init`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from asvgate import api
from asvgate.cli.delivery import recount


def command(
    workflow: Annotated[
        bool, Option("--workflow", help="Also write a GitHub workflow for pull requests.")
    ] = False,
    shards: Annotated[
        int, Option(metavar="N", help="Have that workflow share the cases among N jobs.")
    ] = 1,
    runner: Annotated[
        str | None,
        Option(metavar="NAME", help="asv, pytest-benchmark, pytest-codspeed, pyperf or do_bench."),
    ] = None,
    benchmarks: Annotated[Path | None, Option(metavar="DIR", help="The suite's folder.")] = None,
    proof: Annotated[
        bool, Option("--proof/--no-proof", help="First build the project, and run some cases.")
    ] = True,
) -> None:
    """Find the suite and how the project builds, prove that, and write what is missing."""
    recount(
        api.init(
            workflow=workflow, shards=shards, runner=runner, benchmarks=benchmarks, proof=proof
        )
    )
