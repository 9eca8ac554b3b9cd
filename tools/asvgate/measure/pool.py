"""Carries trials out: finds workers for them, and has those open, sample and close their cases."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from asvgate.measure import installs
from asvgate.measure.builds import Build
from asvgate.measure.interference import Watch
from asvgate.measure.parents import Order
from asvgate.measure.processes import Process, Question, ask_all, end_all
from asvgate.measure.sampler import Assignment, Sampler, sample_all
from asvgate.measure.session import Session
from asvgate.measure.setup_caches import SetupCaches
from asvgate.measure.state_machine import Outcome
from asvgate.model.cases import Case
from asvgate.model.errors import CannotMeasure
from asvgate.model.progress import say
from asvgate.model.samples import Failure, Fault, Isolation, Round
from asvgate.project.compiler_caches import forget_tunings
from asvgate.runners.kinds import shares_a_process
from asvgate.runners.messages import Close, Open


@dataclass(eq=False)
class _Group:
    """One worker a side. All have run the same cases."""

    order: Order
    workers: dict[int, Process]
    isolation: Isolation
    """The isolation that its first case gets."""
    cases: set[Case] = field(default_factory=set)
    is_tidy: bool = True
    """All of its cases declare that they leave no state behind."""
    has_context: bool = False


@dataclass(eq=False)
class _Attempt:
    """The state of a job while it runs."""

    job: Assignment
    data: int
    failures: dict[int, Failure] = field(default_factory=dict)
    replies: dict[int, Any] = field(default_factory=dict)
    """The replies to the last request, from the sides that have not failed."""
    isolation: Isolation = Isolation.FORK
    sampler: Sampler | None = None
    had_company: bool = False
    disturbance: str = ""
    shares_a_file: bool = False

    def note(self, side: int, reply: Any) -> None:
        self.replies.pop(side, None)
        if isinstance(reply, Failure):
            self.failures.setdefault(side, reply)
        elif side not in self.failures:
            self.replies[side] = reply


class Pool:
    """Has `width` slots, each for one group of workers."""

    def __init__(self, session: Session, sides: int) -> None:
        self._session, self._parents, self._sides = session, session.parents, sides
        self._takes_one = session.takes_one_worker
        self.width = session.slots(sides)
        self._caches = SetupCaches(session)
        self._watch = Watch(session.hardware.gpu)
        self._groups: dict[int, _Group] = {}
        """By slot. A group is kept after its trial, for trials that accept reused workers."""
        self._trusted: set[tuple[Build, str]] = set()
        self._shown: set[tuple[Case, Build]] = set()

    def has_workers_for(self, job: Assignment) -> bool:
        group = self._groups.get(job.slot)
        if group is None or job.trial.is_solitary or self._takes_one:
            return False
        is_alike = replace(job.order, fresh=group.order.fresh) == group.order
        is_alive = not any(each.ending for each in group.workers.values())
        return is_alike and is_alive and self._isolation_in(group, job) >= job.trial.isolation

    def run(self, jobs: Sequence[Assignment]) -> dict[Assignment, Outcome]:
        """The jobs have different slots, and a solitary one comes alone."""
        trial = jobs[0].trial
        if not (self._takes_one or trial.takes_turns or trial.isolation >= Isolation.ONE_PROCESS):
            runs = self._wave(jobs)
            # A library fills its cache once, while a setup writes its file every time.
            if again := [job for job, run in runs.items() if run.shares_a_file]:
                runs |= self._wave(again)
            return {job: self._outcome([run]) for job, run in runs.items()}
        (job,) = jobs
        parts = (replace(job, tasks={side: job.tasks[side]}) for side in job.sides())
        return {job: self._outcome([self._wave([part])[part] for part in parts])}

    def close(self) -> None:
        self._dismiss(list(self._groups))

    def _wave(self, jobs: Sequence[Assignment]) -> dict[Assignment, _Attempt]:
        """Open each job's case, all at once; sample those that opened; and close them."""
        if jobs[0].trial.is_solitary or self._takes_one:
            self.close()
        if jobs[0].trial.isolation is Isolation.NO_PARENTS:
            self._parents.close()
        runs = {job: _Attempt(job, self._caches.number(job)) for job in jobs}
        new = [job for job in jobs if not self.has_workers_for(job)]
        self._dismiss(job.slot for job in new)
        for (job, side), folder in self._caches.folders(jobs).items():
            runs[job].note(side, folder)
        ready = [run for run in runs.values() if not run.failures]
        for build in {task.source.build for job in jobs for task in job.tasks.values()}:
            forget_tunings(build.interpreter.variables)
        self._start([run.job for run in ready if run.job in new])
        with self._session.folder() as at:
            self._open(ready, at)
            with self._session.spending("sampling"):
                sample_all([self._sampler(run) for run in ready if not run.failures])
            self._close(ready)
        return runs

    def _isolation_in(self, group: _Group, job: Assignment) -> Isolation:
        if not group.cases or (group.is_tidy and job.is_tidy):
            return group.isolation
        # pytest runs one case after the other in an interpreter, so that is faithful to it.
        is_usual = shares_a_process(self._session.project) and job.case not in group.cases
        is_new = group.isolation >= Isolation.NEW_INTERPRETER
        return group.isolation if is_usual and is_new else Isolation.REUSED

    def _start(self, jobs: Sequence[Assignment]) -> None:
        groups = self._parents.workers([job.order for job in jobs])
        for job, workers in zip(jobs, groups, strict=True):
            is_new = self._parents.is_server or not self._parents.will_fork(job.order)
            isolation = Isolation.NEW_INTERPRETER if is_new else Isolation.FORK
            self._groups[job.slot] = _Group(job.order, workers, max(isolation, job.trial.isolation))

    def _open(self, runs: Sequence[_Attempt], folder: str) -> None:
        lock = Path(folder, "tuning")
        lock.touch()

        def request(run: _Attempt, side: int) -> Open:
            cwd = run.replies.get(side) or tempfile.mkdtemp(dir=folder)
            return Open(run.job.choices[side], str(cwd), run.job.patience, str(lock))

        for run in runs:
            group = self._groups[run.job.slot]
            run.isolation = self._isolation_in(group, run.job)
            run.had_company = len(self._groups) > 1
            for worker in group.workers.values():
                worker.is_restless = run.job.is_threaded
                if group.cases:
                    worker.forget_output()
        self._ask(runs, request)

    def _ask(self, runs: Sequence[_Attempt], request: Callable[[_Attempt, int], Any]) -> None:
        questions = {
            (run, side): Question(workers[side], request(run, side), run.job.tasks[side].timeout)
            for run in runs
            for workers in [self._groups[run.job.slot].workers]
            for side in run.job.sides()
        }
        for (run, side), reply in ask_all(questions).items():
            run.note(side, reply)

    def _sampler(self, run: _Attempt) -> Sampler:
        cores = self._session.cores if len(run.job.tasks) == len(run.job.trial.sides) else ()
        run.sampler = Sampler(run.job, self._groups[run.job.slot].workers, dict(run.replies), cores)
        run.failures = run.sampler.failures
        return run.sampler

    def _close(self, runs: Sequence[_Attempt]) -> None:
        self._ask(runs, lambda *_: Close())
        self._check_files(runs)
        for run in runs:
            group = self._groups[run.job.slot]
            group.cases.add(run.job.case)
            group.is_tidy &= run.job.is_tidy
            for side, closed in run.replies.items():
                group.has_context |= closed.has_context
                build = run.job.tasks[side].source.build
                self._check_imports(build, closed.strays)
                self._show_output(run.job.case, build, group.workers[side])
        on_gpu = [run for run in runs if self._groups[run.job.slot].has_context]
        contexts = sum(len(each.workers) for each in self._groups.values() if each.has_context)
        disturbance = self._watch.disturbance(contexts) if on_gpu else ""
        for run in on_gpu:
            run.disturbance = disturbance
        self._dismiss(run.job.slot for run in runs if not self._may_be_reused(run))
        if any(each.cause is Fault.OUT_OF_MEMORY for run in runs for each in run.failures.values()):
            self.close()  # Libraries keep what they have once allocated.

    def _check_files(self, runs: Sequence[_Attempt]) -> None:
        """Workers whose setups wrote the same file may have measured each other's data."""
        replies = [(run, side, closed) for run in runs for side, closed in run.replies.items()]
        writers = Counter(path for _, _, closed in replies for path in closed.written)
        for run, side, closed in replies:
            if shared := [path for path in closed.written if writers[path] > 1]:
                path = self._session.redactor.masker.text(shared[0])
                run.note(side, Failure(f"several processes write to {path}", Fault.CONTESTED))
                run.shares_a_file = True

    def _may_be_reused(self, run: _Attempt) -> bool:
        # A failure can leave anything behind, such as a dead CUDA context.
        is_sound = all(each.skipped for each in run.failures.values())
        is_repeatable = run.job.is_tidy or not run.sampler or run.sampler.is_repeatable
        return is_sound and is_repeatable and not run.job.trial.is_solitary

    def _dismiss(self, slots: Iterable[int]) -> None:
        """End these slots' workers, and wait for their exit handlers."""
        groups = [self._groups.pop(slot) for slot in slots if slot in self._groups]
        end_all(worker for group in groups for worker in group.workers.values())

    def _outcome(self, runs: Sequence[_Attempt]) -> Outcome:
        """Combine the attempts of one job, whose sides may have run one after the other."""
        trial, samplers = runs[0].job.trial, [run.sampler for run in runs if run.sampler]
        failures = {side: each for run in runs for side, each in run.failures.items()}
        for side, each in failures.items():
            if each.cause is Fault.TIMEOUT:  # Such a worker cannot say.
                failures[side] = replace(each, on_device=bool(self._session.hardware.gpu))
        found = {s: m for each in samplers if not failures for s, m in each.measurements().items()}
        taken = Round(
            tuple(found.get(side) for side in range(self._sides)),
            trial.origin,
            runs[0].data,
            min(max(run.isolation, trial.isolation) for run in runs),
            bool(found) and all(each.is_full for each in samplers),
            max(run.disturbance for run in runs),
        )
        return Outcome(
            trial,
            taken,
            failures,
            max((each.lowest_isolation for each in samplers), default=Isolation.REUSED),
            had_company=any(run.had_company for run in runs),
            is_threaded=any(each.is_threaded for each in samplers),
        )

    def _show_output(self, case: Case, build: Build, worker: Process) -> None:
        if self._session.options.show_output and (case, build) not in self._shown:
            self._shown.add((case, build))
            if output := worker.output():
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
