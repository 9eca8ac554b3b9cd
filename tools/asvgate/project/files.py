"""Reads text files in the encodings that editors use, and writes files atomically."""

import os
import uuid
from pathlib import Path

import webencodings


def decode(data: bytes) -> str:
    """Decode UTF-8, or UTF-16 with its byte order mark, to text with plain newlines."""
    return str(webencodings.decode(data, "utf-8", errors="strict")[0]).replace("\r\n", "\n")


def read_text(path: Path, limit: int) -> str:
    """Read at most `limit` bytes of text; raises ValueError for more, or for another encoding."""
    size = path.stat().st_size
    if size > limit:
        raise ValueError(f"it holds {size:,} bytes, and the limit is {limit:,}")
    try:
        return decode(path.read_bytes())
    except UnicodeDecodeError as error:
        raise ValueError(
            f"byte {error.start} is not {error.encoding.upper()}; save it as UTF-8"
        ) from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path`, so that a reader finds the old content or the new and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path = path.resolve()
    # asv reads every *.json in a results folder, so the draft needs another suffix.
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
