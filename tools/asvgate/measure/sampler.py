"""Samples one open case: its sides take turns in ABBA order, a few milliseconds at a time.

A brief round takes a few short samples. A full one first warms each process up for as long as the
suite's own runner would, and then times it for as long.
"""

import math
import random
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from asvgate.measure.discovery import Task
from asvgate.measure.parents import Order
from asvgate.measure.processes import Process, Question, ask_all
from asvgate.measure.state_machine import Trial
from asvgate.model.cases import Case
from asvgate.model.samples import Failure, Isolation, Measurement, fault_in
from asvgate.runners.messages import Opened, Prepare, Sampled, Take
from asvgate.runners.process import Pin
from asvgate.runners.protocol import SHORTEST_RUN_SECONDS, Choice, RunLength

_BRIEF_TURNS, BRIEF_GPU_TURNS = 14, 8
_BRIEF_TURN_SECONDS = 0.0005
_BRIEF_GPU_TURN_SECONDS = 0.002
"""The GPU takes a while to pass from one process to the other."""
_FULL_TURN_SECONDS = 0.0045
_PRIMING_SECONDS = 0.0005
"""A turn's first calls find cold caches and sleeping threads, so brief turns do not time them."""
_THREADED_TURN_SECONDS, _PRIMED_THREADED_TURN_SECONDS = 0.02, 0.002
"""A turn that times its first call must be long enough to outweigh the waking of the threads."""
_BRIEF_SECONDS = 0.04
"""After this long, a brief round ends even if it has had fewer turns than usual."""
_MOST_FULL_TURNS = 64
_OVERRUN = 3
"""How many times as long as in its runner a side may run, to keep in step with a quicker one."""
_LONG_CALL_SECONDS, _SLOW_CALL_SECONDS, _SLOW_SETUP_SECONDS = 0.01, 0.1, 0.1
_FEW_TIMINGS = 4
_NOTABLE_CPU_SECONDS = 0.001

_Requests = dict[int, Question]
"""Untimed requests, by side. All the workers of a wave may work on them at once."""


