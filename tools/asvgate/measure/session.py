"""The machine, held for measuring: its builds, the suites that they run, and what is known."""

import functools
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asvgate.measure.builds import Build, Builder
from asvgate.measure.listing import list_suites
from asvgate.measure.machine.identity import Hardware
from asvgate.measure.machine.lock import measuring
from asvgate.measure.parents import Order, Parents, Source
from asvgate.measure.ready import ReadyBuilds, ready_environments
from asvgate.measure.reaper import Reaper
from asvgate.measure.redactor import Redactor
from asvgate.model.cases import Case, cases_of
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.options import MeasureOptions
from asvgate.model.samples import Failure
from asvgate.model.versions import measure_alike
from asvgate.project.asv_api.environments import Environment, list_environments
from asvgate.project.commit_settings import suite_path_at
from asvgate.project.project import Project
from asvgate.runners.kinds import needs_the_tree, runner_for
from asvgate.runners.messages import Discovered
from asvgate.runners.protocol import Found

__all__ = ["Build", "Environment", "Session", "Suite", "open_session"]
_MOST_TEAMS = 6
"""Most cases are settled on this many pairs, and more parents slow each other's imports."""


@dataclass(frozen=True)
class Suite:
    path: Path
    commit: str | None
    """The commit that it belongs to, if it lives in the measured repository."""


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
        self.workers = project.settings.workers or len(self.cores) or os.cpu_count() or 1
        self.redactor = Redactor(project.masker.relative_to([scratch]))
        self.parents = Parents(project, options, reaper, scratch, self.redactor)
        self.spent = dict.fromkeys(("building", "starting", "sampling"), 0.0)
        """Seconds. Starting takes in imports, setups and the ends of processes."""
        is_inside = project.in_repository(project.benchmark_dir)
        self.suite = Suite(project.benchmark_dir, project.git.find("HEAD") if is_inside else None)
        """The checkout's suite, uncommitted edits included, as asv takes it."""
        self._builder = (
            ReadyBuilds(project, options.pythons, scratch)
            if ready
            else Builder(project, reaper, self.workers)
        )
        self._unmeasured: Sequence[Build] = ()
        # Asked for every case that fails, which on an old commit can be most of the suite.
        self._differs = functools.cache(project.git.differs)
        self._suite_path = functools.cache(lambda commit: suite_path_at(project, commit, "HEAD"))
        self._found: dict[tuple[Path, str], Found] = {}
        self._shared_timeouts: dict[tuple[Path, str], float] = {}
        self._own_cases: dict[tuple[Environment, str], dict[str, Case]] = {}
        self._failures: dict[tuple[Environment, str, Suite, Case], Failure] = {}

    @contextmanager
    def spending(self, activity: str) -> Iterator[None]:
        """Time that an inner block has counted is not counted again."""
        started, counted = time.monotonic(), sum(self.spent.values())
        try:
            yield
        finally:
            inner = sum(self.spent.values()) - counted
            self.spent[activity] += time.monotonic() - started - inner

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
            self._unmeasured = self._builder.build(
                environment, commits, checkout if own_settings else None
            )
        return list(self._unmeasured)

    def teams(self, sides: int) -> int:
        """How many sets of one worker a side are alive at once."""
        return max(1, min(_MOST_TEAMS, self.workers // sides))

    def begin_measuring(self) -> None:
        """What is measured again is measured in other interpreters."""
        if not self._unmeasured:
            self.parents.close()
        self._unmeasured = ()

    def discover(self, build: Build, suite: Suite | None = None) -> list[dict[str, Any]]:
        """The entries of benchmarks.json. Raises CannotMeasure if the suite does not import."""
        return self.discover_each([build], suite or self.suite)[0]

    def discover_each(self, builds: Sequence[Build], suite: Suite) -> list[list[dict[str, Any]]]:
        """The last build's entries are those to measure. Any other has none if it fails."""
        with self.spending("starting"):
            *others, reply = self._discover(builds, suite)
        if isinstance(reply, Failure):
            side = builds[-1].commit[:8]
            raise CannotMeasure(
                f"The suite does not import on {side}: {reply.reason}\n{reply.output}"
            )
        for each in reply.benchmarks:
            self._found[suite.path, each.entry["name"]] = each
            if each.shared is not None:
                key, allowed = (suite.path, each.shared), each.shared_timeout or self.timeout(each)
                self._shared_timeouts[key] = max(allowed, self._shared_timeouts.get(key, 0))
        return [[] if isinstance(r, Failure) else self._entries(r) for r in (*others, reply)]

    def _entries(self, reply: Discovered) -> list[dict[str, Any]]:
        found, peer = [each.entry for each in reply.benchmarks], self.project.settings.peer
        return [
            each for each in found if all(c.has_peer(peer or "") for c in cases_of([each]))
        ] or found

    def _discover(self, builds: Sequence[Build], suite: Suite) -> list[Discovered | Failure]:
        sides, module = [each for each in self._unmeasured if each.error is None], None
        if self.parents.launch_method == "forkserver" and sides[1:] and builds[-1] == sides[-1]:
            # Every parent will import the whole suite, so all can start now, and one can list it.
            sources = dict(enumerate(self.source(each, suite, "") for each in sides))
            origins = range(1 if self.options.quick else self.teams(len(sides)))
            self.parents.preload(Order(sources, origin) for origin in origins)
            module = ""
        listed = [self.source(build, suite, module) for build in builds]
        timeout = self.project.config["install_timeout"]
        return list_suites(self.parents, listed, timeout, at_once=self.workers > 1)

    def source(self, build: Build, suite: Suite, module: str | None) -> Source:
        if (runner := runner_for(self.project, suite.path)) is None:
            lack = "it lacks __init__.py" if suite.path.is_dir() else "it is no folder"
            raise UsageError(
                f"There is no benchmark suite in {suite.path}: {lack}. For pytest-benchmark or "
                "pyperf, set `runner` in asvgate.toml."
            )
        is_server = module and self.parents.launch_method == "forkserver"
        return Source(build, runner, suite.path, "" if is_server else module)

    def found(self, suite: Suite, case: Case) -> Found:
        return self._found[suite.path, case.benchmark["name"]]

    def timeout(self, found: Found) -> float:
        usual = self.project.config["default_benchmark_timeout"]
        return float(found.timeout or self.options.attributes.get("timeout") or usual)

    def shared_timeout(self, suite: Path, shared: str) -> float:
        """The longest that any of its benchmarks allows."""
        return self._shared_timeouts[suite, shared]

    def suite_of(self, commit: str) -> Suite | None:
        """The suite as that commit has it."""
        if self.suite.commit is None or (within := self._suite_path(commit)) is None:
            return None
        is_whole, git = needs_the_tree(self.project), self.project.git
        copy = self.scratch / commit / ("tree" if is_whole else (git.path / within).name)
        if not copy.exists():
            git.export(commit, "" if is_whole else within, copy)
        path = copy / within if is_whole else copy
        return Suite(path, commit) if runner_for(self.project, path) else None

    def has_other_suite(self, build: Build, suite: Suite) -> bool:
        if suite.commit is None or (within := self._suite_path(suite.commit)) is None:
            return False
        has_moved = self._suite_path(build.commit) != within
        return has_moved or self._differs(build.commit, suite.commit, (within,))

    def own_cases(self, build: Build) -> dict[str, Case]:
        """The cases of the build's own suite; none if it has no suite that imports."""
        key = (build.environment, build.commit)
        if key not in self._own_cases:
            try:
                suite = self.suite_of(build.commit)
                cases = cases_of(self.discover(build, suite)) if suite else []
            except CannotMeasure:
                cases = []
            self._own_cases[key] = {case.name: case for case in cases}
        return self._own_cases[key]

    def own_case(self, build: Build, case: Case) -> tuple[Suite, Case] | None:
        """The build's own copy of a case, if that measures the same."""
        own, suite = self.own_cases(build).get(case.name), self.suite_of(build.commit)
        return (suite, own) if own and suite and measure_alike(own, case) else None

    def known_failure(self, build: Build, suite: Suite, case: Case) -> Failure | None:
        """What has already gone wrong, so that a bisect waits for each hang only once."""
        if build.error is not None:
            return Failure("the commit does not build", output=build.error)
        return self._failures.get((build.environment, build.commit, suite, case))

    def remember_failure(self, build: Build, suite: Suite, case: Case, failure: Failure) -> None:
        self._failures[build.environment, build.commit, suite, case] = failure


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
        scratch = Path(tempfile.mkdtemp(prefix="asvgate-"))
        with closing(Reaper(str(scratch))) as reaper:
            session = Session(
                project, hardware, scratch, specs, options or MeasureOptions(), reaper
            )
            yield session
            session.parents.close()
