"""Takes the profiler's own cost out of a profile.

cProfile adds some 100 ns to every call, so that many small calls look dearer than one slow one.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

from asvgate.explaining.traces import OUTSIDE, Cost, Profile
from asvgate.explaining.tracing.notes import CallRows

_SWEEPS = 4


def net_profile(rows: CallRows, cost_of: Callable[[str], tuple[float, float]]) -> Profile:
    """`cost_of` gives what one call of a function adds to its own time and to its caller's."""
    functions = {key[0]: figures for key, figures in rows if len(key) == 1 and figures[0] >= 0}
    callees: dict[str, dict[str, Cost]] = {name: {} for name in functions}
    called: dict[str, float] = defaultdict(float)
    for key, (calls, _, _, seconds) in rows:
        if len(key) == 2 and key[0] in functions and calls >= 0:
            callees[key[0]][key[1]] = Cost(calls, max(0.0, seconds))
            called[key[1]] += calls
    gross, own = {}, {}
    for name, (calls, _, seconds, _) in functions.items():
        added = sum(cost.calls * cost_of(callee)[1] for callee, cost in callees[name].items())
        gross[name] = max(0.0, seconds)
        own[name] = max(0.0, seconds - calls * cost_of(name)[0] - added)
    real = _real_shares(own, gross, callees)
    whole = sum(own.values())
    costs = {
        name: Cost(calls, min(whole, max(0.0, seconds) * real[name]))
        for name, (calls, _, _, seconds) in functions.items()
    }
    edges = {
        (caller, callee): Cost(cost.calls, cost.seconds * real[callee])
        for caller in functions
        for callee, cost in callees[caller].items()
        if callee in functions
    }
    for name, (calls, outermost, _, _) in functions.items():
        if name not in called:
            edges[OUTSIDE, name] = costs[name]
        elif (direct := calls - called[name]) > 1e-6:
            edges[OUTSIDE, name] = Cost(
                direct, costs[name].seconds * direct / max(direct, outermost)
            )
    return Profile(costs, edges, own)


def _real_shares(
    own: Mapping[str, float], gross: Mapping[str, float], callees: Mapping[str, Mapping[str, Cost]]
) -> dict[str, float]:
    """The part of each function's whole time that is not the profiler's.

    It is the mean of that part in its own time and in its callees', so callees go first, and a few
    sweeps settle recursion. A callee that is not listed is the tracer, and has no such part.
    """
    real = dict.fromkeys(own, 1.0)
    order = _callees_first(callees)
    for _ in range(_SWEEPS):
        for name in order:
            others = [(each, cost.seconds) for each, cost in callees[name].items() if each != name]
            whole = gross[name] + sum(seconds for _, seconds in others)
            net = own[name] + sum(seconds * real.get(each, 0.0) for each, seconds in others)
            real[name] = net / whole if whole else 0.0
    return real


def _callees_first(callees: Mapping[str, Mapping[str, Cost]]) -> list[str]:
    order: list[str] = []
    seen: set[str] = set()
    pending = [(name, False) for name in callees]
    while pending:
        name, is_finished = pending.pop()
        if is_finished:
            order.append(name)
        elif name in callees and name not in seen:
            seen.add(name)
            pending += [(name, True), *((callee, False) for callee in callees[name])]
    return order
