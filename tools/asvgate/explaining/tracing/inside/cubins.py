"""What a cubin, the ELF file of a CUDA module, tells of one kernel in it.

NVIDIA documents no attribute of `.nv.info`, but `nvdisasm` prints each with its name and number.
"""

from __future__ import annotations

import functools
import hashlib
import struct
from typing import Iterable, Iterator, NamedTuple

_ELF_64 = b"\x7fELF\x02\x01"
_SECTION = struct.Struct("<I20xQQ4xI16x")
_HAS_PAYLOAD = 4
_REQNTID, _MIN_STACK_SIZE, _REGCOUNT, _CUDA_API_VERSION, _ANNOTATIONS = 0x10, 0x12, 0x2F, 0x37, 0x55
_SPILL_OR_REFILL = 1
_MARKS_SPILLS = 126
"""ptxas 12.6 does, and 12.4 does not."""


class Compiled(NamedTuple):
    digest: str
    """Of its instructions and their constants, which hold no name and no line number."""
    registers: int | None
    local_bytes: int | None
    """A thread's stack: its spills, and arrays that are indexed at run time."""
    spills: int | None
    """Instructions that spill or refill a register."""
    block: tuple[int, ...]
    """The one that it must be launched with, if any."""


def launched(
    cubins: Iterable[bytes], symbol: bytes, registers: int, block: tuple[int, ...]
) -> set[Compiled]:
    """The kernels that a launch may have run. All that Triton makes of a function share a name."""
    found = {each for cubin in cubins if (each := read_kernel(cubin, symbol))}
    found = {each for each in found if each.block in ((), block)}
    # A launch is given more registers than a very small kernel asks for.
    return {each for each in found if each.registers == registers} or found


def read_kernel(cubin: bytes, symbol: bytes) -> Compiled | None:
    """One of torch's cubins has hundreds of kernels, so only this one is hashed."""
    try:
        sections = _sections(cubin) if cubin.startswith(_ELF_64) else {}
        code, info = sections[b".text." + symbol]
        constants, own, common = (
            sections.get(name, (b"", 0))[0]
            for name in (b".nv.constant2." + symbol, b".nv.info." + symbol, b".nv.info")
        )
        # The top byte of `info` is not part of its symbol's number.
        sizes = {
            k: words[-1] for k, words in _attributes(common) if words[:1] == (info & 0xFFFFFF,)
        }
        attributes = list(_attributes(own))
    except (LookupError, ValueError, struct.error):
        return None
    marks = [kind for key, words in attributes if key == _ANNOTATIONS for kind in words[::2]]
    spills, stack, last = (
        marks.count(_SPILL_OR_REFILL),
        sizes.get(_MIN_STACK_SIZE),
        dict(attributes),
    )
    is_known = spills or stack == 0 or last.get(_CUDA_API_VERSION, ()) >= (_MARKS_SPILLS,)
    return Compiled(
        hashlib.sha256(bytes(code) + bytes(constants)).hexdigest()[:16],
        sizes.get(_REGCOUNT),
        stack,
        spills if is_known else None,
        last.get(_REQNTID, ()),
    )


@functools.lru_cache(maxsize=None)
def _sections(cubin: bytes) -> dict[bytes, tuple[bytes | memoryview, int]]:
    """Each one's contents and its `sh_info`, by name."""
    table, count, of_names = struct.unpack_from("<Q12xHH", cubin, 0x28)
    headers = list(_SECTION.iter_unpack(cubin[table : table + count * _SECTION.size]))
    names, view = headers[of_names][1], memoryview(cubin)
    return {
        cubin[names + name : cubin.index(0, names + name)]: (view[start : start + size], info)
        for name, start, size, info in headers
    }


def _attributes(section: bytes | memoryview) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Those that have a payload, with its 32-bit words."""
    at = 0
    while at < len(section):
        form, key, size = struct.unpack_from("<BBH", section, at)
        at += 4
        if form == _HAS_PAYLOAD:
            yield key, struct.unpack_from(f"<{size // 4}I", section, at)
            at += size
