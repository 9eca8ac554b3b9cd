"""Joins what shards made: their comparisons into one verdict, or their results folders."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from asvgate.actions.request import Location, load_project
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.numbers import count
from asvgate.model.verdicts import Comparison
from asvgate.output.reports.shards import ShardRecord
from asvgate.output.results import CompareResult, Result
from asvgate.project.files import read_text
from asvgate.store.merging import Merge, merge_folder

_MAX_BYTES = 256 << 20
_MOST_NAMED = 10


@dataclass(frozen=True)
class _ShardFile:
    shard: ShardRecord | None = None
    error: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)


def merge(
    *sources: Location, output: Location | None = None, config: Location | None = None
) -> Result:
    """Join the JSON files of `compare --shard` into one verdict, which is a `CompareResult`.

    Given results folders, join those into `output`, or the project's, without losing a value.
    """
    paths = list(map(Path, sources))
    if not are_reports(paths):
        return _merge_folders(paths, Path(output or load_project(config).results_dir).resolve())
    if output or any(path.is_dir() for path in paths):
        raise UsageError("Give either the shards' JSON files, or results folders and --output.")
    return _merge_reports(paths)


def are_reports(paths: Sequence[Path]) -> bool:
    return any(path.is_file() or (path.suffix == ".json" and not path.exists()) for path in paths)


def _merge_reports(paths: Sequence[Path]) -> CompareResult:
    """Join the shards' verdicts unchanged. Each shard used only its part of the error bound."""
    files = {path: _read(path) for path in dict.fromkeys(paths)}
    records = {path: file.shard for path, file in files.items() if file.shard}
    causes = [f"{path} has no verdict: {f.error}" for path, f in files.items() if not f.shard]
    if not records:
        raise CannotMeasure("\n".join(["No shard has a verdict.", *causes]))
    _require_one_comparison(records)
    first, *_ = ordered = sorted(records.values(), key=lambda each: each.shard.number)
    present = {each.shard.number for each in ordered}
    missing = [str(n) for n in range(1, first.shard.count + 1) if n not in present]
    if missing:
        named = ", ".join(missing[:_MOST_NAMED]) + ", ..." * bool(missing[_MOST_NAMED:])
        causes.insert(0, f"{count(len(missing), 'shard')} of {first.shard.count} missing: {named}.")
    joined = _joined([each.comparison for each in ordered], len(missing), causes)
    seconds: dict[str, float] = {}
    for name, spent in (each for file in files.values() for each in file.seconds.items()):
        seconds[name] = seconds.get(name, 0) + spent
    return CompareResult.of(first.how.report(joined).timed(seconds))


def _read(path: Path) -> _ShardFile:
    """Read a shard's JSON. A missing or empty file, as a dead job leaves, gives no verdict."""
    try:
        if not (text := read_text(path, _MAX_BYTES) if path.exists() else "").strip():
            return _ShardFile(error="it is missing or empty.")
        found = msgspec.json.decode(text, type=_ShardFile)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        return _ShardFile(error=f"it cannot be read ({error}).")
    if found.shard is None and found.error is None:
        raise UsageError(f"{path} is not the --json of `asvgate compare --shard I/N`.")
    return replace(found, error=(found.error or "").partition("\n")[0])


def _require_one_comparison(records: dict[Path, ShardRecord]) -> None:
    def terms(record: ShardRecord) -> dict[str, object]:
        each = record.comparison
        return {
            "commits": (each.base, None if record.how.worktree else each.head),
            "number of shards": record.shard.count,
            "options": (record.how, each.quick, each.dry_run, each.is_selective),
        }

    (first_path, first), *others = records.items()
    for path, record in others:
        for name in (name for name, value in terms(record).items() if value != terms(first)[name]):
            raise UsageError(f"{first_path} and {path} differ in their {name}.")
    numbers = Counter(record.shard.number for record in records.values())
    for number in (number for number in numbers if numbers[number] > 1):
        raise UsageError(f"Shard {number} is given {numbers[number]} times.")


def _joined(parts: Sequence[Comparison], missing: int, causes: Sequence[str]) -> Comparison:
    results = tuple(result for each in parts for result in each.results)
    unreached = () if missing else parts[0].unreached
    stopped = next((each.stopped for each in parts if each.stopped), "")
    notices = [*causes, *(notice for each in parts for notice in each.notices)]
    # If the machines list different cases, one may be assigned to a shard that lacks it, and never
    # be measured.
    listed = sorted({each.listed for each in parts if not each.stopped})
    if len(listed) > 1:
        missing += 1
        numbers = " or ".join(dict.fromkeys(f"{number:,}" for number, _ in listed))
        notices.insert(0, f"The shards disagree on which cases there are ({numbers} in all).")
    return replace(
        parts[0],
        results=results,
        notices=tuple(dict.fromkeys(notices)),
        unchanged=all(each.unchanged for each in parts) and not missing,
        stopped=stopped,
        unreached=tuple(name for name in unreached if all(name in p.unreached for p in parts)),
        is_shard=False,
        missing_shards=missing,
    )


def _merge_folders(sources: Sequence[Path], target: Path) -> Result:
    for source in sources:
        if not source.is_dir():
            raise UsageError(f"{source} is not a folder.")
        if source.resolve() in target.parents:
            raise UsageError(f"Cannot merge {source} into {target}, which lies inside it.")
    merged = Merge()
    for source in sources:
        if source.resolve() != target:
            merge_folder(source, target, merged)
    lines = [f"Merged {count(merged.files, 'result file')} into {target}."]
    if merged.displaced:
        values = count(merged.displaced, "value")
        lines.append(f"{values} went to the sidecar, replaced by newer ones.")
    error = None if merged.files else "There was no result file to merge."
    if merged.problems:
        error = "\n  ".join(["These could not be read:", *map(str, merged.problems)])
    return Result.done("merge", *lines, error=error)
