"""The lines whose allocations grew."""

from collections import defaultdict
from collections.abc import Mapping

from asvgate.explaining.causes.cause import Cause, Origin, amount
from asvgate.explaining.traces import Allocator
from asvgate.model.explanation import Explanation, GpuMemory, MemoryChange

_WORTH_LISTING = 0.1
_MOST_LISTED = 12


def account_for_memory(
    before: Mapping[Allocator, float], after: Mapping[Allocator, float], difference: float
) -> tuple[tuple[MemoryChange, ...], Cause | None]:
    """`difference` is the bytes that the verdict measured."""
    if difference < 0:
        found = [(line, new, old) for line, old, new in _grown(after, before, -difference)]
    else:
        found = _grown(before, after, difference) if difference else []
    changes = tuple(MemoryChange(at.file, at.line, at.code, old, new) for at, old, new in found)
    if not found:
        return (), None
    line, old, new = found[0]
    origin = Origin(line.function, line.file, line.line, line.in_repository)
    return changes, Cause("memory", f"allocates {amount(new - old, 'bytes')}", origin)


def _grown(
    smaller: Mapping[Allocator, float], larger: Mapping[Allocator, float], difference: float
) -> list[tuple[Allocator, float, float]]:
    """Lines move, so they are matched by their text; a function's edited lines by their sizes."""
    earlier, later = _by_text(smaller), _by_text(larger)
    edited = defaultdict(list)
    for key, (line, size) in sorted(earlier.items(), key=lambda item: item[1][1]):
        if key not in later:
            edited[line.function].append(size)
    found = []
    for key, (line, size) in sorted(later.items(), key=lambda item: -item[1][1]):
        old = earlier[key][1] if key in earlier else (edited[line.function] or [0.0]).pop()
        if size - old >= _WORTH_LISTING * difference:
            found.append((line, old, size))
    return sorted(found, key=lambda each: each[1] - each[2])[:_MOST_LISTED]


def _by_text(sizes: Mapping[Allocator, float]) -> dict[tuple[str, str], tuple[Allocator, float]]:
    found: dict[tuple[str, str], tuple[Allocator, float]] = {}
    for line, size in sizes.items():
        first, total = found.get((line.function, line.code), (line, 0.0))
        found[line.function, line.code] = first, total + size
    return found


def gpu_memory(
    before: Mapping[str, int] | None, after: Mapping[str, int] | None
) -> tuple[GpuMemory, ...]:
    """What grew most comes first."""
    if before is None or after is None:
        return ()
    found = (
        GpuMemory(name, before.get(name, 0), after.get(name, 0)) for name in {**before, **after}
    )
    return tuple(sorted(found, key=lambda each: each.bytes_before - each.bytes_after))


def account_for_gpu_memory(before: Mapping[str, int], after: Mapping[str, int]) -> Explanation:
    peaks = gpu_memory(before, after)
    name, added = peaks[0].name, peaks[0].bytes_after - peaks[0].bytes_before
    source = "straight from the driver" if name == "driver" else f"from {name}'s pool"
    summary = f"At its peak it now holds {amount(added, 'bytes')} GPU memory {source}."
    return Explanation(summary, cause=f"GPU memory of {name}", gpu_memory=peaks)
