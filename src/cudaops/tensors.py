"""What torch tensors need when their memory is used directly, and not through torch."""

import sys
from typing import Any


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def why_not_plain(tensor: Any) -> str | None:
    """Why the memory at the tensor's address does not hold its values, or None if it does."""
    torch = sys.modules["torch"]
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return f"a {type(tensor).__name__} computes its own values; pass the plain tensor inside it"
    if tensor.layout is not torch.strided or tensor.is_nested:
        return "a sparse or nested tensor is not one run of values; pass a dense one"
    if tensor.is_quantized:
        return "a quantised tensor holds scaled integers; pass its dequantize() or int_repr()"
    if tensor.is_conj() or tensor.is_neg():
        return "a lazy view has yet to be conjugated or negated; pass its clone()"
    if tensor.numel() and not _has_memory(tensor):
        return "this tensor has no memory of its own, or its storage has been resized away"
    return None


def require_plain(tensor: Any) -> None:
    if reason := why_not_plain(tensor):
        raise TypeError(reason)


def resolved(value: Any) -> Any:
    """`value`, or its values worked out if it is a lazy view. For what is only read."""
    return value.resolve_conj().resolve_neg() if is_tensor(value) else value


def mark_written(value: Any) -> None:
    """If `value` is a tensor, advance its version counter, as torch's in-place operations do.

    Autograd then raises if it had saved the old values. An inference tensor has no counter, and
    torch skips it.
    """
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        torch._C._increment_version((value,))


def _has_memory(tensor: Any) -> bool:
    try:
        storage = tensor.untyped_storage()
        start, size = storage.data_ptr(), storage.nbytes()
    except RuntimeError:  # inside vmap, grad or functionalize
        return False
    needed = tensor.nbytes if tensor.is_contiguous() else 1
    return bool(start and tensor.data_ptr() + needed <= start + size)
