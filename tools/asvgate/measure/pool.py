"""Carries trials out: finds workers for them, and has those open, sample and close their cases."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from asvgate.measure import installs
from asvgate.measure.builds import Build
from asvgate.measure.interference import Watch
from asvgate.measure.parents import Order
from asvgate.measure.processes import Process, end_all
from asvgate.measure.sampler import Assignment, Sampler, sample_all
from asvgate.measure.session import Session
from asvgate.measure.setup_caches import SetupCaches, Wanted
from asvgate.measure.state_machine import Outcome
from asvgate.model.cases import Case
from asvgate.model.errors import CannotMeasure
from asvgate.model.progress import say
from asvgate.model.samples import Failure, Isolation, Measurement, Round
from asvgate.runners.kinds import shares_a_process
from asvgate.runners.messages import Close, Closed, Open, Opened, Probe, Probed


@dataclass(eq=False)
class _Group:
    """One worker a side. All have run the same cases."""

    order: Order
    workers: dict[int, Process | Failure]
    isolation: Isolation
    """Of the first case that it runs."""
    cases: set[Case] = field(default_factory=set)
    is_tidy: bool = True
    """All of those declare that they leave nothing behind."""
    has_context: bool = False

    @property
    def processes(self) -> list[Process]:
        return [each for each in self.workers.values() if isinstance(each, Process)]


@dataclass(eq=False)
class _Attempt:
    """A job on its way to an outcome."""

    job: Assignment
    data: int
    folders: dict[int, Path] = field(default_factory=dict)
    failures: dict[int, Failure] = field(default_factory=dict)
    opened: dict[int, Opened] = field(default_factory=dict)
    workers: dict[int, Process] = field(default_factory=dict)
    """Those that have the case open."""
    isolation: Isolation = Isolation.FORK
    sampler: Sampler | None = None
    had_company: bool = False
    disturbance: str = ""


class Pool:
    """Has `width` slots, each for one group of workers."""

    def __init__(self, session: Session, sides: int) -> None:
        self._session, self._parents, self._sides = session, session.parents, sides
        self._takes_one = session.takes_one_worker
        self.width = session.slots(sides)
        self._caches = SetupCaches(session.parents, session.scratch)
        self._watch = Watch(session.hardware.gpu)
        self._groups: dict[int, _Group] = {}
        """By slot. They outlive a trial, for others that can do with reused workers."""
        self._trusted: set[tuple[Build, str]] = set()
        self._shown: set[tuple[Case, Build]] = set()

    def slot(self, job: Assignment) -> int:
        return job.origin % self.width

    def has_workers_for(self, job: Assignment) -> bool:
        group = self._groups.get(self.slot(job))
        if group is None or job.trial.is_solitary or self._takes_one:
            return False
        is_alike = replace(self._order(job), fresh=group.order.fresh) == group.order
        is_alive = all(each.is_alive for each in group.processes)
        return is_alike and is_alive and self._isolation_in(group, job) >= job.trial.isolation

    def run(self, jobs: Sequence[Assignment]) -> list[Outcome]:
        """The jobs have different slots, and a solitary one comes alone."""
        if not self._takes_one and jobs[0].trial.isolation < Isolation.ONE_PROCESS:
            return [self._outcome([each]) for each in self._wave(jobs, self._sample)]
        (job,) = jobs
        parts = (replace(job, tasks={side: job.tasks[side]}) for side in job.order())
        return [self._outcome([run for part in parts for run in self._wave([part], self._sample)])]

    def probe(self, job: Assignment, request: Probe, timeout: float) -> tuple[Outcome, Any]:
        """For a job of one side. The answer is None if the case did not open."""
        answers = []

        def ask(runs: Sequence[_Attempt]) -> None:
            for worker in (worker for run in runs for worker in run.workers.values()):
                answers.append(worker.ask(request, Probed, timeout))

        self.close()
        outcome = self._outcome(self._wave([job], ask))
        self.close()
        return outcome, next(iter(answers), None)

    def close(self) -> None:
        self._dismiss(list(self._groups))

    def _wave(
        self, jobs: Sequence[Assignment], use: Callable[[Sequence[_Attempt]], None]
    ) -> list[_Attempt]:
        """Open each job's case, all at once; `use` them; and close them."""
        if jobs[0].trial.is_solitary or self._takes_one:
            self.close()
        if jobs[0].trial.without_parents:
            self._parents.close()
        runs = [
            _Attempt(job, self._caches.number(job.tasks, job.origin, job.trial.own_data))
            for job in jobs
        ]
        new = [job for job in jobs if not self.has_workers_for(job)]
        self._dismiss(map(self.slot, new))
        self._fetch_data(runs)
        ready = [run for run in runs if not run.failures and not self._is_contested(run.job)]
        self._start([run.job for run in ready if any(run.job is job for job in new)])
        folder = Path(tempfile.mkdtemp(dir=self._session.scratch))
        for run in ready:
            self._open(run, folder)
        for run in ready:
            self._receive(run, Opened, run.opened)
        with self._session.spending("sampling"):
            use(ready)
        self._close(ready)
        shutil.rmtree(folder, ignore_errors=True)
        return runs

    def _order(self, job: Assignment) -> Order:
        # A project that has chosen asv's fork server gets forks wherever asv would give it those.
        lowest = Isolation.ONE_PROCESS if self._parents.is_server else Isolation.NEW_INTERPRETER
        sources = {side: job.tasks[side].source for side in job.order()}
        return Order(sources, job.origin, self.slot(job), job.trial.isolation >= lowest)

    def _isolation_in(self, group: _Group, job: Assignment) -> Isolation:
        if not group.cases or (group.is_tidy and job.is_tidy):
            return group.isolation
        # pytest runs one case after the other in an interpreter, so that is faithful to it.
        is_usual = shares_a_process(self._session.project) and job.case not in group.cases
        is_new = group.isolation >= Isolation.NEW_INTERPRETER
        return group.isolation if is_usual and is_new else Isolation.REUSED

    def _fetch_data(self, runs: Sequence[_Attempt]) -> None:
        needs = [
            (run, side, Wanted(task, run.job.trial, self._order(run.job), run.data))
            for run in runs
            for side, task in run.job.tasks.items()
            if task.found.shared is not None and not self._is_contested(run.job)
        ]
        folders = self._caches.folders([wanted for *_, wanted in needs])
        for (run, side, _), found in zip(needs, folders, strict=True):
            if isinstance(found, Failure):
                run.failures[side] = found
            else:
                run.folders[side] = found

    def _is_contested(self, job: Assignment) -> bool:
        """Whether it cannot run as asked, since its sides would read each other's data."""
        return bool(self._contested_path(job)) and len(job.tasks) > 1

    def _contested_path(self, job: Assignment) -> str:
        paths = (self._caches.contested.get(task.found.shared) for task in job.tasks.values())
        return next(filter(None, paths), "")

    def _start(self, jobs: Sequence[Assignment]) -> None:
        orders, is_server = list(map(self._order, jobs)), self._parents.is_server
        for job, order, workers in zip(jobs, orders, self._parents.workers(orders), strict=True):
            is_new = is_server or not self._parents.will_fork(order)
            isolation = Isolation.NEW_INTERPRETER if is_new else Isolation.FORK
            self._groups[order.slot] = _Group(order, workers, max(isolation, job.trial.isolation))

    def _open(self, run: _Attempt, folder: Path) -> None:
        job, group = run.job, self._groups[self.slot(run.job)]
        run.isolation = self._isolation_in(group, job)
        run.had_company = len(self._groups) > 1
        for side in job.order():
            if isinstance(worker := group.workers[side], Failure):
                run.failures[side] = worker
                continue
            if group.cases:
                worker.forget_output()
            worker.is_restless = job.is_threaded
            cwd = run.folders.get(side) or tempfile.mkdtemp(dir=folder)
            worker.send(Open(job.choices[side], str(cwd), job.patience))
            run.workers[side] = worker

    def _receive(self, run: _Attempt, kind: type[Any], replies: dict[int, Any]) -> None:
        for side, worker in list(run.workers.items()):
            reply = worker.receive(kind, run.job.tasks[side].timeout)
            if isinstance(reply, Failure):
                run.failures.setdefault(side, reply)
                del run.workers[side]
            else:
                replies[side] = reply

    def _sample(self, runs: Sequence[_Attempt]) -> None:
        samplers = []
        for run in (run for run in runs if not run.failures):
            cores = self._session.cores if len(run.job.tasks) == len(run.job.trial.sides) else ()
            run.sampler = Sampler(run.job, dict(run.workers), run.opened, cores)
            run.failures = run.sampler.failures
            samplers.append(run.sampler)
        sample_all(samplers)

    def _close(self, runs: Sequence[_Attempt]) -> None:
        for run in runs:
            run.workers = {side: each for side, each in run.workers.items() if each.has_case_open}
            for worker in run.workers.values():
                worker.send(Close())
        for run in runs:
            closed: dict[int, Closed] = {}
            self._receive(run, Closed, closed)
            for side, each in closed.items():
                self._check_imports(run.job.tasks[side].source.build, each.strays)
                self._show_output(run, side)
            group = self._groups[self.slot(run.job)]
            group.cases.add(run.job.case)
            group.is_tidy &= run.job.is_tidy
            group.has_context |= any(each.has_context for each in closed.values())
        on_gpu = [run for run in runs if self._groups[self.slot(run.job)].has_context]
        contexts = sum(len(each.workers) for each in self._groups.values() if each.has_context)
        disturbance = self._watch.disturbance(contexts) if on_gpu else ""
        for run in runs:
            run.disturbance = disturbance * (run in on_gpu)
        self._dismiss(self.slot(run.job) for run in runs if not self._may_be_reused(run))

    def _may_be_reused(self, run: _Attempt) -> bool:
        # A failure can leave anything behind, such as a dead CUDA context.
        is_sound = all(each.skipped for each in run.failures.values())
        is_repeatable = run.job.is_tidy or not run.sampler or run.sampler.is_repeatable
        return is_sound and is_repeatable and not run.job.trial.is_solitary

    def _dismiss(self, slots: Iterable[int]) -> None:
        """Their exit handlers have run before any more of the suite does."""
        groups = [self._groups.pop(slot) for slot in slots if slot in self._groups]
        end_all(worker for group in groups for worker in group.processes)

    def _outcome(self, runs: Sequence[_Attempt]) -> Outcome:
        """Of one job, whose sides may have run one after the other."""
        job, samplers = runs[0].job, [run.sampler for run in runs if run.sampler]
        failures = {side: each for run in runs for side, each in run.failures.items()}
        found: dict[int, Measurement] = {}
        for sampler in () if failures else samplers:
            found |= sampler.measurements()
        lowest, why = Isolation.REUSED, ""
        if not all(each.is_repeatable for each in samplers):
            # A fork's first calls also pay for copying its parent's pages.
            is_cold = any(each.times_first_calls for each in samplers)
            lowest = Isolation.NEW_INTERPRETER if is_cold else Isolation.FORK
        if (path := self._contested_path(job)) and len(job.trial.sides) > 1:
            lowest = Isolation.ONE_PROCESS
            why = f"one process at a time, as several results of setup_cache are written to {path}"
            failures = failures if job.trial.isolation >= lowest else {}
        taken = Round(
            tuple(found.get(side) for side in range(self._sides)),
            job.trial.origin,
            runs[0].data,
            min(max(run.isolation, job.trial.isolation) for run in runs),
            bool(found) and all(each.is_full for each in samplers),
            next(filter(None, (run.disturbance for run in runs)), ""),
        )
        return Outcome(
            job.trial,
            taken,
            failures,
            lowest,
            self._session.redactor.masker.text(why),
            had_company=any(run.had_company for run in runs),
            is_threaded=any(each.is_threaded for each in samplers),
        )

    def _show_output(self, run: _Attempt, side: int) -> None:
        case, build = run.job.case, run.job.tasks[side].source.build
        if self._session.options.show_output and (case, build) not in self._shown:
            self._shown.add((case, build))
            if output := run.workers[side].output():
                say(f"{case.name} printed on {build.commit[:8]}:\n{output}", "dim")

    def _check_imports(self, build: Build, strays: dict[str, str]) -> None:
        new = {name: file for name, file in strays.items() if (build, file) not in self._trusted}
        git = self._session.project.git
        commit = build.commit if build.settings else None
        if new and (file := installs.misimported(git, commit, build.modules or frozenset(), new)):
            side = commit[:8] if commit else build.interpreter.executable
            raise CannotMeasure(
                f"The suite imported {file} where it should have taken {side}'s own "
                "copy, so it would time the wrong code. Look for a change to `sys.path` in the "
                "suite, for ASV_PYTHONPATH, or for an install command that installs nothing."
            )
        self._trusted.update((build, file) for file in new.values())
