"""`asvgate releases`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asvgate import api
from asvgate.actions.recording.summary import EMPTY
from asvgate.actions.run import ROUNDS
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    package: Annotated[
        str, Argument(metavar="PACKAGE", help="The package's name, as for `pip install`.")
    ],
    versions: Annotated[
        str,
        Argument(
            metavar="RANGE", help="The versions to measure, such as '>=0.5,<2'. By default, all."
        ),
    ] = "",
    benchmarks: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder of the asv suite. By default, this project's, or else the CUDA "
            "suite that comes with asvgate.",
        ),
    ] = None,
    pin: Annotated[
        list[str] | None,
        Option(
            metavar="NAME==VERSION",
            help="Install this version of another package with each release, from the first one "
            "that this run adds. May be repeated.",
        ),
    ] = None,
    rounds: options.Rounds = ROUNDS,
    retry: options.Retry = False,
    confirm: Annotated[
        bool,
        Option(
            "--confirm",
            help="Afterwards, measure each slowdown between two neighbouring releases in pairs, "
            "and store whether it is real.",
        ),
    ] = False,
    time_budget: options.TimeBudget = None,
    config: options.Config = None,
    bench: options.Bench = None,
    machine: options.Machine = None,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
) -> None:
    """Measure the published releases of a package, as a history.

        asvgate releases attrs '>=23' --benchmarks benchmarks

    It installs each release that is not measured yet, and runs an asv suite on it. The results go
    to releases/PACKAGE/, an asv project with one commit for each release, in which the other verbs
    work too.
    """
    work = partial(
        api.releases,
        package,
        versions,
        benchmarks=benchmarks,
        pins=pin,
        rounds=rounds,
        retry=retry,
        confirm=confirm,
        time_budget=time_budget,
        config=config,
        bench=bench,
        machine=machine,
    )
    deliver("releases", work, empty=EMPTY, json_file=json, markdown_file=markdown, junit_file=junit)
