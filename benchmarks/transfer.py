"""Host to device through cudaops. `bandwidth` has more sizes, the way back, and the peers."""

from collections.abc import Iterator

from ._harness.case import case
from ._harness.data import KIB, MIB
from ._harness.timing import Sampler
from ._harness.transfers import transfer


class Transfer:
    @case(
        "Upload: time until completed",
        version=1,
        params={"memory": ["pinned", "pageable"], "bytes": [KIB, MIB, 64 * MIB]},
        bytes_moved=lambda memory, size: size,
        pull_request=True,
    )
    def track_upload(self, memory: str, size: int) -> Iterator[Sampler]:
        """One blocking `upload` of a NumPy array to a cuda.core buffer."""
        yield from transfer("upload", memory, "cudaops", size)
