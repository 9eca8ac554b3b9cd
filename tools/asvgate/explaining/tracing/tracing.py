"""Traces one case on two builds, in processes of its own and within a limit of time."""

import math
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from asvgate.explaining.traces import Trace
from asvgate.explaining.tracing.notes import Notes
from asvgate.explaining.tracing.ownership import Ownership
from asvgate.explaining.tracing.reading import Side, read_traces
from asvgate.measure.discovery import Task
from asvgate.measure.parents import Order, Source
from asvgate.measure.session import Build, Session, Suite
from asvgate.model.cases import Case
from asvgate.model.numbers import quantity
from asvgate.model.samples import Failure
from asvgate.runners.messages import Open, Probe, Share
from asvgate.runners.protocol import Choice

_SCRIPT = Path(__file__).with_name("probe.py")
_ROUND_SECONDS = 0.004
_STAGE_SECONDS = 0.2
_MOST_CALLS = 1024
_STRETCH = 8
_SLOW_CALL = 0.3
"""A call that takes longer is not warmed up first, unless there is time to spare."""
_GENEROUS_SECONDS = 5
_ATTACH_SECONDS = 0.5
_GRACE_SECONDS = 2.0
"""A tracer ends itself at its limit. It is killed this much later, in case it could not."""
_NO_CUPTI = "it takes CUPTI, from the nvidia-cuda-cupti wheel, with no other profiler holding it"


class Tracer:
    """What all cases on two builds have in common."""

    def __init__(self, session: Session, builds: Sequence[Build], suite: Suite | None) -> None:
        self.session, self.builds = session, builds
        self._suite = suite or session.suite
        self._data: dict[tuple[Source, str | None], str] = {}
        self.owners = [Ownership(session.project, each.commit, session.scratch) for each in builds]

    def attempts(self, case: Case, side: int) -> Iterator[tuple[Task, Choice]]:
        """The ways to ask a side for the case, in the order in which measuring tries them."""
        discovery, build = self.session.discovery, self.builds[side]
        task = discovery.task(build, self._suite, case)
        yield task, task.choice(task.found, by_position=False)
        if own := discovery.own_task(build, self._suite, case):
            yield own, own.choice(task.found, by_position=False)
        if case.params:
            yield task, task.choice(task.found, by_position=True)

    def probe(self, task: Task, choice: Choice, arguments: dict[str, Any], timeout: float) -> Any:
        """In a new worker, with the data of its `setup_cache`."""
        parents, key = self.session.parents, (task.source, task.found.shared)
        order = Order({0: task.source}, 0, 0, task.found.whole_process and not parents.is_server)
        folder = self._data.get(key) or tempfile.mkdtemp(dir=self.session.scratch)
        if task.found.shared is not None and key not in self._data:
            (written,) = parents.ask(order, Share(choice.name, folder), task.shared_timeout)
            if isinstance(written, Failure):
                return written
            if not written:  # What is at a fixed path, the other side will overwrite.
                self._data[key] = folder
        if arguments["early"]:
            parents.preload([order])
            parents.workers([])  # Waits for the parent, which only then says whether it can fork.
            if not parents.will_fork(order):
                # Imports that start CUDA can load kernels too, so the probe comes before them.
                order = Order({0: replace(task.source, modules=())}, 0, 0, fresh=True)
        probe = Probe(Open(choice, folder, 0.0), arguments, str(_SCRIPT))
        return parents.ask(order, probe, task.timeout + timeout)[0]


