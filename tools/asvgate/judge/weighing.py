"""From a case's rounds to its verdict, and to the rounds that it still needs.

`rule.decide` takes pairs at their word. This allows for the shortcuts by which they were got:
short samples, forks of one parent, and processes that had run other cases.
"""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from asvgate.judge.criterion import is_worse, judge_values, scaled
from asvgate.judge.intervals import centre, interval
from asvgate.judge.pairs import Pair, PairedRound, grouped, is_inherited, merged, sample_noise
from asvgate.judge.rule import FEWEST_PAIRS, MISS_RISK, MOST_PAIRS, Axis, decide, pairs_to_blame
from asvgate.model.samples import (
    LONG_RUN_SECONDS,
    Fidelity,
    Measurement,
    Round,
    Wish,
)
from asvgate.model.settings import Criterion
from asvgate.model.verdicts import Decision, Verdict

CONFIRMING_PAIRS = 2
_FEWEST_MEANS = 3
_MOST_BRIEF = 6
_LUMPY = 1.15
"""A mean this far above the typical call comes from few slow calls, and needs longer runs."""
_SUSPECTED, _SHOWN = 0.1, 0.005
"""Levels of the test for inherited luck. At the first, forks count as one. New parents are dear,
and are started at the second."""
_ALIKE = 0.25
_APART = 3.5
"""Standard errors by which the rounds with a shortcut must differ to be set aside."""


@dataclass(frozen=True)
class Weighed:
    decision: Decision
    wish: Wish
    """What more rounds should be like, if any are taken."""

    def settled(self, is_settled: bool) -> "Weighed":
        return replace(self, decision=replace(self.decision, settled=is_settled))


def weigh(
    rounds: Sequence[Round], sides: tuple[int, int], criterion: Criterion, family: int
) -> Weighed:
    both = ((each, each.sides[sides[0]], each.sides[sides[1]]) for each in rounds)
    taken = [PairedRound(each, first, second) for each, first, second in both if first and second]
    if not taken:
        return Weighed(
            Decision(Verdict.UNDECIDED),
            Wish(FEWEST_PAIRS, LONG_RUN_SECONDS, once=True),
        )
    found = _weigh(taken, criterion, family)
    for least in (Fidelity.FAITHFUL, Fidelity.FIRST):
        if _is_misleading(taken, least, criterion, found.decision):
            found = _weigh([t for t in taken if t.round.fidelity >= least], criterion, family)
            found = replace(
                found, wish=replace(found.wish, fidelity=max(least, found.wish.fidelity))
            )
            break
    if len(taken) < MOST_PAIRS + FEWEST_PAIRS * found.decision.alarming:
        return found
    return found.settled(True)


