"""Recognises secrets by context: a URL's login or key, or the value of a name like `token`."""

import re
from collections.abc import Iterator

MASK = "****"

_PASSWORD = re.compile(r"PASSW(OR)?D|PASSPHRASE|(?<!BY)(?<!COM)PASS(?![A-Z])|_PWD$")
_KEY = re.compile(
    r"TOKEN(?!I[SZ])|SECRET|CREDENTIAL|AUTHORI[SZ]ATION|SIGNATURE|WEBHOOK|COOKIE"
    r"|(KEY|AUTH|(?<![A-Z])(PAT|JWT|SIG|CRED|BEARER))S?(?![A-Z])"
)
_SHORTEST_PASSWORD, _SHORTEST_KEY = 6, 8

# A lone user name over HTTP is a token. A password may hold an `@` that nobody escaped.
_LOGIN = re.compile(r"""(?i)(?:https?://|://(?=[^\s/@]*:))(?P<value>[^\s/"]+)@""")
# A password may also hold a `/`. It differs from a port and a path in not starting as a number.
_LOGIN_WITH_SLASH = re.compile(r"""://(?P<value>[\w.%+-]*:(?!\d+[/?#]|[/{$])[^\s"'@]{1,200})@""")
_QUERY = re.compile(
    r"""(?:[?&#]|&amp;)(?P<name>[\w.-]{1,64})=(?=(?P<value>[^\s&#"'<>\\]*[^\s&#"'<>\\)\],.:;]))"""
)
_FIELD = r"(?:passw(?:or)?d|passphrase|(?<=;)pwd|secret|(?:api|access|auth|secret)_?(?:key|token))"
# A quoted value, as in the repr of a dict or a dataclass.
_QUOTED_FIELD = re.compile(
    rf"""(?i){_FIELD}(?:\\*["']: |=)b?(?P<quote>\\*["'])(?P<value>[^\n]{{0,500}}?)(?P=quote)"""
)
# An unquoted value, as in a connection string or a command line. This does not match a keyword
# argument in Python source.
_BARE_FIELD = re.compile(rf"""(?i){_FIELD}=(?P<value>[^\s"'\\,;&()\[\]{{}}]+)(?=[\s"'\\;&]|$)""")
_HEADER = re.compile(
    r"""(?i)authorization[\\"':= b]+(?:bearer|basic|token) (?P<value>[\w.~+/=-]+)"""
)


def is_secret(name: str, value: str) -> bool:
    """Whether the name marks a secret, and the value is too long to be a switch or a count."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()
    if _PASSWORD.search(name):
        return len(value) >= _SHORTEST_PASSWORD
    return len(value) >= _SHORTEST_KEY and bool(_KEY.search(name))


def credentials_in(text: str) -> Iterator[tuple[int, int]]:
    """Where each login, key or password starts and ends."""
    if "://" in text:
        for pattern in (_LOGIN, _LOGIN_WITH_SLASH):
            yield from (found.span("value") for found in pattern.finditer(text))
    if "=" in text or ":" in text:
        keys = (each for each in _QUERY.finditer(text) if is_secret(*each.group("name", "value")))
        yield from (found.span("value") for found in keys)
        for pattern in (_QUOTED_FIELD, _BARE_FIELD, _HEADER):
            yield from (found.span("value") for found in pattern.finditer(text) if found["value"])


def masked_at(text: str, spans: list[tuple[int, int]]) -> str:
    """Replace the spans with masks. Spans that overlap or touch become one mask."""
    parts, done = [], -1
    for start, end in sorted(spans):
        if start > done:
            parts += [text[max(done, 0) : start], MASK]
        done = max(done, end)
    return "".join([*parts, text[max(done, 0) :]])


def without_credentials(text: str) -> str:
    """Mask the credentials in a message that quotes a URL, such as one from git."""
    return masked_at(text, list(credentials_in(text))) if "://" in text else text
