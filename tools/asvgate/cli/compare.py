"""`asvgate compare`."""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    base: Annotated[
        str | None, Argument(metavar="BASE", help="The commit or branch to compare with.")
    ] = None,
    head: options.Head = None,
    worktree: options.Worktree = False,
    stored: Annotated[
        bool, Option("--stored", help="Judge result files; measure nothing.")
    ] = False,
    pairs: Annotated[
        int, Option(metavar="N", min=0, help="Take at least this many pairs, for tight intervals.")
    ] = 0,
    base_python: Annotated[
        str | None,
        Option(metavar="FILE", help="An interpreter with BASE installed; builds nothing."),
    ] = None,
    head_python: Annotated[
        str | None, Option(metavar="FILE", help="Likewise for HEAD. With both, BASE is optional.")
    ] = None,
    strict: options.Strict = False,
    allow_inconclusive: options.AllowInconclusive = False,
    deadline: options.Deadline = None,
    subset: options.Subset = False,
    force: options.Force = False,
    every: options.All = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Tell which cases would be timed, and why; time none.")
    ] = False,
    config: options.Config = None,
    bench: options.Bench = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="REGEX", help="Leave out the cases that match. May be repeated."),
    ] = None,
    shard: Annotated[
        str | None,
        Option(metavar="I/N", help="Only the I-th of N parts of the cases; see `merge`."),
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
    """Measure two commits in pairs, and fail if HEAD is slower."""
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
