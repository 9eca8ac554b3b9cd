"""The Python functions of both commits as one call graph."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

from asvgate.explaining.causes.cause import is_import
from asvgate.explaining.causes.clock import Clock
from asvgate.explaining.causes.contrast import Contrast
from asvgate.explaining.traces import OUTSIDE, Cost, Owner, Profile, TracedFunction

_RUNNER = TracedFunction(Owner.RUNNER)
_IMPORTING = re.compile(r"_?(frozen_)?importlib|__import__|exec$")
"""What is imported says more than how."""


class CallGraph:
    def __init__(self, functions: Mapping[str, TracedFunction], clock: Clock) -> None:
        self.functions, self._clock, self.difference = functions, clock, clock.difference
        self.edges = clock.contrasts(lambda profile: profile.edges)
        self.callers: dict[str, list[str]] = defaultdict(list)
        self.callees: dict[str, list[str]] = defaultdict(list)
        for caller, callee in self.edges:
            self.callers[callee].append(caller)
            self.callees[caller].append(callee)
        libraries = (name for name, each in self.functions.items() if each.owner.is_library)
        self._entries = set(filter(self._is_entered, libraries))
        self.nodes = clock.contrasts(self._nodes)
        self.changed = [name for name in self.nodes if self.function(name).changed]

    def function(self, name: str) -> TracedFunction:
        return self.functions.get(name, _RUNNER)

    def is_visible(self, name: str) -> bool:
        """The project's functions, and those of libraries that are not only inner helpers."""
        owner = self.function(name).owner
        if owner.is_library and not _IMPORTING.match(name):
            return is_import(name) or self._is_entered(name)
        return owner is Owner.PROJECT

    def _is_entered(self, name: str) -> bool:
        return any(not self.function(each).owner.is_library for each in self.callers[name])

    def share(self, name: str) -> float:
        """Of the difference."""
        return self.nodes[name].added_seconds / self.difference if self.difference else 0.0

    def time_differs(self, name: str) -> bool:
        return self._clock.time_differs(self.nodes[name])

    def below(self, *names: str) -> set[str]:
        found, pending = set[str](), list(names)
        while pending:
            new = set(self.callees[pending.pop()]) - found
            found |= new
            pending += new
        return found - set(names)

    def path_to(self, name: str) -> list[str]:
        """From the outermost function to `name`, by the calls that changed most."""
        pending, seen = [[name]], set()
        while pending:
            path = pending.pop()
            if path[0] == OUTSIDE:
                return path[1:]
            if path[0] not in seen:
                seen.add(path[0])
                is_entry = len(path) == 1 and self.function(name).owner.is_library
                ranked = sorted(
                    self.callers[path[0]], key=lambda c: self._rank(c, path[0], is_entry)
                )
                pending += [[caller, *path] for caller in ranked]
        return [name]

    def _rank(self, caller: str, callee: str, is_entry: bool) -> tuple[bool, bool, float]:
        edge: Contrast = self.edges[caller, callee]
        direction = math.copysign(1, self.nodes[callee].added_seconds)
        from_outside = is_entry and not self.function(caller).owner.is_library
        recounted = edge.calls_differ and edge.added_calls * self.nodes[callee].added_calls > 0
        return from_outside, recounted, direction * edge.added_seconds

    def _nodes(self, profile: Profile) -> dict[str, Cost]:
        """A library's function counts where it is called from outside the libraries, if it ever is.

        `copy.deepcopy` then has one call for each that the project makes, however deep it goes.
        """
        entered: dict[str, Cost] = defaultdict(Cost)
        for (caller, callee), cost in profile.edges.items():
            if (
                self.function(callee).owner.is_library
                and not self.function(caller).owner.is_library
            ):
                seconds = min(
                    entered[callee].seconds + cost.seconds, profile.functions[callee].seconds
                )
                entered[callee] = Cost(entered[callee].calls + cost.calls, seconds)
        inner = {n: cost for n, cost in profile.functions.items() if n not in self._entries}
        return {**inner, **entered}