def _weigh(taken: Sequence[PairedRound], criterion: Criterion, family: int) -> Weighed:
    long = [each for each in taken if min(each.mean) > 0]
    found = _decide(taken, lambda each: each.typical, criterion, family, sample_noise(taken))
    is_clear = not long or _cannot_hide(taken, long, criterion)
    is_plain = _reads(found, criterion) is Verdict.SLOWER and _are_alike_slower(long, criterion)
    if long and not is_plain:
        found = _with_means(found, long, is_clear, criterion, family)
    if long and found.estimate.uncertainty is not None and not found.by_mean:
        # Too few long runs to prove it may still show that the mean has grown by more.
        before, after = merged([each.mean for each in long])
        doubt = max(found.estimate.uncertainty, after / before / (found.estimate.ratio or 1) - 1)
        found = replace(found, estimate=replace(found.estimate, uncertainty=doubt))

    is_level, count = _reads(found, criterion) is Verdict.SAME, len(taken)
    has_moved = not is_level and count >= FEWEST_PAIRS
    draws = {each.round.draw for each in (long if found.by_mean else taken)}
    lacking = pairs_to_blame(family) - len(draws) if has_moved else 0
    old, new = (_least_tail(long, side) if long else 1 for side in ("before", "after"))
    is_lumpy = not is_plain and max(old, new) > _LUMPY
    # One lump that both sides have is most likely the host's.
    needs_longer = is_lumpy and (len(long) > 1 or new > old * (1 + criterion.threshold))
    is_brief = is_plain or (is_level and is_clear and not is_lumpy and count < _MOST_BRIEF)
    # New parents are dear, so a few wild pairs are first given the time to be outvoted.
    is_steady = found.alarming or found.verdict is not Verdict.UNDECIDED
    is_late = count >= 2 * FEWEST_PAIRS and (has_moved or is_inherited(taken, criterion, _SHOWN))
    wish = Wish(
        rounds=FEWEST_PAIRS - count if count < FEWEST_PAIRS else max(lacking, count // 2),
        seconds=0.0 if is_brief else LONG_RUN_SECONDS * (4 if needs_longer else 1),
        independent=(has_moved and is_steady) or is_late,
    )

    # The pairs that confirm a slowdown can be the last ones that it needs anyway.
    unconfirmed = CONFIRMING_PAIRS - sum(t.round.fidelity is Fidelity.FAITHFUL for t in taken)
    is_near = found.alarming and 0 < lacking <= CONFIRMING_PAIRS
    if unconfirmed > 0 and (found.verdict is Verdict.SLOWER or is_near):
        found = replace(found, verdict=Verdict.UNDECIDED, settled=False, alarming=True)
        seconds = max(wish.seconds, LONG_RUN_SECONDS)
        wish = replace(wish, rounds=unconfirmed, seconds=seconds, fidelity=Fidelity.FAITHFUL)
    return Weighed(found, wish)


def _with_means(
    typical: Decision,
    long: Sequence[PairedRound],
    is_clear: bool,
    criterion: Criterion,
    family: int,
) -> Decision:
    """The typical call is the quieter witness, but users pay the mean."""
    mean = replace(_decide(long, lambda each: each.mean, criterion, family), by_mean=True)
    if _differ_consistently(long, criterion):
        return mean
    if typical.verdict is Verdict.SLOWER:
        return typical
    if mean.verdict is Verdict.SLOWER:
        return replace(mean, by_mean=_reads(typical, criterion) is not Verdict.SLOWER)
    if is_clear:
        return typical
    if typical.verdict is Verdict.UNDECIDED:
        return mean if mean.alarming and not typical.alarming else typical
    if len(long) < _FEWEST_MEANS or _reads(mean, criterion) is Verdict.SLOWER:
        return replace(mean, verdict=Verdict.UNDECIDED, settled=False)
    return typical


def _decide(
    taken: Sequence[PairedRound],
    pair: Callable[[PairedRound], Pair],
    criterion: Criterion,
    family: int,
    noise: float = 0.0,
) -> Decision:
    """Rounds that share their luck count as one: always for a change, and else where it shows."""
    found = decide([pair(each) for each in taken], criterion, family, noise)
    if found.verdict in (Verdict.SLOWER, Verdict.FASTER):
        groups = grouped(taken, lambda each: each.draw)
    elif is_inherited(taken, criterion, _SUSPECTED):
        groups = grouped(taken, lambda each: each.origin)
    else:
        return found
    strict = decide([merged([*map(pair, group)]) for group in groups], criterion, family)
    return replace(strict, estimate=replace(strict.estimate, pairs=len(taken)))


def _reads(decision: Decision, criterion: Criterion) -> Verdict:
    """What the estimate would be called if it were exact."""
    before, after = decision.estimate.before or 0.0, decision.estimate.after or 0.0
    return judge_values(criterion, before, after)


def _least_tail(long: Sequence[PairedRound], side: str) -> float:
    """The mean over the typical call. Noise only adds to it; a recurring cost is in every run."""
    found: list[Measurement] = [getattr(each, side) for each in long]
    return min((each.mean or 0.0) / each.value for each in found)


def _cannot_hide(
    taken: Sequence[PairedRound], long: Sequence[PairedRound], criterion: Criterion
) -> bool:
    """Whether the later side would pass even if all of its rare slow calls were new."""
    before, after = merged([each.typical for each in taken])
    first = [each for each in long if each.round.fidelity is not Fidelity.HOSTED]
    return not is_worse(criterion, before, after * _least_tail(first or long, "after"))


def _are_alike_slower(long: Sequence[PairedRound], criterion: Criterion) -> bool:
    """Whether each long run shows a large slowdown, of one size in its mean and typical call."""
    if not long:
        return False
    axis = Axis.of([each.mean for each in long], scaled(criterion, 3))
    changes = ((axis.worsening(*each.typical), axis.worsening(*each.mean)) for each in long)
    return all(
        axis.reads(typical) is Verdict.SLOWER and abs(mean - typical) < _ALIKE * typical
        for typical, mean in changes
    )


def _differ_consistently(long: Sequence[PairedRound], criterion: Criterion) -> bool:
    """Whether the means tell of another change than the typical calls do."""
    if len(long) < _FEWEST_MEANS:
        return False
    axis = Axis.of([each.mean for each in long], scaled(criterion, 0.5))
    gaps = [axis.worsening(*each.mean) - axis.worsening(*each.typical) for each in long]
    low, high = interval(gaps, MISS_RISK)
    return axis.reads(low) is Verdict.SLOWER or axis.reads(high) is Verdict.FASTER


def _is_misleading(
    taken: Sequence[PairedRound], least: Fidelity, criterion: Criterion, decision: Decision
) -> bool:
    """Whether the rounds below this fidelity say something else than the others."""
    by_mean = decision.by_mean and decision.estimate.pairs >= _FEWEST_MEANS
    is_confirming = least is Fidelity.FAITHFUL and decision.verdict is Verdict.SLOWER
    long = [each for each in taken if min(each.mean) > 0]
    if not by_mean and _are_apart([(t, t.mean) for t in long], least, scaled(criterion, 3), False):
        return True  # Only a large gap counts here, since one mean is noisy.
    pairs = [(t, t.mean) for t in long] if by_mean else [(t, t.typical) for t in taken]
    if least is Fidelity.FIRST and decision.verdict in (Verdict.SAME, Verdict.FASTER):
        first = [each.typical for each in taken if each.round.fidelity >= least]
        if 0 < len(first) < len(taken) and is_worse(criterion, *merged(first)):
            return True  # Hosted pairs may not outvote the only ones that no leftovers reach.
    return _are_apart(pairs, least, criterion, is_confirming)


def _are_apart(
    pairs: Sequence[tuple[PairedRound, Pair]],
    least: Fidelity,
    criterion: Criterion,
    is_confirming: bool,
) -> bool:
    better = [pair for each, pair in pairs if each.round.fidelity >= least]
    rest = [pair for each, pair in pairs if each.round.fidelity < least]
    if len(better) < (CONFIRMING_PAIRS if least is Fidelity.FAITHFUL else 1) or len(rest) < 3:
        return False
    axis = Axis.of(better + rest, criterion)
    ours, theirs = ([axis.worsening(*pair) for pair in each] for each in (better, rest))
    if is_confirming and axis.reads(3 * centre(ours)) is not Verdict.SLOWER:
        return True  # They do not confirm it, whatever the scatter.
    gap = abs(centre(ours) - centre(theirs))
    error = statistics.stdev(theirs) * math.sqrt(1 / len(ours) + 1 / len(theirs))
    return gap > _APART * error and axis.reads(gap) is Verdict.SLOWER
