import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from asvgate.judge.criterion import judge_values
from asvgate.judge.peers import is_yardstick
from asvgate.judge.sequential import decide
from asvgate.model.cases import cases_of
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Verdict
from tests.support.series import changes_in

VALUES = st.integers(-50, 400).map(lambda whole: whole / 100)
CRITERIA = st.builds(
    Criterion, st.sampled_from([0.01, 0.05, 0.5, 1]), st.sampled_from([0, 0.3]), st.booleans()
)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(CRITERIA, VALUES, VALUES)
@example(Criterion(0.05), 1, 1.05)
@example(Criterion(0.05, higher_is_better=True), 1, 0.951)
def test_pairs_and_series_that_never_vary_are_judged_as_their_two_values(criterion, before, after):
    verdict = judge_values(criterion, before, after)
    assert decide([(before, after)] * 12, criterion, 1).verdict is verdict
    steps = changes_in(np.repeat([before, after], 6), criterion)
    assert bool(steps) == (verdict is Verdict.SLOWER)
    assert (judge_values(criterion, after, before) is Verdict.FASTER) == bool(steps)


def test_the_threshold_is_a_fraction_of_the_value_before():
    time, rate = Criterion(0.25), Criterion(0.25, higher_is_better=True)
    assert [judge_values(time, 100, after) for after in (125, 126)] == ["same", "slower"]
    assert [judge_values(rate, 100, after) for after in (75, 74)] == ["same", "slower"]


def test_a_change_within_the_intervals_is_undecided():
    assert judge_values(Criterion(0.05), 1, 2, [(0.5, 1.6), (1.5, 2.5)]) is Verdict.UNDECIDED
    assert judge_values(Criterion(0.05), 1, 2, [(0.5, 1.4), (1.5, 2.5)]) is Verdict.SLOWER
    assert judge_values(Criterion(0.05), 1, 2, [(np.nan, np.nan), (0, 3)]) is Verdict.SLOWER


def test_a_peer_is_matched_to_its_pin_however_it_is_spelt():
    (case,) = cases_of([{"name": "time_x", "peer": "PyYAML, cuda.core"}])
    moves = [{"pyyaml"}, {"cuda-core"}, {"numpy"}]
    assert [is_yardstick(case, moved) for moved in moves] == [False, False, True]
