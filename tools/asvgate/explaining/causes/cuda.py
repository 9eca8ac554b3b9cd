"""Puts the usual culprits of a CUDA slowdown into words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from asvgate.explaining.causes.cause import Cause, amount, more
from asvgate.explaining.causes.gpu_work import (
    CULPRITS,
    LAUNCH,
    WORTH_LISTING,
    GpuContrast,
    driver,
    named,
    of_kind,
)
from asvgate.explaining.causes.kernels import describe_code
from asvgate.explaining.traces import Trace
from asvgate.model.explanation import CopyChange, DriverCallChange, KernelChange, short_kernel_name
from asvgate.model.numbers import quantity

_SCALAR_BYTES = 64
_MUCH = 0.4
_MOST_CLAUSES = 3


@dataclass(frozen=True)
class CudaAccount:
    calls: tuple[DriverCallChange, ...] = ()
    kernels: tuple[KernelChange, ...] = ()
    copies: tuple[CopyChange, ...] = ()
    cause: Cause | None = None
    is_culprit: bool = False
    """The cause is one of the usual ones, and not just any driver call."""
    is_on_device: bool = False
    """Time on the GPU accounts for the difference, so that Python only waits for it."""


def account_for_cuda(
    before: Trace, after: Trace, difference: float, directions: Sequence[int]
) -> CudaAccount:
    """`difference` is the seconds that the verdict measured, or zero if it found none."""
    if not before.gpu or not after.gpu:
        return CudaAccount()
    work = GpuContrast(before, after, difference)
    calls, kernels = work.driver_calls(), work.kernels()
    copies = work.copies("copy") + work.copies("memset")
    device = work.total(lambda event: event.kind != "driver")
    account = CudaAccount(calls, kernels, copies, is_on_device=work.share(device) >= _MUCH)
    for direction in directions:
        if culprits := list(_culprits(work, direction, kernels)):
            return replace(account, cause=_joined(culprits), is_culprit=True)
        if others := [c for c in calls if direction * (c.calls_after - c.calls_before) > 0]:
            return replace(account, cause=_other_calls(work, others, direction))
    return account


def _joined(culprits: Sequence[Cause]) -> Cause:
    """The first, with those that come from the same function."""
    first = culprits[0]
    functions = [each.origin and each.origin.function for each in culprits]
    told = [c for c, f in zip(culprits, functions, strict=True) if f == functions[0]][
        :_MOST_CLAUSES
    ]
    *most, last = (each.clause for each in told)
    clause = f"{', '.join(most)} and {last}" if most else last
    return replace(first, clause=clause, remark=max(each.remark for each in told))


def _culprits(
    work: GpuContrast, direction: int, kernels: Sequence[KernelChange]
) -> Iterator[Cause]:
    """In the order of what they usually cost, after what is seen to fill the GPU's time."""
    counted = []
    for key, (pattern, words) in CULPRITS.items():
        total = work.total(driver(pattern))
        if total.calls_differ and direction * total.added_calls > 0:
            clause = f"{words} {more(total.added_calls, 'time')}"
            counted.append(Cause(key, clause, work.origin(driver(pattern), direction)))
    waits = any(cause.key == "synchronisation" for cause in counted)
    on_device = {
        "copy": _copy(work, direction, work.copies("copy"), waits),
        "memset": _memset(work, direction),
        "kernel": _kernel(work, direction, kernels),
    }
    large = {k for k in on_device if work.share(work.total(of_kind(k))) >= _MUCH}
    yield from (cause for kind, cause in on_device.items() if cause and kind in large)
    yield from counted
    yield from (cause for kind, cause in on_device.items() if cause and kind not in large)


def _copy(
    work: GpuContrast, direction: int, copies: Sequence[CopyChange], waits: bool
) -> Cause | None:
    added = {each.name: each.bytes_after - each.bytes_before for each in copies}
    grown = [
        each
        for each in copies
        if direction * added[each.name] > 0
        or direction * (each.calls_after - each.calls_before) > 0
    ]
    if not grown:
        return None
    copy = max(grown, key=lambda each: direction * added[each.name])
    size, calls = added[copy.name], copy.calls_after - copy.calls_before
    if waits and abs(size) <= _SCALAR_BYTES * abs(calls):
        return None  # It only fetches the number that is waited for.
    origin = work.origin(named("copy", copy.name), direction, by_time=True)
    used, other = ("pageable", "pinned") if "pageable" in copy.name else ("pinned", "pageable")
    if size > 0 and added.get(copy.name.replace(used, other), 0) <= -size / 2:
        clause = f"copies {quantity(size, 'bytes')} from {copy.name}, where it used {other} memory"
        return Cause(f"{used} copies", clause, origin)
    figures = f"{copy.name} ({quantity(size, 'bytes', signed=True)})" if size else copy.name
    if calls:
        return Cause("copies", f"makes {more(calls, 'copy', 'copies')} from {figures}", origin)
    return Cause("copies", f"copies {amount(size, 'bytes')} from {copy.name}", origin)


