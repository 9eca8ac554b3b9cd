"""Recognises yardsticks: cases that time another library, and so cannot blame the project."""

from collections.abc import Collection

from asvgate.model.cases import Case


def is_yardstick(case: Case, moved: Collection[str]) -> bool:
    """`moved` names the dependencies whose pinned versions differ between the two commits."""
    return bool(case.peers) and not any(map(case.has_peer, moved))


def why_a_yardstick(case: Case) -> str:
    return f"it times {', '.join(case.peers)}, whose pin did not move"
