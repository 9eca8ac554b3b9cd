"""Strict JSON for programs: NaN and the infinities are written as null."""

import json
import math
from collections.abc import Mapping
from typing import Any

from asvgate.model.credentials import without_credentials
from asvgate.output.report import Report

SCHEMA = 1


def render(report: Report) -> str:
    document = {
        "schema": SCHEMA,
        "command": report.verb,
        "status": int(report.status),
        "summary": report.headline,
        "notices": report.notices,
        **report.data,
        **({"seconds": report.seconds} if report.seconds else {}),
    }
    return json.dumps(_finite(document), indent=2, allow_nan=False) + "\n"


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, str):
        return without_credentials(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
