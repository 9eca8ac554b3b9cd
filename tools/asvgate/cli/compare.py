"""`asvgate compare`."""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    base: Annotated[
        str | None,
        Argument(metavar="BASE", help="The commit or branch to compare with, such as main."),
    ] = None,
    head: options.Head = None,
    worktree: options.Worktree = False,
    stored: Annotated[
        bool,
        Option(
            "--stored",
            help="Compare the results that are already stored for the two commits, and measure "
            "nothing.",
        ),
    ] = False,
    pairs: Annotated[
        int,
        Option(
            metavar="N",
            min=0,
            help="Measure each case in at least N pairs of processes, to get a narrower interval.",
        ),
    ] = 0,
    base_python: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="A Python in which the old version is already installed. Give it with "
            "--head-python. Nothing is built then, and BASE may be left out.",
        ),
    ] = None,
    head_python: Annotated[
        str | None,
        Option(metavar="FILE", help="A Python in which the new version is already installed."),
    ] = None,
    strict: options.Strict = False,
    allow_inconclusive: options.AllowInconclusive = False,
    deadline: options.Deadline = None,
    subset: options.Subset = False,
    force: options.Force = False,
    every: options.All = False,
    dry_run: Annotated[
        bool,
        Option("--dry-run", help="Say which cases would be timed, and why. -v names them all."),
    ] = False,
    config: options.Config = None,
    bench: options.Bench = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="REGEX", help="Leave out the cases whose names match. May be repeated."),
    ] = None,
    shard: Annotated[
        str | None,
        Option(
            metavar="I/N",
            help="Split the cases into N parts, and compare only part I. `asvgate merge` joins "
            "the parts' --json files into one verdict.",
        ),
    ] = None,
    machine: options.Machine = None,
    threshold: options.Threshold = None,
    time_budget: options.TimeBudget = None,
    explain: options.Explain = True,
    profiles: options.Profiles = None,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
    **asv: Any,
) -> None:
    """Measure two commits, and fail if the second is slower.

        asvgate compare main
        asvgate compare v1.0 v1.1 -b parse
        asvgate compare main --worktree

    It builds BASE and HEAD, and times the cases that the change can affect. The other cases are
    reported as `unaffected`. Timing is done in pairs: one process of each commit, sampled in turns.
    Pairs are added until each case has a verdict or the time budget is spent. No results are
    stored.

    Exit status: 0 if it passes, 1 if a case is slower, 2 for wrong usage, and 3 if a case could not
    be measured or is too noisy to judge.
    """
    work = partial(
        api.compare,
        base,
        head,
        config=config,
        bench=bench,
        exclude=exclude,
        shard=shard,
        threshold=threshold,
        time_budget=time_budget,
        explain=explain,
        profiles=profiles,
        strict=strict,
        allow_inconclusive=allow_inconclusive,
        deadline=deadline,
        pull_request=subset,
        force=force,
        all=every,
        dry_run=dry_run,
        pairs=pairs,
        worktree=worktree,
        stored=stored,
        machine=machine,
        base_python=base_python,
        head_python=head_python,
        **asv,
    )
    deliver(
        "compare",
        work,
        empty={"cases": []},
        json_file=json,
        markdown_file=markdown,
        junit_file=junit,
        one_screen=True,
    )
