"""Turns the changes of a series into findings, and gives each its state."""

import bisect
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from packaging.utils import canonicalize_name

from asvgate.judge.acceptance import Placed, accepted_among, excuses
from asvgate.judge.criterion import is_worse, scaled
from asvgate.judge.history.answers import cut_at_answers, ended_by_values, with_answers
from asvgate.judge.history.changes import CERTAIN, Rise, followed_up, gains, rises
from asvgate.judge.history.levels import Account
from asvgate.judge.history.markers import with_host
from asvgate.judge.peers import is_yardstick, why_a_yardstick
from asvgate.model.history import Commit, Finding, Series, State
from asvgate.model.records import Confirmation
from asvgate.model.settings import Settings
from asvgate.model.table import SeriesKey
from asvgate.model.verdicts import Estimate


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
    series: Series, account: Account, known: Circumstances
) -> tuple[Series, list[Finding], list[Finding]]:
    """Return the series with its hosts and gains, its findings, and its `History.reworded`."""
    criteria = [
        known.settings.criterion(series.case.name, series.unit_at(levels[0].members[0]))
        for levels in account.stretches
    ]
    both = list(zip(account.stretches, criteria, strict=True))
    series = with_host(series, account.host)
    series = replace(series, improvements=tuple(gain for each in both for gain in gains(*each)))
    answers = known.confirmations.get((series.machine, series.env, series.case.name), {}).values()
    seen = [each for at, criterion in enumerate(criteria) for each in rises(account, at, criterion)]
    jumps = list(_jumps_at_edits(series))
    changes = with_answers(series, account.stretches, [*seen, *jumps], answers, known.index)
    findings, reworded = [], []
    for stretch, (levels, criterion) in enumerate(both):
        own = [each for each in changes if each.stretch == stretch]
        for change in followed_up(own, cut_at_answers(series, levels, own), criterion):
            change = ended_by_values(series, account, change)
            finding = _finding(series, change, account.prior, known)
            is_hidden = finding.state is State.SUPERSEDED and stretch in series.reworded
            if is_hidden and not change.answer:
                reworded.append(finding)
            # An uncertain change is reported only if pairs have settled it or still can.
            is_asked = (
                finding.state in (State.OPEN, State.PENDING, State.REFUTED) or finding.confirmed
            )
            if change.odds >= CERTAIN or is_asked:
                findings.append(finding)
    return series, findings, reworded


def blamed_ends(commits: Sequence[Commit], good: int, bad: int) -> tuple[str, str, int]:
    """Trim the commits that cannot affect speed off both ends of a range.

    Return the new ends, and the number of commits between them that can affect speed.
    """
    suspects = [at for at in range(good + 1, bad + 1) if commits[at].affects_speed]
    good, bad = (suspects[0] - 1, suspects[-1]) if suspects else (good, bad)
    return commits[good].hash, commits[bad].hash, len(suspects)


def _jumps_at_edits(series: Series) -> Iterator[Rise]:
    """Yield each rise at an edit of the benchmark. Only pairs can tell if the code caused it."""
    comparable = {*series.reworded, *series.stretches[-1:].tolist()}
    for at in np.flatnonzero(np.diff(series.stretches)).tolist() if series.reworded else ():
        (old, new), values = series.stretches[at : at + 2], series.corrected[at : at + 2].tolist()
        if old in series.reworded and new in comparable and is_worse(series.criterion, *values):
            yield Rise(int(old), at, at + 1, values[0], values[1], odds=-math.inf)


def _finding(series: Series, change: Rise, prior: float, known: Circumstances) -> Finding:
    commits, answer = known.commits, change.answer
    good, bad = series.positions[[change.good, change.bad]].tolist()
    ratio = change.after / change.before if change.before else None
    after, now, left = change.after, change.now, change.left
    if answer and answer.slower:
        good, bad = (known.index[commit] for commit in answer.measured)
        if answer.ratio:
            ratio, after = answer.ratio, change.before * answer.ratio
        # The values may show only what is left of a step that pairs read in full.
        if change.fixed_at is None and is_worse(scaled(series.criterion, 3), change.after, after):
            now, left = (change.after if each is None else each for each in (now, left))
    fixed_by = None if change.fixed_at is None else commits[series.positions[change.fixed_at]].hash
    finding = Finding(
        series,
        State.OPEN,
        *blamed_ends(commits, good, bad),
        before=change.before,
        after=after,
        ratio=ratio,
        is_drift=change.is_drift,
        confirmed=bool(answer and answer.slower),
        fixed_by=fixed_by,
        paired=Estimate(answer.before, answer.after, answer.ratio) if answer else None,
        explanation=answer.explanation if answer else None,
        now=now,
        earlier_unit=series.earlier_units.get(change.stretch),
        odds=change.odds,
        evidence=change.odds - prior,
        left=left,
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
    first, last = (
        bisect.bisect_right(series.markers, at, key=lambda each: each.position)
        for at in series.positions[[change.good, change.bad]]
    )
    for marker in series.markers[first:last]:
        # A library whose pin these commits moved is no excuse for them.
        if any(canonicalize_name(suspect) not in moved_pins() for suspect in marker.suspects):
            return State.PENDING, f"it coincides with a change of conditions: {marker.text}"
    if not finding.commits:
        return State.PENDING, "none of these commits changes the `paths` that can affect speed"
    return State.OPEN, ""
