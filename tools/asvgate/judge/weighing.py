"""From a case's rounds to its verdict, and to the rounds that it still needs.

Most pairs take shortcuts: they are brief, they are forks, and their workers may be reused. So the
evidence has three tiers. A tier counts for as long as the more faithful ones bear it out.
"""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from asvgate.judge.acceptance import expected
from asvgate.judge.criterion import judge_values, tripled
from asvgate.judge.sequential import (
    FEWEST_PAIRS,
    LOOKS,
    MOST_ORIGINS,
    Pair,
    Scale,
    decide,
    fewest_to_blame,
)
from asvgate.model.numbers import change
from asvgate.model.samples import Clock, Isolation, Measurement, Need, Priority, Round
from asvgate.model.settings import Acceptance, Criterion
from asvgate.model.verdicts import Clocks, Decision, Estimate, Verdict

CONFIRMING_PAIRS = 2
_CONFIRMING_ORIGIN = 1000
"""Confirming pairs have origins of their own, from this one up, so each adds an observation."""


@dataclass(frozen=True)
class Tier:
    isolation: Isolation
    is_full: bool
    """Only full-length pairs belong to it, and their means are compared."""

    def holds(self, taken: Round) -> bool:
        return taken.isolation >= self.isolation and taken.is_full >= self.is_full


ALL = Tier(Isolation.REUSED, is_full=False)
FULL = Tier(Isolation.FORK, is_full=True)
FAITHFUL = Tier(Isolation.NEW_INTERPRETER, is_full=True)
_TIERS = (ALL, FULL, FAITHFUL)


@dataclass(frozen=True)
class Weighed:
    decision: Decision
    need: Need | None
    """None once more pairs would not be worth their time."""
    note: str = ""


@dataclass(frozen=True)
class _Paired:
    round: Round
    before: Measurement
    after: Measurement

    @cached_property
    def typical(self) -> Pair:
        """Two values whose ratio is the interquartile mean of neighbouring samples' ratios.

        Neighbours were taken milliseconds apart, so whatever the host was doing cancels.
        """
        first, second = self.before.samples, self.after.samples
        if len(first) != len(second) or min(first + second) <= 0:
            return self.before.value, self.after.value
        ratios = sorted(math.log(b / a) for a, b in zip(first, second, strict=True))
        trim = (len(ratios) + 2) // 4 if len(ratios) > 2 else 0
        middle = statistics.fmean(ratios[trim : len(ratios) - trim])
        return self.before.value, self.before.value * math.exp(middle)

    def values(self, tier: Tier) -> Pair:
        """The typical call varies less, but misses rare slow calls."""
        if tier.is_full and self.before.mean and self.after.mean:
            return self.before.mean, self.after.mean
        return self.typical


def weigh(
    rounds: Sequence[Round],
    sides: tuple[int, int],
    criterion: Criterion,
    family: int,
    fewest: int = 0,
) -> Weighed:
    """Judge the second of `sides` against the first, on at least `fewest` pairs.

    A case that leaves work on the GPU is judged by two clocks, which share the risk of an error.
    """
    if not _leaves_work(rounds, sides, criterion.threshold / 2):
        return _weigh(rounds, sides, criterion, family, fewest)
    completed = [replace(r, sides=tuple(s and (s.complete or s) for s in r.sides)) for r in rounds]
    host, complete = (_weigh(r, sides, criterion, 2 * family, fewest) for r in (rounds, completed))
    worse = worst([complete, host])
    is_host, is_blamed = worse is host, worse.decision.verdict is Verdict.SLOWER
    estimates = host.decision.estimate, complete.decision.estimate
    decision = replace(worse.decision, clocks=Clocks(*estimates, "host" if is_host else "complete"))
    return Weighed(decision, worse.need if is_blamed else most_urgent([host, complete]), worse.note)


def weigh_excess(
    rounds: Sequence[Round], entry: Acceptance, criterion: Criterion, family: int
) -> Weighed:
    """Tests the second side against the first, after slowing the first by the accepted amount."""

    def slowed(found: Measurement, clock: Clock) -> Measurement:
        slow = partial(expected, entry, criterion, clock=clock)
        mean = found.mean and slow(found.mean)
        return Measurement(tuple(map(slow, found.samples)), found.number, mean)

    def held(taken: Round) -> Round:
        before, after = taken.sides
        if before:
            has_two = any(each and each.complete for each in taken.sides)
            complete = slowed(before.complete or before, "complete") if has_two else None
            before = replace(slowed(before, "host"), complete=complete)
        return replace(taken, sides=(before, after))

    found = weigh(list(map(held, rounds)), (0, 1), criterion, family)
    # Take no more pairs just to learn whether the slowdown is smaller than the accepted one.
    return replace(found, need=None) if found.decision.verdict is Verdict.SAME else found


