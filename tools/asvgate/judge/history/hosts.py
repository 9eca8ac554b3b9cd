"""Parts each value of a series into what its commit did and what its batch's host did.

A batch's host factor is that of its anchor's own batch, times the anchor's move. That rests on two
readings of the anchor, and either can be unlucky. So each is held against all else that is known:
the other cases, the anchor's other readings, its processes, and the commits around it. Of two
accounts that remain, the one with fewer changes of the code is the fit, and the other its rival.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from asvgate.judge.history.anchors import Moves
from asvgate.model.history import Floats, Integers

_HABIT = 7
_AROUND = np.array([-1, 1, -2, 2, -3, 3])


@dataclass(frozen=True)
class Design:
    """Who was measured with whom. `logs` to `batches` have an entry for each value."""

    logs: Floats
    """Of the values, less the steps that pairs have confirmed."""
    bests: Floats
    """The same for each value's best process, on which a second level of noise tells least."""
    stretches: Integers
    batches: Integers
    """Numbered oldest first; -1 for a value that has none."""
    anchors: Integers
    """For each batch, the index of its anchor's value; -1 if the series lacks it."""
    sign: int
    """-1 if higher is better."""


def fit_host(design: Design, moves: Moves, tolerance: float) -> tuple[Floats, Floats, Floats]:
    """Each value's host factor: by the fit, by its rival, and by the other cases alone.

    `tolerance` is a fraction.
    """
    known = ~np.isnan(moves.own)
    parents = np.where(known & (design.anchors >= 0), design.batches[design.anchors], -1)
    # An anchor whose value was stored again since is no longer what this batch was held against.
    parents[parents >= np.arange(len(parents))] = -1

    def hosts(shifts: Floats) -> Floats:
        return _chained(np.where(known, shifts, 0), parents)[design.batches]

    repair, other_repair = _misreadings(design, moves, design.logs - hosts(moves.own), tolerance)
    own = moves.own + repair
    best = moves.lowest if design.sign > 0 else moves.highest
    habit = _habit(np.where(np.isnan(best), moves.own, best) + repair - moves.common)
    expected = moves.common + habit
    is_lone = np.abs((own - habit).clip(moves.floor, moves.ceiling) - own + habit) > tolerance
    plain = expected - repair
    is_split = np.abs(plain.clip(moves.lowest, moves.highest) - plain) <= tolerance
    doubted = (is_lone | is_split) & (np.abs(own - expected) > tolerance)
    overruled = _overruled(
        design, design.sign * (design.bests - hosts(own)), doubted, design.sign * (own - expected)
    )
    fit = np.where(overruled, expected, own)
    rival = np.where(doubted & ~overruled, expected, moves.own + other_repair)
    return np.exp(hosts(fit)), np.exp(hosts(rival)), np.exp(hosts(moves.common))


def _chained(shifts: Floats, parents: Integers) -> Floats:
    """Each shift plus those of all its ancestors. The last entry is 0, and everyone's root."""
    while parents.max() >= 0:
        shifts, parents = shifts + shifts[parents], parents[parents]
    return shifts


def _misreadings(
    design: Design, moves: Moves, levels: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """For each batch, by how much its anchor's stored value was off; and by a rival account.

    A value that stands apart from its neighbours is a spike or the first of a new level. The
    anchor's later readings, less the host's move in the other cases, take one side.
    """
    users = np.flatnonzero((design.anchors >= 0) & ~np.isnan(moves.own))
    anchors, first, which = np.unique(design.anchors[users], return_index=True, return_inverse=True)
    wanted = anchors[:, None] + _AROUND
    near = wanted.clip(0, len(levels) - 1)
    # A value that was itself corrected by this anchor is no witness.
    usable = (near == wanted) & (design.batches[near] < users[first][:, None])
    usable &= design.stretches[near] == design.stretches[anchors][:, None]
    apart = np.where(usable, levels[anchors][:, None] - levels[near], np.nan)
    is_alone = usable.any(axis=1) & ~(np.abs(apart[:, :2]) <= tolerance).any(axis=1)
    fit, rival = np.zeros((2, len(moves.own)))
    if is_alone.any():
        rows = np.nonzero(usable)[0]
        error = np.where(is_alone, _medians(apart[usable], rows, len(anchors)), 0)
        again = _medians((moves.own - moves.common)[users], which, len(anchors))
        if_sound, if_spike = np.abs(again), np.abs(again + error)
        chosen = np.where(if_spike < if_sound, error, 0)
        is_plain = np.minimum(if_sound, if_spike) <= tolerance
        fit[users], rival[users] = chosen[which], np.where(is_plain, chosen, error - chosen)[which]
    return fit, rival


def _medians(values: Floats, groups: Integers, count: int) -> Floats:
    """Of each group from 0 up to `count`; arbitrary for an empty one."""
    ordered = values[np.lexsort((values, groups))]
    edges = np.searchsorted(np.sort(groups), np.arange(count + 1))
    middles = np.array([edges[:-1] + edges[1:] - 1, edges[:-1] + edges[1:]]) // 2
    return np.asarray(ordered.take(middles, mode="clip").mean(axis=0))


def _habit(excess: Floats) -> Floats:
    """By how much this case's anchor reads apart from the others', time after time."""
    at = np.flatnonzero(~np.isnan(excess))
    # Its stored value is one more reading, and it takes three others to outvote it.
    readings = np.concatenate([np.zeros(3), excess[at]])
    habit = np.zeros(len(excess))
    if len(at) > 2:
        size = min(_HABIT, (len(readings) - 1) | 1)
        usual = median_filter(readings, size, mode="nearest")
        # The last whole window stands for the end, where the newest reading must not outvote it.
        usual[-(size // 2) :] = usual[-(size // 2) - 1]
        habit[at] = usual[3:]
    return habit


def _overruled(
    design: Design, levels: Floats, doubted: NDArray[np.bool_], excess: Floats
) -> NDArray[np.bool_]:
    """The doubted batches that join the commits beside them better without their `excess`."""
    overruled = np.zeros(len(doubted), dtype=bool)
    in_doubt = doubted[design.batches]
    sound, unsound = np.flatnonzero(~in_doubt), np.flatnonzero(in_doubt)
    if len(sound) and len(unsound):
        # Each batch's first value that follows a sound one, or else its last.
        unsound = np.concatenate([unsound[unsound > sound[0]], unsound[unsound < sound[0]][::-1]])
        batches, first = np.unique(design.batches[unsound], return_index=True)
        edges = unsound[first]
        earlier = np.searchsorted(sound, edges)[:, None]
        beside = np.where(earlier > 0, earlier - 1 - np.arange(3), np.arange(3))
        # A spike at the edge must not speak for its batch.
        inward = (edges + np.where(earlier[:, 0] > 0, 1, -1)).clip(0, len(levels) - 1)
        inward = np.where(design.batches[inward] == batches, inward, edges)
        jumps = (
            np.minimum(levels[edges], levels[inward])
            - np.sort(levels[sound.take(beside, mode="clip")], axis=1)[:, 1]
        )
        overruled[batches] = np.abs(jumps + excess[batches]) < np.abs(jumps)
    return overruled
