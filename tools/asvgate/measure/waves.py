"""Teams of workers that live at the same time, and the cases that they open and close."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from asvgate.measure import installs
from asvgate.measure.builds import Build
from asvgate.measure.draws import Draws
from asvgate.measure.interference import Watch
from asvgate.measure.parents import Order, Source
from asvgate.measure.plans import Crowding
from asvgate.measure.processes import Process
from asvgate.measure.seats import Seat
from asvgate.measure.session import Session
from asvgate.measure.turns import sample_all
from asvgate.model.cases import Case
from asvgate.model.errors import CannotMeasure
from asvgate.model.progress import say
from asvgate.model.samples import Failure, Fidelity
from asvgate.runners.messages import Close, Done, Open, Opened


@dataclass(eq=False)
class Team:
    """One worker a side. All have run the same cases."""

    workers: dict[int, Process | Failure]
    origin: int
    is_fresh: bool
    cases: set[Case] = field(default_factory=set)
    can_host: bool = True
    is_tidy: bool = True
    """All that it has run declared that it leaves nothing behind."""


class Waves:
    def __init__(self, session: Session, samples: int) -> None:
        self._session, self._samples = session, samples
        self.draws, self._watch = Draws(session), Watch(session.hardware.gpu)
        self._contexts: set[Process] = set()
        self._trusted: set[tuple[Build, str]] = set()
        self._shown: set[tuple[Case, Build]] = set()

    @contextmanager
    def teams(
        self, seats: Sequence[Seat], sources: Sequence[dict[int, Source]]
    ) -> Iterator[list[Team]]:
        """One for each seat, with a worker for each of its `sources`."""
        parents = self._session.parents
        orders = [
            Order(
                dict(sorted(each.items(), reverse=seat.number % 2 == 1)),
                seat.origin,
                self._is_fresh(seat),
            )
            for seat, each in zip(seats, sources, strict=True)
        ]
        parents.preload(orders)
        for seat in seats:
            self._draw(seat)
        teams = [
            Team(workers, order.origin, order.fresh or not parents.can_fork(order.sources.values()))
            for order, workers in zip(orders, parents.workers(orders), strict=True)
        ]
        alive = [w for team in teams for w in team.workers.values() if isinstance(w, Process)]
        self._contexts.clear()
        yield teams
        parents.dismiss(alive)

    def run(
        self,
        places: Sequence[tuple[Team, Seat]],
        use: Callable[[Sequence[Seat]], None] | None = None,
    ) -> None:
        """Open each seat's case in its team, all at once; sample them, or `use` them; and close."""
        session, seats = self._session, [seat for _, seat in places]
        folder = Path(tempfile.mkdtemp(dir=session.scratch))
        for team, seat in places:
            self._draw(seat)
            self._open(team, seat, folder)
        for seat in seats:
            for side, worker in list(seat.workers.items()):
                opened = worker.receive(Opened, seat.tasks[side].timeout)
                if isinstance(opened, Failure):
                    seat.failures[side] = opened
                    del seat.workers[side]
                else:
                    seat.opened[side] = opened
        with session.parents.undisturbed(), session.spending("sampling"):
            (use or self._sample)(seats)
        for worker in (worker for seat in seats for worker in seat.workers.values()):
            worker.send(Close())
        on_gpu = [seat for seat in seats if self._close(seat)]
        disturbance = self._watch.disturbance(len(self._contexts)) if on_gpu else ""
        for team, seat in places:
            seat.disturbance = disturbance if seat in on_gpu else ""
            seat.had_company = any(each.opened for each in seats if each is not seat)
            team.cases.add(seat.case)
            is_tidy = seat.plan.is_tidy
            team.is_tidy &= is_tidy
            # A failure can leave anything behind, such as a dead CUDA context.
            team.can_host &= all(each.skipped for each in seat.failures.values()) and (
                is_tidy or (seat.has_context and seat.is_repeatable)
            )
        shutil.rmtree(folder, ignore_errors=True)

    def _sample(self, seats: Sequence[Seat]) -> None:
        sample_all(seats, self._samples, self._session.cores)

    def _is_fresh(self, seat: Seat) -> bool:
        return self._session.parents.takes_fresh(seat.plan.fresh, seat.wish.fidelity)

    def _draw(self, seat: Seat) -> None:
        if seat.folders or seat.failures:
            return
        seat.draw = self.draws.number(seat.tasks, seat.origin, seat.wish.independent)
        fresh, together = self._is_fresh(seat), seat.plan.crowding is Crowding.ALL
        for side, found in self.draws.folders(seat.tasks, seat.draw, fresh, together).items():
            if isinstance(found, Failure):
                seat.failures[side] = found
            else:
                seat.folders[side] = found

    def _open(self, team: Team, seat: Seat, folder: Path) -> None:
        if team.cases and not team.is_tidy:
            seat.fidelity = Fidelity.HOSTED
        elif seat.wish.fidelity is Fidelity.FAITHFUL:
            seat.fidelity = Fidelity.FAITHFUL
        for side in seat.order():
            worker = team.workers[side]
            if isinstance(worker, Failure):
                seat.failures[side] = worker
                continue
            if team.cases:
                worker.forget_output()
            cwd = seat.folders.get(side) or tempfile.mkdtemp(dir=folder)
            worker.is_restless |= seat.plan.pace.threaded
            worker.send(Open(seat.tasks[side].choice, str(cwd), seat.fidelity is Fidelity.FAITHFUL))
            seat.workers[side] = worker

    def _close(self, seat: Seat) -> bool:
        """Returns whether the case has used the GPU."""
        for side, worker in seat.workers.items():
            done, build = (
                worker.receive(Done, seat.tasks[side].timeout),
                seat.tasks[side].source.build,
            )
            if isinstance(done, Failure):
                seat.failures.setdefault(side, done)
                continue
            self._contexts.update([worker] * done.has_context)
            self._check_imports(build, done.strays)
            if self._session.options.show_output and (seat.case, build) not in self._shown:
                self._shown.add((seat.case, build))
                if output := worker.output():
                    say(f"{seat.case.name} printed on {build.commit[:8]}:\n{output}", "dim")
        return not self._contexts.isdisjoint(seat.workers.values())

    def _check_imports(self, build: Build, strays: dict[str, str]) -> None:
        new = {name: file for name, file in strays.items() if (build, file) not in self._trusted}
        git = self._session.project.git
        commit = build.commit if build.settings else None
        if new and (file := installs.misimported(git, commit, build.modules or frozenset(), new)):
            side = commit[:8] if commit else build.interpreter.executable
            shown = self._session.redactor.masker.text(file)
            raise CannotMeasure(
                f"The suite imported {shown} where it should have taken {side}'s own "
                "copy, so it would time the wrong code. Look for a change to `sys.path` in the "
                "suite, for ASV_PYTHONPATH, or for an install command that installs nothing."
            )
        self._trusted.update((build, file) for file in new.values())
