"""The conditions of a measurement, such as the GPU, the driver and the libraries' versions.

One machine's values may come from several cards or drivers, even at one commit.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from asvgate.model.history import Series
from asvgate.output.site.section import Machine

_Table = tuple[tuple[str, str], ...]
_Share = tuple[_Table, Sequence[Series]]


@dataclass(frozen=True)
class Conditions:
    cases: int
    shared: Mapping[str, str]
    variants: Sequence[tuple[Mapping[str, str], Sequence[Series]]]
    """Each set of conditions that only some series had, with those series; commonest first."""


def newest_conditions(machine: Machine) -> Conditions:
    """The conditions of each case's newest value."""
    tables = _Tables()
    return _merged((tables.of(each.conditions[-1][1]), [each]) for each in machine.measured)


def conditions_by_commit(machine: Machine) -> dict[int, Conditions]:
    """By position. For speed, series that were always measured together are handled as one."""
    tables = _Tables()
    cohorts: dict[tuple[bytes, tuple[tuple[int, int], ...]], list[Series]] = {}
    for each in machine.measured:
        runs = tuple((at, id(tables.of(stated))) for at, stated in each.conditions)
        cohorts.setdefault((each.positions.tobytes(), runs), []).append(each)
    shares: dict[int, list[_Share]] = {}
    for cohort in cohorts.values():
        positions, spans = cohort[0].positions.tolist(), cohort[0].conditions
        for (start, stated), (stop, _) in itertools.pairwise([*spans, (len(positions), {})]):
            share = tables.of(stated), cohort
            for position in positions[start:stop]:
                shares.setdefault(position, []).append(share)
    return {position: _merged(found) for position, found in shares.items()}


class _Tables:
    """Interns conditions: equal ones become one object, which can be compared by identity."""

    def __init__(self) -> None:
        self._by_identity: dict[int, _Table] = {}
        self._distinct: dict[_Table, _Table] = {}

    def of(self, stated: Mapping[str, str]) -> _Table:
        if id(stated) not in self._by_identity:
            table = tuple(
                sorted(item for item in stated.items() if item[1] and item[0] != "machine")
            )
            self._by_identity[id(stated)] = self._distinct.setdefault(table, table)
        return self._by_identity[id(stated)]


def _merged(shares: Iterable[_Share]) -> Conditions:
    owners: dict[_Table, list[Series]] = {}
    for table, series in shares:
        owners.setdefault(table, []).extend(series)
    shared = set.intersection(*map(set, owners)) if owners else set()
    variants = [
        ({key: value for key, value in table if (key, value) not in shared}, series)
        for table, series in sorted(owners.items(), key=lambda owner: -len(owner[1]))
    ]
    cases = sum(map(len, owners.values()))
    return Conditions(cases, dict(sorted(shared)), variants if len(variants) > 1 else [])
