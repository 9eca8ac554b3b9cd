"""What a benchmark's unit says: which way is better, and whether it is a cost."""

import re

_TIME = r"(?:(?:[mµμun]|milli|micro|nano)?s(?:ec(?:ond)?)?|min(?:ute)?|h(?:r|our)?|day|cycle)s?"
_SPELLINGS = (
    rf"(?:/|\bper\b) *\(?{_TIME}\b",
    rf"\b{_TIME} *(?:⁻¹|(?:\^|\*\*)?\(?-1\b)",
    r"\b[kmgt]?(?:hz|hertz)\b",
    r"\b(?:[kmgt]?i?(?:b|bit|byte)ps|[fiqrt]ps|rpm|mips|[kmgt]?iops|throughput|bandwidth)\b",
    # FLOPs and ops count operations; FLOPS and TOPS are operations a second.
    r"\b(?!.*(?-i:FLOPs))(?:[kmgtpe]|mega|giga|tera|peta)?flops\b",
    r"\b(?-i:[KMGTP]?OPS)\b",
)
_RATE = re.compile("|".join(_SPELLINGS), re.IGNORECASE)
_STATED = re.compile(r"\(?\b(higher|lower) is better\b\)?", re.IGNORECASE)
UNDIRECTED = "(direction unknown)"
"""Ends the unit of a value that may be better either way, such as a ratio of two times."""
_COST = re.compile(rf"(?:{_TIME}|[kmgt]?i?b|bytes?)\b", re.IGNORECASE)


def is_rate(unit: str) -> bool:
    """Say whether higher is better: the unit is an amount per time, or says so itself."""
    if stated := _STATED.search(unit):
        return stated[1].lower() == "higher"
    return bool(_RATE.search(re.sub(r"_|(?<=[a-z])-(?=[a-z])", " ", unit)))


def with_direction(unit: str, higher_is_better: bool) -> str:
    """Append "(higher is better)" or "(lower is better)" if the unit's name implies otherwise.

    The direction is then stored along with the unit.
    """
    if is_rate(unit) == higher_is_better:
        return unit
    name = _STATED.sub("", unit).strip()
    return f"{name} ({'higher' if higher_is_better else 'lower'} is better)".lstrip()


def without_direction(unit: str) -> str:
    """Append "(direction unknown)", unless the unit says in so many words which way is better."""
    return unit if _STATED.search(unit) else f"{unit} {UNDIRECTED}"


def is_cost(unit: str) -> bool:
    """Say whether the unit is a time, an amount of memory or a rate, rather than, say, a count."""
    return is_rate(unit) or bool(_COST.match(unit))
