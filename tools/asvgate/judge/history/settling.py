"""Chooses the commits that `check --confirm` compares, to settle a finding and to locate it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence

import numpy as np

from asvgate.model.history import Commit, Finding, History, Series, State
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
Settlement = tuple[Finding, Ends, CaseResult]
"""A finding, the commits that were last compared for it, and the result."""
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
    found = {id(g): (g.good, g.bad) for g in history.groups if g.confirmed}
    index = {commit.hash: at for at, commit in enumerate(history.commits)}
    changes: dict[Series, list[Finding]] = {}
    for each in history.findings:
        changes.setdefault(each.series, []).append(each)
    turns, counts = defaultdict(list), Counter[int]()
    for each in sorted(findings, key=lambda f: (f.odds, f.importance), reverse=True):
        group = group_of.get(id(each), each)
        turns[counts[id(group)] >= _CLEAREST].append((each, group))
        counts[id(group)] += 1
    for turn in turns.values():
        inquiries = []
        for each, group in turn:
            if each.state is not State.OPEN or found.get(id(group)) != (each.good, each.bad):
                window = _window(each, changes.get(each.series, []), history.commits, index)
                hint = found.get(id(group), (group.good, group.bad))
                inquiries.append((each.series, _inquire(each, hint, window, history.commits)))
        for finding, ends, result in _run(inquiries, compare):
            if result.verdict is Verdict.SLOWER:
                found.setdefault(id(group_of.get(id(finding), finding)), ends)
            yield finding, ends, result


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


def _inquire(finding: Finding, hint: Ends, window: list[str], line: Sequence[Commit]) -> _Inquiry:
    """Ask for comparisons until one finding is settled. `hint` is the range of its group."""
    own = finding.good, finding.bad
    ends = hint if set(hint) <= set(window) and not finding.is_drift else own
    result = yield from _ask(ends)
    # Less than half of the slowdown may have another cause than the group's.
    if ends != own and _slowdown(result) < magnitude(finding.ratio) / 2:
        ends, result = own, (yield from _ask(own))
    # A real step that noise has misplaced must not be dismissed with its ends.
    if result.verdict in NOT_SLOWER and (wider := (window[0], window[-1])) != ends:
        second = yield from _ask(wider)
        if second.verdict in (Verdict.SLOWER, *NOT_SLOWER):
            ends, result = wider, second
    newest = line[finding.series.positions[-1]].hash
    if finding.state is State.SUPERSEDED and result.verdict is Verdict.SLOWER and newest != ends[1]:
        # No values say whether it was fixed with the edit of its benchmark.
        today = yield from _ask((ends[0], newest))
        if today.verdict is not Verdict.SLOWER:
            return finding, (ends[0], newest), today
    while result.verdict is Verdict.SLOWER and window.index(ends[1]) > window.index(ends[0]) + 1:
        middle, slower = window[sum(map(window.index, ends)) // 2], []
        for half in ((ends[0], middle), (middle, ends[1])):
            part = yield from _ask(half)
            if _slowdown(part) >= _MOST_OF_IT * _slowdown(result):
                slower = [(half, part)]
                break
            if part.verdict is Verdict.SLOWER and not finding.is_drift:
                slower.append((half, part))
        if len(slower) != 1:
            break  # It is spread over both halves, as drift is.
        ((ends, result),) = slower
    return finding, ends, result


def _slowdown(result: CaseResult) -> float:
    return magnitude(result.estimate.ratio) if result.verdict is Verdict.SLOWER else -1


def _ask(ends: Ends) -> Generator[Ends, CaseResult, CaseResult]:
    """Ask for a comparison, and once more if it ran out of pairs or time among other cases."""
    result = yield ends
    if result.verdict is Verdict.UNDECIDED and result.estimate.pairs:
        result = yield ends
    return result


def _window(
    finding: Finding, others: Sequence[Finding], line: Sequence[Commit], index: Mapping[str, int]
) -> list[str]:
    """Return the commits among which a finding may really lie, up to any break or other change."""
    series, good, bad = finding.series, index[finding.good], index[finding.bad]
    positions = series.positions
    last = min(int(np.searchsorted(positions, bad)), len(positions) - 1)
    first = max(int(np.searchsorted(positions, good, side="right")) - 1, 0)
    near = slice(max(first - _AROUND, 0), last + _AROUND + 1)
    reach = positions[near][series.stretches[near] == series.stretches[last]].tolist()
    changes = [(positions[old], positions[new]) for old, new, *_ in series.improvements]
    changes += [(index[f.good], index[f.bad]) for f in others if f.state is not State.REFUTED]
    start = max([min(good, reach[0]), *(end for _, end in changes if end <= good)])
    stop = min([max(bad, reach[-1]), *(begin for begin, _ in changes if begin >= bad)])
    # A commit that cannot affect speed is as good as the one before it.
    between = [at for at in range(start + 1, stop + 1) if line[at].affects_speed]
    places = sorted({good, bad, *between} | ({start} if between[:1] <= [good] else set()))
    return [line[at].hash for at in places]
