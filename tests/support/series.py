"""The history's model on plain numbers, with no files and no git."""

import numpy as np

from asvgate.judge.history.changes import followed_up, rises
from asvgate.judge.history.levels import accounts_of
from asvgate.model.cases import cases_of
from asvgate.model.history import Series

(_CASE,) = cases_of([{"name": "suite.time_work", "unit": "seconds"}])


def changes_in(values, criterion, others=()):
    """`others` are the values of the machine's other series."""

    def series_of(numbers):
        at, blank = np.arange(len(numbers)), np.full(len(numbers), np.nan)
        columns = at, np.array(numbers, dtype=float), blank, blank, np.ones(len(at)), 0 * at
        return Series("rig", "env", _CASE, criterion, *columns, blank, 0 * at - 1)

    family = [series_of(each) for each in (values, *others)]
    account = accounts_of(family)[family[0]]()
    return followed_up(account, 0, list(rises(account, 0, criterion)), criterion)
