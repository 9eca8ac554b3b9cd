"""Scripted traces. A name's first part says whose the function is: `b`, `ops`, or a library's."""

import random
from collections import defaultdict
from typing import NamedTuple

from asvgate.explaining.causes.explanation import conclude
from asvgate.explaining.traces import (
    OUTSIDE,
    Cost,
    Owner,
    Profile,
    SourceLine,
    Trace,
    TracedFunction,
)
from asvgate.model.cases import Case
from asvgate.model.verdicts import CaseResult, Estimate, Verdict

US = 1e-6
_OWNERS = {"b": Owner.SUITE, "ops": Owner.PROJECT, "copy": Owner.STANDARD_LIBRARY}


class Call(NamedTuple):
    name: str
    calls: float
    microseconds: float
    """Its own."""
    callees: tuple = ()


def call(name, calls, microseconds, *callees):
    return Call(name, calls, microseconds, callees)


def profile_of(*calls, factor=lambda: 1.0):
    functions, edges, own = defaultdict(Cost), {}, defaultdict(float)

    def visit(node, above):
        seconds = node.microseconds * US * factor()
        own[node.name] += seconds
        seconds += sum(visit(each, [*above, node.name]) for each in node.callees)
        edges[above[-1], node.name] = Cost(node.calls, seconds)
        known = functions[node.name]
        added = 0 if node.name in above else seconds
        functions[node.name] = Cost(known.calls + node.calls, known.seconds + added)
        return seconds

    visit(call("b.time_it", 1, 1, *calls), [OUTSIDE])
    return Profile(dict(functions), edges, dict(own))


def function_of(name, changed=False, source=()):
    owner = _OWNERS.get(name.partition(".")[0], Owner.LIBRARY)
    lines = tuple(SourceLine(at, x.lstrip("+"), x[0] == "+") for at, x in enumerate(source, 1))
    file = name.partition(".")[0] + ".py"
    return TracedFunction(owner, file, 1, not owner.is_library, changed, lines)


def trace_of(*calls, changed=(), sources=None, speed=1.0, seed=0, profiles=(), **parts):
    """Nine rounds with 2% of noise. In `sources`, a new line starts with a plus."""
    noise = random.Random(seed)
    profiles = profiles or tuple(
        profile_of(*calls, factor=lambda: speed * noise.gauss(1, 0.02)) for _ in range(9)
    )
    functions = {
        name: function_of(name, name in changed, (sources or {}).get(name, ()))
        for each in profiles
        for name in each.functions
    }
    return Trace(functions, profiles, **{"gpu": ({},), **parts})


def conclusion_of(before, after, measured, verdict=Verdict.SLOWER, unit="seconds", reaching=()):
    """`measured` is in microseconds, or else in `unit`."""
    old, new = (value * (US if unit == "seconds" else 1) for value in measured)
    result = CaseResult(Case("b.it", 0, (), {"unit": unit}), "env", verdict, Estimate(old, new))
    return conclude(result, before, after, reaching)


def explanation_of(*arguments, **options):
    return conclusion_of(*arguments, **options).explanation
