"""Chooses the cases that the difference between two sides can reach. When in doubt, it times."""

import functools
import uuid
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from asvgate.judge.reach.difference import Difference
from asvgate.judge.reach.impact import Impact
from asvgate.judge.reach.outline import outline_by, outline_of
from asvgate.measure.discovery import Task
from asvgate.measure.footprints.inventory import SideFiles, take_inventory
from asvgate.measure.footprints.recording import Recording, record
from asvgate.measure.session import Build, Session, Suite
from asvgate.measure.suite import PYTEST_FILES
from asvgate.model.cases import Case
from asvgate.model.footprints import ANYTHING, BEING_NEW, Change, Footprint, Imports, Outline, Usage
from asvgate.model.numbers import count
from asvgate.model.progress import detail, progress
from asvgate.model.samples import Failure, Fault
from asvgate.runners import recorder
from asvgate.runners.kinds import runner_settings, shares_a_process
from asvgate.store.footprints import digest_of, read_footprints, write_footprints

Reached = dict[Case, tuple[Change, ...]]
"""The changes that reach each case. One with none is unaffected. The cases that are likeliest to
fail the run come first."""

_NATIVE_VARIABLES = ("CUDA_", "OMP_", "MKL_", "OPENBLAS_", "XLA_", "LD_", "PYTHON", "PYTORCH_")
"""Native code reads these unseen."""


