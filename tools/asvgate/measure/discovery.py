"""Lists the benchmarks in each copy of the suite, and finds a commit's own copy of a case."""

import contextlib
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from asvgate.measure.builds import Build
from asvgate.measure.parents import Order, Parents, Source
from asvgate.measure.suite import Suite, suite_patterns
from asvgate.model.cases import Case, cases_of
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.options import MeasureOptions
from asvgate.model.samples import Failure, Fault
from asvgate.model.units import with_direction, without_direction
from asvgate.project.commit_settings import suite_path_at
from asvgate.project.project import Project
from asvgate.runners.kinds import needs_the_tree, shares_a_process
from asvgate.runners.messages import Discover
from asvgate.runners.protocol import Choice, Contents, Found


@dataclass(frozen=True)
class Task:
    """A case as one side runs it."""

    case: Case
    source: Source
    found: Found
    timeout: float
    shared_timeout: float
    """The timeout of its `setup_cache`: the longest of all the benchmarks that share it."""

    def choice(self, listed: Found, by_position: bool, whole: bool = False) -> Choice:
        """Tell a worker which case to open. `listed` is the benchmark as the last side has it."""
        case, axes = self.case, self.case.benchmark.get("params") or []
        position = (case.index, math.prod(map(len, axes))) if by_position else None
        return Choice(case.benchmark["name"], [*case.params], position, whole, listed.fingerprints)


