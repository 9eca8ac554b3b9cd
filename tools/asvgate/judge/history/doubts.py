"""Why a change in the values may not be the code's doing."""

import bisect
import math
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
from packaging.utils import canonicalize_name

from asvgate.judge.criterion import is_worse, margin, scaled
from asvgate.judge.history.changes import Change
from asvgate.judge.history.levels import LASTING, LONG_RUN
from asvgate.judge.history.noise import median
from asvgate.model.history import Origins, Series
from asvgate.model.numbers import count

_ANCHOR_ERRORS, _THRESHOLD_ERRORS = 5.0, 2.0
"""Standard errors by which a step between batches must clear no change, and the threshold."""
_LARGEST_DIP, _LONGEST_DIP = 0.2, 12
_EARLIER = 5
_WIDTH_SHARE = 0.4
"""The standard deviation of three processes' median, over their range."""


def changed_conditions(
    series: Series, change: Change, moved_pins: Callable[[], Collection[str]]
) -> str:
    first, last = (
        bisect.bisect_right(series.markers, series.positions[at], key=lambda each: each.position)
        for at in (change.good, change.bad)
    )
    for marker in series.markers[first:last]:
        # A pin that these commits moved is their own doing.
        if any(canonicalize_name(suspect) not in moved_pins() for suspect in marker.suspects):
            return f"it coincides with a change of conditions: {marker.text}"
    return ""


def noise_or_host(series: Series, change: Change) -> str:
    if change.is_rivals:
        return "the anchor moved with it, but is itself in doubt"
    if series.origins and _rests_on_the_anchor(series, series.origins, change):
        return "it rests on the anchor's correction for the host"
    if series.origins and _is_read_back(series, series.origins, change):
        return "a commit after it was measured again as an anchor, and read as before it"
    if _ends_a_dip(series, change):
        return "it only ends a short run of better values"
    if change.is_familiar or _processes_were_there(series, change):
        return "values like these were common before it"
    if _intervals_overlap(series, change):
        return "the values on its two sides are few, and their own intervals overlap"
    if change.held < LASTING:
        return f"it has held for {count(change.held, 'measured commit')} of the {LASTING} needed"
    if (
        change.good == 0
        and change.scatter
        and abs(change.after - change.before) < _LARGEST_DIP * abs(change.before)
    ):
        return "only one value lies before it"
    if change.is_faint:
        return "it is not far enough past the scatter of the values"
    if change.may_be_luck:
        return "this case or other cases have runs of slow values like it, which end by themselves"
    return ""


def may_be_noise(series: Series, change: Change) -> bool:
    is_anchors = series.origins and _rests_on_the_anchor(series, series.origins, change)
    return bool(change.is_familiar or change.is_faint or is_anchors)


def ends_a_lucky_batch(series: Series, change: Change) -> bool:
    """Whether it only returns to the old level, after one batch that its anchor made too good."""
    if series.origins is None:
        return False
    batches = series.origins.batches
    batch = batches[change.good]
    first = int((batches == batch).argmax())
    if series.origins.anchors[batch] < 0 or batches[change.bad] == batch or first < LASTING:
        return False
    before, after = (median(series.values[side]) for side in _sides(change))
    is_large_as_measured = abs(after - before) > _LARGEST_DIP * abs(before)
    return not is_large_as_measured and _returns(series, change, first)


def _ends_a_dip(series: Series, change: Change) -> bool:
    """Whether the series stands where it did before a level that one or two batches could give."""
    if series.origins is None or series.origins.anchors[series.origins.batches].max() < 0:
        return False
    now = change.after if change.now is None else change.now
    is_short = change.bad - change.start < _LONGEST_DIP
    return is_short and _returns(series, replace(change, after=now), change.start, share=1)


def _returns(series: Series, change: Change, until: int, share: float = 0.5) -> bool:
    """Whether it is within that share of the threshold of the last values before `until`."""
    earlier = slice(max(until - _EARLIER, 0), until)
    values = series.corrected[earlier][series.stretches[earlier] == series.stretches[change.bad]]
    tolerance = scaled(series.criterion, share)
    return len(values) > 0 and not is_worse(tolerance, median(values), change.after)


def _sides(change: Change) -> tuple[slice, slice]:
    return slice(change.start, change.good + 1), slice(change.bad, change.stop)


def _intervals_overlap(series: Series, change: Change) -> bool:
    """Where processes land on two levels, a few commits in a row can draw the same one.

    The series is then too short to show that scatter, but each value's interval does.
    """
    sides = _sides(change)
    if change.is_drift or min(side.stop - side.start for side in sides) >= 2 * LASTING:
        return False
    better, worse = sides if change.after > change.before else sides[::-1]
    highs, lows = (series.highs / series.host)[better], (series.lows / series.host)[worse]
    # A missing interval is NaN, and so is the median where many are: no doubt.
    return median(highs) >= median(lows)


