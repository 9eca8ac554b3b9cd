"""Copy with `Tensor.copy_`."""

from .backends import Tensor


def copy(x: Tensor, y: Tensor) -> None:
    y.copy_(x)
