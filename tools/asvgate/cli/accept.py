"""`asvgate accept`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import recount


def command(
    reason: Annotated[
        str, Option(metavar="TEXT", help="Why the slowdown is worth it. Reports show this text.")
    ],
    base: Annotated[
        str | None, Argument(metavar="BASE", help="Measure the slowdowns from this commit to HEAD.")
    ] = None,
    head: options.Head = None,
    verdict: Annotated[
        Path | None,
        Option(
            "--from",
            metavar="FILE",
            help="Read the slowdowns from the --json file of a comparison, and measure nothing.",
        ),
    ] = None,
    group: Annotated[
        str | None,
        Option(
            metavar="COMMIT",
            help="Accept the open slowdowns that `asvgate check` reports at this commit.",
        ),
    ] = None,
    branch: Annotated[
        str | None, Option(metavar="NAME", help="With --group, the branch whose history to read.")
    ] = None,
    config: options.Config = None,
    bench: options.Bench = None,
    machine: options.Machine = None,
    threshold: options.Threshold = None,
    time_budget: options.TimeBudget = None,
    **asv: Any,
) -> None:
    """Record that a slowdown is intended, so that it passes.

        asvgate accept main -b parse --reason "Checks bounds now"
        asvgate accept --from verdict.json --reason "Checks bounds now"

    It adds an [[accept]] entry to asvgate.toml for each slower case. Commit that file with the
    change. Reports then call the case `accepted`, and a further slowdown still fails.

    Give one of BASE, --from and --group, to say where the slowdowns are taken from.
    """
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