def _leaves_work(rounds: Sequence[Round], sides: tuple[int, int], share: float) -> bool:
    """Whether the wait adds that share to the host's time, on either side."""
    found = ([each for r in rounds if (each := r.sides[side])] for side in sides)
    waits = ([m.complete.value / m.value if m.complete else 1 for m in side] for side in found)
    return any(statistics.median(side) > 1 + share for side in waits if side)


def worst(weighed: Iterable[Weighed]) -> Weighed:
    """Of several judgements of the same rounds, the one that is nearest to failing."""
    return max(weighed, key=lambda each: _gravity(each.decision))


def _gravity(decision: Decision) -> tuple[bool, bool, bool, float]:
    is_open = decision.verdict is Verdict.UNDECIDED
    is_slower, ratio = decision.verdict is Verdict.SLOWER, decision.estimate.ratio or 0.0
    return is_slower, is_open and not decision.tolerable, is_open, ratio


def _weigh(
    rounds: Sequence[Round], sides: tuple[int, int], criterion: Criterion, family: int, fewest: int
) -> Weighed:
    both = ((each, each.sides[sides[0]], each.sides[sides[1]]) for each in rounds)
    pairs = [_Paired(each, first, second) for each, first, second in both if first and second]
    if not pairs:
        return Weighed(Decision(Verdict.UNDECIDED), Need((len(rounds) % FEWEST_PAIRS,)))
    looks = {fewest: MOST_ORIGINS, **LOOKS} if fewest > max(LOOKS) else LOOKS
    members = {tier: [each for each in pairs if tier.holds(each.round)] for tier in _TIERS}
    centres = {
        tier: _merged(each.values(tier) for each in found)
        for tier, found in members.items()
        if found
    }
    for at, tier in enumerate(_TIERS):
        counted = members[tier]
        look = max((each for each in looks if each <= len(counted)), default=len(counted))
        decision = _decide(counted[:look], tier, criterion, family)
        stricter = (centres[each] for each in _TIERS[at + 1 :] if each in centres)
        is_borne_out = all(_bears_out(each, decision.estimate, criterion) for each in stricter)
        if is_borne_out or len(pairs) < FEWEST_PAIRS:  # So few disagree by chance too often.
            break
    decision = replace(decision, estimate=_finished(decision.estimate, len(pairs), centres))

    # A large slowdown that a full pair has shown too is confirmed by brief ones, if each shows it.
    fresh = [each.typical for each in pairs if each.round.isolation >= FAITHFUL.isolation]
    wide, shown = tripled(criterion), [centres.get(FULL, (1, 1)), *fresh]
    is_large = tier is ALL and all(judge_values(wide, *each) is Verdict.SLOWER for each in shown)
    unconfirmed = CONFIRMING_PAIRS - len(fresh if is_large else members[FAITHFUL])
    # The pairs that confirm a slowdown can be the last ones that it needs anyway.
    is_near = len(counted) >= max(fewest_to_blame(family) - CONFIRMING_PAIRS, FEWEST_PAIRS)
    if unconfirmed > 0 and (decision.verdict is Verdict.SLOWER or (decision.alarming and is_near)):
        first = _CONFIRMING_ORIGIN + sum(each.origin >= _CONFIRMING_ORIGIN for each in rounds)
        origins = tuple(range(first, first + unconfirmed))
        need = Need(origins, FAITHFUL.isolation, is_full=not is_large, own_data=True, confirms=True)
        return Weighed(replace(decision, verdict=Verdict.UNDECIDED, alarming=True), need)

    reads = judge_values(criterion, *decision.estimate.values)
    note = _note(decision, reads, tier, [each.typical for each in pairs], criterion)
    priority = _priority(decision, reads, len(counted), family, fewest)
    look = min((each for each in looks if each > len(counted)), default=0)
    if priority is None or not look:
        return Weighed(decision, None, note)
    # A change needs independent observations more than it needs precise ones.
    has_moved = reads is not Verdict.SAME and len(counted) >= FEWEST_PAIRS
    is_far = judge_values(wide, *decision.estimate.values) is Verdict.SLOWER
    most = MOST_ORIGINS if is_far else fewest_to_blame(family)
    spread = max(looks[look], min(look, most) * has_moved)
    # One more pair often ends a disagreement, and full pairs are costly.
    count = 1 if tier.is_full and len(counted) < FEWEST_PAIRS else look - len(counted)
    origins = _least_used((each.origin for each in rounds if tier.holds(each)), spread, count)
    return Weighed(decision, Need(origins, tier.isolation, tier.is_full, priority, has_moved), note)


