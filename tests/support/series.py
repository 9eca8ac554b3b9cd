"""The history's model on plain numbers, with no files and no git."""

import numpy as np

from asvgate.judge.history.changes import followed_up, rises
from asvgate.judge.history.levels import accounts_of
from asvgate.judge.history.readings import Anchors, Observed
from asvgate.model.cases import cases_of
from asvgate.model.history import Series

(_CASE,) = cases_of([{"name": "suite.time_work", "unit": "seconds"}])
_NO_ANCHORS = Anchors(np.array([-1]), *np.full((3, 1), np.nan))


def changes_in(values, criterion, others=()):
    """`others` are the values of the machine's other series."""

    def observed(numbers):
        at, blank = np.arange(len(numbers)), np.full(len(numbers), np.nan)
        columns = at, np.array(numbers, dtype=float), blank, blank, np.ones(len(at)), 0 * at
        series = Series("rig", "env", _CASE, criterion, *columns, blank, 0 * at - 1)
        return series, Observed.of(series, _NO_ANCHORS)

    account = accounts_of([observed(each) for each in (values, *others)])[0]()
    return followed_up(list(rises(account, 0, criterion)), account.stretches[0], criterion)
