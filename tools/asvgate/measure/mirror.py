"""Copies of the files that are too bulky to copy into every tree, kept from run to run.

Trees link to these, so a benchmark that writes into one spares the original. They are not under
`env_dir`, which CI uploads to a cache that other people's jobs can read.
"""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from asvgate.model.numbers import quantity
from asvgate.model.progress import say

_FICLONE = 0x40049409
"""Linux's request for a copy that shares its blocks with the original until either is written."""
_NOTABLE_BYTES = 1 << 30


class Mirror:
    """Holds each copy under its original's absolute path."""

    def __init__(self, scratch: Path) -> None:
        cache = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
        self.root, self._scratch = Path(cache, "asvgate", "data").resolve(), scratch
        self._has_room: dict[Path, bool] = {}
        _prune(self.root, Path("/"))

    def copy_of(self, path: Path, checkout: Path, is_wanted: Callable[[Path], bool]) -> Path | None:
        """Brings the copy of a file or folder up to date. None if the disk has no room for it."""
        if path not in self._has_room:
            self._make_root()
            stale = [each for each in _within(path, is_wanted) if not self._is_current(each)]
            self._has_room[path] = self._fits(stale, path.relative_to(checkout))
            for each in stale if self._has_room[path] else ():
                with contextlib.suppress(PermissionError, FileNotFoundError):
                    self._renew(each, path, checkout, is_wanted)
        return self._place(path) if self._has_room[path] else None

    def _make_root(self) -> None:
        with contextlib.suppress(OSError):
            self.root.mkdir(0o700, parents=True, exist_ok=True)
        if not os.access(self.root, os.W_OK):
            self.root = self._scratch / "data"
            self.root.mkdir(exist_ok=True)

    def _place(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def _is_current(self, path: Path) -> bool:
        """An edit of the original or of the copy, or an interrupted copying, parts their dates."""
        try:
            original, copy = path.lstat(), self._place(path).lstat()
        except OSError:
            return False
        is_alike = (original.st_size, original.st_mtime_ns) == (copy.st_size, copy.st_mtime_ns)
        return is_alike and not path.is_symlink()

    def _fits(self, files: list[Path], name: Path) -> bool:
        size = sum(each.lstat().st_size for each in files if os.path.lexists(each))
        amount = quantity(size, "bytes")
        if size > shutil.disk_usage(self.root).free / 2:
            say(
                f"The benchmarks will not find {name}: a copy of its {amount} would take over half "
                f"of the room in {self.root}. If they need it, set XDG_CACHE_HOME to a larger disk."
            )
            return False
        if size > _NOTABLE_BYTES:
            say(f"Copying {name} ({amount}) to {self.root}, for this run and later ones.")
        return True

    def _renew(
        self, path: Path, top: Path, checkout: Path, is_wanted: Callable[[Path], bool]
    ) -> None:
        copy = self._place(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() and not path.is_symlink():
            copy.mkdir(exist_ok=True)
            return
        copy.unlink(missing_ok=True)
        if path.is_file() and not path.is_symlink():
            _clone(path, copy)
            return
        target = Path(os.path.realpath(path))
        if path.is_symlink() and target.is_relative_to(checkout):
            if not target.is_relative_to(top):
                self.copy_of(target, checkout, is_wanted)
            target = self._place(target)
        if not os.path.lexists(copy):
            copy.symlink_to(target)


def _within(path: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    if is_wanted(path):
        yield path
        with contextlib.suppress(OSError):
            for each in () if path.is_symlink() or not path.is_dir() else path.iterdir():
                yield from _within(each, is_wanted)


def _clone(source: Path, target: Path) -> None:
    import fcntl  # Windows lacks it, and must get as far as being refused.

    with source.open("rb") as original, target.open("wb") as copy:
        try:
            fcntl.ioctl(copy, _FICLONE, original.fileno())
        except OSError:
            shutil.copyfile(source, target)
    shutil.copystat(source, target)


def _prune(copies: Path, originals: Path) -> None:
    """Removes what benchmarks have added, and the copies of what has gone."""
    with contextlib.suppress(OSError):
        for copy in list(copies.iterdir()):
            original = originals / copy.name
            if copy.is_symlink() or not copy.is_dir():
                if not os.path.isfile(original):  # noqa: PTH113
                    copy.unlink()
            elif os.path.isdir(original) and not original.is_symlink():  # noqa: PTH112
                _prune(copy, original)
            else:
                shutil.rmtree(copy, ignore_errors=True)
