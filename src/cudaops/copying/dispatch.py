"""Checks the operands once, for every backend, and picks one."""

import torch

from .. import native
from .backends import BACKENDS, Tensor, load, load_by_address

_DTYPES = frozenset({torch.float32, torch.float16, torch.bfloat16})


def copy(x: Tensor, y: Tensor, backend: str | None = None) -> Tensor:
    """Write `x` into `y`, bit for bit, and return `y`.

    The tensors have one shape, dtype and device. They may overlap: `y` gets what `x` held before
    the call. CUDA copies are queued on torch's current stream. With no `backend` the library picks.
    """
    if (
        type(x) is type(y) is torch.Tensor
        and x.is_cuda
        and not (x.requires_grad or y.requires_grad or x.is_neg() or y.is_neg())
        and (extension := native.load("pair"))
        and (pair := extension.flat_pair(x, y))
    ):
        # The NVRTC kernel is the cheapest to launch, and as fast as any on large tensors.
        if copy_bytes := load_by_address("nvrtc" if backend is None else backend):
            copy_bytes(*pair)
        else:
            load("torch" if backend is None else backend, "cuda")(x, y)
        return y
    _check(x, y)
    name = "torch" if backend is None else backend
    run = load(name, x.device.type)
    if not (_is_flat(x) and _is_flat(y)) and not BACKENDS[name].takes_strides:
        raise ValueError(
            f"the {name} backend needs plain contiguous tensors, and the strides are {x.stride()} "
            f"and {y.stride()}; use backend='torch', or leave the backend out"
        )
    if x.numel():
        run(x.clone() if _overlap(x, y) else x, y)
    return y


def _check(x: Tensor, y: Tensor) -> None:
    if not (isinstance(x, torch.Tensor) and isinstance(y, torch.Tensor)):
        raise TypeError(f"copy takes torch tensors, not {type(x).__name__} and {type(y).__name__}")
    if x.layout is not torch.strided or y.layout is not torch.strided:
        raise TypeError(f"copy takes dense tensors, not {x.layout} and {y.layout}")
    if x.dtype is not y.dtype or x.dtype not in _DTYPES:
        raise TypeError(
            f"x and y must both be float32, float16 or bfloat16, not {x.dtype} and {y.dtype}"
        )
    if x.shape != y.shape:
        raise ValueError(f"x has shape {tuple(x.shape)} and y has {tuple(y.shape)}")
    if x.device != y.device:
        raise ValueError(f"x is on {x.device} and y is on {y.device}; see upload and download")
    if x.requires_grad or y.requires_grad:
        raise ValueError("copy records no gradients: pass x.detach() and y.detach()")


def _is_flat(tensor: Tensor) -> bool:
    """Whether its values are its bytes, in order. A lazily negated view's are not."""
    return bool(tensor.is_contiguous() and not tensor.is_neg())


def _overlap(x: Tensor, y: Tensor) -> bool:
    return bool(x.data_ptr() < _end(y) and y.data_ptr() < _end(x))


def _end(tensor: Tensor) -> int:
    last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int(tensor.data_ptr() + (last + 1) * tensor.element_size())
