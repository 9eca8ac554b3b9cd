"""Turns the changes of a series into findings, and gives each its state."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from packaging.utils import canonicalize_name

from asvgate.judge.acceptance import Placed, accepted_among, excuses
from asvgate.judge.criterion import is_worse, judge_values, tripled
from asvgate.judge.history.answers import with_answers
from asvgate.judge.history.changes import CERTAIN, Rise, followed_up, rises
from asvgate.judge.history.levels import Account
from asvgate.judge.history.readings import median
from asvgate.judge.peers import is_yardstick, why_a_yardstick
from asvgate.model.history import Commit, Finding, Marker, MarkerKind, Series, State
from asvgate.model.numbers import change as percent
from asvgate.model.records import Confirmation
from asvgate.model.settings import Criterion, Settings
from asvgate.model.table import SeriesKey
from asvgate.model.verdicts import Estimate, Verdict

_MANY_BATCHES, _STANDS_OUT = 10, 4
_UNSETTLED = State.OPEN, State.PENDING, State.REFUTED
"""The states in which a change is reported although neither values nor pairs make it certain."""


@dataclass(frozen=True)
class Circumstances:
    """Everything besides the values that decides a finding's state."""

    settings: Settings
    commits: Sequence[Commit]
    index: Mapping[str, int]
    """Each commit's position."""
    confirmations: Mapping[SeriesKey, Mapping[tuple[str, str], Confirmation]]
    acceptances: Callable[[str], Sequence[Placed]]
    """Returns a case's acceptances, each with the commits that it covers."""
    moved_pins: Callable[[str, str], Collection[str]]


def judge_series(
    account: Account, known: Circumstances
) -> tuple[Series, list[Finding], list[Finding]]:
    """Return the series with its hosts and gains, its findings, and its `History.reworded`."""
    series = account.series
    criteria = [
        known.settings.criterion(series.case.name, series.unit_at(levels[0].members[0]))
        for levels in account.stretches
    ]
    gains = tuple(
        (int(old.members[-1]), int(new.members[0]), old.value, new.value)
        for levels, criterion in zip(account.stretches, criteria, strict=True)
        for old, new in itertools.pairwise(levels)
        if new.odds >= CERTAIN and is_worse(criterion, new.value, old.value)
    )
    markers = sorted([*series.markers, *_host_markers(series)], key=lambda each: each.position)
    series = replace(series, markers=tuple(markers), improvements=gains)
    answers = known.confirmations.get((series.machine, series.env, series.case.name), {}).values()
    seen = [each for at, criterion in enumerate(criteria) for each in rises(account, at, criterion)]
    jumps = list(_jumps_at_edits(series))
    changes = with_answers(series, account.stretches, [*seen, *jumps], answers, known.index)
    findings, reworded = [], []
    for stretch, criterion in enumerate(criteria):
        for change in followed_up(account, stretch, changes, criterion):
            finding = _finding(series, change, criterion, account.prior, known)
            is_hidden = finding.state is State.SUPERSEDED and stretch in series.reworded
            if is_hidden and not change.answer:
                reworded.append(finding)
            if change.odds >= CERTAIN or finding.confirmed or finding.state in _UNSETTLED:
                findings.append(finding)
    return series, findings, reworded


def blamed_ends(commits: Sequence[Commit], good: int, bad: int) -> tuple[str, str, int]:
    """Trim the commits that cannot affect speed off both ends of a range.

    Return the new ends, and the number of commits between them that can affect speed.
    """
    suspects = [at for at in range(good + 1, bad + 1) if commits[at].affects_speed]
    good, bad = (suspects[0] - 1, suspects[-1]) if suspects else (good, bad)
    return commits[good].hash, commits[bad].hash, len(suspects)


def _host_markers(series: Series) -> Iterator[Marker]:
    ratios = series.host[1:] / series.host[:-1]
    moves = np.abs(np.log(ratios))
    # If the host differs in every batch, only unusually large moves are marked.
    usual = median(moves[moves > 0]) if np.count_nonzero(moves) >= _MANY_BATCHES else 0
    at = np.flatnonzero(moves > max(np.log1p(series.criterion.threshold), _STANDS_OUT * usual))
    for position, ratio in zip(series.positions[at + 1].tolist(), ratios[at].tolist(), strict=True):
        text = f"going by the anchor, {percent(ratio)} is the host's doing"
        yield Marker(position, MarkerKind.HOST, text)


