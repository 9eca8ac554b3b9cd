"""What each further lane buys."""

from collections.abc import Iterator

from ._harness.batches import BATCHES, replay
from ._harness.case import Chart, case
from ._harness.timing import Sampler


class Replay:
    @case(
        "Lanes: 64 batches by lane count",
        version=1,
        params={"lanes": [1, 2, 4, 8, 16, 32]},
        items=BATCHES,
        pull_request=lambda lanes: lanes == 4,
        chart=Chart(
            title="Graph replay against lanes",
            kind="lines",
            x="lanes",
            series=None,
            y="throughput",
            baseline=None,
            label="cudaops.Pipeline",
        ),
    )
    def track_lanes(self, lanes: int) -> Iterator[Sampler]:
        """The batches of `lanes.Replay.track_planned`."""
        yield from replay(lanes)
