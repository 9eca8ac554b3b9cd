"""Which kernels are the same on both commits, and what changed in one that is not."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from asvgate.explaining.causes.contrast import Contrast
from asvgate.explaining.traces import GpuWork, KernelCode
from asvgate.model.explanation import KernelResources, resource_changes

_SOURCE_HASH = re.compile(r"_[0-9a-f]{8}(?=_cuda_kernel_)")
"""Warp puts one into a kernel's name, so that every edit renames it."""


def with_new_names(before: Sequence[GpuWork], after: Sequence[GpuWork]) -> list[GpuWork]:
    """`before`, where a kernel that was only renamed has the name that it has `after`."""
    old, new = _digests(before), _digests(after)
    gone, came = sorted(old.keys() - new.keys()), sorted(new.keys() - old.keys())
    names: dict[str, str] = {}
    for name in gone:
        stem, free = _SOURCE_HASH.sub("", name), [n for n in came if n not in names.values()]
        fitting = [n for n in free if old[name] and new[n] == old[name]]
        fitting = fitting or [n for n in free if _SOURCE_HASH.sub("", n) == stem]
        if len(fitting) == 1:
            names[name] = fitting[0]
    return [
        {event._replace(name=names.get(event.name, event.name)): c for event, c in work.items()}
        for work in before
    ]


def _digests(rounds: Sequence[GpuWork]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for event in (event for work in rounds for event in work if event.kind == "kernel"):
        found[event.name].update(event.code.digests if event.code else ())
    return found


def compare_code(
    variants: Mapping[KernelCode, Contrast],
) -> tuple[bool | None, KernelResources | None, KernelResources | None]:
    """Whether the machine code that runs under one name changed, and its resources on each side.

    Of several variants, a side's resources are those of the longest-running that only it has.
    """
    sides = [[code for code, each in variants.items() if each.calls[side]] for side in (0, 1)]

    def usual(side: int) -> KernelResources | None:
        own = [code for code in sides[side] if code not in sides[1 - side]]
        code = max(own, key=lambda each: variants[each].seconds[side], default=None)
        code = code or max(sides[side], key=lambda each: variants[each].seconds[1], default=None)
        return code and KernelResources(*code[1:])

    return _has_changed(*sides), usual(0), usual(1)


def _has_changed(before: Collection[KernelCode], after: Collection[KernelCode]) -> bool | None:
    if not before or not after:
        return None
    if {code.registers for code in before} != {code.registers for code in after}:
        return True
    every = [*before, *after]
    if not all(code.digests for code in every):
        return None
    old, new = ({digest for code in side for digest in code.digests} for side in (before, after))
    if any((old & new).isdisjoint(code.digests) for code in every):
        return True
    return False if all(len(code.digests) == 1 for code in every) else None


def describe_code(
    changed: bool | None, before: KernelResources | None, after: KernelResources | None
) -> str:
    """A sentence, or nothing if nothing is known."""
    if not before or not after:
        return ""
    figures = ", ".join(resource_changes(before, after))
    if changed is None:
        return f"The kernel has {figures}." if figures else ""
    said = f"The kernel's machine code {'changed' if changed else 'is the same'}"
    if before.spills is not None and after.spills is not None and before.spills != after.spills:
        if after.spills > before.spills:
            said += ", and it spills more" if before.spills else ", and it now spills registers"
        else:
            said += ", and it spills less" if after.spills else ", and it no longer spills"
    return f"{said}: {figures}." if figures else f"{said}."
