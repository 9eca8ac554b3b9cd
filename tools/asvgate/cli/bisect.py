"""`asvgate bisect`."""

from functools import partial
from typing import Annotated, Any

from typer import Argument

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    good: Annotated[str, Argument(metavar="GOOD", help="A commit from before the slowdown.")],
    bad: Annotated[
        str | None,
        Argument(metavar="BAD", help="A later commit that has the slowdown. By default, HEAD."),
    ] = None,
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
    """Find the commits that made a case slower.

        asvgate bisect v1.0 main -b parse

    It halves the range from GOOD to BAD until it reaches single commits, and follows every half
    that is slower, so it can find several. Your checkout is not touched. `asvgate find GOOD..BAD
    REGEX` works too, as in asv.

    Exit status, as for grep: 0 if it finds a commit, 1 if there is no slowdown, and 3 if it cannot
    tell.
    """
    if ".." in good:  # As `asv find` takes them: GOOD..BAD, and then the benchmark.
        bench = [*(bench or ()), *filter(None, [bad])]
        good, bad = (end or "HEAD" for end in good.split("..", 1))
    work = partial(
        api.bisect,
        good,
        bad or "HEAD",
        all=every,
        config=config,
        bench=bench,
        threshold=threshold,
        time_budget=time_budget,
        explain=explain,
        profiles=profiles,
        **asv,
    )
    deliver(
        "bisect",
        work,
        empty={"culprits": []},
        json_file=json,
        markdown_file=markdown,
        junit_file=junit,
    )
