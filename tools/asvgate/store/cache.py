"""Caches the outcome of reading a file, keyed by its content. It can be deleted at any time.

A key is a digest of the content and of the code that reads it, so an entry cannot go stale. A cache
that is damaged, busy or read-only costs time and nothing else.
"""

import contextlib
import functools
import hashlib
import sqlite3
import stat
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from asvgate.model.masking import Masker, environment_masker
from asvgate.store.documents import MAX_BYTES

Reader = Callable[[Path], bytes]


@contextlib.contextmanager
def cached(read: Reader, cache_dir: Path | None, folder: Path) -> Iterator[Reader]:
    """Yield a caching `read` for one pass over `folder`. Entries that it skips are deleted."""
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:12]
    database = _open(cache_dir / f"{read.__name__.strip('_')}-{name}.sqlite") if cache_dir else None
    if database is None:
        yield read
        return
    used: set[bytes] = set()
    masker = environment_masker()

    def remembering(path: Path) -> bytes:
        if (key := _key(path, masker)) is None:
            return read(path)
        used.add(key)
        for check, value in _ask(database, "SELECT crc, value FROM entries WHERE key = ?", key):
            if isinstance(value, bytes) and check == zlib.crc32(key + value):
                return value
        value = read(path)
        if key == _key(path, masker):  # Cache it only if the file did not change meanwhile.
            row = key, zlib.crc32(key + value), value
            _ask(database, "REPLACE INTO entries VALUES (?, ?, ?)", *row)
        return value

    with contextlib.closing(database):
        yield remembering
        for (key,) in _ask(database, "SELECT key FROM entries"):
            if key not in used:
                _ask(database, "DELETE FROM entries WHERE key = ?", key)
        _ask(database, "COMMIT")


def _open(path: Path) -> sqlite3.Connection | None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n")
        database = sqlite3.connect(path, timeout=0)
    except (OSError, sqlite3.Error):
        return None
    _ask(database, "PRAGMA synchronous = OFF")
    _ask(database, "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, crc, value)")
    try:
        database.execute("SELECT count(*) FROM entries")
    except sqlite3.DatabaseError as error:
        database.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            with contextlib.suppress(OSError):
                path.unlink()
        return None
    return database


def _ask(database: sqlite3.Connection, statement: str, *values: object) -> list[Any]:
    try:
        return database.execute(statement, values).fetchall()
    except sqlite3.Error:
        return []


def _key(path: Path, masker: Masker) -> bytes | None:
    """Hash all that reading depends on: our code, the folder's name, the secrets, the content."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            return None
        content = path.read_bytes()
    except OSError:
        return None
    secrets = masker.secrets_in(content.decode(errors="replace"))
    return hashlib.sha256(_code() + ascii([path.parts[-2:-1], secrets]).encode() + content).digest()


@functools.cache
def _code() -> bytes:
    package = Path(__file__).parents[1]
    sources = [
        *package.glob("store/*.py"),
        *package.glob("model/*.py"),
        package / "project/files.py",
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).digest()
