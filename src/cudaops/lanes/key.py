"""A pipeline's identity."""

import hashlib
import struct

from ..geometry import Extent, dimensions

_DOMAIN = b"cudaops.pipeline.v1"


def pipeline_key(
    ptx_key: bytes, module_key: bytes, elements: int, block: Extent, grid: Extent
) -> bytes:
    """A 32-byte digest that changes when any one field does, and is the same in every process.

    Each field follows its length, so bytes cannot move from one field to the next unnoticed.
    """
    if not 0 <= elements < 2**64:
        raise ValueError(f"elements must be from 0 to 2**64 - 1, not {elements}")
    digest = hashlib.sha256()
    for field in (
        _DOMAIN,
        ptx_key,
        module_key,
        struct.pack("<Q", elements),
        struct.pack("<3I", *dimensions(block, "block")),
        struct.pack("<3I", *dimensions(grid, "grid")),
    ):
        digest.update(struct.pack("<Q", len(field)))
        digest.update(field)
    return digest.digest()
