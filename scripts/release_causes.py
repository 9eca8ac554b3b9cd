"""Traces the slowdowns that a history has confirmed, and stores each cause with its confirmation.

Nothing is measured again: a trace is set against the stored value and the confirmed ratio.
"""

import argparse
import dataclasses
from pathlib import Path

import numpy as np

from asvgate.actions.history import judge_project
from asvgate.actions.pairs.comparison import build_both
from asvgate.actions.request import load_project
from asvgate.explaining.cases import Explaining, explanations
from asvgate.measure.session import Session, open_session
from asvgate.model.cases import Selection, cases_of
from asvgate.model.history import History
from asvgate.model.records import Confirmation
from asvgate.model.verdicts import CaseResult, Estimate, Verdict
from asvgate.output.explanations import in_full
from asvgate.store.sidecar import now, read_records, write_records


def confirmed(session: Session) -> list[Confirmation]:
    """The newest answer to each question, where it is that the case got slower."""
    records = read_records(session.project.results_dir / session.hardware.name)
    answers = sorted((r for r in records if isinstance(r, Confirmation)), key=lambda r: r.at)
    newest = {(each.good, each.bad, each.env, each.case): each for each in answers}
    return [answer for _, answer in sorted(newest.items()) if answer.slower]


def estimate_of(history: History, answer: Confirmation) -> Estimate:
    series = next(s for s in history.series if (s.env, s.case.name) == (answer.env, answer.case))
    position = [commit.hash for commit in history.commits].index(answer.good)
    stored = float(series.values[np.searchsorted(series.positions, position, side="right") - 1])
    before = answer.before or stored
    return Estimate(before, before * (answer.ratio or 1), answer.ratio)


def explain_all(session: Session, selection: Selection) -> None:
    project, environments = session.project, {each.name: each for each in session.environments}
    history = judge_project(project, Selection(), session.hardware.name)
    for answer in confirmed(session):
        title = f"{' to '.join(map(project.git.label, answer.measured))}: {answer.case}"
        if title not in selection:
            continue
        builds = build_both(session, environments[answer.env], *answer.measured)
        case = next(c for c in cases_of(session.discover(builds[1])) if c.name == answer.case)
        result = CaseResult(case, answer.env, Verdict.SLOWER, estimate_of(history, answer))
        ((_, result),) = explanations(session, builds, [result], Explaining(thorough=True))
        record = dataclasses.replace(answer, at=now(), explanation=result.explanation)
        write_records(project.results_dir, [record])
        print(title, in_full(result.explanation), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, help="such as releases/cuda-core/asv.conf.json")
    parser.add_argument(
        "-b", "--bench", action="append", default=[], help="matches 'OLD to NEW: CASE'"
    )
    arguments = parser.parse_args()
    project = load_project(arguments.config)
    # One process is traced at a time, so more parents would only be started for nothing.
    settings = dataclasses.replace(project.settings, workers=2)
    with open_session(dataclasses.replace(project, settings=settings)) as session:
        explain_all(session, Selection(tuple(arguments.bench)))
