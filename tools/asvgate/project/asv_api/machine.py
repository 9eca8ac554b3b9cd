"""Tells plain asv which machine this is, so that it never prompts."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from asv import util
from asv.machine import Machine, MachineCollection

_is_plain_asv = ContextVar("is_plain_asv", default=True)


@contextlib.contextmanager
def without_registering() -> Iterator[None]:
    """Load asv's plugins without adding this machine to ~/.asv-machine.json.

    asvgate's own commands never read that file. With a second record in it, the user's other asv
    projects may stop and ask for --machine.
    """
    token = _is_plain_asv.set(False)
    try:
        yield
    finally:
        _is_plain_asv.reset(token)


def register(record: dict[str, str]) -> None:
    if not _is_plain_asv.get():
        return
    name = Machine.hardcoded_machine_name = record["machine"]
    with contextlib.suppress(util.UserError):
        if MachineCollection.load(name) == record:
            return
    # A read-only home folder must not stop the commands that need no machine record.
    with contextlib.suppress(OSError):
        MachineCollection.save(name, record)
