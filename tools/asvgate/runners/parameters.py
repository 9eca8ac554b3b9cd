"""Gives a parameter the same text in every process, which its `repr` often does not."""

from __future__ import annotations

import itertools
import os
import re
import sys
from collections import Counter

from .protocol import Choice, Place, Skip

_ADDRESS = re.compile(" at 0x[0-9a-fA-F]+")
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|.""", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def stable(axes: list[list[str]], place: Place) -> list[list[str]]:
    """Removes addresses from `repr`s, replaces each side's own folders by names, and sorts sets."""
    folders = {
        os.environ.get("ASV_ENV_DIR", sys.prefix): "ENV",
        sys.prefix: "ENV",
        place.temporary: "TMPDIR",
        place.tree: "TREE",
        place.suite: "SUITE",
    }
    spelt = []
    for axis in axes:
        texts = [_ADDRESS.sub("", text) for text in axis]
        for folder in sorted(folders, key=len, reverse=True):
            texts = [text.replace(folder, "$" + folders[folder]) for text in texts]
        spelt.append(_numbered([_with_sorted_sets(text) for text in texts]))
    return spelt


def position(axes: list[list[str]], choice: Choice) -> int:
    """Finds a case's index, by its values if possible, since lists may differ between commits."""
    cases = [list(params) for params in itertools.product(*axes)]
    if choice.position is None and choice.params in cases:
        return cases.index(choice.params)
    if choice.position is not None and choice.position[1] == len(cases):
        return choice.position[0]
    raise Skip("it does not have these parameters", "UNKNOWN_PARAMETERS")


def _numbered(texts: list[str]) -> list[str]:
    """Numbers equal texts to tell them apart, as asv does."""
    counts, turns = Counter(texts), {text: itertools.count() for text in texts}
    return [f"{text} ({next(turns[text])})" if counts[text] > 1 else text for text in texts]


def _with_sorted_sets(text: str) -> str:
    if "{" not in text:
        return text
    # For each open bracket: its opener, its items so far, and whether a colon made it a dict.
    openers, items, has_colon = [""], [[""]], [False]
    for token in _TOKEN.findall(text):
        if token in _CLOSERS:
            openers.append(token)
            items.append([""])
            has_colon.append(False)
        elif token == _CLOSERS.get(openers[-1]):
            opener, inner, is_dict = openers.pop(), items.pop(), has_colon.pop()
            # A set of numbers is in the same order everywhere, and asv has stored it so.
            is_hashed = not all(re.fullmatch(r" ?-?[\d.]*", each) for each in inner)
            if opener == "{" and is_hashed and not is_dict:
                inner = [", ".join(sorted(each.strip() for each in inner))]
            items[-1][-1] += opener + ",".join(inner) + token
        elif token == "," and openers[-1]:
            items[-1].append("")
        else:
            has_colon[-1] |= token == ":"
            items[-1][-1] += token
    return items[0][0] if len(openers) == 1 else text
