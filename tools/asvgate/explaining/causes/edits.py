"""Traces a cause back to an edit. Where the time goes is often in code that has not changed."""

from collections.abc import Sequence

from asvgate.explaining.causes.cause import Origin, origin_in
from asvgate.explaining.causes.graph import CallGraph
from asvgate.model.footprints import Change


def edits_behind(
    graph: CallGraph, origin: Origin | None, reaching: Sequence[Change]
) -> list[Change]:
    """The likeliest first; none if the cause is itself in changed code.

    `reaching` are the changes in the case's footprint, if it has one. They take in what no trace
    shows, such as a constant, or a function that runs only in the setup.
    """
    path = graph.path_to(origin.function) if origin and origin.function in graph.nodes else []
    if origin and graph.function(origin.function).changed:
        return []
    callers = [name for name in reversed(path) if name in graph.changed]
    ran = callers[:1] or sorted(graph.changed, key=lambda name: -abs(graph.share(name)))
    origins = filter(None, (origin_in(name, graph.function(name)) for name in ran))
    traced = [Change(each.file, each.function, each.line) for each in origins if each.in_repository]
    if callers:
        return traced
    unseen = (
        each
        for each in reaching
        if each.is_an_edit
        and not any(t.file == each.file and t.name.endswith(f".{each.name}") for t in traced)
    )
    return [*traced, *unseen]
