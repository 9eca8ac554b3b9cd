"""asvgate.toml: what it may say, and how it is read and added to."""

from asvgate.settings.file import FILE_NAME, load_settings, parse_settings
from asvgate.settings.model import Acceptance, Break, Budget, Criterion, Rule, Settings

__all__ = [
    "FILE_NAME",
    "Acceptance",
    "Break",
    "Budget",
    "Criterion",
    "Rule",
    "Settings",
    "load_settings",
    "parse_settings",
]
