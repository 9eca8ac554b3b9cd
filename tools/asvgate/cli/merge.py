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
            help="The --json files of `compare --shard`, or results folders. They are not changed.",
        ),
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="The folder to join results folders into. By default, the project's results_dir.",
        ),
    ] = None,
    config: options.Config = None,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
) -> None:
    """Join the work of several jobs into one verdict or one results folder.

        asvgate merge 1.json 2.json --markdown comment.md
        asvgate merge results-a results-b -o results

    Given the --json files of `compare --shard`, it reports and exits as one `compare` of all the
    cases would. A missing shard gives exit status 3, unless another is slower. Given asv results
    folders, it joins them without losing a value.
    """
    work = partial(api.merge, *sources, output=output, config=config)
    written = [path.resolve() for path in (json, markdown, junit) if path]
    for path in sources:
        if path.resolve() in written:
            raise api.UsageError(
                f"{path} is a shard's file, and the report would overwrite it. "
                "Name another file for the report."
            )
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
