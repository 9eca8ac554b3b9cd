"""The sidecar: JSON lines beside a machine's result files, for what asv's format cannot hold.

A sidecar file is written once and named after its content. Two runners therefore never touch the
same file, git has nothing to merge, and joining two folders is a copy.
"""

import dataclasses
import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from asvgate.model.masking import Masker, environment_masker
from asvgate.model.records import Batch, Confirmation, Displaced, Measured, Record
from asvgate.model.results import Problem
from asvgate.project.files import write_atomically
from asvgate.store.documents import parse_document, read_bounded
from asvgate.store.folder import find_files
from asvgate.store.parsing import folder_name

FORMAT = 1
_KINDS = {
    "measured": Measured,
    "batch": Batch,
    "confirmation": Confirmation,
    "displaced": Displaced,
}
"""These words are stored in files, so they must not change when a class is renamed."""
_TEXTS = {"case", "cases", "ranges", "skipped", "failed", "disturbed", "explanation"}
"""The keys that are masked, since they hold case names or the output of a measured process."""
_WORDS = {kind: word for word, kind in _KINDS.items()}


def now() -> int:
    return time.time_ns() // 1_000_000


def write_records(results_dir: Path, records: Sequence[Record]) -> Path:
    """Store records of one machine as one new file."""
    masker = environment_masker()
    lines = [
        {
            "format": FORMAT,
            "kind": _WORDS[type(record)],
            **_masked(dataclasses.asdict(record), masker),
        }
        for record in records
    ]
    text = "".join(json.dumps(line, allow_nan=False) + "\n" for line in lines)
    day = time.strftime("%Y%m%d", time.gmtime(records[0].at / 1000))
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    path = results_dir / records[0].machine / f"sidecar-{day}-{digest}.jsonl"
    write_atomically(path, text)
    return path


def read_records(folder: Path) -> Iterator[Record | Problem]:
    """Every record under a results folder, or under one machine's."""
    masker = environment_masker()
    for path in sidecar_files(folder):
        yield from read_sidecar(path, masker)


def sidecar_files(folder: Path) -> list[Path]:
    found = find_files(folder, ".jsonl")
    return [path for path in found if isinstance(path, Path) and path.name.startswith("sidecar")]


def read_sidecar(path: Path, masker: Masker | None = None) -> Iterator[Record | Problem]:
    """Yield a file's records. A bad line yields a Problem, and the other lines are still read."""
    try:
        lines = read_bounded(path).replace("\r", "\n").split("\n")
    except ValueError as error:
        yield Problem(path, str(error))
        return
    if not any(map(str.strip, lines)):
        yield Problem(path, "it is empty")
    masker = masker or environment_masker()
    for position, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield _record(_masked(parse_document(line), masker))
            except ValueError as error:
                yield Problem(path, f"line {position}: {error}")


def _masked(line: Mapping[str, Any], masker: Masker) -> dict[str, Any]:
    """Mask a record's texts. Reading does so too, as release 0.1.0 stored them unmasked."""
    masked = dict(line)
    for key in _TEXTS.intersection(line):
        value = line[key]
        # Most batches list the same cases, and `names` caches its answer for a whole list.
        if key == "cases" and isinstance(value, dict):
            if (names := masker.names(own := tuple(value))) != own:
                masked[key] = dict(zip(names, value.values(), strict=True))
        else:
            masked[key] = masker.data(value)
    return masked


def _record(line: Mapping[str, Any]) -> Any:
    """Convert a line to a record. Unknown keys are ignored, so a later release may add some."""
    if line.get("format") != FORMAT:
        raise ValueError(f"format {line.get('format')!r:.20} needs another release of asvgate")
    kind = _KINDS.get(str(line.get("kind")))
    if kind is None:
        raise ValueError(f"kind {line.get('kind')!r:.40} is none of {', '.join(_KINDS)}")
    folder_name(line.get("machine"), "machine")
    return msgspec.convert(line, kind, strict=False)
