"""Runs `asv run` on a side that is already built, with some of its configuration replaced."""

import io
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from asv import commands, util
from asv.commands.run import Run
from asv.console import log
from asv.machine import MachineCollection

from asvgate.model.options import MeasureOptions
from asvgate.project.asv_api.config import as_asv_config
from asvgate.project.backends import search_path

MACHINE = "scratch"
_PERCENT = re.compile(r"\s*\[ *(\d+)\.\d\d%\]")


class _Progress(io.TextIOBase):
    """Takes asv's output, and passes on only how far asv has come.

    The rest can quote what a benchmark printed, raised or returned. That cannot be masked, because
    asv's processes do not tell us which variables their `setup` sets.
    """

    def __init__(self, advance: Callable[[], None], steps: int) -> None:
        self._advance, self._steps, self._done = advance, steps, 0

    def write(self, text: str) -> int:
        if found := _PERCENT.match(text):
            while self._done < int(min(int(found[1]), 100) * self._steps / 100):
                self._done += 1
                self._advance()
        return len(text)


def run_asv(
    folder: Path,
    config: Mapping[str, Any],
    arguments: Sequence[str],
    options: MeasureOptions,
    scratch: Path,
    advance: Callable[[], None],
    steps: int,
) -> str:
    """Run `asv run`, which files its results under `MACHINE`. Return its error, if any.

    `advance` is called up to `steps` times, as asv gets on.
    Call this in a process of its own: it changes the working folder, PATH and standard output.
    """
    os.chdir(folder)
    os.environ["PATH"] = search_path(config)
    sys.stdout = _Progress(advance, steps)
    machines = str(scratch / "machines.json")
    MachineCollection.save(MACHINE, {"machine": MACHINE}, _path=machines)
    parser, _ = commands.make_argparser()
    parsed = parser.parse_args(["run", "--machine", MACHINE, "--no-pull", *arguments])
    affinity = {"cpu_affinity": list(options.cpu_affinity)} if options.cpu_affinity else {}
    parsed.attribute = {**options.attributes, **affinity}
    parsed.launch_method = options.launch_method
    log.enable(False)
    try:
        Run.run_from_conf_args(as_asv_config(dict(config)), parsed, _machine_file=machines)
    except (util.UserError, util.ProcessError) as error:
        return str(error)
    return ""
