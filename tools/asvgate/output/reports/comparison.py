"""A comparison as a report: worst first, with what to run next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from asvgate.judge.peers import why_a_yardstick
from asvgate.model.cases import GPU_MEMORY, Case, exactly
from asvgate.model.errors import Exit
from asvgate.model.numbers import a_few, change, count, magnitude, quantity, rate
from asvgate.model.verdicts import CaseResult, Comparison, Doubt, Estimate, Verdict
from asvgate.output.commands import command_line, once_located
from asvgate.output.explanations import explanation_json
from asvgate.output.report import Report, Row, Severity

_LEVELS = {
    Verdict.SLOWER: Severity.FAILURE,
    Verdict.FAILED: Severity.ERROR,
    Verdict.UNDECIDED: Severity.WARNING,
    Verdict.SAME: Severity.PASS,
    Verdict.UNAFFECTED: Severity.SKIP,
    Verdict.SKIPPED: Severity.SKIP,
}
_MOST_REASONS = 4
_WIDEST, _WIDEST_AROUND_NO_CHANGE = 10, 3


def comparison_report(
    verb: str,
    comparison: Comparison,
    options: Sequence[str],
    strict: bool = False,
    allow_inconclusive: bool = False,
    worktree: bool = False,
) -> Report:
    """Build the report. `options` are the user's options that follow-up commands must repeat."""
    status = comparison.status(strict, allow_inconclusive)
    results = sorted(comparison.results, key=_badness)
    several = len({result.env for result in results}) > 1

    def name(result: CaseResult) -> str:
        return f"{result.case.name} [{result.env}]" if several else result.case.name

    rows = tuple(
        Row(name(result), "ran", Severity.PASS)
        if comparison.quick and result.was_compared and not result.doubt
        else Row(name(result), "to time", Severity.NOTICE, note=_reached(result))
        if comparison.dry_run and result.was_compared and not result.doubt
        else Row(
            name(result),
            result.verdict.value,
            _level(result),
            estimate_cells(result.case, result.estimate),
            "; ".join(filter(None, [_clocks(result), _note(result), _reached(result)])),
            result.output,
            _command(
                result, comparison, _in(result.env, options) if several else options, worktree
            ),
            result.explanation,
        )
        for result in results
    )
    data = {
        "base": comparison.base,
        "head": comparison.head,
        "measured": not (comparison.unchanged or comparison.dry_run),
        "stopped": comparison.stopped or None,
        "cases": [case_json(result) for result in results],
    }
    return Report(
        verb,
        _headline(comparison, status),
        status,
        rows,
        (*_cautions(comparison, status), *comparison.notices, *_unreached(comparison)),
        data,
        inconclusive=bool(comparison.doubts),
    )


def estimate_cells(case: Case, estimate: Estimate) -> dict[str, str]:
    before, after = estimate.before, estimate.after
    difference = None if before is None or after is None else after - before
    rates = [rate(case.bytes_moved, value) for value in (before, after) if case.unit == "seconds"]
    return {
        "before": quantity(before, case.unit),
        "after": quantity(after, case.unit),
        "change": change(estimate.ratio),
        "interval": _interval(estimate),
        "difference": quantity(difference, case.unit, signed=True),
        "rate": " to ".join(filter(None, rates)),
        "pairs": str(estimate.pairs or ""),
    }


def _interval(estimate: Estimate) -> str:
    low, high = estimate.low, estimate.high
    if low is None or high is None:
        return ""
    # An interval this wide shows only that there were few pairs, so it is not printed.
    if high > low * (_WIDEST_AROUND_NO_CHANGE if low <= 1 <= high else _WIDEST) and low != high:
        if low > 1:
            return f"at least {change(low)}"
        return "too few pairs" if estimate.pairs else "too wide"
    return f"{change(low)} to {change(high)}"


def _headline(comparison: Comparison, status: Exit) -> str:
    commits = " to ".join(comparison.labels or (comparison.base[:8], comparison.head[:8]))
    if comparison.unchanged:
        return f"Passed, {commits}: nothing that can affect speed changed, so nothing was measured."
    results = comparison.results
    tally = Counter(result.verdict for result in results)
    compared = {Verdict.UNAFFECTED, *(result.verdict for result in results if result.was_compared)}
    listed = [
        ", ".join(f"{tally[v]:,} {v}" for v in Verdict if tally[v] and (v in compared) is wanted)
        for wanted in (True, False)
    ]
    if comparison.quick:
        ran = count(tally[Verdict.UNDECIDED], "case")
        listed[0] = f"{ran} ran, and --quick does not judge speed"
    unaffected = tally[Verdict.UNAFFECTED]
    total = len(results) - tally[Verdict.REMOVED]
    reach = f"{total - unaffected:,} of {count(total, 'case')} can be affected"
    if any(each.doubt is Doubt.UNMEASURED and not each.reached_by for each in results):
        reach = f"{'up' if comparison.dry_run else 'Up'} to {reach}"  # Not all were recorded.
    if comparison.dry_run:
        return f"Dry run, {commits}: {reach if comparison.is_selective else 'all cases count'}."
    left_out = sum(not result.was_compared for result in results) - unaffected
    opening = _opening(comparison, status)
    ending = f"{count(left_out, 'case')} not compared" + (f" ({listed[1]})" if left_out else "")
    ending += f". {reach}" * comparison.is_selective
    return f"{opening}, {commits}: {listed[0] or 'no case was compared'}; {ending}."


