"""From the turns of one process to the samples that are stored of it."""

import itertools
import statistics
from collections.abc import Sequence

from asvgate.model.samples import Measurement

SAMPLES = 6
"""Of a case in one process. Processes differ by more than further samples could show."""


def pooled(process: Measurement) -> Sequence[float]:
    """The means of consecutive turns. What a benchmark returned itself stays.

    A turn is shorter than a sample of the suite's own runner, and may miss a cost that comes back
    every so many calls. Each of these is at least as long as the runner's.
    """
    samples = process.samples
    if process.mean is None:
        return samples
    ends = [len(samples) * each // SAMPLES for each in range(SAMPLES + 1)]
    return [statistics.fmean(samples[a:b]) for a, b in itertools.pairwise(ends) if a < b]
