"""Masks a measured process's replies and output, so that no caller of `Process` sees a secret."""

import re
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
        self.masker = masker
        self._folders: set[Path] = set()
        self._names: dict[str, str] = {}
        self._params: dict[tuple[str, int, str], str] = {}
        """Each parameter's real value, by masked benchmark name, position and masked value."""

    def shorten(self, folder: Path) -> None:
        """Make paths relative to this folder too."""
        if folder not in self._folders:
            self._folders.add(folder)
            self.masker = self.masker.relative_to([folder])

    def reply(self, reply: Any) -> Any:
        if isinstance(reply, messages.Failed):
            return reply._replace(reason=self.masker.text(reply.reason))
        if isinstance(reply, Contents):
            names = self.masker.names([each.entry["name"] for each in reply.benchmarks])
            found = list(map(self._found, reply.benchmarks, names))
            return Contents(found, list(map(self.masker.name, reply.left_out)))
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

    def _found(self, found: Found, name: str) -> Found:
        self._names[name] = found.entry["name"]
        entry = self.masker.entry(found.entry) | {"name": name}
        for at, axes in enumerate(zip(entry["params"], found.entry["params"], strict=True)):
            self._params |= {(name, at, new): old for new, old in zip(*axes, strict=True)}
        return found._replace(entry=entry)

    def _value(self, value: Any) -> Any:
        """Mask a sample that is not a number, since the failure's message will quote it."""
        if value is None or isinstance(value, int | float):
            return value
        return self.masker.text(value if isinstance(value, str) else repr(value))
