"""Averages the turns of one process into the samples that are stored."""

import itertools
import statistics
from collections.abc import Sequence

from asvgate.model.samples import Measurement

SAMPLES = 6
"""The samples stored for a case from one process. More would add little, since processes differ
from each other by more than their samples do."""


def pooled(process: Measurement) -> Sequence[float]:
    """Return the means of consecutive turns. Values that a benchmark returned are kept as they are.

    A turn is shorter than a sample of the suite's own runner, and may miss a cost that comes back
    every so many calls. Each mean covers at least as many calls as the runner's sample.
    """
    samples = process.samples
    if process.mean is None:
        return samples
    ends = [len(samples) * each // SAMPLES for each in range(SAMPLES + 1)]
    return [statistics.fmean(samples[a:b]) for a, b in itertools.pairwise(ends) if a < b]
