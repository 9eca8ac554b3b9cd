"""Whether two copies of a benchmark measure the same thing."""

import hashlib
import io
import keyword
import tokenize

from asvgate.model.cases import Case

_LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT)


def measure_alike(first: Case, second: Case) -> bool:
    """Say whether two cases have the same version, or set none and differ only in identifiers.

    asv's default version is a hash of the source, so it changes even when a benchmark only follows
    a renamed API.
    """
    if first.version == second.version:
        return True
    shapes = [_shape(case) for case in (first, second)]
    return shapes[0] is not None and shapes[0] == shapes[1]


def may_stand_in(first: Case, second: Case) -> bool:
    """Say whether one copy may run in place of the other: no explicit `version` differs."""
    hashed = (is_source_hash(c.version, str(c.benchmark.get("code", ""))) for c in (first, second))
    return first.version == second.version or all(hashed)


def is_source_hash(version: str | None, source: str) -> bool:
    """Whether this is the version that asv gives a benchmark that sets none."""
    return version == hashlib.sha256(source.encode(errors="replace")).hexdigest()


def _shape(case: Case) -> list[str] | None:
    """The source's keywords, operators and literals; None if the version is explicit."""
    source = str(case.benchmark.get("code", ""))
    if not is_source_hash(case.version, source):
        return None
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
    except (tokenize.TokenError, SyntaxError):
        return None
    return [
        "" if token.type == tokenize.NAME and not keyword.iskeyword(token.string) else token.string
        for token in tokens
        if token.type not in _LAYOUT
    ]