class _SideFailed(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Assignment:
    """A trial, and all that is needed to run it."""

    case: Case
    trial: Trial
    tasks: Mapping[int, Task]
    choices: Mapping[int, Choice]
    origin: int
    """Its parents' origin. Cases start from different origins, so that all slots are used."""
    slot: int
    is_fresh: bool
    """Its workers are new interpreters."""
    number: int
    """The round's number. Odd rounds sample the last side first."""
    is_threaded: bool
    patience: float

    @property
    def order(self) -> Order:
        sources = {side: self.tasks[side].source for side in self.sides()}
        return Order(sources, self.origin, self.slot, self.is_fresh)

    def sides(self, turn: int = 0) -> list[int]:
        """ABBA: a steady drift favours each side equally often."""
        return sorted(self.tasks, reverse=(turn + self.number) % 2 == 1)

    @property
    def is_tidy(self) -> bool:
        return all(task.found.tidy for task in self.tasks.values())


class Sampler:
    def __init__(
        self,
        job: Assignment,
        workers: Mapping[int, Process],
        opened: Mapping[int, Opened],
        cores: Sequence[int],
    ) -> None:
        self._job, self._workers, self._opened, self._cores = job, workers, opened, cores
        self._traits = [each.traits for each in opened.values()]
        self._run = RunLength(*map(max, zip(*(each.run for each in self._traits), strict=True)))
        self._is_looped = all(each.looped for each in self._traits)
        limits = (each.timings if each.repeatable else 1 for each in self._traits)
        self._cold_timings = min(filter(None, limits), default=0)
        """If not zero, the case asks for just this many timings, with no warm-up."""
        self._taken: dict[int, list[Sampled]] = {side: [] for side in workers}
        self._costs: dict[int, float] = {}
        """The seconds that each side takes for one call, or for one timing."""
        self._paces: dict[int, float] = {}
        """The same by the wall clock, which sets the length of a warm-up."""
        self._own_cpu = self._other_cpu = 0.0
        self._worked = dict.fromkeys(workers, 0.0)
        """The seconds that each side has run, not counting waits for a core."""
        self._setup = self._overhead = 0.0
        self._pin = Pin()
        self._is_warm = self._was_primed = False
        self.failures: dict[int, Failure] = {}
        self.is_threaded = job.is_threaded
        self.has_context = any(each.has_context for each in opened.values())
        self.is_repeatable = not 0 < self._cold_timings <= _FEW_TIMINGS

    @property
    def lowest_isolation(self) -> Isolation:
        """The least that gives true values. A fork's first calls also pay for copying pages."""
        if self.is_repeatable:
            return Isolation.REUSED
        is_cold = any(each.repeatable for each in self._traits)
        return Isolation.NEW_INTERPRETER if is_cold else Isolation.FORK

    @property
    def is_full(self) -> bool:
        """A brief round of slow calls may be as long as the runner's."""
        if self._cold_timings:
            return self._turns >= self._cold_timings
        return self._is_warm and not self._was_primed and self._has_run_in_full()

    def measurements(self) -> dict[int, Measurement]:
        return {
            side: _converted(self._measurement(taken), *self._opened[side].traits.conversion)
            for side, taken in self._taken.items()
        }

    def steps(self) -> Iterator[_Requests]:
        """Takes the timed samples itself, and yields the untimed work."""
        try:
            for requests in self._cold() if self._cold_timings else self._warm():
                self._pin.to(None)
                yield requests
                if self.failures:
                    return
        except _SideFailed:
            pass
        finally:
            self._pin.to(None)

    def _cold(self) -> Iterator[_Requests]:
        is_brief = not self._job.trial.is_full
        while self._turns < self._cold_timings:
            if is_brief and self._turns > _FEW_TIMINGS and self._wall > 4 * _BRIEF_SECONDS:
                break
            self._turn(1, None)
        yield {}

    def _warm(self) -> Iterator[_Requests]:
        if any(each.resets for each in self._traits):
            yield from self._prepare()
        if self._setup >= _SLOW_SETUP_SECONDS:
            self._costs = {side: each.wall for side, each in self._opened.items() if each.wall}
        else:
            self._calibrate()
        yield from self._warm_up()
        while not self._has_enough():
            was_threaded, core = self.is_threaded, self._core()
            if self._setup >= _SLOW_SETUP_SECONDS and self._can_wait():
                yield from self._prepare()
            self._turn(self._count(), core)
            if self.is_threaded != was_threaded and core is not None:
                self._forget_samples()

    def _calibrate(self) -> None:
        """Finds how many calls make a turn. A case's first round, a full one, does so on all
        cores, since threads that it starts would inherit a pin."""
        count, is_first = 1, True
        while True:
            self._turn(count, None if self._job.trial.is_full else self._core())
            if self._cost > _LONG_CALL_SECONDS:
                return  # That sample is too costly to throw away.
            self._forget_samples()
            if self._count() <= 2 * count and not (is_first and self.has_context):
                return
            count, is_first = min(self._count(), 20 * count), False

    def _warm_up(self) -> Iterator[_Requests]:
        """All sides make the same calls, so that a cost which comes in cycles keeps in step."""
        asked = max(each.warm_up or 0.0 for each in self._traits)
        # What is timed for longer than in the runner is taken from the end of its warm-up.
        full = max(asked, self._run.warm_up - max(SHORTEST_RUN_SECONDS - self._run.seconds, 0))
        while count := self._calls_to_warm_up(full if self._job.trial.is_full else asked):
            if self.has_context or self.is_threaded:
                self._turn(count, self._core())
            else:
                yield self._questions(Take(count))
            self._forget_samples()
        self._is_warm = not self._calls_to_warm_up(full)

    def _calls_to_warm_up(self, seconds: float) -> int:
        """As many as the quickest side needs, unless that would take the slowest far too long."""

        def calls(side: int, within: float) -> float:
            # The call that opened the case counts too.
            pace = self._paces.get(side) or self._opened[side].wall or within
            return (within - self._worked[side] - self._setup - pace) / max(pace, 1e-9)

        needed = max(calls(side, seconds) for side in self._workers)
        affordable = min(calls(side, _OVERRUN * seconds) for side in self._workers)
        return max(math.ceil(min(needed, affordable)), 0)

    def _prepare(self) -> Iterator[_Requests]:
        asked = self._questions(Prepare()).items()
        yield {side: each for side, each in asked if self._opened[side].traits.resets}

    def _turn(self, count: int, core: int | None) -> None:
        take = Take(count, core, is_pinned=not self.is_threaded, priming=self._priming())
        self._was_primed |= take.priming > 0
        # This thread joins the workers, so that their core never idles between turns. A virtual
        # core that idles is lent out by its host, and comes back late and cold.
        self._pin.to(core)
        for side, (worker, request, timeout) in self._questions(take).items():
            self.note(side, worker.ask(request, timeout))
            if self.failures:
                raise _SideFailed

    def _questions(self, request: Prepare | Take) -> _Requests:
        sides, tasks = self._job.sides(self._turns), self._job.tasks
        return {side: Question(self._workers[side], request, tasks[side].timeout) for side in sides}

    def note(self, side: int, reply: Sampled | Failure | float) -> None:
        if isinstance(reply, Sampled):
            reply = fault_in(reply.sample.values, self._job.tasks[side].case) or reply
        if isinstance(reply, Failure):
            self.failures[side] = reply
        elif isinstance(reply, Sampled):
            self._taken[side].append(reply)
            self._worked[side] += reply.worked
            self._learn(side, reply)
        else:
            self._setup = max(self._setup, reply)

    def _learn(self, side: int, taken: Sampled) -> None:
        sample, traits, wall = taken.sample, self._opened[side].traits, taken.worked
        count = max(sample.calls // (1 if traits.looped else sample.number), 1)
        # A loop's untimed work, such as getting the GPU back, is paid once however long it is.
        if traits.looped and count == 1 and (traits.resets or wall < _LONG_CALL_SECONDS):
            self._overhead = max(self._overhead, wall - (sample.seconds or 0) - sample.tail)
        cost = max(self._seconds(taken) + sample.tail, wall - self._overhead, 1e-9) / count
        # A rare slow call must not shorten the turns, while calls that stay slow must.
        self._costs[side] = min(cost, 2 * self._costs.get(side, cost))
        self._paces[side] = wall / count
        self._own_cpu += taken.own_cpu
        self._other_cpu += taken.other_cpu
        if self._other_cpu > max(0.1 * self._own_cpu, _NOTABLE_CPU_SECONDS):
            self.is_threaded = True
            for worker in self._workers.values():
                worker.is_restless = True

    def _forget_samples(self) -> None:
        self._taken = {side: [] for side in self._taken}

    def _core(self) -> int | None:
        """Both sides get the same one, since cores differ. A threaded case only starts on it."""
        if not (cores := self._cores):
            return None
        if self._setup < _SLOW_SETUP_SECONDS:
            return cores[-1 - self._job.number % len(cores)]
        # A move costs the caches that the setup has filled, so only long samples make it. The core
        # is drawn by lot, or the same side could be the one to move each time.
        is_long = self._count() * self._cost >= _BRIEF_GPU_TURN_SECONDS
        return random.choice(cores) if is_long and self._turns and not self.has_context else None

    def _priming(self) -> int:
        """The number of untimed calls before a sample. Only plain loops on the CPU get any."""
        is_plain = all(t.looped and not t.resets and t.kind != "hook" for t in self._traits)
        if self._job.trial.is_full or self.has_context or not (is_plain and self._cost):
            return 0
        wakes_threads = self.is_threaded and self._cost < _THREADED_TURN_SECONDS
        return max(int(_PRIMING_SECONDS / self._cost), wakes_threads)

    def _can_wait(self) -> bool:
        """Whether the time to get the GPU back from other workers is small beside a sample."""
        return not self.has_context or self._is_looped or self._cost >= _BRIEF_GPU_TURN_SECONDS

    def _count(self) -> int:
        """The calls in a turn. All sides make as many, so fixed costs weigh the same on each."""
        return max(1, round(self._turn_seconds() / max(map(self._step, self._workers))))

    def _step(self, side: int) -> float:
        between = 0.0 if self._is_looped else self._setup
        return max(self._costs.get(side, _SLOW_CALL_SECONDS), between)

    def _turn_seconds(self) -> float:
        run, is_hook = self._run, any(each.kind == "hook" for each in self._traits)
        if asked := max(each.sample_seconds or 0.0 for each in self._traits):
            return asked
        threaded = _PRIMED_THREADED_TURN_SECONDS if self._priming() else _THREADED_TURN_SECONDS
        lengths = [_BRIEF_TURN_SECONDS, threaded * self._has_a_pool]
        lengths += [_BRIEF_GPU_TURN_SECONDS * (self.has_context or is_hook)]
        lengths += [min(self._setup, _LONG_CALL_SECONDS) * self._is_looped]
        if self._job.trial.is_full:
            # What builds up between two setups shows only in samples as long as the runner's.
            starts_anew = is_hook or any(each.resets for each in self._traits)
            lengths += [_FULL_TURN_SECONDS, run.seconds / _MOST_FULL_TURNS]
            lengths += [run.seconds / run.timings * starts_anew]
        return max(lengths)

    def _has_enough(self) -> bool:
        turns, wall = self._turns, self._wall
        is_dear = turns > 0 and wall / turns + self._setup > _SLOW_CALL_SECONDS
        if turns == 0 or (turns % 2 and not is_dear):
            return False
        if self._job.trial.is_full:
            return self._has_run_in_full()
        if self._setup >= _SLOW_SETUP_SECONDS:
            seconds = self._setup + self._cost if self._can_wait() else math.inf
            return turns >= (1 if seconds > 4 else 2 if seconds > 1.5 else 3)
        usual = BRIEF_GPU_TURNS if self.has_context else _BRIEF_TURNS
        longest = max(self._turn_seconds(), _THREADED_TURN_SECONDS * self._has_a_pool)
        return turns >= usual or wall >= max(_BRIEF_SECONDS, 5 * longest)

    def _has_run_in_full(self) -> bool:
        run, wall = self._run, self._wall + self._turns * self._setup
        seconds = max(run.seconds, SHORTEST_RUN_SECONDS)
        # Where the timer sees little of what goes on, or one side is far the slower, this ends it.
        is_overdue = wall >= max(_OVERRUN * seconds, 0.15)
        for taken in self._taken.values():
            calls = sum(each.sample.calls for each in taken)
            timings = calls // (1 if self._is_looped else taken[0].sample.number)
            if timings < run.timings and wall < run.max_time:
                return False
            # By the typical call, so that a rare slow one does not cut the run short.
            timed = calls * statistics.median(_values(taken, complete=True))
            if timed < seconds and not is_overdue:
                return False
        return True

    def _measurement(self, taken: Sequence[Sampled]) -> Measurement:
        calls = sum(each.sample.calls for each in taken)
        mean = sum(map(self._seconds, taken)) / calls if self.is_full else None
        host = Measurement(_values(taken), taken[-1].sample.number, mean or None)
        if not (tail := sum(each.sample.tail for each in taken) / calls):
            return host
        complete = Measurement(_values(taken, complete=True), host.number, mean and mean + tail)
        return replace(host, complete=complete)

    def _seconds(self, taken: Sampled) -> float:
        """A sample's time, less that for which other work kept the thread off its core."""
        seconds = taken.sample.seconds or 0.0
        is_real_time = seconds <= taken.wall and not self.is_threaded
        return min(seconds, taken.worked) if is_real_time else seconds

    @property
    def _has_a_pool(self) -> bool:
        return self.is_threaded and not self.has_context  # The driver has threads too.

    @property
    def _turns(self) -> int:
        return min(map(len, self._taken.values()))

    @property
    def _cost(self) -> float:
        return max(self._costs.values(), default=0.0)

    @property
    def _wall(self) -> float:
        return max(sum(each.worked for each in taken) for taken in self._taken.values())


def _values(taken: Sequence[Sampled], complete: bool = False) -> tuple[float, ...]:
    samples = (each.sample for each in taken)
    return tuple(value + complete * s.tail / s.calls for s in samples for value in s.values)


def _converted(seconds: Measurement, factor: float, power: int) -> Measurement:
    """Convert seconds to the case's own unit."""
    if (factor, power) == (1, 1):
        return seconds
    samples = tuple(factor * each**power for each in seconds.samples)
    return Measurement(samples, seconds.number, seconds.mean and factor * seconds.mean**power)


def sample_all(samplers: Sequence[Sampler]) -> None:
    """Run the samplers. While one takes timed samples, all the others wait."""
    running = {sampler: sampler.steps() for sampler in samplers}
    while running:
        untimed = {
            (sampler, side): question
            for sampler, steps in running.items()
            for side, question in next(steps, {}).items()
        }
        for (sampler, side), reply in ask_all(untimed).items():
            sampler.note(side, reply)
        running = {sampler: running[sampler] for sampler, _ in untimed}