def time_budget(given: float | None, required: float, least: float = 90, times: float = 3) -> float:
    """By default 90 s, or three times as long as the required rounds took."""
    return max(least, required * times) if given is None else given


def one_round(rounds: Sequence[Round]) -> Need | None:
    """For a case with nothing to compare: the values of the sides that work go in the report."""
    return None if rounds else Need((0,), is_full=False)


def most_urgent(weighed: Iterable[Weighed]) -> Need | None:
    """Choose among the needs of several judgements that rest on the same rounds."""
    needs = [each.need for each in weighed if each.need]
    return min(needs, key=lambda need: (need.priority, -need.isolation), default=None)


def _decide(pairs: Sequence[_Paired], tier: Tier, criterion: Criterion, family: int) -> Decision:
    """Pairs of one origin are one observation. For a change, so are pairs that share data."""

    def look(key: Callable[[Round], int]) -> Decision:
        groups: dict[int, list[Pair]] = {}
        for each in pairs:
            groups.setdefault(key(each.round), []).append(each.values(tier))
        return decide([_merged(group) for group in groups.values()], criterion, family)

    decision = look(lambda each: each.origin)
    is_change = decision.verdict in (Verdict.SLOWER, Verdict.FASTER)
    return look(lambda each: each.data) if is_change else decision


def _merged(pairs: Iterable[Pair]) -> Pair:
    found = list(pairs)
    scale = Scale.of(found, Criterion(threshold=1))
    return scale.before, scale.after(statistics.median(scale.change(*each) for each in found))


def _bears_out(stricter: Pair, estimate: Estimate, criterion: Criterion) -> bool:
    """Whether more faithful pairs tell the same story. They are few, so only roughly."""
    ours = estimate.values
    scale = Scale.of([ours, stricter], criterion)
    claimed, seen = scale.change(*ours), scale.change(*stricter)
    if scale.reads(claimed) is Verdict.SLOWER:
        if scale.reads(2 * seen) is not Verdict.SLOWER:
            return False
    elif scale.reads(seen) is Verdict.SLOWER:
        return False
    return (gap := abs(seen - claimed)) <= abs(claimed) / 4 or scale.is_within(3, gap)


def _finished(estimate: Estimate, pairs: int, centres: dict[Tier, Pair]) -> Estimate:
    """Add the pair count, and widen the uncertainty if the means show a larger slowdown."""
    doubt = estimate.uncertainty
    if doubt is not None and estimate.ratio and min(centres.get(FULL, (0,))) > 0:
        before, after = centres[FULL]
        doubt = max(doubt, after / before / estimate.ratio - 1)
    return replace(estimate, pairs=pairs, uncertainty=doubt)


def _priority(
    decision: Decision, reads: Verdict, count: int, family: int, fewest: int
) -> Priority | None:
    """None if the case is settled. A slow suite must not pass a plain slowdown for lack of time."""
    is_open = decision.verdict is Verdict.UNDECIDED
    if count < max(FEWEST_PAIRS, fewest) or (is_open and decision.alarming):
        return Priority.REQUIRED
    if is_open:
        spare = Priority.MARGINAL if decision.marginal else Priority.OPTIONAL
        return spare if decision.tolerable else Priority.IN_DOUBT
    may_be_faster = decision.verdict is Verdict.SAME and reads is Verdict.FASTER
    return Priority.OPTIONAL if may_be_faster and count < 2 * fewest_to_blame(family) else None


def _least_used(used: Iterable[int], spread: int, count: int) -> tuple[int, ...]:
    uses, chosen = Counter(used), []
    spread -= sum(origin >= _CONFIRMING_ORIGIN for origin in uses)
    for _ in range(count):
        chosen.append(min(range(max(spread, FEWEST_PAIRS)), key=uses.__getitem__))
        uses[chosen[-1]] += 1
    return tuple(chosen)


def _note(
    decision: Decision, reads: Verdict, tier: Tier, typical: Sequence[Pair], criterion: Criterion
) -> str:
    if decision.verdict is Verdict.UNDECIDED:
        return "too noisy to show a slowdown or to rule one out"
    if decision.verdict is Verdict.SLOWER:
        return "it shows in the mean of full-length runs more than in brief ones" * (tier != ALL)
    if decision.verdict is Verdict.SAME and reads is Verdict.FASTER:
        return "no slower, and perhaps faster: more pairs (--pairs) would tell"
    wide = tripled(criterion)
    slow = [each for each in typical if judge_values(criterion, *each) is Verdict.SLOWER]
    if len(slow) == 1 and slow[0][0] and judge_values(wide, *slow[0]) is Verdict.SLOWER:
        return f"one pair read {change(slow[0][1] / slow[0][0])}, which others did not bear out"
    return ""
