"""`asvgate merge`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asvgate import api
from asvgate.actions.merge import are_reports
from asvgate.cli import options
from asvgate.cli.delivery import deliver, recount


def command(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="SOURCE...",
            help="The JSON files of `compare --shard`, or results folders. They are only read.",
        ),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Where folders go; the project's results."),
    ] = None,
    config: options.Config = None,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
) -> None:
    """Join shards: their comparisons into one verdict, or their results folders."""
    work = partial(api.merge, *sources, output=output, config=config)
    written = [path.resolve() for path in (json, markdown, junit) if path]
    if any(path.resolve() in written for path in sources):
        raise api.UsageError("A shard's file would be overwritten: name another for the report.")
    if not are_reports(sources) and not written:
        recount(work())
        return
    deliver(
        "merge",
        work,
        empty={"cases": []},
        json_file=json,
        markdown_file=markdown,
        junit_file=junit,
        one_screen=True,
    )
