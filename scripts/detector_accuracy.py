"""Compares `asvgate check`'s detector with asv's, on steps planted in real noise.

    python scripts/detector_accuracy.py RESULTS_DIR... [--threshold 0.015] [--trials 2000]

Noise is a window of a real series, divided by its running median to take out the real changes.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from asvgate.actions.history import judge_folder
from asvgate.judge.history.changes import CERTAIN, followed_up, rises
from asvgate.judge.history.levels import accounts_of
from asvgate.model.cases import cases_of
from asvgate.model.history import Floats, Series
from asvgate.model.settings import Criterion, Settings
from asvgate.project.asv_api.steps import regressions_by_asv

LENGTHS = (20, 50, 100)
SMOOTHING = 41
TOLERANCE = 2
"""How many commits from a planted step a finding may lie."""

(CASE,) = cases_of([{"name": "time_work", "unit": "seconds"}])

Noise = tuple[Floats, Floats]
"""Values around 1, and the widths of their stored intervals."""
Detector = Callable[[Floats, Floats, float], list[int]]


def by_asv(values: Floats, widths: Floats, threshold: float) -> list[int]:
    weights = 2 / np.where(widths > 0, widths, np.nan)
    return regressions_by_asv(values.tolist(), weights.tolist(), threshold)


def by_asvgate(values: Floats, widths: Floats, threshold: float) -> list[int]:
    """Only what would fail `check`, if this were the machine's one series."""
    at, ones, criterion = np.arange(len(values)), np.ones(len(values)), Criterion(threshold)
    columns = at, values, values - widths / 2, values + widths / 2, ones, 0 * at, ones, 0 * at - 1
    series = Series("", "", CASE, criterion, *columns)
    account = accounts_of([series])[series]()
    changes = followed_up(account, 0, list(rises(account, 0, criterion)), criterion)
    return [(c.good + c.bad + 1) // 2 for c in changes if c.odds >= CERTAIN and not c.fixed_at]


def real_noise(folder: Path) -> Iterator[Noise]:
    for series in judge_folder(folder, Settings()).series:
        if len(series.values) >= max(LENGTHS) and series.values.min() > 0:
            trend = median_filter(series.values, SMOOTHING, mode="reflect")
            yield series.values / trend, (series.highs - series.lows) / trend


def score(detect: Detector, noises: list[Noise], threshold: float, trials: int, seed: int) -> str:
    random = np.random.default_rng(seed)
    found = false = flat_alarms = spike_alarms = 0
    for _ in range(trials):
        values, widths = noises[random.integers(len(noises))]
        length = int(random.choice(LENGTHS))
        start = random.integers(len(values) - length + 1)
        values, widths = values[start : start + length], widths[start : start + length]
        at = random.integers(5, length - 4)
        size = np.exp(random.uniform(np.log(0.02), np.log(0.25)))

        step = np.where(np.arange(length) >= at, 1 + size, 1)
        named = detect(values * step, widths * step, threshold)
        hit = any(abs(each - at) <= TOLERANCE for each in named)
        found += hit
        false += len(named) - hit

        flat = bool(detect(values, widths, threshold))
        flat_alarms += flat
        spike = np.where(np.arange(length) == length - 1, 1.25, 1)
        spike_alarms += not flat and bool(detect(values * spike, widths * spike, threshold))
    recall, precision = found / trials, found / max(found + false, 1)
    return (
        f"found {recall:.1%}, precision {precision:.1%}, "
        f"F1 {2 * found / (found + false + trials):.2f}; "
        f"fails {flat_alarms / trials:.1%} of flat series, "
        f"and {spike_alarms / trials:.1%} more with +25% at the tip"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--threshold", type=float, default=0.015)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for folder in options.folders:
        noises = list(real_noise(folder))
        if not noises:
            parser.error(f"{folder} has no series of {max(LENGTHS)} values")
        print(f"{folder}: {len(noises)} series")
        for name, detect in (("asv", by_asv), ("asvgate", by_asvgate)):
            outcome = score(detect, noises, options.threshold, options.trials, options.seed)
            print(f"  {name:8}{outcome}")


if __name__ == "__main__":
    main()
