"""`asvgate accept`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import recount


def command(
    reason: Annotated[str, Option(metavar="TEXT", help="Why the slowdown is worth it.")],
    base: Annotated[str | None, Argument(metavar="BASE", help="Measure against this.")] = None,
    head: options.Head = None,
    verdict: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="Take the slowdowns from a --json file instead."),
    ] = None,
    group: Annotated[
        str | None,
        Option(metavar="COMMIT", help="Take them from the history: its open group at this commit."),
    ] = None,
    branch: Annotated[
        str | None, Option(metavar="NAME", help="With --group, the branch whose history it is.")
    ] = None,
    config: options.Config = None,
    bench: options.Bench = None,
    machine: options.Machine = None,
    threshold: options.Threshold = None,
    time_budget: options.TimeBudget = None,
    **asv: Any,
) -> None:
    """Record intended slowdowns in asvgate.toml, so that they pass and stay visible."""
    recount(
        api.accept(
            base,
            head,
            reason=reason,
            from_file=verdict,
            group=group,
            branch=branch,
            machine=machine,
            config=config,
            bench=bench,
            threshold=threshold,
            time_budget=time_budget,
            **asv,
        )
    )
