"""`asvgate check`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import deliver
from asvgate.output.reports.history_json import EMPTY


def command(
    confirm: Annotated[
        bool,
        Option(
            "--confirm",
            help="First measure each suspected slowdown in pairs, as `compare` does, and store "
            "whether it is real.",
        ),
    ] = False,
    since: Annotated[
        str | None,
        Option(
            metavar="COMMIT_OR_DATE",
            help="Fail only on the slowdowns that came after this commit or date.",
        ),
    ] = None,
    results: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Read this asv results folder instead of the project's. Nothing is written to it.",
        ),
    ] = None,
    branch: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The branch to check. By default, the first of `branches` in asv.conf.json.",
        ),
    ] = None,
    config: options.Config = None,
    bench: options.Bench = None,
    environments: options.Environments = None,
    machine: options.Machine = None,
    here: Annotated[
        bool, Option("--here", help="Check only the results of the machine that this runs on.")
    ] = False,
    threshold: options.Threshold = None,
    time_budget: options.TimeBudget = None,
    explain: options.Explain = True,
    brief: options.Brief = False,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
) -> None:
    """Look for slowdowns in the stored history, and fail if one remains.

        asvgate check
        asvgate check --confirm

    It reads the results that `asvgate run` stored, and measures nothing unless you give --confirm.
    It also checks the budgets, which are the absolute limits in asvgate.toml.

    Exit status: 1 if a slowdown is neither fixed nor accepted, or if a budget is broken.
    """
    work = partial(
        api.check,
        confirm=confirm,
        since=since,
        results=results,
        branch=branch,
        config=config,
        bench=bench,
        environments=environments,
        machine=machine,
        here=here,
        threshold=threshold,
        time_budget=time_budget,
        explain=explain,
    )
    deliver(
        "check",
        work,
        empty=EMPTY,
        json_file=json,
        markdown_file=markdown,
        junit_file=junit,
        brief=brief,
        one_screen=True,
    )
