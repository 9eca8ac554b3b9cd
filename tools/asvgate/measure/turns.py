"""One team's samples of an open case: its sides take turns, a millisecond or two at a time."""

import itertools
import math
import random
import socket
import statistics
from collections.abc import Sequence

from asvgate.measure.plans import Crowding, Pace
from asvgate.measure.seats import FEW_TIMINGS, Seat
from asvgate.model.samples import Failure, fault_in
from asvgate.runners.messages import Done, Prepare, Sampled, Samples, Take
from asvgate.runners.protocol import Traits

_SAMPLE_SECONDS = 0.001
_LONGER_SAMPLE_SECONDS = 0.002
"""For the GPU, which takes a while to pass from one process to the other, and for long runs."""
_GPU_SAMPLES = 6
_LONG_CALL_SECONDS = 0.01
_SLOW_CALL_SECONDS = 0.1
_SLOW_SETUP_SECONDS = 0.1
_PATIENCE_SECONDS = 0.04
"""After which a side's usual number of samples is not waited for."""
_MOST_CALLS = 4_000
"""A long run of calls that take far less than the setups between them stops here."""
_MOST_RELAYED = 64


def sample_all(seats: Sequence[Seat], samples: int, cores: Sequence[int]) -> None:
    """One team at a time, while the others wait. Only slow setups run side by side."""
    _prepare([s for s in seats if s.plan.pace.setup is None and s.timings is None])
    waiting = []
    for seat in seats:
        if seat.timings is not None:
            _sample_cold(seat, seat.timings)
        elif (seat.plan.pace.setup or 0) < _SLOW_SETUP_SECONDS:
            _sample(seat, samples, _core(seat, cores))
        else:
            waiting.append(seat)
    _sample_between_slow_setups(waiting, cores)


def _core(seat: Seat, cores: Sequence[int]) -> int | None:
    """Both sides get the same one, since cores differ, unless the case has threads."""
    is_shared = cores and seat.plan.crowding is not Crowding.ALONE
    return cores[-1 - seat.number % len(cores)] if is_shared else None


def _sample(seat: Seat, samples: int, core: int | None) -> None:
    pace = seat.plan.pace
    is_first = pace.cost is None
    count = _count(seat)
    # These turns warm the workers up, and in a case's first round find how many calls to take.
    # One that has made a whole sample's worth of calls when it opened the case needs none.
    is_warm = not is_first and count == 1 and not seat.has_context
    is_warm &= all(each.warm_up is not None for each in seat.traits)
    while seat.order() and not is_warm and (is_first or (pace.cost or 0) <= _LONG_CALL_SECONDS):
        _turn(seat, count, None if is_first else core)
        if count == 1 and (pace.cost or 0) > _LONG_CALL_SECONDS:
            break  # Too dear to throw away, and warm enough.
        seat.taken.clear()
        if _count(seat) <= 2 * count and not (is_first and count == 1):
            break
        count, is_first = min(_count(seat), 20 * count), is_first and _count(seat) > count
    count, pinned = _count(seat), not pace.threaded
    samples = min(samples, _GPU_SAMPLES) if seat.has_context else samples
    while seat.order() and not _has_enough(seat, samples):
        if (turns := _turns_to_relay(seat, samples, count)) > 1:
            _relay(seat, count, core, turns)
        else:
            _turn(seat, count, core)
        if pinned and pace.threaded:
            seat.taken.clear()
            pinned = False


def _sample_cold(seat: Seat, timings: int) -> None:
    for turn in range(timings):
        if turn > FEW_TIMINGS and _wall(seat) > 4 * _PATIENCE_SECONDS:
            break
        _turn(seat, 1, None)


