"""Chooses the Python frame that best accounts for a difference."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from asvgate.explaining.causes.cause import (
    Cause,
    Origin,
    amount,
    enclosing,
    is_anonymous,
    is_import,
    more,
    origin_in,
)
from asvgate.explaining.causes.graph import CallGraph
from asvgate.explaining.traces import Owner
from asvgate.model.explanation import FunctionChange
from asvgate.model.numbers import quantity

_MOST, _FAR_MORE = 0.5, 2.0
"""A cause has most of the difference. What has far more of it stands in for something that went."""
_UNSPELT = ("__init__", "__new__")
_WORTH_LISTING = 0.2
_MOST_LISTED = 12


@dataclass(frozen=True)
class PythonAccount:
    changes: tuple[FunctionChange, ...] = ()
    cause: Cause | None = None
    is_counted: bool = False
    """The cause is a number of calls."""
    share: float = 0.0
    may_be_compiled: bool = True
    """Nothing in Python accounts for the time, so native frames might."""
    library: str = ""
    """The cause, if it is a library's function."""
    involved: frozenset[str] = frozenset()
    """The cause, its caller, and all that it calls."""
    second: Cause | None = None
    """Other calls that have a good part of the difference."""


def account_for(graph: CallGraph, directions: Sequence[int]) -> PythonAccount:
    """`directions` has 1 to look for added calls and -1 for removed ones, in the order to try."""
    name = _by_time(graph) or _by_count(graph, directions) or _by_change(graph)
    if name is None:
        return PythonAccount(_listed(graph, []))
    share = graph.share(name)
    is_counted = _is_counted(graph, name) or not graph.time_differs(name)
    inner = None if is_counted else _recounted_below(graph, name)
    cause = _counted_cause(graph, name) if is_counted else _timed_cause(graph, name, inner)
    is_settled = share >= _MOST and graph.function(name).owner is Owner.STANDARD_LIBRARY
    is_settled |= is_counted and share >= _WORTH_LISTING
    is_settled |= inner is not None and graph.share(inner) >= _MOST
    listed = _listed(graph, [name, *filter(None, [inner])])
    library = name if graph.function(name).owner.is_library else ""
    involved = frozenset([name, *graph.below(name), cause.origin.function if cause.origin else ""])
    apart = graph.nodes.keys() - involved - set(graph.path_to(name))
    others = (each.name for each in listed if each.name in apart and _is_counted(graph, each.name))
    second = next(
        (_counted_cause(graph, n) for n in others if graph.share(n) >= _WORTH_LISTING), None
    )
    return PythonAccount(
        listed, cause, is_counted, share, not is_settled, library, involved, second
    )


def _by_time(graph: CallGraph) -> str | None:
    fitting = [
        name
        for name, node in graph.nodes.items()
        if _MOST <= graph.share(name) <= _FAR_MORE
        and graph.is_visible(name)
        and (node.calls_differ or graph.time_differs(name))
    ]
    fitting = _nearest_the_change(graph, fitting)
    return _frame_on_the_way_to(graph, fitting, graph.difference) if fitting else None


def _by_change(graph: CallGraph) -> str | None:
    """A changed function, or a call that is new in one, need not have most of the difference."""
    called = (name for each in graph.changed for name in graph.callees[each])
    new = (name for name in called if graph.nodes[name].is_one_sided and graph.is_visible(name))
    names = (*graph.changed, *new)
    slower = (n for n in names if graph.share(n) >= _WORTH_LISTING and graph.time_differs(n))
    return max(slower, key=graph.share, default=None)


def _nearest_the_change(graph: CallGraph, names: list[str]) -> list[str]:
    """Those that have changed or are called from what has, if there are any."""
    reached = {*graph.changed, *graph.below(*graph.changed)}
    return [name for name in names if name in reached] or names


def _by_count(graph: CallGraph, directions: Sequence[int]) -> str | None:
    nodes = graph.nodes
    for direction in directions:
        recounted = [
            name
            for name, node in nodes.items()
            if node.calls_differ
            and direction * node.added_calls > 0
            and graph.function(name).owner is not Owner.RUNNER
        ]
        recounted = _nearest_the_change(graph, recounted)
        if names := list(filter(graph.is_visible, recounted)) or recounted:
            added = {name: direction * nodes[name].added_seconds for name in names}
            top = max(names, key=added.__getitem__)
            inner = [n for n in graph.below(top) if added.get(n, -1) >= _MOST * abs(added[top])]
            found = _frame_on_the_way_to(graph, [top, *sorted(inner)], direction)
            return found if found in added and graph.is_visible(top) else top
    return None


def _frame_on_the_way_to(graph: CallGraph, fitting: list[str], direction: float) -> str:
    """The first frame that is called more often on the path to the deepest, or else that one.

    A function that the commits added is passed through, for what it spends its time in.
    """
    side = int(direction > 0)
    deepest = min(
        fitting, key=lambda name: (graph.nodes[name].seconds[side], -len(graph.path_to(name)))
    )
    path = [n for n in graph.path_to(deepest) if graph.is_visible(n) and not is_anonymous(n)]
    for name in path:
        is_new = graph.function(name).changed and graph.nodes[name].is_one_sided
        if _is_counted(graph, name) and not is_new:
            return name
    if is_anonymous(deepest) and enclosing(deepest) in graph.nodes:
        return enclosing(deepest)
    return deepest


def _is_counted(graph: CallGraph, name: str) -> bool:
    """Whether its number of calls accounts for most of its change in time."""
    node = graph.nodes[name]
    if node.is_one_sided:
        return True
    return node.calls_differ and (
        node.added_calls * node.added_seconds > 0
        and abs(node.seconds[0] / node.calls[0] * node.added_calls)
        >= _MOST * abs(node.added_seconds)
    )


