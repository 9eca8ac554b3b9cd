"""`asvgate calibrate`."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    commit: Annotated[str, Argument(metavar="COMMIT", help="The commit to measure.")] = "HEAD",
    processes: Annotated[
        int, Option(metavar="N", min=3, help="How many fresh processes measure each case.")
    ] = 20,
    environments: options.Environments = None,
    config: options.Config = None,
    bench: options.Bench = None,
    machine: options.Machine = None,
    json: options.Json = None,
) -> None:
    """Measure this machine, and write budgets for it to asvgate.toml.

        asvgate calibrate -b launch

    A budget is an absolute limit for one case on one kind of machine, which `asvgate check`
    enforces. Each is set three standard deviations worse than the mean of the measured values.
    """
    work = partial(
        api.calibrate,
        commit,
        processes=processes,
        config=config,
        bench=bench,
        machine=machine,
        environments=environments,
    )
    deliver("calibrate", work, empty={"budgets": []}, json_file=json)
