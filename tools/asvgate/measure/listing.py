"""Asks builds for the benchmarks that a suite has with them."""

from collections.abc import Sequence

from asvgate.measure.parents import Order, Parents, Source
from asvgate.measure.processes import Process, end_all
from asvgate.model.samples import Failure
from asvgate.runners.messages import Discover, Discovered


def list_suites(
    parents: Parents, sources: Sequence[Source], timeout: float, at_once: bool
) -> list[Discovered | Failure]:
    """One that fails in company is asked again alone: its imports may want a port or a file."""

    def ask(chosen: Sequence[Source], fresh: bool) -> list[Discovered | Failure]:
        (team,) = parents.workers([Order(dict(enumerate(chosen)), 0, fresh)])
        workers = [each for each in team.values() if isinstance(each, Process)]
        for worker in workers:
            worker.send(Discover())
        replies = [
            each.receive(Discovered, timeout) if isinstance(each, Process) else each
            for each in team.values()
        ]
        end_all(workers)
        return replies

    fresh = sources[0].module is None
    replies = ask(sources, fresh) if at_once else [ask([each], fresh)[0] for each in sources]
    if fresh and not (at_once and sources[1:]):
        return replies
    for at, reply in enumerate(replies):
        if isinstance(reply, Failure) and not reply.lacks_a_module:
            parents.close()
            (replies[at],) = ask([sources[at]], True)
    return replies
