"""Takes secrets and this machine's paths out of text that will be stored or published."""

import base64
import functools
import html
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from asvgate.model.credentials import MASK, credentials_in, is_secret, masked_at

_FRAGMENT = 12
"""A piece of a secret this long is masked too. pytest shortens a long value to two such pieces."""
_REMEMBERED_NAMES = 1 << 16
_BACKSLASHES = r"\\{1,8}"
"""Matches the backslashes of an escape. Each round of quoting doubles their number."""
_ESCAPES = {
    "\n": f"{_BACKSLASHES}n",
    "\r": f"{_BACKSLASHES}r",
    "\t": f"{_BACKSLASHES}t",
    "\\": _BACKSLASHES,
    " ": r"\+",
    "'": """'"'"'|&#39;""",
}
_INSTALLED = re.compile(r"""(?<![^\s"'(=])[^\s"'(=]+/(?=(?:site|dist)-packages/)""")


class Masker:
    """Knows the secrets among some environment variables, and the folders to keep out of paths."""

    def __init__(self, variables: Iterable[tuple[str, str]], roots: Iterable[Path] = ()) -> None:
        self._variables, self._roots = tuple(variables), tuple(roots)
        secrets = {each for pair in self._variables for each in _secrets_of(*pair)}
        self._secrets = [re.compile(_spellings(each)) for each in sorted(secrets)]
        self._fragments = {
            text[at : at + _FRAGMENT]
            for secret in secrets
            for text in (secret, *_in_base64(secret))
            for at in range(len(text) - _FRAGMENT + 1)
        }
        folders = {each for root in self._roots for each in (root.absolute(), root.resolve())}
        places = [(str(each), "") for each in folders if each.name]
        places += [(str(Path.home()), "~/")] * bool(places and Path.home().name)
        self._places = [
            (re.compile(rf"(?<![\w.~-]){_spellings(folder)}(/|(?![\w-]|\.\w))"), prefix)
            for folder, prefix in sorted(places, key=lambda place: -len(place[0]))
        ]
        # A long history names the same cases millions of times.
        self.name = functools.lru_cache(_REMEMBERED_NAMES)(self._name)
        self._axis = functools.lru_cache(_REMEMBERED_NAMES)(self._distinct)

    def relative_to(self, roots: Iterable[Path]) -> "Masker":
        """Return a masker with more roots. Paths are made relative to the innermost root."""
        return Masker(self._variables, [*self._roots, *roots])

    def knowing(self, variables: Iterable[Sequence[str]]) -> "Masker":
        """Return a masker that also knows the secrets among these names and values."""
        new = {(name, value) for name, value in variables}.difference(self._variables)
        secret = [pair for pair in new if _secrets_of(*pair)]
        return Masker([*self._variables, *secret], self._roots) if secret else self

    def text(self, text: str) -> str:
        """Mask a process's output or error: secrets, pieces of them, and this machine's paths."""
        starts = range(len(text) if self._fragments else 0)
        pieces = [
            (at, at + _FRAGMENT) for at in starts if text[at : at + _FRAGMENT] in self._fragments
        ]
        text = masked_at(text, [*self._spans(text), *pieces])
        for folder, prefix in self._places:
            text = folder.sub(functools.partial(_shortened, prefix), text)
        return _INSTALLED.sub("", text) if "-packages/" in text else text

    def names(self, names: Sequence[str]) -> Sequence[str]:
        """Mask a parameter's values. Values that become equal are numbered, as asv does."""
        return self._axis(tuple(names))

    def pattern(self, pattern: str) -> str:
        """Rewrite a regular expression that holds a secret, so that it matches the masked name."""
        if self.name(pattern) == pattern and MASK not in pattern:
            return pattern
        masked = self.name(pattern).replace(MASK, re.escape(MASK))
        try:
            return re.compile(masked).pattern
        except re.error:  # What looked like a secret was part of the expression's syntax.
            return pattern

    def data(self, value: Any) -> Any:
        """Apply `name` to every string in JSON-like data. Lists under equal keys are joined."""
        if isinstance(value, str):
            return self.name(value)
        if isinstance(value, list | tuple):
            return [self.data(each) for each in value]
        if not isinstance(value, Mapping):
            return value
        table: dict[Any, Any] = {}
        for key, item in zip(map(self.data, value), map(self.data, value.values()), strict=True):
            are_lists = isinstance(table.get(key), list) and isinstance(item, list)
            table[key] = table[key] + item if are_lists else item
        return table

    def entry(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        """Mask an entry of benchmarks.json, except its version, which ties it to stored values."""
        masked = {k: value if k == "version" else self.data(value) for k, value in entry.items()}
        return masked | {"params": [list(self.names(axis)) for axis in entry["params"]]}

    def secrets_in(self, text: str) -> list[str]:
        """Find the variables' secrets in the text, and return them as it spells them."""
        return [found[0] for secret in self._secrets for found in secret.finditer(text)]

    def _name(self, text: str) -> str:
        """Mask whole secrets in a name or in source code.

        Paths and pieces of secrets are kept. A name must not depend on the machine, nor change
        because it happens to resemble a secret.
        """
        return masked_at(text, self._spans(text))

    def _distinct(self, names: tuple[str, ...]) -> tuple[str, ...]:
        masked = {name: self.name(name) for name in names}
        counts, seen = Counter(masked.values()), Counter[str]()
        for name, text in masked.items():
            if counts[text] > 1:
                masked[name] = f"{text} ({seen[text]})"
                seen[text] += 1
        return tuple(map(masked.__getitem__, names))

    def _spans(self, text: str) -> list[tuple[int, int]]:
        values = (found.span() for secret in self._secrets for found in secret.finditer(text))
        return [*values, *credentials_in(text)]


def environment_masker() -> Masker:
    """Return a masker for this process's current environment variables."""
    return _masker_of(tuple(os.environ.items()))


_masker_of = functools.lru_cache(maxsize=1)(Masker)


def _secrets_of(name: str, value: str) -> set[str]:
    """A secret variable's value, or the passwords and keys inside any variable's."""
    value = value.strip()
    inner = {value[start:end] for start, end in credentials_in(value)}
    found = {part for each in inner for part in (each, each.partition(":")[2])}
    found = {each for each in {*found, *map(unquote, found)} if is_secret("password", each)}
    # Two kinds of value stay visible: the path of an existing file, which the user needs to see,
    # and a part of the variable's own name, as in `POSTGRES_PASSWORD=postgres`.
    is_public = (value[:1] == "/" and os.path.lexists(value)) or value.upper() in name.upper()
    if not is_public:
        lines = map(str.strip, value.splitlines())
        found |= {each for each in (value, *lines) if is_secret(name, each)}
    return found


def _spellings(text: str) -> str:
    """A regular expression for the text, also after quoting for Python, JSON, URLs or HTML."""
    return "".join(map(_spellings_of_character, text))


@functools.cache
def _spellings_of_character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    data = character.encode(errors="surrogateescape")
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    codes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in data),
        "".join(f"{_BACKSLASHES}x{byte:02x}" for byte in data),
        "".join(f"{_BACKSLASHES}u{unit}" for unit in units),
        f"{_BACKSLASHES}(?:x|U0+){ord(character):02x}",
    ]
    forms = [f"(?i:{'|'.join(codes)})"]
    forms += [_ESCAPES[character]] if character in _ESCAPES else []
    forms += [re.escape(html.escape(character))] if character in "&<>\"'" else []
    forms += [] if character == "\\" else [f"(?:{_BACKSLASHES})?{re.escape(character)}"]
    return f"(?:{'|'.join(forms)})"


def _in_base64(secret: str) -> list[str]:
    """Encode the secret as in an HTTP header, at the three offsets that a user name can cause."""
    data = secret.encode(errors="surrogateescape")
    wholes = (data[skip:][: (len(data) - skip) // 3 * 3] for skip in range(3))
    return [base64.b64encode(each).decode() for each in wholes]


def _shortened(prefix: str, found: re.Match[str]) -> str:
    return prefix if found[1] else prefix.rstrip("/") or "."
