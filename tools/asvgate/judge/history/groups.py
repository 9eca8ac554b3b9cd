"""Gathers the findings that one cause explains, over cases, environments and machines."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asvgate.judge.history.changes import CERTAIN
from asvgate.judge.history.findings import blamed_ends
from asvgate.model.history import Commit, Finding, FindingGroup, State

_UNSHARED, _MOST_LENT = 1.0, 5.5
"""Limits on the log evidence that other machines lend. Each lends a little less than it has, since
a change need not show on both. All together make a change only about as likely as not."""


class _Overlap(NamedTuple):
    """Findings, and the positions of the commits that bound the range they share."""

    good: int
    bad: int
    findings: tuple[Finding, ...]


def groups_of(
    findings: Iterable[Finding], commits: Sequence[Commit], index: Mapping[str, int]
) -> list[FindingGroup]:
    """Group findings whose ranges overlap, sorted by state and then by importance.

    One case that changes on two machines is more likely to have one cause than two cases are, so
    each case's range is narrowed first. Drift has no single commit, and is grouped only with drift.
    """
    kinds: dict[tuple[State, bool], list[_Overlap]] = {}
    for span in _by_case(findings, index):
        kinds.setdefault((span.findings[0].state, span.findings[0].is_drift), []).append(span)
    groups = [
        FindingGroup(
            tuple(sorted(span.findings, key=lambda each: each.importance, reverse=True)),
            *blamed_ends(commits, span.good, span.bad),
        )
        for spans in kinds.values()
        for span in _joined(spans)
    ]
    groups.sort(key=lambda group: group.worst.importance, reverse=True)
    return sorted(groups, key=lambda group: list(State).index(group.state))


def corroborated(findings: Sequence[Finding], index: Mapping[str, int]) -> list[Finding]:
    """Add up the evidence of independent machines for a change in the same case.

    An open finding that is still not certain becomes pending.
    """
    judged = {}
    for span in _by_case((each for each in findings if each.state is State.OPEN), index):
        for each in span.findings:
            found = replace(each, odds=each.odds + _lent(each, span.findings, index))
            if found.odds < CERTAIN and not found.confirmed:
                note = f"it may be noise: the values make it {int(100 * found.certainty)}% certain"
                found = replace(found, state=State.PENDING, note=note)
            judged[id(each)] = found
    return [judged.get(id(each), each) for each in findings]


def _lent(finding: Finding, alike: Sequence[Finding], index: Mapping[str, int]) -> float:
    """Return the evidence of the other machines, less if their range reaches outside this one."""
    best: dict[str, float] = {}
    good, bad = -1, len(index)
    for each in alike:
        if each.series.machine != finding.series.machine and each.evidence > _UNSHARED:
            best[each.series.machine] = max(best.get(each.series.machine, 0), each.evidence)
            good, bad = max(good, index[each.good]), min(bad, index[each.bad])
    share = (min(bad, index[finding.bad]) - max(good, index[finding.good])) / (bad - good)
    return max(min(sum(best.values()) - _UNSHARED * len(best), _MOST_LENT) + math.log(share), 0)


def set_aside(findings: Sequence[Finding], index: Mapping[str, int], since: int) -> list[Finding]:
    """Mark as `earlier` the findings that are no later than the commit at position `since`.

    It is enough that one machine shows a case's slowdown to be that old.
    """
    spans = _by_case((f for f in findings if f.state in (State.OPEN, State.PENDING)), index)
    old = {id(each) for span in spans if span.bad <= since for each in span.findings}
    return [
        replace(each, state=State.EARLIER, note="it is not later than --since")
        if id(each) in old
        else each
        for each in findings
    ]


def _by_case(findings: Iterable[Finding], index: Mapping[str, int]) -> Iterator[_Overlap]:
    cases: dict[tuple[State, bool, str], list[_Overlap]] = {}
    for each in findings:
        span = _Overlap(index[each.good], index[each.bad], (each,))
        cases.setdefault((each.state, each.is_drift, each.series.case.name), []).append(span)
    return itertools.chain.from_iterable(map(_joined, cases.values()))


def _joined(spans: Sequence[_Overlap]) -> Iterator[_Overlap]:
    """Join the ranges that hold the commit that most of them share, and repeat with the rest."""
    while spans:
        goods, bads = np.sort([span[:2] for span in spans], axis=0).T
        at = bads[(np.searchsorted(goods, bads) - np.searchsorted(bads, bads)).argmax()]
        own = [span for span in spans if span.good < at <= span.bad]
        spans = [span for span in spans if not span.good < at <= span.bad]
        findings = tuple(each for span in own for each in span.findings)
        yield _Overlap(max(span.good for span in own), int(at), findings)
