"""Commands for the reader to paste."""

import re
import shlex
from collections.abc import Sequence

from asvgate.model.explanation import Explanation


def command_line(*words: str) -> str:
    return " ".join(map(_quoted, ("asvgate", *words)))


def once_located(explanation: Explanation | None, arguments: Sequence[str]) -> str:
    """Suggest the next command for a known commit: `accept` if the cause is known, or `explain`."""
    if explanation and explanation.cause:
        return command_line("accept", *arguments, "--reason", "why it is worth it")
    return command_line("explain", *arguments)


def _quoted(word: str) -> str:
    """Quote a word for the shell. Double quotes are preferred if it holds single ones."""
    is_plain = not re.search(r'["`!]|\$(?!$)|\\(\\|\$|$)', word)
    return f'"{word}"' if "'" in word and is_plain else shlex.quote(word)
