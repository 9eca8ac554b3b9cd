"""The statistics that asv stores with a value, computed by asv."""

import statistics
from collections.abc import Sequence

from asv_runner.statistics import compute_stats

from asvgate.model.results import Reading

# asv's interval for the median sums binomial terms, which overflow for a thousand samples.
_MOST_SAMPLES = 500


def with_statistics(reading: Reading, processes: Sequence[Sequence[float]]) -> Reading:
    """Fill in the value, the interval and the samples from each process's samples.

    Samples from one process are correlated, so asv's interval is too narrow. It is widened to hold
    the middle half of the processes' medians, or all of them if there are fewer than four.
    """
    samples = [_short(sample) for process in processes for sample in process]
    thinned = sorted(samples)[:: len(samples) // _MOST_SAMPLES + 1]
    _, stats = compute_stats(thinned, reading.number)
    medians = sorted(statistics.median(process) for process in processes if process)
    outer = len(medians) // 4
    return reading._replace(
        value=statistics.median(samples),
        low=_short(min(stats["ci_99_a"], medians[outer])),
        high=_short(max(stats["ci_99_b"], medians[-1 - outer])),
        q25=_short(stats["q_25"]),
        q75=_short(stats["q_75"]),
        repeat=len(samples),
        samples=samples,
    )


def _short(value: float) -> float:
    """Round to 7 digits, since more are noise and double a file's size. Integers stay exact."""
    return float(value) if value % 1 == 0 else float(f"{value:.7g}")
