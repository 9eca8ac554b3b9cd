"""Reads asvgate.toml, and adds to it without disturbing what the user wrote."""

import dataclasses
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from asvgate.model.errors import UsageError
from asvgate.model.masking import environment_masker
from asvgate.model.settings import Acceptance, Budget, Settings
from asvgate.project.files import read_text, write_atomically
from asvgate.project.inherited import inherited_from
from asvgate.project.tables import from_toml
from asvgate.project.toml_editing import Table, edit_tables

FILE_NAME = "asvgate.toml"
MAX_BYTES = 4 << 20

Entry = TypeVar("Entry", Acceptance, Budget)


def parse_settings(text: str, source: str, config: Mapping[str, Any] | None = None) -> Settings:
    """Parse asvgate.toml. asv's regression settings in `config` apply where it sets nothing."""
    try:
        settings = from_toml(Settings, text)
    except ValueError as error:
        raise UsageError(f"{source}: {error}") from None
    inherited = inherited_from(config or {})
    if inherited.thresholds and "threshold" in tomllib.loads(text):
        inherited = dataclasses.replace(inherited, thresholds=())
    return _with_masked_names(dataclasses.replace(settings, inherited=inherited))


def _with_masked_names(settings: Settings) -> Settings:
    """Mask the secrets in the entries' case names, so that they match the cases' masked names."""
    masker, replace = environment_masker(), dataclasses.replace
    return replace(
        settings,
        accept=tuple(replace(each, case=masker.name(each.case)) for each in settings.accept),
        budget=tuple(replace(each, case=masker.name(each.case)) for each in settings.budget),
        rule=tuple(replace(each, bench=masker.pattern(each.bench)) for each in settings.rule),
        break_=tuple(replace(each, bench=masker.pattern(each.bench)) for each in settings.break_),
    )


def load_settings(path: Path, config: Mapping[str, Any] | None = None) -> Settings:
    """The file is optional: without it everything has its default."""
    return parse_settings(_read(path), str(path), config)


def add_entries(
    path: Path, key: str, entries: Sequence[Entry], replaces: Callable[[Entry, Entry], bool]
) -> None:
    """Write `[[key]]` tables. Each replaces its case's old ones for which `replaces(new, old)`."""
    text = _read(path)
    existing: Sequence[Entry] = getattr(parse_settings(text, str(path)), key)
    changes: dict[int, Table | None] = {}
    added = []
    for entry in entries:
        table = {k: v for k, v in dataclasses.asdict(entry).items() if v is not None}
        same_case = [at for at, old in enumerate(existing) if old.case == entry.case]
        replaced = [at for at in same_case if replaces(entry, existing[at])]
        changes |= dict.fromkeys(replaced)
        # A case's last acceptance wins, so a new one is written in place only if no other follows
        # it.
        if replaced and (isinstance(entry, Budget) or replaced[-1] == same_case[-1]):
            changes[replaced[-1]] = table
        else:
            added.append(table)
    text = edit_tables(text, key, changes, added)
    parse_settings(text, str(path))
    crlf = path.exists() and b"\r" in path.read_bytes()
    write_atomically(path, text.replace("\n", "\r\n") if crlf else text)


def _read(path: Path) -> str:
    try:
        return read_text(path, MAX_BYTES)
    except FileNotFoundError:
        return ""
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from None
