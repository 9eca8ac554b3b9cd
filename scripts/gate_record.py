"""Records pairs for `gate_replay.py`, through the real scheduler. HEAD has only harmless edits."""

import argparse
import json
import math
import tempfile
import time
from pathlib import Path

from asvgate.actions.pairs.comparison import build_both
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import open_session
from asvgate.model.cases import Case, cases_of
from asvgate.model.samples import Evidence, Isolation, Measurement, Need
from asvgate.project.project import Project
from gate_suites import HARMLESS, SUITES, make_project


def record(suite: str, pairs: int, seconds: float, folder: Path) -> dict[Case, Evidence]:
    deadline = time.monotonic() + seconds
    package, benchmarks = SUITES[suite]
    scratch = make_project(folder, package, benchmarks)
    base, head = scratch.commit({}), scratch.commit({"work/__init__.py": package + HARMLESS})

    def judge(case: Case, evidence: Evidence) -> Need | None:
        origins = tuple(range(len(evidence.rounds), pairs))
        is_wanted = origins and time.monotonic() < deadline
        return Need(origins, Isolation.REUSED) if is_wanted else None

    with open_session(Project.load(scratch.path / "asv.conf.json")) as session:
        builds = build_both(session, session.environments[0], base, head)
        cases = cases_of(session.discover(builds[1]))
        return Scheduler(session, builds).settle(cases, judge, lambda *_: math.inf)


def _compact(found: Measurement) -> list[int]:
    """The mean and then the samples, in tenths of a microsecond."""
    return [round(seconds * 1e7) for seconds in (found.mean or 0, *found.samples)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--suite", choices=SUITES, default="torch")
    parser.add_argument("--pairs", type=int, default=48)
    parser.add_argument("--seconds", type=float, default=600, help="then write what there is")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, given.output.open("w") as output:
        for each, evidence in record(
            given.suite, given.pairs, given.seconds, Path(temporary)
        ).items():
            rounds = [
                [taken.origin, taken.isolation, *map(_compact, filter(None, taken.sides))]
                for taken in evidence.rounds
            ]
            print(json.dumps([each.name, rounds], separators=(",", ":")), file=output)
