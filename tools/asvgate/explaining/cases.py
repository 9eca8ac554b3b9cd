"""Traces cases once they have their verdicts, and adds why they changed. No verdict is altered."""

import functools
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import msgspec

from asvgate.explaining.causes.explanation import Conclusion, conclude
from asvgate.explaining.traces import Trace
from asvgate.explaining.tracing.profiles import pstats_bytes
from asvgate.explaining.tracing.tracing import Tracer, Tracing
from asvgate.measure.session import Build, Session, Suite
from asvgate.model.cases import GPU_MEMORY
from asvgate.model.errors import UsageError
from asvgate.model.explanation import NOT_TRACED, Explanation
from asvgate.model.numbers import magnitude, quantity
from asvgate.model.progress import say
from asvgate.model.verdicts import CaseResult, Doubt, Verdict

_WORST = 5
_SECONDS = 4.6
"""Of the 5 s that a case may add; the rest is for reading the traces."""
_SAMPLED, _SAMPLED_THOROUGHLY = 0.8, 3.0
_TIMEOUTS = 10
"""A thorough tracing may take this many of the case's timeouts, for its two looks at two sides."""
_UNLIMITED = "`asvgate explain` takes the time."


@dataclass(frozen=True)
class Explaining:
    wanted: bool = True
    thorough: bool = False
    """Every case that was compared, and for as long as that takes."""
    profiles: Path | None = None

    @classmethod
    def asked(
        cls, wanted: bool, profiles: str | PathLike[str] | None, thorough: bool = False
    ) -> Self:
        """Makes the folder now, since finding that it cannot be made after measuring is late."""
        if profiles is None:
            return cls(wanted, thorough)
        if not wanted:
            raise UsageError("--profiles come from explaining, which --no-explain turns off.")
        try:
            Path(profiles).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot make --profiles {profiles}: {error.strerror}.") from None
        return cls(wanted, thorough, Path(profiles))


def explanations(
    session: Session,
    builds: Sequence[Build],
    results: Sequence[CaseResult],
    explaining: Explaining,
    suite: Suite | None = None,
) -> Iterator[tuple[int, CaseResult]]:
    """The results that get one, with their positions. `builds` has BASE and then HEAD, for each
    environment."""

    @functools.cache
    def tracer(env: str) -> Tracer:
        return Tracer(session, [each for each in builds if each.environment.name == env], suite)

    causes: set[str | None] = set()
    for position in _worth_explaining(results, explaining):
        result = results[position]
        say(f"Tracing {result.case.name}", "dim")
        try:
            explanation = _explanation(tracer(result.env), result, explaining, causes)
        except Exception as error:
            # The verdict stands, whatever a trace of someone else's code does to its reader.
            reason = f"Reading the trace failed with {type(error).__name__}."
            explanation = Explanation(NOT_TRACED, missing=(reason,))
        if explanation.cause and not explaining.thorough:
            causes.add(explanation.cause)
        if explaining.thorough or explanation.cause or result.verdict is Verdict.SLOWER:
            yield position, replace(result, explanation=explanation)


def explained_across(
    session: Session, steps: Sequence[tuple[Sequence[str], CaseResult]], explaining: Explaining
) -> Iterator[tuple[int, CaseResult]]:
    """The worst of results that each have two commits of their own, with their positions."""
    environments = {environment.name: environment for environment in session.environments}
    worst = _worth_explaining([result for _, result in steps], explaining)
    for position in sorted(worst, key=lambda at: tuple(steps[at][0])):
        commits, result = steps[position]
        builds = session.build(environments[result.env], commits)
        yield position, dict(explanations(session, builds, [result], explaining)).get(0, result)


