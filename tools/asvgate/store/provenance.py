"""What the sidecar says about each stored value: its run, its batch and its unit."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from asvgate.model.records import MEDIANS, SAMPLING, Batch, Confirmation, Measured, Record
from asvgate.model.results import Problem
from asvgate.model.table import FileHead, SeriesKey


@dataclass
class Provenance:
    measured: dict[tuple[str, str, str], list[Measured]] = field(default_factory=dict)
    """The runs by machine, environment and commit, oldest first."""
    batches: dict[str, Batch] = field(default_factory=dict)
    """The batches by their id, oldest first."""
    confirmations: dict[SeriesKey, dict[tuple[str, str], Confirmation]] = field(
        default_factory=dict
    )
    """For each series, the newest answer about each pair of good and bad commits."""
    units: dict[str, set[str]] = field(default_factory=dict)
    """Every unit that each benchmark is known to have had."""
    problems: list[Problem] = field(default_factory=list)
    _former_units: dict[str, list[tuple[int, str]]] = field(default_factory=dict)

    @classmethod
    def of(cls, items: Iterable[Record | Problem]) -> "Provenance":
        found, items = cls(), list(items)
        found.problems = [each for each in items if isinstance(each, Problem)]
        records = [each for each in items if not isinstance(each, Problem)]
        named: dict[str, set[str]] = {}
        for record in sorted(records, key=lambda record: record.at):
            where = record.machine, record.env
            if isinstance(record, Measured):
                found.measured.setdefault((*where, record.commit), []).append(record)
            elif isinstance(record, Batch):
                found.batches[record.id] = record
                for unit, benchmarks in record.units.items():
                    named.setdefault(unit, set()).update(benchmarks)
                for benchmark, unit in record.former_units.items():
                    named.setdefault(unit, set()).add(benchmark)
                    found._former_units.setdefault(benchmark, []).append((record.at, unit))
            elif isinstance(record, Confirmation):
                answers = found.confirmations.setdefault((*where, record.case), {})
                answers[record.good, record.bad] = record
        for unit, names in named.items():
            for benchmark in names:
                found.units.setdefault(benchmark, set()).add(unit)
        return found

    def source(
        self, machine: str, env: str, commit: str, case: str, started_at: float
    ) -> Measured | None:
        """Return the run that stored a reading, which is the last to have begun before it."""
        for record in reversed(self.measured.get((machine, env, commit), ())):
            batch = self.batch_of(record)
            if record.at <= (started_at or math.inf) and (batch is None or case in batch.cases):
                return record
        return None

    def batch_of(self, record: Measured | None) -> Batch | None:
        return self.batches.get(record.batch or "") if record else None

    def unit_of(self, benchmark: str, batch: Batch | None, started_at: float) -> str | None:
        """Return a value's unit, or None for the present one.

        Its batch may name the unit. Otherwise the first later change of unit does.
        """
        for unit, benchmarks in batch.units.items() if batch else ():
            if benchmark in benchmarks:
                return unit
        changes = self._former_units.get(benchmark, ())
        return next((unit for at, unit in changes if started_at < at), None)

    def host_change(self, machine: str, env: str, case: str, before: str, after: str) -> float:
        """Return how much more the host inflated one commit's newest value than another's.

        An anchor whose processes disagree counts for only as much as they all show.
        """

        def factor(commit: str | None) -> float:
            found, until = 1.0, math.inf
            while batch := self.batch_of(self.source(machine, env, commit or "", case, 0)):
                ratio = batch.cases.get(case) or 0
                if ratio <= 0 or batch.at >= until:
                    break
                low, high = batch.ranges.get(case, (ratio, ratio))
                found, commit, until = found * min(max(low, 1), high), batch.anchor, batch.at
            return found

        return factor(after) / factor(before)


def conditions_of(head: FileHead, source: Measured | None) -> Mapping[str, str]:
    """Return a value's conditions. They include asv's machine fields, such as the kernel."""
    pooled = {SAMPLING: MEDIANS} if source and source.batch else {}
    return head.params | pooled | (source.conditions if source else {})


def reason_for(record: Measured | None, case: str) -> tuple[bool, str] | None:
    """Return whether a case failed rather than was skipped, and why. None if it did neither."""
    for failed, reasons in ((True, record.failed), (False, record.skipped)) if record else ():
        for reason, cases in reasons.items():
            if case in cases:
                return failed, reason
    return None
