"""`asvgate explain`."""

from functools import partial
from typing import Any

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    base: options.Base,
    head: options.Head = None,
    bench: options.Bench = None,
    worktree: options.Worktree = False,
    profiles: options.Profiles = None,
    config: options.Config = None,
    threshold: options.Threshold = None,
    time_budget: options.TimeBudget = None,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
    **asv: Any,
) -> None:
    """Show what the chosen cases do differently on two commits.

        asvgate explain main -b parse

    It measures and traces the cases that -b chooses, whether or not they are slower, and lists the
    function calls, GPU work and memory that differ. -b is required; `-b .` chooses all cases.

    Exit status: 0 even if a case is slower, and 3 if a case could not be traced.
    """
    work = partial(
        api.explain,
        base,
        head,
        bench=bench,
        config=config,
        threshold=threshold,
        time_budget=time_budget,
        worktree=worktree,
        profiles=profiles,
        **asv,
    )
    deliver(
        "explain",
        work,
        empty={"cases": []},
        json_file=json,
        markdown_file=markdown,
        junit_file=junit,
    )
