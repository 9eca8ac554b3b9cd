"""Masks a measured process's replies and output, so that no caller of `Process` sees a secret."""

import fcntl
import os
import re
import tempfile
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asvgate.model.cases import Case, case_name
from asvgate.model.masking import Masker
from asvgate.runners import messages
from asvgate.runners.protocol import Contents, Found

OUTPUT_CHARACTERS = 4_000
OUTPUT_BYTES_READ = 1 << 16
"""Far more is read than is kept, so that a secret is masked whole before the text is cut."""


class Redactor:
    """Masks names in replies, and restores them in requests, as the suite needs the real ones."""

    def __init__(self, masker: Masker) -> None:
        self._masker = self._initial = masker
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
        self.variables_file, self._bytes_read = file.fileno(), 0
        """Where all measured processes note the environment variables that they set."""
        self._lock = threading.Lock()
        self._folders: set[Path] = set()
        self._names: dict[str, str] = {}
        self._params: dict[tuple[str, int, str], str] = {}
        """Each parameter's real value, by masked benchmark name, position and masked value."""

    @property
    def masker(self) -> Masker:
        """It knows every variable that a measured process has set so far."""
        with self._lock:
            file, start = self.variables_file, self._bytes_read
            *lines, _ = os.pread(file, os.fstat(file).st_size - start, start).split(b"\n")
            self._masker = self._masker.knowing(map(messages.decode, lines))
            self._bytes_read += sum(len(line) + 1 for line in lines)
            return self._masker

    def shorten(self, folder: Path) -> None:
        """Make paths relative to this folder too."""
        with self._lock:
            if folder not in self._folders:
                self._folders.add(folder)
                self._masker = self._masker.relative_to([folder])

    def reply(self, reply: Any) -> Any:
        if isinstance(reply, messages.Failed):
            return reply._replace(reason=self.masker.text(reply.reason))
        if isinstance(reply, messages.Listed):
            # Not `self.masker`: a name must not depend on which cases have run before.
            return self._contents(reply.contents, self._initial.knowing(reply.variables))
        if isinstance(reply, messages.Sampled):
            reply.sample.values[:] = map(self._value, reply.sample.values)
        return reply

    def request(self, request: Any) -> Any:
        if isinstance(request, messages.Probe):
            return request._replace(request=self.request(request.request))
        if isinstance(request, messages.Share):
            return request._replace(name=self._names.get(request.name, request.name))
        if isinstance(request, messages.Open):
            name, params = self._originals(request.choice.name, request.choice.params)
            return request._replace(choice=request.choice._replace(name=name, params=params))
        return request

    def output(self, tail: bytes) -> str:
        """The end of a log, given its last `OUTPUT_BYTES_READ`."""
        text = self.masker.text(tail.decode(errors="replace"))
        if len(tail) == OUTPUT_BYTES_READ:
            text = re.sub(r"^\S{0,1000}", "", text)  # It may be the end of a secret.
        return text[-OUTPUT_CHARACTERS:].strip()

    def original_name(self, case: Case) -> str:
        """Return the case's unmasked name, as asv knows it. Never store or show it."""
        return case_name(*self._originals(case.benchmark["name"], case.params))

    def _originals(self, name: str, params: Sequence[str]) -> tuple[str, list[str]]:
        values = [self._params.get((name, at, each), each) for at, each in enumerate(params)]
        return self._names.get(name, name), values

    def _contents(self, contents: Contents, masker: Masker) -> Contents:
        names = masker.names([each.entry["name"] for each in contents.benchmarks])
        named = zip(contents.benchmarks, names, strict=True)
        found = [self._found(each, name, masker) for each, name in named]
        return Contents(found, list(map(masker.name, contents.left_out)))

    def _found(self, found: Found, name: str, masker: Masker) -> Found:
        self._names[name] = found.entry["name"]
        entry = masker.entry(found.entry) | {"name": name}
        for at, axes in enumerate(zip(entry["params"], found.entry["params"], strict=True)):
            self._params |= {(name, at, new): old for new, old in zip(*axes, strict=True)}
        return found._replace(entry=entry)

    def _value(self, value: Any) -> Any:
        """Mask a sample that is not a number, since the failure's message will quote it."""
        if value is None or isinstance(value, int | float):
            return value
        return self.masker.text(value if isinstance(value, str) else repr(value))
