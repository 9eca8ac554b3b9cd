"""Joins results folders without losing a value."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from asvgate.model.errors import CannotMeasure
from asvgate.model.results import Problem, ResultFile
from asvgate.project.files import write_atomically
from asvgate.store.catalogue import FILE_NAME, Catalogue, read_catalogue, write_catalogue
from asvgate.store.documents import read_bounded, read_document
from asvgate.store.folder import read_folder
from asvgate.store.sidecar import read_sidecar, sidecar_files, write_records
from asvgate.store.writing import join_result, write_machine


@dataclass
class Merge:
    files: int = 0
    displaced: int = 0
    """How many values were replaced by newer ones, and moved to the sidecar."""
    problems: list[Problem] = field(default_factory=list)


def merge_result(target: Path, result: ResultFile) -> int:
    """Returns how many values were displaced."""
    return join_result(target, result, lambda reading: reading.rank)[1]


def merge_folder(source: Path, target: Path, merge: Merge) -> None:
    """`source` is only read. What cannot be read is added to `merge.problems`."""
    _merge_machines(source, target)
    _merge_catalogues(source, target, merge)
    for path in sidecar_files(source):
        _copy_sidecar(path, target, merge)
    for item in read_folder(source):
        if isinstance(item, Problem):
            merge.problems.append(item)
        else:
            merge.displaced += merge_result(target, item)
            merge.files += 1


def _copy_sidecar(path: Path, target: Path, merge: Merge) -> None:
    items = list(read_sidecar(path))
    problems = [item for item in items if isinstance(item, Problem)]
    records = [item for item in items if not isinstance(item, Problem)]
    merge.problems += problems
    if records and problems:
        write_records(target, records)
    elif records:
        # Copy the file unchanged, to keep any keys that a later release wrote.
        write_atomically(target / records[0].machine / path.name, read_bounded(path))


def _merge_machines(source: Path, target: Path) -> None:
    """Check all machines before writing any, so that a refused merge changes nothing."""
    results = (item for item in read_folder(source) if not isinstance(item, Problem))
    new: dict[str, dict[str, str]] = {}
    for name, folder in sorted({(r.machine, r.path.parent) for r in results if r.path}):
        incoming = _machine_record(folder) or {}
        present = _machine_record(target / name) or new.setdefault(name, incoming)
        if len({record["gpu"] for record in (present, incoming) if record.get("gpu")}) > 1:
            raise CannotMeasure(
                f"{folder} is from {incoming['gpu']}, but {target / name} holds "
                f"results from {present['gpu']}. Two models cannot share a machine's name."
            )
    for name, record in new.items():
        write_machine(target, record | {"machine": name})


def _machine_record(folder: Path) -> dict[str, str] | None:
    try:
        return read_document(folder / "machine.json")
    except ValueError:
        return None


def _merge_catalogues(source: Path, target: Path, merge: Merge) -> None:
    """Join the two benchmarks.json. If entries differ, the folder that measured last wins."""
    catalogues: list[Catalogue] = []
    for folder in (target, source):
        try:
            catalogues.append(read_catalogue(folder) or {})
        except ValueError as error:
            merge.problems.append(Problem(folder / FILE_NAME, str(error)))
            return
    old, new = catalogues
    joined = {**old, **new}
    if disputed := [name for name in old if joined[name] != old[name]]:
        ours, theirs = (dict(sorted(_start_times(folder))) for folder in (target, source))
        joined |= {name: old[name] for name in disputed if ours.get(name, 0) > theirs.get(name, 0)}
    if joined != old:
        write_catalogue(target, joined)


def _start_times(folder: Path) -> Iterator[tuple[str, float]]:
    for item in read_folder(folder):
        if not isinstance(item, Problem):
            yield from {(each.benchmark, each.started_at or 0) for each in item.readings.values()}
