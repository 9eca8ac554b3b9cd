"""One measurement at a time on a machine. Two would slow each other and mix up their builds."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from asvgate.measure.machine.identity import Hardware, require_model
from asvgate.model.errors import CannotMeasure
from asvgate.project.git import without_git_variables
from asvgate.project.locking import acquire

PATH_VARIABLE = "ASVGATE_LOCK"
_HOLDER_VARIABLE = "ASVGATE_LOCK_HOLDER"
# Not under TMPDIR, which CI runners and batch systems set for each job.
_DEFAULT_PATH = "/tmp/asvgate.lock"


@contextmanager
def measuring(pinned: str | None) -> Iterator[Hardware]:
    """Check the hardware, then wait for the machine. Processes started inside share the lock."""
    hardware = Hardware.detect()
    require_model(hardware, pinned)
    if _already_held():
        yield hardware
        return
    with _locked(os.environ.get(PATH_VARIABLE) or _DEFAULT_PATH), without_git_variables():
        os.environ[_HOLDER_VARIABLE] = str(os.getpid())
        try:
            yield hardware
        finally:
            del os.environ[_HOLDER_VARIABLE]


@contextmanager
def _locked(path: str) -> Iterator[None]:
    """Hold the lock. The file is never deleted and may be another user's; read access is enough."""
    try:
        with suppress(FileExistsError):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).touch(exist_ok=False)
            Path(path).chmod(0o666)
        # NFS wants a file that is open for writing.
        access = os.O_RDWR if os.access(path, os.W_OK, effective_ids=True) else os.O_RDONLY
        file = os.open(path, access | os.O_NONBLOCK)
    except OSError as error:
        raise CannotMeasure(
            f"Cannot open the lock {path}: {error.strerror}. Make it readable to all who measure "
            f"on this machine, or name another file in {PATH_VARIABLE}."
        ) from None
    try:
        acquire(file, f"Waiting for another run on this machine to finish (it holds {path}).")
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)  # A forked child may still have it open.
        os.close(file)


def _already_held() -> bool:
    holder = os.environ.get(_HOLDER_VARIABLE)
    this = psutil.Process()
    return holder is not None and any(str(each.pid) == holder for each in (this, *this.parents()))
