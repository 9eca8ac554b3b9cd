"""`asvgate continuous`."""

from functools import partial
from typing import Any

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    base: options.Base,
    head: options.Head = None,
    strict: options.Strict = False,
    allow_inconclusive: options.AllowInconclusive = False,
    deadline: options.Deadline = None,
    subset: options.Subset = False,
    force: options.Force = False,
    every: options.All = False,
    config: options.Config = None,
    bench: options.Bench = None,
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
    """Have asv measure both commits, then answer its reading in pairs."""
    work = partial(
        api.continuous,
        base,
        head,
        config=config,
        bench=bench,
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
        **asv,
    )
    deliver(
        "continuous",
        work,
        empty={"cases": []},
        json_file=json,
        markdown_file=markdown,
        junit_file=junit,
        one_screen=True,
    )