class Tracing:
    """`seconds` is what it may add to the cost of starting one process on each side."""

    def __init__(self, tracer: Tracer, case: Case, call_seconds: float, seconds: float) -> None:
        self._tracer, self._case = tracer, case
        self._call_seconds, self._allowed = call_seconds, seconds
        self._notes: tuple[list[Notes], list[Notes]] = ([], [])
        self._spent = self._first_look = 0.0
        self._is_early = tracer.session.hardware.gpu is not None
        """Whether CUPTI is subscribed to before the setup."""
        # The same on both sides, and a power of two so that a sampler's bursts divide it.
        fitting = _ROUND_SECONDS / call_seconds if call_seconds else _MOST_CALLS
        self._number = 1 << int(math.log2(min(max(fitting, 1), _MOST_CALLS)))

    def look(self) -> tuple[Trace, Trace]:
        began = time.monotonic()
        for side in (0, 1):
            # What BASE leaves of its half goes to HEAD, which is the slower.
            self._spent += self._probe(side, (self._allowed - self._spent) / (2 - side))
        self._first_look = time.monotonic() - began
        return self._traces()

    def look_again(self, sampled: float, longer: bool) -> tuple[Trace, Trace]:
        """In the other order, and with `sampled` seconds of native samples a side."""
        for side in (1, 0):
            self._probe(side, (self._allowed - self._first_look) / 2, sampled, longer)
        if longer and all(second.calls for _, second in self._notes):
            for first, _ in self._notes:
                first.calls.clear()
        return self._traces()

    def gpu_memory(self) -> tuple[list[dict[str, int]], list[dict[str, int]]] | str:
        """Takes one more process a side. Returns the peaks of each so far, or why there is none."""
        default = self._tracer.session.project.config["default_benchmark_timeout"]
        limit = 2 * float(self._case.benchmark.get("timeout") or default)
        for side, notes in enumerate(self._notes):
            self._probe(side, limit, only_gpu_memory=True)
            if notes[-1].gpu_memory is None:
                return next(iter(notes[-1].missing), _NO_CUPTI).removesuffix(".")
        before, after = ([each.gpu_memory or {} for each in notes] for notes in self._notes)
        return before, after

    def has_time_for(self, sampled: float, longer: bool) -> bool:
        """To look again, new processes and all."""
        is_sound = not any(notes.stage for side in self._notes for notes in side)
        more = 2 * (sampled + _ATTACH_SECONDS + self._call_seconds) if sampled else 0.0
        more += 2 * (_STAGE_SECONDS * _STRETCH**0.5 + _STRETCH * self._call_seconds) * longer
        return is_sound and self._spent + self._first_look + more <= self._allowed

    @property
    def has_compiled_code(self) -> bool:
        """That can be called over and over, as sampling needs."""
        return self._notes[1][0].has_compiled_code

    @property
    def has_spy(self) -> bool:
        return all(side[0].has_spy for side in self._notes)

    def _probe(
        self,
        side: int,
        limit: float,
        sampled: float = 0,
        longer: bool = False,
        only_gpu_memory: bool = False,
    ) -> float:
        """Returns the seconds of tracing. Whatever goes wrong is one more thing that is missing."""
        output = Path(tempfile.mkdtemp(dir=self._tracer.session.scratch), "notes.json")
        arguments = {
            "early": self._is_early,
            "output": str(output),
            "number": self._number,
            "seconds": _STAGE_SECONDS,
            "stretch": _STRETCH if longer else 1,
            "warm": self._call_seconds < max(_SLOW_CALL, limit / 8),
            "limit": limit,
            "sampled": sampled,
            "only_gpu_memory": only_gpu_memory,
            "programs": str(Path(sys.executable).parent),
        }
        build = self._tracer.builds[side]
        replies = []
        for task, choice in self._tracer.attempts(self._case, side):
            replies.append(self._tracer.probe(task, choice, arguments, limit + _GRACE_SECONDS))
            if output.is_file():
                break
        reply = replies[-1 if output.is_file() else 0]
        written = output.read_bytes() if output.is_file() else b'{"stage": "Python"}'
        notes = msgspec.json.decode(written, type=Notes)
        if notes.stage:
            failure = reply if isinstance(reply, Failure) else Failure("the tracer stopped")
            reason = failure.reason
            is_late = "Timeout (" in failure.output  # As faulthandler puts it.
            if self._is_early and not (notes.calls or is_late):
                # CUPTI may be what it died of, which must not cost the Python part.
                self._is_early = False
                return self._probe(side, limit, sampled, longer, only_gpu_memory)
            if is_late:
                reason, notes.seconds = f"it took over {quantity(limit, 'seconds')}", limit
                reason += ", and `asvgate explain` allows far longer" * (limit < _GENEROUS_SECONDS)
            notes.missing.append(f"{notes.stage} was not traced on {build.commit[:8]}: {reason}.")
        notes.missing = list(map(self._tracer.session.redactor.masker.text, notes.missing))
        self._notes[side].append(notes)
        return min(notes.seconds, limit)

    def _traces(self) -> tuple[Trace, Trace]:
        git = self._tracer.session.project.git
        sides = zip(self._tracer.builds, self._tracer.owners, self._notes, strict=True)
        return read_traces(*(Side(git, b.commit, owners, notes) for b, owners, notes in sides))