def _sample_between_slow_setups(seats: Sequence[Seat], cores: Sequence[int]) -> None:
    def wanted(seat: Seat) -> int:
        seconds = (seat.plan.pace.setup or 0) + (seat.plan.pace.cost or 0)
        return 1 if seconds > 4 or not _can_wait(seat) else 2 if seconds > 1.5 else 3

    while left := [seat for seat in seats if seat.order() and _turns(seat) < wanted(seat)]:
        _prepare([seat for seat in left if _can_wait(seat)])
        for seat in left:
            _turn(seat, _count(seat), _core_after_setup(seat, cores), wake=True)


def _core_after_setup(seat: Seat, cores: Sequence[int]) -> int | None:
    """A move costs the caches that the setup has filled, so only long samples share a core.

    It is drawn by lot, or the same side could be the one to move each time. A case's first turn
    has all cores, to show whether it has threads.
    """
    is_long = _count(seat) * (seat.plan.pace.cost or 0) >= _LONGER_SAMPLE_SECONDS
    can_move = is_long and not seat.has_context and _core(seat, cores) is not None
    return random.choice(cores) if can_move else None


def _can_wait(seat: Seat) -> bool:
    """Whether the time to get the GPU back from other workers is small beside a sample."""
    is_looped = all(each.looped for each in seat.traits)
    return not seat.has_context or is_looped or (seat.plan.pace.cost or 0) >= _LONGER_SAMPLE_SECONDS


def _prepare(seats: Sequence[Seat]) -> None:
    busy = [(s, side) for s in seats for side in s.order() if s.opened[side].traits.resets]
    for seat, side in busy:
        seat.workers[side].send(Prepare())
    for seat, side in busy:
        done = seat.workers[side].receive(Done, seat.tasks[side].timeout)
        if isinstance(done, Failure):
            _fail(seat, side, done)
        else:
            seat.plan.pace.setup = max(done.wall, seat.plan.pace.setup or 0)


def _turn(seat: Seat, count: int, core: int | None, wake: bool = False) -> None:
    for side in seat.order(_turns(seat)):
        _ask(seat, side, Take(count, None if seat.plan.pace.threaded else core, wake))
    _learn(seat)


def _turns_to_relay(seat: Seat, samples: int, count: int) -> int:
    """As many as will surely be needed. While a case has threads, each turn ends in a stop."""
    pace, turns = seat.plan.pace, _turns(seat)
    seconds = count * max(pace.cost or 0, 1e-9) + pace.overhead
    can_relay = len(seat.order()) > 1 and not (pace.threaded or seat.plan.stalls or turns % 2)
    if not can_relay or seconds > _LONG_CALL_SECONDS:
        return 1
    usual = min(samples - turns, (_PATIENCE_SECONDS - _wall(seat)) / seconds)
    wanted = max(usual, (seat.wish.seconds - _wall(seat)) / seconds, 1)
    return min(2 * math.ceil(wanted / 2), _MOST_RELAYED)


def _relay(seat: Seat, count: int, core: int | None, turns: int) -> None:
    sides = seat.order(_turns(seat))
    links = [socket.socketpair() for _ in sides[1:]]
    ends = [None, *itertools.chain(*links), None]
    for at, side in enumerate(sides):
        neighbours = [end.fileno() for end in ends[2 * at : 2 * at + 2] if end]
        seat.workers[side].send(Take(count, core, False, turns, at == 0), neighbours)
    for end in itertools.chain(*links):
        end.close()
    for side in sides:
        reply = seat.workers[side].receive(Samples, seat.tasks[side].timeout)
        seat.has_stalled |= isinstance(reply, Failure) and reply.is_timeout
        _keep(seat, side, reply)
    # A failure stops the line in mid-turn, and the sides that are left need equal numbers.
    for side in seat.order():
        if len(seat.taken[side]) < max(len(seat.taken.get(each, ())) for each in seat.order()):
            _ask(seat, side, Take(count, core, False))
    _learn(seat)


def _ask(seat: Seat, side: int, request: Take) -> None:
    _keep(seat, side, seat.workers[side].ask(request, Samples, seat.tasks[side].timeout))


