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
    """Like `compare`, but let asv measure both commits first.

        asvgate continuous main HEAD --factor 1.1

    This takes the place of `asv continuous`, and accepts its flags. asv times one commit and then
    the other, and asvgate then measures the same cases in pairs. The verdicts come from the pairs,
    and the report says where asv disagrees. If the suite is not written for asv, the first step is
    left out.

    The exit statuses are those of `compare`.
    """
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