def _processes_were_there(series: Series, change: Change) -> bool:
    """A second level shows in single processes long before it wins a few medians in a row."""
    before, _ = _sides(change)
    if change.is_drift:
        return False
    step = change.after - change.before
    worst = (series.highs if step > 0 else series.lows)[before] / series.host[before]
    visits = np.count_nonzero((worst - change.before) / step > 0.75)
    # A long run is believed sooner, though an anchor that drew that level prolongs it for good.
    return bool(visits > max(2, len(worst) / (4 if change.held < 2 * LASTING else 2)))


def _is_read_back(series: Series, origins: Origins, change: Change) -> bool:
    """Whether the step lasts only because a later anchor's fall is put down to the host.

    If the other cases did not fall too, the anchor may have been stored on a second level of noise.
    """
    if change.before * change.after <= 0:
        return False
    step, soon = math.log(change.after / change.before), slice(change.bad, change.bad + LONG_RUN)
    host, common = (
        np.log(each[soon] / each[change.good]) / step for each in (series.host, origins.common)
    )
    is_after = origins.anchors[origins.batches[soon]] >= series.positions[change.bad]
    is_after &= series.stretches[soon] == series.stretches[change.bad]
    return bool((is_after & (host < -0.5) & (np.abs(host - common + 1) < 0.4)).any())


def _scatter(series: Series, change: Change) -> float:
    """Of one value. A few values can agree by luck, and their intervals then tell more."""
    widths = ((series.highs - series.lows) / series.host)[change.start : change.stop]
    known = widths[np.isfinite(widths)]
    told = _WIDTH_SHARE * median(known) if len(known) else 0
    # An interval from few samples is far wider than its processes are apart.
    return min(max(change.scatter, told), 2 * change.scatter)


def _rests_on_the_anchor(series: Series, origins: Origins, change: Change) -> bool:
    """An anchor is one more noisy measurement, and its error shifts a whole batch."""
    before, after = _sides(change)
    is_corrected = (series.host != origins.rival) | (series.host != series.host[change.good])
    if change.before * change.after <= 0 or not is_corrected[change.start : change.stop].any():
        return False
    shown = _shown_within_a_batch(series, origins, change)
    if shown >= LASTING:
        return False
    step = math.log(change.after / change.before)
    host, rival = (
        math.log(median(each[after]) / median(each[before]))
        for each in (series.host, origins.rival)
    )
    if (rival - host) / step > 0.5:  # Read the other way, the anchor leaves less than half of it.
        return True
    if shown:  # By two values, which may both be unlucky if the correction just undoes them.
        return abs(host / step + 1) < 0.5
    # The values as measured lack half of it, or it is a small rest of a large shift.
    if not -0.5 <= host / step <= 2:
        return True
    # However many commits a batch has, its anchor was read once; and a new anchor was stored once.
    batches, sizes = zip(
        *(np.unique(origins.batches[side], return_counts=True) for side in (before, after)),
        strict=True,
    )
    old, new = (np.sort(origins.anchors[each])[len(each) // 2] for each in batches)
    draws = sum(((each / each.sum()) ** 2).sum() for each in sizes) + (0 <= old != new)
    error = _scatter(series, change) * math.sqrt(draws)
    past_threshold = margin(series.criterion, change.before) + _THRESHOLD_ERRORS * error
    if abs(change.after - change.before) < max(_ANCHOR_ERRORS * error, past_threshold):
        return True
    # An anchor is far likelier to read high than low, and so to make its batches look too good.
    signs = len(batches[0]) == 1, _returns(series, change, change.start)
    has_anchor = old >= 0 or series.positions[change.bad] in origins.anchors
    return bool(has_anchor and (all(signs) or (any(signs) and abs(step) < _LARGEST_DIP)))


def _shown_within_a_batch(series: Series, origins: Origins, change: Change) -> int:
    """By how many values. Those that were measured together need no anchor to be compared."""
    together = origins.batches == origins.batches[change.good]
    if not together[change.bad]:
        return 0
    step = change.after - change.before
    before, after = (np.sort(series.values[side][together[side]] / step) for side in _sides(change))
    # One value of either side may be a spike, so of two in the middle the nearer counts.
    share = (after[(len(after) - 1) // 2] - before[len(before) // 2]) / series.host[change.good]
    error = change.scatter * math.sqrt(1 / len(before) + 1 / len(after))
    is_clear = share > 0.5 and share * abs(step) > _ANCHOR_ERRORS * error
    return len(after) if is_clear and min(len(before), len(after)) > 1 else 0
