import pytest

from asvgate.judge.gpu_memory import judge_peaks
from asvgate.model.settings import Criterion


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([100, 100], [106, 106], "slower"),
        ([0, 0], [2, 2], "slower"),
        ([100], [104], "same"),
        ([1], [2], "same"),
        ([0], [0], "same"),
        ([100, 100], [50, 50], "faster"),
        ([100, 100], [200, 100], "undecided"),
        ([100, 200], [100, 100], "same"),
    ],
)
def test_only_what_grows_in_every_process_and_by_over_a_mebibyte_is_blamed(before, after, verdict):
    sides = ([{"torch": size << 19, "driver": size << 19} for size in s] for s in (before, after))
    assert judge_peaks([Criterion(0.5), Criterion(0.05)], *sides)[0] == verdict
