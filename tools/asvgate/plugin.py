"""The asv plugin, loaded by `"plugins": [".asvgate.plugin"]`.

It names the machine from its hardware and adds the `thin` environment type, which checks the
hardware and takes the machine's lock. In a folder under releases/, it also generates the git
history that asv reads.
"""

import atexit
import contextlib
import multiprocessing
from pathlib import Path
from typing import Any

from asvgate.measure.machine.identity import Hardware
from asvgate.measure.machine.libraries import libraries
from asvgate.measure.machine.lock import measuring
from asvgate.model.masking import environment_masker
from asvgate.model.progress import listening
from asvgate.model.records import Measured
from asvgate.model.results import result_path
from asvgate.output.console import ConsoleListener
from asvgate.project.asv_api.environments import describe
from asvgate.project.asv_api.machine import register
from asvgate.project.asv_api.thin_environment import ThinBase, asv_errors
from asvgate.project.releases.timeline import ensure_timeline
from asvgate.store import sidecar

__all__ = ["Thin", "setup"]


class Thin(ThinBase):
    """The `thin` environment type. asv discovers it as a subclass of its own Environment."""

    tool_name = "thin"
    _measuring: Measured | None = None

    def create(self) -> None:
        # Only the commands that measure create environments, so the hardware check and the lock go
        # here, where `publish` and `preview` never reach them. asv has no hook for the end of a
        # run, so the lock is released at exit.
        with contextlib.ExitStack() as stack, asv_errors(), listening(ConsoleListener()):
            stack.enter_context(measuring(self._pinned))
            super().create()
            if multiprocessing.parent_process() is None:
                stack.callback(self._file_conditions)
                atexit.register(stack.pop_all().close)

    def install_project(self, conf: Any, repo: Any, commit_hash: str) -> None:
        self._file_conditions()
        super().install_project(conf, repo, commit_hash)

    def run(self, args: list[str], **kwargs: Any) -> Any:
        if args[1:2] in (["run"], ["run_server"]) and self._measuring is None:
            self._measuring = self._conditions()
        return super().run(args, **kwargs)

    def _conditions(self) -> Measured:
        commit, hardware = self.installed_commit_hash, Hardware.detect()
        names = libraries(self._git, commit, self._recipe.pins, self._requirements)
        conditions = hardware.conditions() | describe(self, names, environment_masker()).versions
        return Measured(
            machine=hardware.name,
            env=self.name,
            at=sidecar.now(),
            commit=commit,
            conditions=conditions,
        )

    def _file_conditions(self) -> None:
        """Write the conditions to the sidecar if asv stored a result, which a dry run does not."""
        record, self._measuring = self._measuring, None
        if record is not None:
            path = result_path(self._results_dir, record.machine, record.commit, record.env)
            if path.exists() and path.stat().st_mtime * 1000 >= record.at:
                sidecar.write_records(self._results_dir, [record])


def setup() -> None:
    register(Hardware.detect().record)
    with asv_errors():
        ensure_timeline(Path.cwd())
