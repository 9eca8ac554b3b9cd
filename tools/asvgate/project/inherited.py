"""What asv.conf.json says in `regressions_thresholds` and `regressions_first_commits`."""

import math
import re
from collections.abc import Mapping
from typing import Any

from asvgate.model.errors import UsageError
from asvgate.model.settings import Inherited

_ANY_CHANGE = 1e-9
"""This replaces a threshold of 0, by which asv means that any change counts."""


def inherited_from(config: Mapping[str, Any]) -> Inherited:
    thresholds = _table(config, "regressions_thresholds")
    first_commits = _table(config, "regressions_first_commits")
    if not thresholds and not first_commits:
        return Inherited()
    for pattern, commit in first_commits.items():
        if not isinstance(commit, str | None):
            raise _slip(
                "regressions_first_commits", f"{pattern!r} needs a commit in quotes, or null"
            )
    return Inherited(
        tuple((pattern, _fraction(pattern, value)) for pattern, value in thresholds.items()),
        tuple(first_commits.items()),
        str(next(iter(config.get("branches") or ()), None) or "main"),
    )


def _table(config: Mapping[str, Any], key: str) -> dict[str, Any]:
    table = config.get(key) or {}
    if not isinstance(table, dict):
        raise _slip(key, "it must be a table whose keys are regular expressions")
    for pattern in table:
        try:
            re.compile(pattern)
        except re.error as error:
            raise _slip(key, f"{pattern!r} is not a regular expression: {error}") from None
    return table


def _fraction(pattern: str, value: Any) -> float:
    """Parse a threshold. Like asv, accept a number in quotes too."""
    try:
        threshold = float(value)
    except (TypeError, ValueError):
        threshold = math.nan
    if not 0 <= threshold < math.inf:
        raise _slip("regressions_thresholds", f"{pattern!r} needs a fraction, not {value!r}")
    return max(threshold, _ANY_CHANGE)


def _slip(key: str, cause: str) -> UsageError:
    return UsageError(f'"{key}" in asv.conf.json: {cause}.')
