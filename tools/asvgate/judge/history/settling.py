"""Chooses the commits that `check --confirm` compares, to settle a finding and to locate it."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from asvgate.model.history import Finding, History, Series, State
from asvgate.model.numbers import magnitude
from asvgate.model.verdicts import CaseResult, Verdict

NOT_SLOWER = (Verdict.SAME, Verdict.FASTER)
_AROUND = 12
"""Noise can misplace a step by this many measured commits, as a bad anchor shifts a whole batch."""
_MOST_OF_IT = 0.7
"""If half of a range shows this share of a slowdown, the other half is not measured."""
_CLEAREST = 5
"""A group is confirmed through this many of its cases."""

Ends = tuple[str, str]
Compare = Callable[[Ends, Sequence[Series]], Sequence[CaseResult]]
"""Measures two commits in pairs, and gives a result for each series in turn."""


class Settlement(NamedTuple):
    finding: Finding
    measured: Ends
    result: CaseResult


_Inquiry = Generator[Ends, CaseResult, Settlement]


def unsettled(history: History) -> list[Finding]:
    standing = (each for each in history.findings if each.state in (State.OPEN, State.PENDING))
    return [*(each for each in standing if not each.confirmed), *history.reworded]


def settle(history: History, findings: Sequence[Finding], compare: Compare) -> Iterator[Settlement]:
    """Confirm or refute each finding by comparing commits.

    A group's clearest cases go first. The others are then compared across the commit that those
    found, unless they are open already and their own values name that commit.
    """
    group_of = {id(each): group for group in history.groups for each in group.findings}
    members: dict[int, list[Finding]] = {}
    for each in sorted(findings, key=lambda f: (f.odds, f.importance), reverse=True):
        members.setdefault(id(group_of.get(id(each), each)), []).append(each)
    found = {id(g): (g.good, g.bad) for g in history.groups if g.confirmed}

    def inquiries(asked: Iterable[tuple[int, Finding]]) -> list[tuple[Series, _Inquiry]]:
        def hint(key: int, finding: Finding) -> Ends:
            wider = group_of.get(id(finding), finding)
            return found.get(key, (wider.good, wider.bad))

        return [
            (each.series, _inquire(each, hint(key, each), windows.of(each)))
            for key, each in asked
            if each.state is not State.OPEN or found.get(key) != (each.good, each.bad)
        ]

    windows = _Windows(history)
    for part in (slice(_CLEAREST), slice(_CLEAREST, None)):
        asked = ((key, each) for key, own in members.items() for each in own[part])
        for done in _run(inquiries(asked), compare):
            if done.result.verdict is Verdict.SLOWER and id(done.finding) in group_of:
                found.setdefault(id(group_of[id(done.finding)]), done.measured)
            yield done


def _run(inquiries: Sequence[tuple[Series, _Inquiry]], compare: Compare) -> Iterator[Settlement]:
    """Run the inquiries to their ends. Those that ask about the same commits share a comparison."""
    waiting: dict[Ends, list[tuple[Series, _Inquiry]]] = {}
    for series, inquiry in inquiries:
        waiting.setdefault(next(inquiry), []).append((series, inquiry))
    while waiting:
        asking = waiting.pop(ends := next(iter(waiting)))
        asked = list(dict.fromkeys(series for series, _ in asking))
        results = dict(zip(asked, compare(ends, asked), strict=True))
        for series, inquiry in asking:
            try:
                waiting.setdefault(inquiry.send(results[series]), []).append((series, inquiry))
            except StopIteration as done:
                yield done.value


def _inquire(finding: Finding, hint: Ends, window: "_Window") -> _Inquiry:
    """Ask for comparisons until one finding is settled. `hint` is the range of its group."""
    ends, commits = (finding.good, finding.bad), window.commits
    is_hinted = hint != ends and set(hint) <= set(commits) and not finding.is_drift
    if is_hinted and _shows(result := (yield from _ask(hint)), finding):
        ends = hint
    else:
        result = yield from _ask(ends)
    # A real step that noise has misplaced must not be dismissed with its ends.
    if result.verdict in NOT_SLOWER and (wider := (commits[0], commits[-1])) != ends:
        second = yield from _ask(wider)
        if second.verdict in (Verdict.SLOWER, *NOT_SLOWER):
            ends, result = wider, second
    is_reworded = finding.state is State.SUPERSEDED
    if is_reworded and result.verdict is Verdict.SLOWER and window.newest != ends[1]:
        # No values say whether it was fixed with the edit of its benchmark.
        today = yield from _ask((ends[0], window.newest))
        if today.verdict is not Verdict.SLOWER:
            return Settlement(finding, (ends[0], window.newest), today)
    while result.verdict is Verdict.SLOWER:
        first, last = map(commits.index, ends)
        if last - first < 2:
            break
        middle, slower = commits[(first + last) // 2], []
        for half in ((ends[0], middle), (middle, ends[1])):
            part = yield from _ask(half)
            if part.verdict is Verdict.SLOWER:
                slower.append((half, part))
                if magnitude(part.estimate.ratio) >= _MOST_OF_IT * magnitude(result.estimate.ratio):
                    del slower[:-1]
                    break
        else:
            slower = [] if finding.is_drift else slower
        if len(slower) != 1:
            break  # It is spread over both halves, as drift is.
        ((ends, result),) = slower
    return Settlement(finding, ends, result)


def _shows(result: CaseResult, finding: Finding) -> bool:
    """Say whether a comparison shows at least half of a finding. Less may have another cause."""
    is_large = magnitude(result.estimate.ratio) >= magnitude(finding.ratio) / 2
    return result.verdict is Verdict.SLOWER and is_large


def _ask(ends: Ends) -> Generator[Ends, CaseResult, CaseResult]:
    """Ask for a comparison, and once more if it ran out of pairs or time among other cases."""
    result = yield ends
    if result.verdict is Verdict.UNDECIDED and result.estimate.pairs:
        result = yield ends
    return result


class _Window(NamedTuple):
    commits: list[str]
    """The commits among which a finding may really lie, oldest first."""
    newest: str
    """The newest commit for which its series has a value."""


class _Windows:
    def __init__(self, history: History) -> None:
        self._commits = history.commits
        self._index = {commit.hash: at for at, commit in enumerate(history.commits)}
        self._others: dict[Series, list[tuple[int, int]]] = {}
        for each in history.findings:
            if each.state is not State.REFUTED:
                ends = self._index[each.good], self._index[each.bad]
                self._others.setdefault(each.series, []).append(ends)

    def of(self, finding: Finding) -> _Window:
        """Return a finding's window, which stops at any break or other change of the series."""
        series, good, bad = finding.series, self._index[finding.good], self._index[finding.bad]
        positions = series.positions
        last = min(int(np.searchsorted(positions, bad)), len(positions) - 1)
        first = max(int(np.searchsorted(positions, good, side="right")) - 1, 0)
        near = slice(max(first - _AROUND, 0), last + _AROUND + 1)
        reach = positions[near][series.stretches[near] == series.stretches[last]].tolist()
        others = [(positions[old], positions[new]) for old, new, *_ in series.improvements]
        others += self._others.get(series, [])
        start = max([min(good, reach[0]), *(end for _, end in others if end <= good)])
        stop = min([max(bad, reach[-1]), *(begin for begin, _ in others if begin >= bad)])
        # A commit that cannot affect speed is as good as the one before it.
        between = [at for at in range(start + 1, stop + 1) if self._commits[at].affects_speed]
        places = sorted({good, bad, *between} | ({start} if between[:1] <= [good] else set()))
        return _Window([self._commits[at].hash for at in places], self._commits[positions[-1]].hash)