class Selector:
    """Footprints are recorded on HEAD. If one holds nothing that differs, BASE does the same."""

    def __init__(
        self, session: Session, builds: Sequence[Build], suite: Suite, with_suite: bool = True
    ) -> None:
        """`with_suite` makes edits of the suite count, although both sides run the same copy."""
        self._session, self._build, self._suite = session, builds[-1], suite
        discovery, base = session.discovery, builds[0]
        is_edited = with_suite and discovery.has_other_suite(base, suite)
        own = discovery.suite_of(base.commit) if is_edited else None
        with session.spending("selecting"):
            self._base = take_inventory(session, base, own or suite)
            self._head = take_inventory(session, self._build, suite)
            self._path = session.project.env_dir / "footprints" / digest_of(self._conditions())
            self._known = read_footprints(self._path)
        self._sources = {
            side.inventory.files[name]: path
            for side in (self._base, self._head)
            for name, path in side.paths.items()
        }
        self._outline = functools.cache(self._find_outline)
        self._now = digest_of(self._head.inventory)
        self._known.inventories[self._now] = self._head.inventory
        self._difference = functools.cache(self._find_difference)
        self._impact = functools.cache(self._find_impact)
        self._reaching: set[Change] = set()

    def batches(self, cases: Sequence[Case], new: Collection[Case]) -> Iterator[Reached]:
        """Cases that are slow to record come in a second batch, so as not to hold the others up."""
        with self._session.spending("selecting"):
            reached, slow = self._first_batch([case for case in cases if case not in new])
        yield reached | dict.fromkeys(new, (BEING_NEW,))
        if slow:
            with self._session.spending("selecting"):
                self._record(slow, may_postpone=False)
                reached = self._settled(slow)
            yield reached

    def _first_batch(self, cases: Sequence[Case]) -> tuple[Reached, list[Task]]:
        difference = self._difference(self._now, False)
        names = {name for name, _ in self._base.variables.items() ^ self._head.variables.items()}
        everything = [
            *difference.settings,
            *(Change(name=f"the variable {n}") for n in sorted(names)),
        ]
        if everything or not difference.reasons:
            self._reaching.update(difference.reasons)
            return dict.fromkeys(cases, tuple(everything)), []
        tasks = [self._session.discovery.task(self._build, self._suite, case) for case in cases]
        found = self._reached(tasks)
        sides = self._now, digest_of(self._base.inventory)
        hopeless = {name for name, side in self._known.hopeless.items() if side in sides}
        stale = [t for t in tasks if found[t.case] is None and t.case.name not in hopeless]
        slow = self._record(stale, may_postpone=len(tasks) > 1)
        return self._settled([task for task in tasks if task not in slow]), slow

    def unreached(self) -> list[Change]:
        """The built functions that both sides have, that differ, and that reached no case."""
        difference, suite = self._difference(self._now, False), f"{self._suite.folder}/"
        return [
            Change(file, function.name)
            for file, change in sorted(difference.modules.items())
            if file in self._head.inventory.built and not file.startswith(suite)
            for function in (difference.outline(difference.ours, file) or Outline()).functions
            if function.name in change.functions
            and Change(file, function.name) not in self._reaching
        ]

    def _settled(self, tasks: Sequence[Task]) -> Reached:
        found = self._reached(tasks)
        if None in found.values():
            self._reaching.update(self._difference(self._now, False).reasons)
        self._reaching.update(why for reasons in found.values() for why in reasons or ())
        place = functools.cache(self._with_line)
        order = sorted(found, key=lambda case: self._remoteness(case, found[case]))
        return {c: (ANYTHING,) if (why := found[c]) is None else (*map(place, why),) for c in order}

    def _remoteness(self, case: Case, why: Sequence[Change] | None) -> int:
        """0 if it uses code of an edited file, 2 if it is timed only out of doubt, and else 1."""
        if why is None:
            return 2
        usage = self._known.cases[case.name].usage
        if {each.file for each in why} & {file for file, _ in usage.ran | usage.read}:
            return 0
        return 2 if usage.programs else 1

    def _with_line(self, change: Change) -> Change:
        digest = self._head.inventory.files.get(change.file) if change.name else None
        outline = (digest and self._outline(digest)) or Outline()
        lines = [each.lines[0] for each in outline.functions if each.name == change.name]
        lines += [each.lines[0] for each in outline.statements if each.label == change.name]
        return replace(change, line=min(lines, default=0))

    def _reached(self, tasks: Sequence[Task]) -> dict[Case, tuple[Change, ...] | None]:
        """None where a case has no footprint that holds for either side."""
        known = self._known
        usages = [each.usage for each in known.cases.values()]
        usages += (usage for each in known.imports.values() for usage in _usages(each))
        opened = {file for usage in usages for file in usage.files}

        @functools.cache
        def reaching_all(inventory: str, is_head: bool) -> list[Change]:
            return self._difference(inventory, is_head).reaching_all(opened)

        def reached(task: Task) -> tuple[Change, ...] | None:
            footprint = known.cases.get(task.case.name)
            if not footprint or footprint.variables != self._variables(footprint):
                return None
            is_collected = shares_a_process(self._session.project)
            module = str(Path(self._suite.folder, task.found.module)) if is_collected else ""
            base, head = (
                self._impact(footprint.inventory, footprint.imports, is_head).reach(
                    footprint.usage, module
                )
                + reaching_all(footprint.inventory, is_head)
                for is_head in (False, True)
            )
            # One that holds for a side tells what reaches the case on the way to the other.
            return None if base and head else tuple(dict.fromkeys(base or head))

        return {task.case: reached(task) for task in tasks}

    def _record(self, tasks: Sequence[Task], may_postpone: bool) -> list[Task]:
        """Returns those that were postponed."""
        if not tasks:
            return []
        postponed = set[Case]()
        title = f"Recording what {count(len(tasks), 'case')} use{'s' * (len(tasks) == 1)}"
        try:
            with progress(title, len(tasks)) as tick:
                for case, found in record(self._session, tasks, self._head.roots, may_postpone):
                    self._known.cases.pop(case.name, None)
                    self._known.hopeless.pop(case.name, None)
                    if not isinstance(found, Failure):
                        self._keep(case, found)
                    elif found.cause is Fault.POSTPONED:
                        postponed.add(case)
                    else:
                        detail(f"{case.name} has no footprint: {found.reason}")
                        if found.skipped or found.cause is Fault.TIMEOUT:
                            self._known.hopeless[case.name] = self._now
                    tick()
        finally:
            write_footprints(self._path, self._known)
        return [task for task in tasks if task.case in postponed]

    def _keep(self, case: Case, found: Recording) -> None:
        usage, imports, files = found.usage, found.imports, self._head.inventory.files
        known = self._known.imports
        key = next((key for key, each in known.items() if each is imports), uuid.uuid4().hex)
        known[key] = imports
        # Later runs need the outlines of these files as they are now.
        for file in (imports.modules.keys() | usage.modules) & files.keys():
            self._outline(files[file])
        footprint = Footprint(usage, key, self._now, "")
        self._known.cases[case.name] = replace(footprint, variables=self._variables(footprint))

    def _variables(self, footprint: Footprint) -> str:
        names = footprint.usage.variables | self._known.imports[footprint.imports].rest.variables
        variables = self._head.variables.items()
        return digest_of(
            {n: v for n, v in variables if n in names or n.startswith(_NATIVE_VARIABLES)}
        )

    def _conditions(self) -> object:
        """A footprint holds for these alone. Its inventory has the rest."""
        session, code = self._session, Path(recorder.__file__).parents[1]
        files = (
            *code.glob("runners/*.py"),
            *code.glob("*/*/outline.py"),
            code / "model/footprints.py",
        )
        return [
            [file.read_bytes() for file in sorted(files)],
            session.hardware.name,
            self._build.environment.name,
            self._suite.folder,
            session.project.settings.runner.value,
            runner_settings(session.project, session.options),
            session.parents.launch_method,
            session.options.cpu_affinity,
            self._collected(),
        ]

    def _collected(self) -> dict[str, str]:
        """What a parent takes in although nothing imports it: modules by name, settings in full."""
        files, folder = self._head.inventory.files, PurePosixPath(self._suite.folder)
        found = {n: "" for n in files if n.endswith(".py") and folder in PurePosixPath(n).parents}
        if not shares_a_process(self._session.project):
            return found if self._session.parents.is_server else {}
        above = (str(each / name) for each in (folder, *folder.parents) for name in PYTEST_FILES)
        return found | {n: "" if n.endswith(".py") else files[n] for n in above if n in files}

    def _find_outline(self, digest: str) -> Outline | None:
        outlines = self._known.outlines
        if digest not in outlines and (path := self._sources.get(digest)) and path.is_file():
            source, python = path.read_bytes(), self._build.interpreter.executable
            outline = outline_of(source) or outline_by(python, source)
            outlines.update({digest: outline} if outline else {})
        return outlines.get(digest)

    def _find_difference(self, inventory: str, is_head: bool) -> Difference:
        theirs = self._side(is_head).inventory
        return Difference(self._known.inventories[inventory], theirs, self._outline)

    def _find_impact(self, inventory: str, imports: str, is_head: bool) -> Impact:
        difference = self._difference(inventory, is_head)
        return Impact(difference, self._known.imports[imports], self._side(is_head).has_module)

    def _side(self, is_head: bool) -> SideFiles:
        return self._head if is_head else self._base


def unaffected(session: Session, builds: Sequence[Build], cases: Sequence[Case]) -> set[Case]:
    """Between two commits, by the checkout's suite."""
    batches = Selector(session, builds, session.suite, with_suite=False).batches(cases, ())
    return {case for batch in batches for case, reasons in batch.items() if not reasons}


def _usages(imports: Imports) -> list[Usage]:
    return [imports.rest, *(u for lines in imports.statements.values() for u in lines.values())]
