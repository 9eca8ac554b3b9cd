"""Copy by slice assignment."""

from .backends import Tensor


def copy(x: Tensor, y: Tensor) -> None:
    y[...] = x
