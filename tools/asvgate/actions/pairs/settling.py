"""Adds pairs for the cases still in doubt, with a progress bar."""

from collections import Counter
from collections.abc import Sequence

from asvgate.judge.sequential import FEWEST_PAIRS
from asvgate.measure.scheduler import Judge, Scheduler
from asvgate.measure.state_machine import CaseState
from asvgate.model.cases import Case
from asvgate.model.numbers import count
from asvgate.model.progress import progress
from asvgate.model.samples import Evidence, Need

_STEPS = FEWEST_PAIRS + 1
"""Of progress, for a case: its first pairs, and its verdict."""


def settle(
    scheduler: Scheduler, cases: Sequence[Case], judge: Judge, budget: float | None
) -> dict[Case, Evidence]:
    """Measure until no case needs more, or the budget is spent on those that can do without."""
    steps = Counter[Case]()
    with progress(f"Measuring {count(len(cases), 'case')}", len(cases) * _STEPS) as step:

        def tell(case: Case, state: CaseState) -> None:
            done = min(len(state.evidence.rounds), FEWEST_PAIRS) if state.trials else _STEPS
            while steps[case] < done:
                steps[case] += 1
                step()

        return scheduler.gather(cases, judge, tell, budget)


def one_round(evidence: Evidence) -> Need | None:
    """For a case with nothing to compare: the values of the sides that work go in the report."""
    return None if evidence.rounds else Need((0,), is_full=False)
