"""Weighs what each tracer found, and says it in one or two sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from asvgate.explaining.causes.cause import Cause, Origin, amount
from asvgate.explaining.causes.clock import Clock
from asvgate.explaining.causes.cuda import CudaAccount, account_for_cuda
from asvgate.explaining.causes.edits import edits_behind
from asvgate.explaining.causes.functions import PythonAccount, account_for
from asvgate.explaining.causes.graph import CallGraph
from asvgate.explaining.causes.memory import account_for_memory, gpu_memory
from asvgate.explaining.causes.native import native_changes
from asvgate.explaining.traces import Trace
from asvgate.model.explanation import NOT_TRACED, Explanation, NativeChange
from asvgate.model.footprints import Change
from asvgate.model.verdicts import CaseResult, Verdict

_SIGNS = {Verdict.SLOWER: 1, Verdict.ACCEPTED: 1, Verdict.FASTER: -1}
_MOST = 0.5
_MOST_EDITS = 2


@dataclass(frozen=True)
class Conclusion:
    explanation: Explanation
    is_firm: bool = True
    """False if it could be one process's luck, which tracing two more would show."""
    wants_native: bool = False
    wants_longer: bool = False
    """What is slow may be too rare for the calls that were traced."""


def conclude(
    result: CaseResult, before: Trace, after: Trace, reaching: Sequence[Change] = ()
) -> Conclusion:
    """Time is blamed only if the verdict found a change. Counts are always compared."""
    sign, estimate = _SIGNS.get(result.verdict, 0), result.estimate
    missing = tuple(dict.fromkeys((*before.missing, *after.missing)))
    values = estimate.values
    if before.memory is not None and after.memory is not None:
        lines, cause = account_for_memory(
            before.memory, after.memory, abs(sign) * (values[1] - values[0])
        )
        nothing = (
            "No line of the benchmark's call allocates more; setup and imports are not traced."
        )
        return Conclusion(_said(Explanation(nothing, memory=lines, missing=missing), [cause]))
    if not before.profiles or not after.profiles:
        return Conclusion(Explanation(NOT_TRACED, missing=missing))
    measured = values if result.case.unit == "seconds" and min(values) > 0 else None
    difference = measured[1] - measured[0] if measured and sign else 0.0
    if before.conversion and after.conversion:
        # That time is the device's, of which Python's functions have no share.
        values = before.device_seconds(values[0]), after.device_seconds(values[1])
        measured, difference = None, abs(sign) * (values[1] - values[0])
    # Calls that went away do not explain a slowdown, nor new ones a gain.
    directions = [sign] if sign else [-1, 1] if measured and values[1] < values[0] else [1, -1]
    clock = Clock(before.profiles, after.profiles, measured, sign)
    graph = CallGraph({**before.functions, **after.functions}, clock)
    python = account_for(graph, directions)
    cuda = account_for_cuda(before, after, difference, directions)
    wants_native = bool(difference) and python.may_be_compiled and not cuda.is_culprit
    native = native_changes(before.native, after.native, values) if wants_native else ()
    lists = python.changes, cuda.calls, cuda.kernels, cuda.copies, native
    found = Explanation(_nothing(sign, any(lists)), *lists, missing=missing)
    found = replace(found, gpu_memory=gpu_memory(before.gpu_memory, after.gpu_memory))
    is_exact = cuda.is_culprit or (python.is_counted and python.share >= _MOST)
    is_repeated = all(len(each.profiles) > 1 for each in (before, after))
    is_firm = bool(sign and is_exact and is_repeated) or not any(lists)
    wants_longer = clock.is_in_doubt and not is_exact
    causes = _causes(python, cuda, native)
    said = _said(found, causes)
    if cause := next(filter(None, causes), None):
        said = _with_edits(said, edits_behind(graph, cause.origin, reaching))
    return Conclusion(said, is_firm, wants_native, wants_longer)


def _causes(
    python: PythonAccount, cuda: CudaAccount, native: tuple[NativeChange, ...]
) -> list[Cause | None]:
    """The weightiest first."""
    ours, theirs = python.cause, cuda.cause
    if not cuda.is_culprit:
        has_most = python.share >= _MOST
        if python.is_counted and has_most:
            return [ours, theirs, python.second]
        if native and has_most and ours:
            return [theirs, _compiled(native[0], python.library, ours.origin)]
        return [theirs, _compiled(native[0], "", None) if native else None, ours, python.second]
    place = theirs.origin.function if theirs and theirs.origin else ""
    is_elsewhere = place not in python.involved and not cuda.is_on_device
    if python.is_counted:
        return [ours, theirs] if is_elsewhere and python.share >= _MOST else [theirs, ours]
    # With the same calls, a library's extra time is most likely spent waiting for the culprit.
    return [theirs, ours if ours and ours.names_origin and is_elsewhere else None]


def _compiled(frame: NativeChange, entry: str, origin: Origin | None) -> Cause:
    clause = f"spends {amount(frame.seconds_after - frame.seconds_before, 'seconds')} in "
    clause += f"the compiled code of {frame.name}"
    clause += f" ({frame.file if frame.file != frame.name else 'no symbols'})"
    clause += f" under {entry}" * bool(entry)
    return Cause(f"time in {frame.name}", clause, origin)


def _said(explanation: Explanation, causes: list[Cause | None]) -> Explanation:
    found = [cause for cause in causes if cause][:2]
    if not found:
        return explanation
    first, summary = found[0], f"Each call now {found[0]}. {found[0].remark}".strip()
    for second in found[1:]:
        summary += f" It {second.clause if second.origin == first.origin else second}."
        summary += f" {second.remark}".rstrip()
    origin = next((c.origin for c in found if c.origin and c.origin.in_repository), None)
    place = (origin.file, origin.line) if origin else (None, None)
    key = first.key + (
        f" from {first.origin.function}" if first.origin and not first.names_origin else ""
    )
    return replace(explanation, summary=summary, cause=key, file=place[0], line=place[1])


def _with_edits(explanation: Explanation, edits: Sequence[Change]) -> Explanation:
    """The sentence then starts from those, and the first is the place to look at."""
    if not edits:
        return explanation
    named = " or ".join(each.with_place for each in edits[:_MOST_EDITS])
    named += " or another" * (len(edits) > _MOST_EDITS)
    summary = f"After the change to {named}, e{explanation.summary[1:]}"
    if not edits[0].line:
        return replace(explanation, summary=summary)
    return replace(explanation, summary=summary, file=edits[0].file, line=edits[0].line)


def _nothing(sign: int, has_rows: bool) -> str:
    if has_rows:
        return "No cause was found: what differs does not account for the change."
    if sign:
        return "No cause was found: both commits make the same calls, and none stands out in time."
    return "No difference was found: both commits make the same calls."