def _jumps_at_edits(series: Series) -> Iterator[Rise]:
    """Yield each rise at an edit of the benchmark. Only pairs can tell if the code caused it."""
    comparable = {*series.reworded, *series.stretches[-1:].tolist()}
    for at in np.flatnonzero(np.diff(series.stretches)).tolist() if series.reworded else ():
        (old, new), values = series.stretches[at : at + 2], series.corrected[at : at + 2].tolist()
        if old in series.reworded and new in comparable and is_worse(series.criterion, *values):
            yield Rise(int(old), at, at + 1, values[0], values[1], odds=-math.inf)


def _finding(
    series: Series, change: Rise, criterion: Criterion, prior: float, known: Circumstances
) -> Finding:
    commits, answer, after = known.commits, change.answer, change.height
    good, bad = series.positions[[change.good, change.bad]].tolist()
    ratio = change.after / change.before if change.before else None
    if answer and answer.slower:
        (good, bad), ratio = (known.index[each] for each in answer.measured), answer.ratio or ratio
    # The values may show only what is left of a step that pairs read in full.
    full = after if is_worse(tripled(criterion), change.after, after) else change.after
    levels = [full] if change.fixed_at else [change.after, *change.since]
    best = max(levels) if criterion.higher_is_better else min(levels)
    fixed_by = None if change.fixed_at is None else commits[series.positions[change.fixed_at]].hash
    finding = Finding(
        series,
        State.OPEN,
        *blamed_ends(commits, good, bad),
        before=change.before,
        after=after,
        ratio=ratio,
        is_drift=change.is_drift,
        confirmed=change.is_confirmed,
        fixed_by=fixed_by,
        paired=Estimate(answer.before, answer.after, answer.ratio) if answer else None,
        explanation=answer.explanation if answer else None,
        now=None if judge_values(criterion, full, levels[-1]) is Verdict.SAME else levels[-1],
        earlier_unit=series.earlier_units.get(change.stretch),
        odds=change.odds,
        evidence=change.odds - prior,
        left=best if is_worse(criterion, best, full) else None,
    )
    state, note = _state(finding, change, known)
    return replace(finding, state=state, note=note)


def _state(finding: Finding, change: Rise, known: Circumstances) -> tuple[State, str]:
    """Return the state of a finding and the reason. The first rule that applies decides."""
    series, case, answer = finding.series, finding.series.case, change.answer
    is_present = change.stretch == series.stretches[-1]
    if answer and not answer.slower and is_present:
        return State.REFUTED, "measured again in pairs, it is not there"
    if finding.fixed_by:
        return State.FIXED, f"gone at {finding.fixed_by[:8]}"
    if series.retired:
        return State.RETIRED, series.retired
    if not is_present:
        return State.SUPERSEDED, "it lies before a break"
    blamed = known.commits[known.index[finding.good] + 1 : known.index[finding.bad] + 1]
    entry = accepted_among(known.acceptances(case.name), {commit.hash for commit in blamed})
    if entry and excuses(entry, series.criterion, finding.before, finding.after):
        return State.ACCEPTED, entry.reason
    moved_pins = partial(known.moved_pins, finding.good, finding.bad)
    if case.peers and is_yardstick(case, moved_pins()):
        return State.YARDSTICK, why_a_yardstick(case)
    if answer:
        return State.OPEN, "confirmed in pairs"
    start, stop = series.positions[[change.good, change.bad]].tolist()
    for marker in (
        each for each in series.markers if each.suspects and start < each.position <= stop
    ):
        # A library whose pin these commits moved is no excuse for them.
        if any(canonicalize_name(suspect) not in moved_pins() for suspect in marker.suspects):
            return State.PENDING, f"it coincides with a change of conditions: {marker.text}"
    if not finding.commits:
        return State.PENDING, "none of these commits changes the `paths` that can affect speed"
    return State.OPEN, ""
