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
        bool, Option("--confirm", help="First settle the findings by measuring them in pairs.")
    ] = False,
    since: Annotated[
        str | None,
        Option(metavar="COMMIT_OR_DATE", help="Fail only on the slowdowns that came after it."),
    ] = None,
    results: Annotated[
        Path | None, Option(metavar="DIR", help="Judge this asv results folder; it is only read.")
    ] = None,
    branch: Annotated[
        str | None, Option(metavar="NAME", help="The branch to judge; the first configured one.")
    ] = None,
    config: options.Config = None,
    bench: options.Bench = None,
    environments: options.Environments = None,
    machine: options.Machine = None,
    here: Annotated[bool, Option("--here", help="Only the results of this machine.")] = False,
    threshold: options.Threshold = None,
    time_budget: options.TimeBudget = None,
    explain: options.Explain = True,
    brief: options.Brief = False,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
) -> None:
    """Fail on open regressions in the recorded history, and on broken budgets."""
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