def _keep(seat: Seat, side: int, reply: Samples | Failure) -> None:
    if isinstance(reply, Failure):
        _fail(seat, side, reply)
        return
    faults = (fault_in(each.sample.values, seat.tasks[side].case) for each in reply.samples)
    if fault := next(filter(None, faults), None):
        seat.failures[side] = fault
    else:
        seat.taken.setdefault(side, []).extend(reply.samples)
        seat.plan.pace.threaded |= _is_threaded(seat.taken[side])


def _learn(seat: Seat) -> None:
    pace, sides = seat.plan.pace, [side for side in seat.order() if seat.taken[side]]
    costs = [_cost(seat.taken[side], seat.opened[side].traits, pace) for side in sides]
    pace.cost = max(costs, default=pace.cost)
    for worker in seat.workers.values():
        worker.is_restless |= pace.threaded


def _is_threaded(taken: Sequence[Sampled]) -> bool:
    own, other = sum(each.own_cpu for each in taken), sum(each.other_cpu for each in taken)
    return other > max(0.1 * own, _SAMPLE_SECONDS / 4)


def _fail(seat: Seat, side: int, failure: Failure) -> None:
    """The worker has closed the case by itself."""
    seat.failures[side] = failure
    del seat.workers[side]


def _cost(taken: Sequence[Sampled], traits: Traits, pace: Pace) -> float:
    """A loop's untimed work, such as getting the GPU back, is paid once however long it is."""
    costs = []
    for sample, wall, waited, *_ in taken:
        count, wall = sample.calls // (1 if traits.looped else sample.number), wall - waited
        if traits.looped and count == 1 and (traits.resets or wall < _LONG_CALL_SECONDS):
            pace.overhead = max(pace.overhead, wall - (sample.seconds or 0))
            wall = 0.0
        costs.append(max(sample.seconds or 0, wall - pace.overhead, 1e-9) / max(count, 1))
    return min(costs)


def _count(seat: Seat) -> int:
    pace, traits = seat.plan.pace, seat.traits
    is_hook = any(each.kind == "hook" for each in traits)
    is_longer = seat.has_context or is_hook or seat.wish.seconds
    seconds = _LONGER_SAMPLE_SECONDS if is_longer else _SAMPLE_SECONDS
    if is_looped := all(each.looped for each in traits):
        seconds = max(seconds, min(pace.setup or 0, _LONG_CALL_SECONDS))
    seconds = max([seconds, *(each.sample_seconds or 0 for each in traits)])
    if not pace.cost:
        return 1
    between = 0 if is_looped else pace.setup or 0
    return max(1, round(seconds / max(pace.cost, between)))


def _has_enough(seat: Seat, samples: int) -> bool:
    turns, wall = _turns(seat), _wall(seat)
    if turns == 1 and wall > _SLOW_CALL_SECONDS:
        return True
    if turns == 0 or turns % 2 or (turns < samples and wall < _PATIENCE_SECONDS):
        return False
    wanted = seat.wish.seconds
    return wall >= max(3 * wanted, 0.15) or all(
        _covers(seat.taken[side], wanted) for side in seat.order()
    )


def _covers(taken: Sequence[Sampled], seconds: float) -> bool:
    """Whether a cost that comes back within that many seconds of calls has had to show."""
    calls, wall = sum(each.sample.calls for each in taken), sum(each.worked for each in taken)
    timed = calls * statistics.median(each.sample.values[0] for each in taken)
    return bool(timed >= seconds or (calls >= _MOST_CALLS and wall >= 0.025 and timed < wall / 4))


def _turns(seat: Seat) -> int:
    return max((len(seat.taken.get(side, ())) for side in seat.order()), default=0)


def _wall(seat: Seat) -> float:
    """Without the waits for a core, or a busy host would cut a long run short."""
    return max((sum(each.worked for each in taken) for taken in seat.taken.values()), default=0.0)
