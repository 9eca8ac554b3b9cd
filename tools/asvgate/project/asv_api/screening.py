"""Runs `asv run` on a side that is already built, with some of its configuration replaced."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from asv import commands, util
from asv.commands.run import Run
from asv.console import log
from asv.machine import MachineCollection

from asvgate.model.masking import Masker
from asvgate.model.options import MeasureOptions
from asvgate.model.progress import say
from asvgate.project.asv_api.config import as_asv_config
from asvgate.project.backends import search_path

MACHINE = "scratch"


class _Relay(io.TextIOBase):
    """Masks asv's output, which holds names from the suite, and prints it on our console."""

    def __init__(self, masker: Masker) -> None:
        self._masker, self._line = masker, ""

    def write(self, text: str) -> int:
        *lines, self._line = (self._line + text).split("\n")
        for line in lines:
            say(f"asv | {self._masker.text(line)}", "dim")
        return len(text)


def run_asv(
    folder: Path,
    config: Mapping[str, Any],
    arguments: Sequence[str],
    options: MeasureOptions,
    scratch: Path,
    masker: Masker,
) -> None:
    """Run `asv run`, which files its results under `MACHINE`.

    Call this in a process of its own: it changes the working folder, PATH and standard output.
    """
    os.chdir(folder)
    os.environ["PATH"] = search_path(config)
    sys.stdout = _Relay(masker)
    machines = str(scratch / "machines.json")
    MachineCollection.save(MACHINE, {"machine": MACHINE}, _path=machines)
    parser, _ = commands.make_argparser()
    parsed = parser.parse_args(["run", "--machine", MACHINE, "--no-pull", *arguments])
    affinity = {"cpu_affinity": list(options.cpu_affinity)} if options.cpu_affinity else {}
    parsed.attribute = {**options.attributes, **affinity}
    parsed.launch_method, parsed.show_stderr = options.launch_method, options.show_output
    log.enable(False)
    try:
        Run.run_from_conf_args(as_asv_config(dict(config)), parsed, _machine_file=machines)
    except (util.UserError, util.ProcessError) as error:
        log.error(str(error))
    log.flush()