def _memset(work: GpuContrast, direction: int) -> Cause | None:
    total = work.total(of_kind("memset"))
    size = total.bytes[1] - total.bytes[0]
    if total.calls_differ and direction * total.added_calls > 0:
        clause = f"makes {more(total.added_calls, 'memset')}"
        clause += f" ({quantity(size, 'bytes', signed=True)})" * bool(size)
    elif total.bytes_differ and direction * size > 0:
        clause = f"sets {amount(size, 'bytes')} with memset"
    else:
        return None
    return Cause("memsets", clause, work.origin(of_kind("memset"), direction, by_time=True))


def _kernel(work: GpuContrast, direction: int, kernels: Sequence[KernelChange]) -> Cause | None:
    launches = work.total(of_kind("kernel"))
    if not any(launches.calls):
        launches = work.total(driver(LAUNCH))
    is_more = launches.calls_differ and direction * launches.added_calls > 0
    if not kernels:
        clause = f"launches {more(launches.added_calls, 'kernel')}"
        return (
            Cause("launches", clause, work.origin(driver(LAUNCH), direction)) if is_more else None
        )
    top = max(kernels, key=lambda each: direction * (each.seconds_after - each.seconds_before))
    name, added = short_kernel_name(top.name), top.seconds_after - top.seconds_before
    origin = work.origin(named("kernel", top.name), direction, by_time=True)
    remark = describe_code(top.code_changed, top.resources_before, top.resources_after)
    if top.calls_before == top.calls_after and work.difference:
        clause = f"spends {amount(added, 'seconds')} on the GPU in the kernel {name}"
        if top.shape_before != top.shape_after:
            clause += f", launched as {top.shape_after} in place of {top.shape_before}"
        is_real = work.share(work.by_name("kernel")[top.name]) >= WORTH_LISTING
        if is_real:
            return Cause(f"time in {name}", clause, origin, remark=remark)
    spent = f"{quantity(launches.added_seconds, 'seconds', signed=True)} on the GPU"
    if is_more:
        most = max(kernels, key=lambda each: direction * (each.calls_after - each.calls_before))
        clause = f"launches {more(launches.added_calls, 'kernel')}"
        clause += f" ({short_kernel_name(most.name)}; {spent})"
        return Cause("launches", clause, work.origin(named("kernel", most.name), direction))
    gone = next((each for each in kernels if each.calls_after < each.calls_before), None)
    came = next((each for each in kernels if each.calls_after > each.calls_before), None)
    if gone and came and (work.share(launches) >= WORTH_LISTING or not work.difference):
        clause = f"runs the kernel {short_kernel_name(came.name)} in place of "
        clause += f"{short_kernel_name(gone.name)} ({spent})"
        remark = describe_code(None, gone.resources_before, came.resources_after)
        return Cause("another kernel", clause, origin, remark=remark)
    if top.shape_before and top.shape_after and top.shape_before != top.shape_after:
        clause = f"launches {name} as {top.shape_after} in place of {top.shape_before}"
        return Cause(f"shape of {name}", clause, origin, remark=remark)
    edited = next((each for each in kernels if each.code_changed), None)
    if edited and not work.difference:
        name = short_kernel_name(edited.name)
        origin = work.origin(named("kernel", edited.name), direction)
        remark = describe_code(None, edited.resources_before, edited.resources_after)
        clause = f"runs other machine code in the kernel {name}"
        return Cause(f"code of {name}", clause, origin, remark=remark)
    return None


def _other_calls(work: GpuContrast, changes: Sequence[DriverCallChange], direction: int) -> Cause:
    names = [each.name for each in changes]
    added = sum(each.calls_after - each.calls_before for each in changes)
    listed = ", ".join(names[:_MOST_CLAUSES]) + " and others" * (len(names) > _MOST_CLAUSES)
    clause = f"makes {more(added, 'driver call')} ({listed})"
    return Cause(f"calls of {names[0]}", clause, work.origin(named("driver", names[0]), direction))
