"""Checks the operands once, for every backend, and picks one."""

import functools
from types import ModuleType

import torch
from torch._C import _increment_version  # the public wrapper doubles its cost

from ..tensors import why_not_plain
from .backends import BACKENDS, LOADED_KERNELS, Tensor, load, load_by_address, why_unavailable

_FLOAT8 = (dtype for name, dtype in vars(torch).items() if name.startswith("float8_"))
_DTYPES = frozenset({torch.float32, torch.float16, torch.bfloat16, *_FLOAT8})


def copy(x: Tensor, y: Tensor, backend: str | None = None) -> Tensor:
    """Write `x` into `y`, bit for bit, and return `y`.

    The tensors have one shape, dtype and device. They may overlap: `y` gets what `x` held before
    the call. CUDA copies are queued on torch's current stream. With no `backend` the library picks.
    Like `Tensor.copy_`, it advances `y`'s version counter, so that autograd notices the write.
    """
    # The NVRTC kernel is the cheapest to launch, and as fast as any on large tensors.
    if type(x) is torch.Tensor and x.is_cuda and (extension := _extension()):
        if backend in (None, "nvrtc") and extension.try_copy(x, y, LOADED_KERNELS):
            _increment_version((y,))
            return y
        if (pair := extension.flat_pair(x, y)) and (backend is None or x.itemsize > 1):
            if copy_bytes := load_by_address("nvrtc" if backend is None else backend):
                copy_bytes(*pair)
            else:
                load("torch" if backend is None else backend, "cuda")(x, y)
            _increment_version((y,))
            return y
    _check(x, y)
    name = "torch" if backend is None else backend
    run, needs = load(name, x.device.type), BACKENDS[name]
    if needs.takes_strides and type(x) is type(y) is torch.Tensor and x.itemsize > 1:
        # torch knows its own views, so only an overlap is ours to see to.
        run(x.clone() if _overlap(x, y) else x, y)
        return y
    if x.itemsize < needs.least_itemsize:
        raise TypeError(f"the {name} backend does not copy {x.dtype}; leave the backend out")
    reason = why_not_plain(x) or why_not_plain(y)
    if not needs.takes_strides and (reason or not (x.is_contiguous() and y.is_contiguous())):
        reason = reason or f"the strides are {x.stride()} and {y.stride()}"
        raise ValueError(
            f"the {name} backend needs plain contiguous tensors, and {reason}; or use "
            "backend='torch', or leave the backend out"
        )
    if x.numel():
        # Where the addresses say nothing, the two may overlap.
        source, target = x.clone() if reason or _overlap(x, y) else x, y
        if x.itemsize == 1 and not reason:  # few kernels know the 8-bit floats
            source, target = source.view(torch.uint8), y.view(torch.uint8)
        run(source, target)
        _increment_version((y,))
    return y


@functools.cache
def _extension() -> ModuleType | None:
    if why_unavailable("nvrtc", "cuda"):
        return None
    from ..native.libraries import load_for_arrays  # which needs cuda.core

    return load_for_arrays("pair")


def _check(x: Tensor, y: Tensor) -> None:
    if not (isinstance(x, torch.Tensor) and isinstance(y, torch.Tensor)):
        raise TypeError(f"copy takes torch tensors, not {type(x).__name__} and {type(y).__name__}")
    if x.layout is not torch.strided or y.layout is not torch.strided:
        raise TypeError(f"copy takes dense tensors, not {x.layout} and {y.layout}")
    if x.dtype is not y.dtype or x.dtype not in _DTYPES:
        raise TypeError(
            "x and y must both be float32, float16 or bfloat16, or one 8-bit float, not "
            f"{x.dtype} and {y.dtype}"
        )
    if x.shape != y.shape:
        raise ValueError(f"x has shape {tuple(x.shape)} and y has {tuple(y.shape)}")
    if x.device != y.device:
        raise ValueError(f"x is on {x.device} and y is on {y.device}; see upload and download")
    if x.requires_grad or y.requires_grad:
        raise ValueError("copy records no gradients: pass x.detach() and y.detach()")


def _overlap(x: Tensor, y: Tensor) -> bool:
    try:
        return bool(x.data_ptr() < _end(y) and y.data_ptr() < _end(x))
    except RuntimeError:  # inside vmap or grad, they have no addresses
        return True


def _end(tensor: Tensor) -> int:
    if tensor.is_contiguous():
        return int(tensor.data_ptr() + tensor.nbytes)
    last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int(tensor.data_ptr() + (last + 1) * tensor.element_size())
