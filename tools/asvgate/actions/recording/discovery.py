"""Lists the suite's benchmarks, on the first commit that builds and can import them."""

from collections.abc import Sequence
from typing import Any

from asvgate.measure.session import Session
from asvgate.model.errors import CannotMeasure
from asvgate.project.asv_api.environments import Environment

# A suite that will not import on this many commits is itself at fault.
_MOST_IMPORTS = 3


def discover(
    session: Session, environment: Environment, commits: Sequence[str]
) -> list[dict[str, Any]]:
    """Tries the suite's own commit first, so that the list does not depend on the range."""
    failures: list[CannotMeasure] = []
    imports = 0
    for commit in dict.fromkeys(filter(None, [session.suite.commit, *reversed(commits)])):
        (build,) = session.build(environment, [commit])
        if build.error is not None:
            failures.append(CannotMeasure(f"{commit[:8]} does not build.\n{build.error}"))
            continue
        try:
            return session.discover(build)
        except CannotMeasure as error:
            failures.append(error)
        if (imports := imports + 1) == _MOST_IMPORTS:
            break
    raise failures[0]
