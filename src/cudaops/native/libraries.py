"""Tells the C extensions how to read torch's, CuPy's and cuda.core's arrays."""

import ctypes
import functools
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from cuda.core import Buffer

from .. import dlpack, native

_WORD = 8
_NOT_PLAIN = ("Negative", "Conjugate", "ZeroTensor", "Python", "Functionalize")  # dispatch keys


class Layout(NamedTuple):
    """Where torch keeps what DLPack does not show, in words from the start of each object.

    That is whether a view is lazy, and how large its storage is. Asking through Python would cost
    100 ns for each.
    """

    inner: int  # a tensor's TensorImpl
    storage: int  # that one's StorageImpl
    keys: int  # and its dispatch keys
    data: int  # a StorageImpl's address
    size: int  # and its bytes


def load_for_arrays(name: str) -> ModuleType | None:
    """`native.load` for an extension that includes arrays.h."""
    extension = native.load(name)
    return extension and _introduced(extension)


@functools.cache
def _introduced(extension: ModuleType) -> ModuleType:
    extension.introduce(describe)
    return extension


def describe() -> tuple[object, ...] | None:
    """The fields of arrays.h's `Libraries`, or None to leave every call to Python.

    C asks again whenever a module has been imported.
    """
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    of_torch = (None, 0, 0, Layout(0, 0, 0, 0, 0), 0) if torch is None else _describe_torch(torch)
    of_cupy = (None, None) if cupy is None else (cupy.ndarray, cupy.cuda.get_current_stream)
    return of_torch and (dlpack.CUDA, np.ndarray, np.number, Buffer, of_torch, of_cupy)


def _describe_torch(torch: Any) -> tuple[object, ...] | None:
    """The type, DLPack's C functions for it, its layout, and the keys that C leaves to Python."""
    capsule = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
    if capsule is None or (layout := _layout(torch)) is None:
        return None
    table = dlpack.capsule_pointer(capsule, b"dlpack_exchange_api")
    if ctypes.c_uint32.from_address(table).value != 1:  # the major version
        return None
    key_sets = (torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, key)) for key in _NOT_PLAIN)
    not_plain = sum(keys.raw_repr() for keys in key_sets)
    return torch.Tensor, _word(table, 5), _word(table, 6), layout, not_plain


def storage_words(storages: Sequence[Any]) -> list[int] | None:
    """Addresses, each followed by the value that it holds until a storage is resized or shared.

    A lazy clone leaves the address as it is until the first write. It shows in the next word, which
    is part of how the memory is to be freed.
    """
    if not storages:
        return []
    if (layout := _layout(sys.modules["torch"])) is None:
        return None
    watched = layout.data, layout.data + 1, layout.size
    places = [(storage._cdata, at) for storage in storages for at in watched]
    return [word for start, at in places for word in (start + at * _WORD, _word(start, at))]


@functools.cache
def _layout(torch: Any) -> Layout | None:
    """Found by looking for values that torch reports, and so right for any build or not used."""
    plain, other = (torch.empty(size, dtype=torch.complex64, device="cpu") for size in (123, 321))
    tensors, keys_of = (plain, other.conj()), torch._C._dispatch_keys
    storages = [tensor.untyped_storage() for tensor in tensors]
    try:
        layout = Layout(
            _find([(id(tensor), tensor._cdata) for tensor in tensors], 4),
            _find([(tensor._cdata, tensor.untyped_storage()._cdata) for tensor in tensors], 4),
            _find([(tensor._cdata, keys_of(tensor).raw_repr()) for tensor in tensors], 32),
            _find([(storage._cdata, storage.data_ptr()) for storage in storages], 8),
            _find([(storage._cdata, storage.nbytes()) for storage in storages], 8),
        )
    except LookupError:
        return None
    return layout if layout.storage < layout.keys and layout.data < layout.size else None


def _find(samples: Sequence[tuple[int, int]], words: int) -> int:
    """The first word at which each address has its value."""
    for at in range(words):
        if all(_word(start, at) == value for start, value in samples):
            return at
    raise LookupError


def _word(start: int, at: int) -> int:
    return ctypes.c_uint64.from_address(start + at * _WORD).value
