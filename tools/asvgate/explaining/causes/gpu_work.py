"""The driver calls, kernels and copies that differ, and where they come from."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import TypeVar

from asvgate.explaining.causes.cause import Origin, origin_in
from asvgate.explaining.causes.contrast import Contrast, contrasts
from asvgate.explaining.causes.kernels import compare_code, with_new_names
from asvgate.explaining.traces import Cost, GpuEvent, GpuWork, Owner, Trace
from asvgate.model.explanation import CopyChange, DriverCallChange, KernelChange

K = TypeVar("K", bound=Hashable)
Chosen = Callable[[GpuEvent], object]

CULPRITS = {
    "compilation": (r"cu(ModuleLoad|LibraryLoad|LinkComplete).*", "compiles or loads GPU code"),
    "graph": (r"cuGraphInstantiate.*", "instantiates a CUDA graph"),
    "pinning": (r"cuMem(HostAlloc|AllocHost|HostRegister)", "allocates pinned host memory"),
    "allocation": (r"cuMem(Alloc(?!Host).*|Create)", "allocates GPU memory"),
    # A copy that involves the host and is not Async returns only when it is done.
    "synchronisation": (r"cu\w+Synchronize|cuMemcpy(DtoH|HtoD)?", "waits for the GPU"),
}
LAUNCH = r"cuLaunch\w*Kernel\w*|cuGraphLaunch"
WORTH_LISTING = 0.2
_KERNEL_LUCK = 0.05
_MOST_LISTED = 12


def driver(pattern: str) -> Chosen:
    return lambda event: event.kind == "driver" and re.fullmatch(pattern, event.name)


def of_kind(kind: str) -> Chosen:
    return lambda event: event.kind == kind


def named(kind: str, name: str) -> Chosen:
    return lambda event: event.kind == kind and event.name == name


class GpuContrast:
    def __init__(self, before: Trace, after: Trace, difference: float) -> None:
        sides = with_new_names(before.gpu, after.gpu), after.gpu
        self._sides = [sorted(rounds, key=_device_seconds) for rounds in sides]
        self.difference = difference
        self._functions = {**before.functions, **after.functions}

    def grouped(self, chosen: Chosen, key: Callable[[GpuEvent], K]) -> dict[K, Contrast]:
        before, after = ([_summed(each, chosen, key) for each in side] for side in self._sides)
        return contrasts(before, after)

    def by_name(self, kind: str) -> dict[str, Contrast]:
        return self.grouped(of_kind(kind), lambda event: event.name)

    def total(self, chosen: Chosen) -> Contrast:
        return self.grouped(chosen, lambda _: 0).get(0, Contrast([Cost()], [Cost()]))

    def share(self, contrast: Contrast) -> float:
        """Of the measured difference; zero for device time that is within its noise."""
        noise = contrast.scatter + _KERNEL_LUCK * min(contrast.seconds)
        is_real = self.difference and abs(contrast.added_seconds) > noise
        return contrast.added_seconds / self.difference if is_real else 0.0

    def origin(self, chosen: Chosen, direction: int, by_time: bool = False) -> Origin | None:
        """The function where they grew most, and the line in it."""
        grown = {
            name: direction * (each.added_seconds if by_time else each.added_calls)
            for name, each in self.grouped(chosen, lambda event: self._place(event)[0]).items()
        }
        name = max(grown, key=grown.__getitem__, default="")
        if name not in self._functions:
            return None
        lines = Counter[int]()
        for event, cost in (item for work in self._sides[1] for item in work.items()):
            if direction > 0 and chosen(event) and self._place(event)[0] == name:
                lines[self._place(event)[1]] += round(1e9 * cost.seconds if by_time else cost.calls)
        return origin_in(name, self._functions[name], [line for line, _ in lines.most_common()])

    def _place(self, event: GpuEvent) -> tuple[str, int]:
        frames = (
            frame
            for owner in (Owner.PROJECT, Owner.SUITE)
            for frame in event.stack
            if self._functions[frame[0]].owner is owner
        )
        return next(frames, ("", 0))

    def driver_calls(self) -> tuple[DriverCallChange, ...]:
        """The usual culprits come first, since a driver call's own time is not traced."""
        usual = "|".join([*(pattern for pattern, _ in CULPRITS.values()), LAUNCH, "cuMem.*"])
        found = {name: each for name, each in self.by_name("driver").items() if each.calls_differ}

        def rank(name: str) -> tuple[bool, float, bool, str]:
            is_copy = name.startswith(("cuMemcpy", "cuMemset"))
            return not re.fullmatch(usual, name), -found[name].added_calls, is_copy, name

        changes = []
        for name in sorted(found, key=rank)[:_MOST_LISTED]:
            origin = self.origin(named("driver", name), 1) if found[name].added_calls > 0 else None
            place = (origin.file, origin.line) if origin else (None, None)
            changes.append(DriverCallChange(name, *found[name].calls, *place))
        return tuple(changes)

    def kernels(self) -> tuple[KernelChange, ...]:
        shapes = self.grouped(of_kind("kernel"), lambda e: (e.name, e.shape))
        codes = self.grouped(of_kind("kernel"), lambda e: (e.name, e.code))
        changes = []
        for name, each in self.by_name("kernel").items():
            own = {shape: cost for (kernel, shape), cost in shapes.items() if kernel == name}
            is_reshaped = any(cost.calls_differ for cost in own.values())
            changed, old, new = compare_code(
                {code: cost for (kernel, code), cost in codes.items() if code and kernel == name}
            )
            if each.calls_differ or is_reshaped or changed or self.share(each) >= WORTH_LISTING:
                usual = _longest(own, 0), _longest(own, 1)
                figures = *each.calls, *each.seconds
                changes.append(KernelChange(name, *figures, *usual, changed, old, new))
        direction = -1 if self.difference < 0 else 1
        changes.sort(key=lambda each: direction * (each.seconds_before - each.seconds_after))
        return tuple(changes[:_MOST_LISTED])

    def copies(self, kind: str) -> tuple[CopyChange, ...]:
        changes = [
            CopyChange(name, *each.calls, *each.bytes)
            for name, each in self.by_name(kind).items()
            if each.calls_differ or each.bytes_differ
        ]
        return tuple(sorted(changes, key=lambda each: each.bytes_before - each.bytes_after))


def _device_seconds(work: GpuWork) -> float:
    return sum(cost.seconds for cost in work.values())


def _summed(work: GpuWork, chosen: Chosen, key: Callable[[GpuEvent], K]) -> dict[K, Cost]:
    sums: dict[K, Cost] = defaultdict(Cost)
    for event, cost in work.items():
        if chosen(event):
            sums[key(event)] = Cost(*map(sum, zip(sums[key(event)], cost, strict=True)))
    return sums


def _longest(shapes: dict[str, Contrast], side: int) -> str | None:
    used = [shape for shape, each in shapes.items() if each.calls[side]]
    return max(used, key=lambda shape: shapes[shape].seconds[side], default=None)