def _recounted_below(graph: CallGraph, name: str) -> str | None:
    """Of those that it calls more often itself, or through a library's helpers, the dearest."""
    found = [
        each
        for each in sorted(graph.below(name))
        if graph.nodes[each].calls_differ
        and graph.nodes[each].added_calls * graph.difference > 0
        and not is_anonymous(each)
        and (graph.is_visible(each) or graph.function(name).owner.is_library)
    ]
    return max(found, key=graph.share, default=None)


def _counted_cause(graph: CallGraph, name: str) -> Cause:
    node = graph.nodes[name]
    clause = f"makes {more(node.added_calls, 'call')} of {name}"
    if 0 < abs(node.added_calls) < _MOST:
        once = more(math.copysign(1, node.added_calls), "call")
        clause = f"makes {once} of {name}, once in about {1 / abs(node.added_calls):,.0f} times"
    if is_import(name) and node.is_one_sided:
        verb = "imports" if node.added_calls > 0 else "does without"
        clause = f"{verb} {name.rpartition('.')[0]}"
    if graph.time_differs(name):
        clause += f" ({quantity(node.added_seconds, 'seconds', signed=True)})"
    return Cause(f"calls of {name}", clause, _call_site(graph, name))


def _timed_cause(graph: CallGraph, name: str, inner: str | None) -> Cause:
    function, key = graph.function(name), f"time in {name}"
    clause = f"spends {amount(graph.nodes[name].added_seconds, 'seconds')} in"
    calls = f"{more(graph.nodes[inner].added_calls, 'call')} of {inner}" if inner else ""
    caller = _call_site(graph, name)
    is_handed_more = caller and graph.function(caller.function).changed and not function.changed
    here = origin_in(name, function)
    if function.owner is not Owner.PROJECT or here is None or is_handed_more:
        return Cause(
            key, f"{clause} {name}" + (f", with {calls} inside it" if calls else ""), caller
        )
    remarks = ["the commits changed"] * function.changed + [f"makes {calls}"] * bool(calls)
    ending = f", which {' and which '.join(remarks)}" if remarks else ""
    return Cause(key, f"{clause} {here}{ending}", here, names_origin=True)


def _call_site(graph: CallGraph, name: str) -> Origin | None:
    """cProfile knows the caller but not its line, so that is the one that spells the callee."""
    if is_import(name):
        return _import_site(graph, name.partition(".")[0])
    path = graph.path_to(name)
    for position in reversed(range(len(path) - 1)):
        caller = graph.function(path[position])
        if caller.owner in (Owner.PROJECT, Owner.SUITE):
            parts = path[position + 1].split(".")
            word = re.escape(parts[-2] if parts[-1] in _UNSPELT else parts[-1])
            spelt = re.compile(rf"(?<!def )\b{word}\b")
            # A lambda has the source of the function around it.
            body = (each for each in caller.source if each.number >= (caller.line or 0))
            lines = [x.number for x in body if spelt.search(x.text.partition("#")[0])]
            is_near = lines or caller.owner is Owner.PROJECT or position == len(path) - 2
            return origin_in(path[position], caller, lines) if is_near else None
    return None


def _import_site(graph: CallGraph, package: str) -> Origin | None:
    """All imports pass through the same few functions, so the graph cannot tell whose this is."""
    statement = re.compile(rf"(from|import|import .*,) {re.escape(package)}\b")
    for name, function in graph.functions.items():
        if lines := [x.number for x in function.source if x.is_new and statement.match(x.text)]:
            return origin_in(name, function, lines)
    return None


def _listed(graph: CallGraph, first: list[str]) -> tuple[FunctionChange, ...]:
    """The callers of the cause come last, since their share is largely its."""
    above = graph.path_to(first[0])[:-1] if first else []
    explained = graph.nodes[first[0]].added_seconds if first else 0.0
    direction = -1 if (graph.difference or explained) < 0 else 1
    others = [
        name
        for name, node in graph.nodes.items()
        if name not in first
        and graph.is_visible(name)
        and not _is_told_with_its_function(graph, name)
        and not (name in above and graph.function(name).owner.is_library)
        and (
            node.calls_differ
            or (name in above and graph.function(name).changed)
            or (graph.share(name) >= _WORTH_LISTING and graph.time_differs(name))
        )
    ]
    distances = {name: at for at, name in enumerate(reversed(above), 1)}
    others.sort(key=lambda n: (distances.get(n, 0), -direction * graph.nodes[n].added_seconds))
    return tuple(_change(graph, name) for name in [*first, *others][:_MOST_LISTED])


def _is_told_with_its_function(graph: CallGraph, name: str) -> bool:
    """A lambda or a comprehension has a row only if it alone is called more or less often."""
    outer = graph.nodes.get(enclosing(name)) if is_anonymous(name) else None
    return outer is not None and (outer.calls_differ or not graph.nodes[name].calls_differ)


def _change(graph: CallGraph, name: str) -> FunctionChange:
    function, node = graph.function(name), graph.nodes[name]
    callers = graph.path_to(name)[:-1]
    shown = [n for n in callers if graph.is_visible(n)]
    start = next((at for at, n in enumerate(shown) if graph.function(n).owner is Owner.PROJECT), 0)
    path = tuple(dict.fromkeys(map(enclosing, shown[start:])))
    figures = (*node.calls, *node.seconds)
    return FunctionChange(name, function.file, function.line, *figures, function.changed, path)
