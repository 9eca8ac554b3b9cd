"""The machine, held for measuring: its builds, the suites that they run, and what is known."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from asvgate.measure.builds import Build, Builder
from asvgate.measure.discovery import Discovery
from asvgate.measure.machine.identity import Hardware
from asvgate.measure.machine.limits import most_workers
from asvgate.measure.machine.lock import measuring
from asvgate.measure.parents import Parents
from asvgate.measure.ready import ReadyBuilds, ready_environments
from asvgate.measure.reaper import Reaper
from asvgate.measure.redactor import Redactor
from asvgate.measure.suite import Suite
from asvgate.measure.trees import Trees
from asvgate.model.cases import Case
from asvgate.model.errors import UsageError
from asvgate.model.options import MeasureOptions
from asvgate.model.samples import Failure
from asvgate.model.stopping import check_deadline
from asvgate.project.asv_api.environments import Environment, list_environments
from asvgate.project.project import Project

__all__ = ["Build", "Environment", "Session", "Suite", "open_session"]
MOST_SLOTS = 8
"""Few cases need more origins than this, and more parents slow each other's imports."""


class Session:
    def __init__(
        self,
        project: Project,
        hardware: Hardware,
        scratch: Path,
        specs: Sequence[str],
        options: MeasureOptions,
        reaper: Reaper,
    ) -> None:
        self.project, self.hardware, self.scratch = project, hardware, scratch
        self.options, self.reaper = options, reaper
        ready = ready_environments(project, specs, options)
        self.environments = ready or list_environments(project, specs)
        self.cores = _usable_cores(options.cpu_affinity)
        """Empty where a thread cannot be tied to a core."""
        self.workers = project.settings.workers or most_workers(len(self.cores))
        self.redactor = Redactor(project.masker.relative_to([scratch]))
        self.trees = Trees(project, scratch)
        self.parents = Parents(project, options, reaper, self.trees, self.redactor)
        self.discovery = Discovery(project, options, self.parents, self.slots(2))
        self.suite = Suite.checked_out(project)
        self.spent = dict.fromkeys(("building", "starting", "sampling"), 0.0)
        """Seconds. Starting takes in imports, setups and the ends of processes."""
        self.failures: dict[tuple[Environment, str, Suite, Case], Failure] = {}
        """By environment and commit, so that a bisect waits for each hang only once."""
        self.has_measured = False
        """On the present builds."""
        self.is_stopped = False
        """The work was cut short, so its processes are killed without waiting for them."""
        self._builder = (
            ReadyBuilds(project, options.pythons, scratch)
            if ready
            else Builder(project, reaper, self.workers)
        )

    @contextmanager
    def spending(self, activity: str) -> Iterator[None]:
        """Time that an inner block has counted is not counted again."""
        started, counted = time.monotonic(), sum(self.spent.values())
        try:
            yield
        finally:
            inner = sum(self.spent.values()) - counted
            self.spent[activity] = self.spent.get(activity, 0) + time.monotonic() - started - inner

    def build(
        self,
        environment: Environment,
        commits: Sequence[str],
        own_settings: bool = False,
        checkout: str = "HEAD",
    ) -> list[Build]:
        """One build for each commit, even for the same one twice. Earlier builds become void.

        Own settings are those in which a commit differs from the `checkout` commit.
        """
        with self.spending("building"):
            self.parents.close()
            self.trees.clear()
            self.has_measured = False
            return self._builder.build(environment, commits, checkout if own_settings else None)

    def folder(self) -> tempfile.TemporaryDirectory[str]:
        """For what cases write. It goes early, as a whole suite's files may not fit the disk."""
        return tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True)

    @property
    def takes_one_worker(self) -> bool:
        gpu = self.hardware.gpu
        return self.project.settings.workers == 1 or bool(gpu and gpu.is_exclusive())

    def slots(self, sides: int) -> int:
        """How many groups of one worker a side are alive at once."""
        return 1 if self.takes_one_worker else max(1, min(MOST_SLOTS, self.workers // sides))

    def discover(self, build: Build, suite: Suite | None = None) -> list[dict[str, Any]]:
        """The entries of benchmarks.json. Raises CannotMeasure if the suite does not import."""
        with self.spending("starting"):
            return self.discovery.discover([build], suite or self.suite)[0]


def _usable_cores(chosen: Sequence[int]) -> list[int]:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    if not allowed.issuperset(chosen):
        raise UsageError(f"--cpu-affinity may name only these cores: {sorted(allowed)}.")
    return sorted(chosen or allowed)


@contextmanager
def open_session(
    project: Project, specs: Sequence[str] = (), options: MeasureOptions | None = None
) -> Iterator[Session]:
    """Checks the pin and waits for the lock. `specs` are asv's `--environment` values."""
    with measuring(project.settings.pinned) as hardware:
        scratch = Path(tempfile.mkdtemp(prefix="asvgate-")).resolve()
        with closing(Reaper(str(scratch), check_deadline)) as reaper:
            session = Session(
                project, hardware, scratch, specs, options or MeasureOptions(), reaper
            )
            yield session
            if not session.is_stopped:
                session.parents.close()
