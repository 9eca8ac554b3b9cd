"""`asvgate run`."""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from asvgate import api
from asvgate.actions.recording.summary import EMPTY
from asvgate.actions.run import ROUNDS
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    revisions: Annotated[
        str | None,
        Argument(
            metavar="RANGE",
            help="The commits, written as for `asv run`: A..B, COMMIT^! for one commit, ALL, "
            "TAGS and so on. By default, the 20 newest and any others since the last one "
            "stored.",
        ),
    ] = None,
    last: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Measure only the N newest commits that can affect speed."),
    ] = None,
    rounds: options.Rounds = ROUNDS,
    shard: Annotated[
        str, Option(metavar="I/N", help="Split the cases into N parts, and measure only part I.")
    ] = "1/1",
    retry: options.Retry = False,
    config: options.Config = None,
    bench: options.Bench = None,
    machine: options.Machine = None,
    brief: options.Brief = False,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
    **asv: Any,
) -> None:
    """Measure commits, and store the results as a history.

        asvgate run
        asvgate run v1.0..main

    It measures only what is not yet stored for this machine, so it is safe to run again. The
    results go to asv's results_dir, where `asvgate check` and `asvgate publish` read them.
    """
    work = partial(
        api.run,
        revisions,
        last=last,
        rounds=rounds,
        shard=shard,
        retry=retry,
        config=config,
        bench=bench,
        machine=machine,
        **asv,
    )
    deliver(
        "run",
        work,
        empty=EMPTY,
        json_file=json,
        markdown_file=markdown,
        junit_file=junit,
        brief=brief,
    )
