"""`cudaops.copy` of small tensors, where the cost is the call and not the bytes."""

from collections.abc import Callable, Iterator
from typing import Any

from ._harness.case import Body, Chart, case
from ._harness.tensors import ITEMSIZE, small_copy
from ._harness.timing import Sampler

_ANY_DEVICE = ["python", "torch"]


def _on(device: str, backends: list[str], gated: list[str], version: int) -> Callable[[Body], Any]:
    return case(
        f"Small copies on {device}",
        version=version,
        params={"backend": backends, "dtype": list(ITEMSIZE), "elements": [16, 256, 65_536]},
        bytes_moved=lambda backend, dtype, elements: 2 * ITEMSIZE[dtype] * elements,
        cache_resident=True,
        pull_request=lambda backend, *shape: (
            backend in gated and shape in [("float32", 16), ("bfloat16", 65_536)]
        ),
        chart=Chart(
            title=f"Copy backends on {device}",
            kind="bars",
            x="elements",
            series="backend",
            y="time",
            baseline="python",
        ),
    )


class Copy:
    @_on(
        "CUDA",
        [*_ANY_DEVICE, "triton", "cute", "nvrtc", "memcpy"],
        ["torch", "nvrtc", "memcpy"],
        version=1,
    )
    def track_cuda(self, backend: str, dtype: str, elements: int) -> Iterator[Sampler]:
        yield from small_copy(backend, dtype, elements, "cuda")

    @_on("the CPU", _ANY_DEVICE, ["torch"], version=1)
    def track_cpu(self, backend: str, dtype: str, elements: int) -> Iterator[Sampler]:
        yield from small_copy(backend, dtype, elements, "cpu")

    @_on("MPS", _ANY_DEVICE, [], version=1)
    def track_mps(self, backend: str, dtype: str, elements: int) -> Iterator[Sampler]:
        yield from small_copy(backend, dtype, elements, "mps")
