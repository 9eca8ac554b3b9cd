"""`asvgate doctor`."""

from functools import partial
from typing import Annotated

from typer import Option

from asvgate import api
from asvgate.cli import options
from asvgate.cli.delivery import deliver


def command(
    build: Annotated[
        bool,
        Option(
            "--build", help="Also build HEAD, which installs what it needs, and list its cases."
        ),
    ] = False,
    cases: Annotated[
        bool,
        Option(
            "--cases", help="Like --build, and also run each case once and say why any cannot run."
        ),
    ] = False,
    config: options.Config = None,
    bench: options.Bench = None,
    environments: options.Environments = None,
    machine: options.Machine = None,
    json: options.Json = None,
) -> None:
    """Check that this machine and project are ready to measure.

        asvgate doctor
        asvgate doctor --cases

    It looks at the hardware, the configuration, the repository, the stored results and the suite,
    and says what is wrong. Without --build or --cases it changes and installs nothing.
    """
    work = partial(
        api.doctor, build=build, cases=cases, config=config, bench=bench, environments=environments
    )
    deliver("doctor", work, empty={"checks": []}, json_file=json)
