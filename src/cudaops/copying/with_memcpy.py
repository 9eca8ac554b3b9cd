"""Copy with the driver's memcpy."""

from cuda.bindings import driver

from ..context import check, on_device
from ..streams import driver_stream
from .by_address import for_tensors


def copy_bytes(source: int, target: int, nbytes: int, device: int, stream: int) -> None:
    with on_device(device):
        check(driver.cuMemcpyDtoDAsync(target, source, nbytes, driver_stream(stream)))


copy = for_tensors(copy_bytes)