def _worth_explaining(results: Sequence[CaseResult], explaining: Explaining) -> list[int]:
    """The positions of the worst slower cases, and then of those that are too noisy to pass."""
    if not explaining.wanted:
        return []
    worst = sorted(
        (at for at, each in enumerate(results) if not each.case.name.endswith(GPU_MEMORY)),
        key=lambda at: (not results[at].gates, -magnitude(results[at].estimate.ratio)),
    )
    if explaining.thorough:
        return [at for at in worst if results[at].was_compared]
    slower = [at for at in worst if results[at].verdict is Verdict.SLOWER]
    # Only counts can speak for an undecided case, and memory has none.
    undecided = [
        at
        for at in worst
        if results[at].doubt is Doubt.NOISY
        and results[at].gates
        and results[at].case.unit != "bytes"
    ]
    return (slower + undecided)[:_WORST]


def _explanation(
    tracer: Tracer, result: CaseResult, explaining: Explaining, known: Collection[str | None]
) -> Explanation:
    """`known` holds the causes that other cases have shown."""
    case, estimate = result.case, result.estimate
    is_timed = case.benchmark.get("type") == "time"
    calls = [value or 0.0 for value in (estimate.before, estimate.after) if case.unit == "seconds"]
    seconds, sampled = _SECONDS, _SAMPLED
    if explaining.thorough:
        timeout = (
            case.benchmark.get("timeout")
            or tracer.session.project.config["default_benchmark_timeout"]
        )
        seconds, sampled = _TIMEOUTS * float(timeout), _SAMPLED_THOROUGHLY
    elif is_timed and 2 * sum(calls) > seconds:
        # Each side is warmed up by one call, and traced in another.
        reason = f"One call takes {quantity(max(calls), 'seconds')}. {_UNLIMITED}"
        return Explanation(NOT_TRACED, missing=(reason,))
    queued = [result.clocks.complete.after or 0.0] if result.clocks else []
    tracing = Tracing(tracer, case, max(calls + queued, default=0.0), seconds)
    traces = tracing.look()
    conclusion = conclude(result, *traces, result.reached_by)
    if conclusion.explanation.cause in known:
        # It has held up in other processes, and under native sampling if that was needed.
        conclusion = Conclusion(conclusion.explanation)
    remarks = []
    longer = conclusion.wants_longer and tracing.has_time_for(0.0, True)
    if not (conclusion.wants_native and tracing.has_compiled_code):
        sampled = 0.0
    elif not tracing.has_spy:
        sampled, remarks = 0.0, ["Compiled code was not traced: py-spy is not installed."]
    elif not tracing.has_time_for(sampled, longer):
        sampled, remarks = 0.0, [f"There was no time to trace compiled code. {_UNLIMITED}"]
    if sampled or longer or (not conclusion.is_firm and tracing.has_time_for(0.0, False)):
        traces = tracing.look_again(sampled, longer)
        conclusion = conclude(result, *traces, result.reached_by)
    if explaining.profiles:
        remarks += _write_profiles(explaining.profiles, result, tracer.builds, traces)
    found = replace(conclusion.explanation, missing=(*conclusion.explanation.missing, *remarks))
    # It quotes lines of source, and names that the code may have made up as it ran.
    return msgspec.convert(tracer.session.redactor.masker.data(asdict(found)), Explanation)


def _write_profiles(
    folder: Path, result: CaseResult, builds: Sequence[Build], traces: Sequence[Trace]
) -> list[str]:
    """Returns what went wrong. The checksum keeps apart names that differ in what is left out."""
    name = re.sub(r"[^\w.=-]+", "_", result.case.name, flags=re.ASCII).strip("_.-")[:100]
    checksum = zlib.crc32(f"{result.case.name} {result.env} {builds[1].commit}".encode())
    try:
        for side, trace in zip(("before", "after"), traces, strict=True):
            if trace.profiles:
                (folder / f"{name}-{checksum:08x}.{side}.pstats").write_bytes(pstats_bytes(trace))
    except OSError as error:
        return [f"The profiles were not written: {error.strerror}."]
    return []
