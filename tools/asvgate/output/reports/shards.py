"""The report of one shard, whose JSON holds all that `merge` needs."""

from dataclasses import dataclass, replace

import msgspec

from asvgate.model.cases import Shard
from asvgate.model.verdicts import CaseResult, Comparison
from asvgate.output.report import Report
from asvgate.output.reports.comparison import comparison_report

_SHOWN = ("unit", "bytes_moved", "peer")
"""The only keys of a benchmark's entry that a report uses."""


@dataclass(frozen=True)
class ReportOptions:
    """The further arguments of `comparison_report`."""

    options: tuple[str, ...]
    strict: bool
    allow_inconclusive: bool
    worktree: bool

    def report(self, comparison: Comparison) -> Report:
        return comparison_report("compare", comparison, **vars(self))


@dataclass(frozen=True)
class ShardRecord:
    shard: Shard
    comparison: Comparison
    how: ReportOptions


def shard_report(shard: Shard, comparison: Comparison, how: ReportOptions) -> Report:
    report = how.report(comparison)
    lean = replace(comparison, results=tuple(map(_lean, comparison.results)))
    notice = f"This is shard {shard.number} of {shard.count}. `asvgate merge` gives the verdict."
    return replace(
        report,
        notices=(notice, *report.notices),
        data={**report.data, "shard": msgspec.to_builtins(ShardRecord(shard, lean, how))},
    )


def _lean(result: CaseResult) -> CaseResult:
    shown = {key: value for key in _SHOWN if (value := result.case.declared(key)) is not None}
    return replace(result, case=replace(result.case, params=(), benchmark=shown))
