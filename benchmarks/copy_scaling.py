"""float32 copies on CUDA from 64 bytes to far past L2, beside `Tensor.copy_`.

Rates count each byte twice, read and written, as memory bandwidth is quoted.
"""

from collections.abc import Iterator

from ._harness.case import Chart, case
from ._harness.data import GIB, MIB
from ._harness.device_time import on_device
from ._harness.gpu import Gpu
from ._harness.tensors import TORCH_ITSELF, copy_peer, copying, small_copy
from ._harness.timing import Sampler, completed

_BACKENDS = ["auto", "triton", "cute", "nvrtc", "memcpy", TORCH_ITSELF]
_FITS_IN_L2 = 8 * MIB


def _chart(title: str) -> Chart:
    return Chart(title=title, kind="bars", x="bytes", series="backend", y="rate", baseline="memcpy")


class Small:
    @case(
        "Small copies, backend left to cudaops",
        version=1,
        params={"backend": ["auto", TORCH_ITSELF], "elements": [16, 256, 65_536]},
        bytes_moved=lambda backend, elements: 8 * elements,
        cache_resident=True,
        peer=copy_peer,
        pull_request=lambda backend, elements: backend == "auto",
        chart=Chart(
            title="cudaops.copy against Tensor.copy_",
            kind="bars",
            x="elements",
            series="backend",
            y="time",
            baseline=TORCH_ITSELF,
        ),
    )
    def track_queued(self, backend: str, elements: int) -> Iterator[Sampler]:
        yield from small_copy(backend, "float32", elements, "cuda")


class Large:
    @case(
        "Large copies: device time",
        version=1,
        params={"backend": _BACKENDS, "bytes": [_FITS_IN_L2, GIB]},
        bytes_moved=lambda backend, size: 2 * size,
        cache_resident=lambda backend, size: size == _FITS_IN_L2,
        peer=copy_peer,
        pull_request=lambda backend, size: backend == "nvrtc",
        chart=_chart("Large copies, device time"),
    )
    def track_device_time(self, backend: str, size: int) -> Iterator[Sampler]:
        """Between two events, queued behind a gate."""
        with Gpu() as gpu, copying(backend, "float32", size // 4, "cuda") as call:
            yield on_device(gpu, call)

    @case(
        "Large copies: time until completed",
        version=1,
        params={"backend": _BACKENDS, "bytes": [_FITS_IN_L2, GIB]},
        bytes_moved=lambda backend, size: 2 * size,
        cache_resident=lambda backend, size: size == _FITS_IN_L2,
        peer=copy_peer,
        chart=_chart("Large copies, host time"),
    )
    def track_host_time(self, backend: str, size: int) -> Iterator[Sampler]:
        """A call and a sync, by the host's clock."""
        with Gpu() as gpu, copying(backend, "float32", size // 4, "cuda") as call:
            yield completed(call, gpu.sync_default_stream)
