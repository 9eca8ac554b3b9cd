"""Copy with the driver's memcpy."""

from cuda.bindings import driver

from ..context import check, on_device
from ..streams import torch_stream
from .backends import Tensor


def copy(x: Tensor, y: Tensor) -> None:
    device = x.get_device()
    with on_device(device):
        check(driver.cuMemcpyDtoDAsync(y.data_ptr(), x.data_ptr(), x.nbytes, torch_stream(device)))