def _opening(comparison: Comparison, status: Exit) -> str:
    if status is Exit.REGRESSED:
        return "Slower"
    if comparison.is_incomplete:
        return "Could not measure"
    return "Passed" if status is Exit.PASSED and not comparison.doubts else "Inconclusive"


def _cautions(comparison: Comparison, status: Exit) -> Iterator[str]:
    doubts = Counter(each.doubt for each in comparison.results if each.gates)
    if comparison.stopped:
        left = f", with {count(doubts[Doubt.UNMEASURED], 'case')} left to measure"
        yield f"Stopped by {comparison.stopped}{left if doubts[Doubt.UNMEASURED] else ''}."
    if doubts[Doubt.NOISY] and status is Exit.UNMEASURED:
        yield (
            f"A slowdown is not ruled out for {count(doubts[Doubt.NOISY], 'noisy case')}. Raise "
            "--time-budget, or let noisy cases pass with --allow-inconclusive."
        )


def _unreached(comparison: Comparison) -> Iterator[str]:
    names = comparison.unreached
    if names and not comparison.is_shard:
        yield (
            "The gate says nothing about these changed functions, which none of the cases "
            f"reaches: {a_few(names)}."
        )


def _level(result: CaseResult) -> Severity:
    if result.is_lost:
        return Severity.ERROR
    level = _LEVELS.get(result.verdict, Severity.NOTICE)
    return (
        Severity.NOTICE
        if not result.gates and level in (Severity.FAILURE, Severity.WARNING)
        else level
    )


def _badness(result: CaseResult) -> tuple[int, tuple[int, bool], float, str]:
    size = magnitude(result.estimate.ratio)
    return _level(result).value, result.severity, -size, result.case.name


def _note(result: CaseResult) -> str:
    if result.gates or result.verdict not in (Verdict.SLOWER, Verdict.UNDECIDED):
        return result.note
    return f"a yardstick: {why_a_yardstick(result.case)}"


def _clocks(result: CaseResult) -> str:
    if not (clocks := result.clocks):
        return ""
    if clocks.worse == "host":
        return f"on the host ({change(clocks.complete.ratio)} until the GPU is done)"
    return f"until the GPU is done ({change(clocks.host.ratio)} on the host)"


def _reached(result: CaseResult) -> str:
    return f"reached by {a_few(result.reached_by, _MOST_REASONS)}" * bool(result.reached_by)


def _command(
    result: CaseResult, comparison: Comparison, options: Sequence[str], worktree: bool
) -> str:
    if _level(result) not in (Severity.FAILURE, Severity.ERROR, Severity.WARNING):
        return ""
    base, head = comparison.proposed or (comparison.base, comparison.head)
    ends = [base[:12], "--worktree" if worktree else head[:12]]
    chosen = [*ends, "-b", exactly(result.case.name), *options]
    if result.verdict is Verdict.UNDECIDED and result.doubt is not Doubt.UNMEASURED:
        return command_line("compare", *chosen, "--time-budget", "600")
    # Two installed Pythons have no commits to bisect or to accept.
    if not result.is_regression or "--base-python" in options:
        return command_line("compare", *chosen)
    if worktree:
        return command_line("explain", *chosen)
    if comparison.commits > 1 and not result.case.name.endswith(GPU_MEMORY):
        return command_line("bisect", *chosen)
    return once_located(result.explanation, chosen)


def _in(env: str, options: Sequence[str]) -> list[str]:
    """Replace the user's `-E` options with one that selects `env`."""
    pairs = zip(("", *options), options, strict=False)
    return [*(word for previous, word in pairs if "-E" not in (previous, word)), "-E", env]


def case_json(result: CaseResult) -> dict[str, Any]:
    return {
        "name": result.case.name,
        "env": result.env,
        "unit": result.case.unit,
        "verdict": result.verdict.value,
        **asdict(result.estimate),
        "gates": result.gates,
        "doubt": result.doubt and result.doubt.name.lower(),
        "note": _note(result),
        **(
            {"reached_by": [*map(str, result.reached_by[:_MOST_REASONS])]}
            if result.reached_by
            else {}
        ),
        **({"clocks": asdict(result.clocks)} if result.clocks else {}),
        **explanation_json(result.explanation),
    }
