"""The cache of footprints. Losing it costs only the time to record them again."""

import contextlib
import gzip
import hashlib
import zlib
from pathlib import Path

import msgspec

from asvgate.model.footprints import Footprints
from asvgate.project.files import write_atomically

_MOST_FILES = 16


def digest_of(value: object) -> str:
    plain = msgspec.to_builtins(value, order="deterministic")
    return hashlib.sha256(ascii(plain).encode()).hexdigest()[:24]


def read_footprints(path: Path) -> Footprints:
    """Read the cache. A damaged file, which gzip's checksum detects, counts as empty."""
    try:
        return msgspec.msgpack.decode(gzip.decompress(path.read_bytes()), type=Footprints)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError):
        return Footprints()


def write_footprints(path: Path, footprints: Footprints) -> None:
    """Write the cache without its unused entries, and delete all but the newest cache files."""
    cases = footprints.cases
    inventories = {
        each.inventory: footprints.inventories[each.inventory] for each in cases.values()
    }
    digests = {digest for each in inventories.values() for digest in each.files.values()}
    kept = Footprints(
        cases,
        {each.imports: footprints.imports[each.imports] for each in cases.values()},
        inventories,
        {digest: each for digest, each in footprints.outlines.items() if digest in digests},
        footprints.hopeless,
    )
    with contextlib.suppress(OSError, UnicodeError):
        write_atomically(path, gzip.compress(msgspec.msgpack.encode(kept), compresslevel=1))
        for old in sorted(path.parent.iterdir(), key=lambda p: -p.stat().st_mtime)[_MOST_FILES:]:
            old.unlink()
