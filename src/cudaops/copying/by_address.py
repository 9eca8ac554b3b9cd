"""For backends that need only addresses: their `copy`, made from their `copy_bytes`."""

from ..streams import torch_stream
from .backends import Copy, CopyBytes, Tensor


def for_tensors(copy_bytes: CopyBytes) -> Copy:
    def copy(x: Tensor, y: Tensor) -> None:
        device = x.get_device()
        copy_bytes(x.data_ptr(), y.data_ptr(), x.nbytes, device, torch_stream(device))

    return copy