class Discovery:
    def __init__(
        self, project: Project, options: MeasureOptions, parents: Parents, slots: int
    ) -> None:
        self._project, self._options, self._parents, self._slots = project, options, parents, slots
        is_served = parents.is_server and not needs_the_tree(project)
        self._preloaded = ("",) if is_served else ()
        """What every parent imports: the whole suite, where asv's fork server would."""
        self._found: dict[Suite, dict[str, Found]] = {}
        self._listings: dict[Source, Contents | Failure] = {}
        self.left_out: dict[Suite, Sequence[str]] = {}
        """The benchmarks that the project's own settings deselect."""
        # These are cached: they are called for every failing case, and on an old commit most cases
        # may fail.
        self.suite_of = functools.cache(self._suite_of)
        self.own_cases = functools.cache(self._own_cases)
        self.has_other_suite = functools.cache(self._has_other_suite)

    def discover(self, builds: Sequence[Build], suite: Suite) -> list[list[dict[str, Any]]]:
        """Each build's entries of benchmarks.json. The last build's are those to measure.

        Raises CannotMeasure if the suite does not import on the last build. An earlier build on
        which it does not import gets an empty list.
        """
        self._require(suite)
        *others, last = self._list([Source(build, suite) for build in builds])
        if isinstance(last, Failure):
            side = builds[-1].commit[:8]
            raise CannotMeasure(
                f"The suite does not import on {side}: {last.reason}\n{last.output}"
            )
        self._found.setdefault(suite, {}).update({f.entry["name"]: f for f in last.benchmarks})
        self.left_out[suite] = last.left_out
        return [
            [] if isinstance(each, Failure) else self._entries(each) for each in (*others, last)
        ]

    def prepare(self, builds: Sequence[Build], suite: Suite, will_measure: bool) -> None:
        """Start, in parallel, the imports that a comparison would otherwise wait for one by one."""
        self._require(suite)
        base, head = builds
        own = self.suite_of(base.commit) if self.has_other_suite(base, suite) else suite
        if modules := self._preloaded * will_measure:
            sources = dict(enumerate(Source(build, suite, modules) for build in builds))
            self._parents.preload([Order(sources, slot, slot) for slot in range(self._slots)])
        listed = [*([Source(base, own)] if own else []), Source(head, suite)]
        self._list(listed, modules if own == suite else ())

    def task(self, build: Build, suite: Suite, case: Case) -> Task:
        every = self._found[suite]
        found = every[case.benchmark["name"]]
        imported = every.values() if shares_a_process(self._project) else [found]
        sharing = [e for e in every.values() if e.shared == found.shared] if found.shared else []
        return Task(
            case,
            Source(build, suite, self._preloaded or tuple(sorted({e.module for e in imported}))),
            found,
            self._timeout(found),
            max((each.shared_timeout or self._timeout(each) for each in sharing), default=0.0),
        )

    def own_task(self, build: Build, suite: Suite, case: Case) -> Task | None:
        """The build's own copy of the case, if its suite is not this one."""
        own = self.suite_of(build.commit) if self.has_other_suite(build, suite) else None
        copy = own and self.own_cases(build).get(case.name)
        return self.task(build, own, copy) if own and copy else None

    def _own_cases(self, build: Build) -> dict[str, Case]:
        """The cases of the build's own suite; none if it has no suite that imports."""
        with contextlib.suppress(CannotMeasure):
            if suite := self.suite_of(build.commit):
                return {case.name: case for case in cases_of(self.discover([build], suite)[0])}
        return {}

    def _list(
        self, sources: Sequence[Source], modules: tuple[str, ...] = ()
    ) -> list[Contents | Failure]:
        """With `modules`, in forks of parents that import those and then serve later rounds.

        A suite that fails is listed again alone, as its imports may need a port or a file.
        """
        new = [each for each in sources if each not in self._listings]
        is_crowded = len(new) > 1 or self._parents.are_alive
        if new and is_crowded and self._project.settings.workers != 1:
            self._ask(new, modules)
        for each in new:
            found = self._listings.get(each, Failure("not tried"))
            if isinstance(found, Failure) and found.cause is not Fault.MISSING_MODULE:
                self._parents.close()
                self._ask([each], ())
        return [self._listings[each] for each in sources]

    def _ask(self, sources: Sequence[Source], modules: tuple[str, ...]) -> None:
        """Its origin is one that no first round has. A parameter that each process spells
        otherwise is then unknown to both sides, and not just to BASE."""
        sides = dict(enumerate(replace(each, modules=modules) for each in sources))
        order = Order(sides, self._slots, 0, fresh=not modules)
        found = self._parents.ask(order, Discover(), self._project.config["install_timeout"])
        self._listings.update(zip(sources, found, strict=True))

    def _suite_of(self, commit: str) -> Suite | None:
        """The suite as that commit has it."""
        today, git = Suite.checked_out(self._project), self._project.git
        if today.commit is None or not (folder := suite_path_at(self._project, commit, "HEAD")):
            return None
        needed = folder if needs_the_tree(self._project) else f"{folder}/__init__.py"
        own = replace(today, folder=folder, commit=commit, is_checked_out=False)
        return own if git.holds(commit, needed) else None

    def _has_other_suite(self, build: Build, suite: Suite) -> bool:
        if suite.commit is None:
            return False
        if suite_path_at(self._project, build.commit, "HEAD") != suite.folder:
            return True
        patterns = suite_patterns(self._project, suite, build)
        globs = [f":(glob){each}" for each in patterns]
        return self._project.git.differs(build.commit, suite.commit, globs)

    def _require(self, suite: Suite) -> None:
        path = suite.checkout / suite.folder
        needed = path if needs_the_tree(self._project) else path / "__init__.py"
        if suite.is_checked_out and not needed.exists():
            lack = "it lacks __init__.py" if path.is_dir() else "it is not a folder"
            raise UsageError(
                f"There is no benchmark suite in {path}: {lack}. For pytest-benchmark, "
                "pyperf or do_bench, set `runner` in asvgate.toml."
            )

    def _entries(self, listing: Contents) -> list[dict[str, Any]]:
        found, peer = list(map(_entry, listing.benchmarks)), self._project.settings.peer
        return [
            each for each in found if all(c.has_peer(peer or "") for c in cases_of([each]))
        ] or found

    def _timeout(self, found: Found) -> float:
        usual = self._project.config["default_benchmark_timeout"]
        return float(found.timeout or self._options.attributes.get("timeout") or usual)


def _entry(found: Found) -> dict[str, Any]:
    if found.is_ratio:
        return found.entry | {"unit": without_direction(found.entry["unit"])}
    if found.higher_is_better is None:
        return found.entry
    return found.entry | {"unit": with_direction(found.entry["unit"], found.higher_is_better)}
