"""The first word of a report claims no more than was shown."""

import pytest

from asvgate.model.cases import cases_of
from asvgate.model.verdicts import CaseResult, Comparison, Doubt, Estimate, Verdict
from asvgate.output.reports.comparison import comparison_report, estimate_cells

(CASE,) = cases_of([{"name": "time_x", "unit": "seconds"}])


def opening(*outcomes, **flags):
    """Each outcome is a verdict, or the doubt of an undecided case."""
    results = tuple(
        CaseResult(CASE, "env", Verdict.UNDECIDED, doubt=each)
        if isinstance(each, Doubt)
        else CaseResult(CASE, "env", Verdict(each))
        for each in outcomes
    )
    report = comparison_report("compare", Comparison("a" * 40, "b" * 40, results), [], **flags)
    return report.headline.partition(",")[0], report.status


def test_a_run_passes_only_if_every_case_was_cleared():
    assert opening("same", "undecided") == opening("fixed") == ("Passed", 0)
    assert opening("same", Doubt.NOISY) == opening("same", Doubt.UNMEASURED) == ("Inconclusive", 3)
    assert opening("same", "undecided", strict=True) == ("Inconclusive", 3)
    assert opening("slower", Doubt.UNMEASURED) == ("Slower", 1)
    assert opening("failed", Doubt.NOISY) == opening("new") == ("Could not measure", 3)


def test_only_noise_can_be_allowed():
    assert opening(Doubt.NOISY, allow_inconclusive=True) == ("Inconclusive", 0)
    assert opening(Doubt.NOISY, Doubt.UNMEASURED, allow_inconclusive=True) == ("Inconclusive", 3)


@pytest.mark.parametrize(
    ("low", "high", "shown"),
    [
        (0.00567, 176, "too few pairs"),
        (-2, 3, "too few pairs"),
        (1.1, 900, "at least +10.0%"),
        (0.9, 1.3, "-10.0% to +30.0%"),
        (20, 90, "20x to 90x"),
    ],
)
def test_an_interval_is_shown_only_if_it_says_something(low, high, shown):
    assert estimate_cells(CASE, Estimate(1, 2, 2, low, high, 4))["interval"] == shown
