"""Measures several commits and an anchor in turns, and stores them."""

import itertools
import math
import statistics
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asvgate.actions.recording.pooling import pooled
from asvgate.judge.criterion import is_worse, judge_values, scaled
from asvgate.model.cases import Case
from asvgate.model.records import MEANS, SAMPLING, Batch, Measured
from asvgate.model.results import Reading, ResultFile
from asvgate.model.samples import Evidence
from asvgate.model.settings import Settings
from asvgate.model.verdicts import Verdict
from asvgate.project.asv_api.environments import Environment
from asvgate.project.asv_api.statistics import with_statistics
from asvgate.store.catalogue import Catalogue
from asvgate.store.folder import read_commit
from asvgate.store.sidecar import now, write_records
from asvgate.store.writing import update_result

_MOST_OUTPUT = 1_000

Measure = Callable[[Sequence[Case]], Mapping[Case, Evidence]]
"""Adds rounds to these cases, on each commit in turn and then on the anchor.

If the run is stopped meanwhile, it leaves out the cases that are not finished.
"""


@dataclass(frozen=True)
class BuiltCommit:
    hash: str
    date: int
    conditions: Mapping[str, str]


@dataclass(frozen=True)
class RecordedBatch:
    batch: Batch
    commits: list[tuple[Measured, ResultFile]]


@dataclass(frozen=True)
class _AnchorReading:
    """The anchor's value in this batch, and its extreme processes, over its stored value."""

    ratio: float
    extremes: tuple[float, float] | None
    """It is None unless the processes differ by more than the threshold."""


@dataclass(frozen=True)
class Recorder:
    results_dir: Path
    settings: Settings
    machine: Mapping[str, str]
    """The fields of machine.json."""
    environment: Environment
    catalogue: Catalogue
    former_units: Mapping[str, str]

    def record(
        self,
        commits: Sequence[BuiltCommit],
        anchor: str | None,
        cases: Sequence[Case],
        measure: Measure,
    ) -> RecordedBatch:
        at, side, evidence = now(), len(commits), dict(measure(cases))
        cases = list(evidence)
        stored = self._stored(anchor, cases)
        if doubted := self._doubted(self._anchor_readings(stored, evidence, side)):
            for case, more in measure(doubted).items():
                # A second look that fails costs no value of the first.
                if more.failures == evidence[case].failures:
                    evidence[case] = more
        readings = self._anchor_readings(stored, evidence, side)
        units = {case.benchmark["name"]: case.unit for case in cases}
        batch = Batch(
            machine=self.machine["machine"],
            env=self.environment.name,
            at=at,
            id=uuid.uuid4().hex[:12],
            anchor=anchor,
            cases={case.name: readings[case].ratio if case in readings else None for case in cases},
            ranges={case.name: each.extremes for case, each in readings.items() if each.extremes},
            units={
                unit: [name for name in units if units[name] == unit]
                for unit in sorted(set(units.values()))
            },
            former_units={name: old for name, old in self.former_units.items() if name in units},
        )
        recorded = [
            (
                _measured(batch, commit, side, evidence, self.catalogue),
                self._result(commit, side, evidence, at),
            )
            for side, commit in enumerate(commits)
        ]
        # The sidecar goes first: after a kill, a record without its values only means that they
        # are measured again, while values without their anchor could blame a commit.
        if cases:
            write_records(self.results_dir, [batch, *(measured for measured, _ in recorded)])
            for _, result in recorded:
                update_result(self.results_dir, result)
        return RecordedBatch(batch, recorded)

    def _result(
        self, commit: BuiltCommit, side: int, evidence: Mapping[Case, Evidence], at: int
    ) -> ResultFile:
        environment, readings = self.environment, {}
        for case, found in evidence.items():
            name = case.benchmark["name"]
            blank = Reading(name, case.params, None, self.catalogue[name]["version"], at)
            readings[case.name] = reading_of(blank, found, side)
        return ResultFile(
            commit=commit.hash,
            env=environment.name,
            date=commit.date,
            params={**self.machine, "python": environment.python, **environment.requirements},
            python=environment.python,
            readings=readings,
            requirements=environment.requirements,
            env_vars=environment.env_vars,
        )

    def _stored(self, anchor: str | None, cases: Sequence[Case]) -> dict[Case, float]:
        """Return the anchor's stored values, for the benchmarks that have not changed since."""
        if anchor is None:
            return {}
        environments, _ = read_commit(self.results_dir, self.machine["machine"], anchor)
        readings = environments.get(self.environment.name, {})
        return {
            case: old.value
            for case in cases
            if (old := readings.get(case.name)) and old.has_value and old.value
            if old.version in (None, self.catalogue[old.benchmark]["version"])
            if old.benchmark not in self.former_units
        }

    def _anchor_readings(
        self, stored: Mapping[Case, float], evidence: Mapping[Case, Evidence], side: int
    ) -> dict[Case, _AnchorReading]:
        found = {}
        for case, old in stored.items():
            if side in evidence[case].failures:
                continue
            processes = [pooled(each) for each in evidence[case].readings(side)]
            value = statistics.median(itertools.chain(*processes))
            values = sorted(map(statistics.median, processes))
            ratios = [float(f"{each / old:.6g}") for each in (value, values[0], values[-1])]
            if all(0 < each < 1e100 for each in ratios):
                criterion = self.settings.criterion(case.name, case.unit)
                agree = judge_values(criterion, values[0], values[-1]) is Verdict.SAME
                found[case] = _AnchorReading(
                    ratios[0], None if agree else (min(ratios), max(ratios))
                )
        return found

    def _doubted(self, readings: Mapping[Case, _AnchorReading]) -> list[Case]:
        """Return the cases whose anchor is unsteady and has moved unlike the other cases."""
        ratios = [each.ratio for each in readings.values()]
        common = statistics.median(ratios) if len(ratios) > 2 else 1
        doubted = []
        for case, each in readings.items():
            criterion = replace(
                self.settings.criterion(case.name, ""), floor=0, higher_is_better=False
            )
            if each.extremes and is_worse(scaled(criterion, 0.5), *sorted((each.ratio, common))):
                doubted.append(case)
        return doubted


def reading_of(blank: Reading, evidence: Evidence, side: int) -> Reading:
    """Turn one side's evidence into asv's form: NaN for a skip, and None for a failure."""
    if failure := evidence.failures.get(side):
        return blank._replace(value=math.nan if failure.skipped else None)
    processes = evidence.readings(side)
    counted = blank._replace(number=processes[0].number)
    return with_statistics(counted, [pooled(process) for process in processes])


def _measured(
    batch: Batch,
    commit: BuiltCommit,
    side: int,
    evidence: Mapping[Case, Evidence],
    catalogue: Catalogue,
) -> Measured:
    record = Measured(
        machine=batch.machine,
        env=batch.env,
        at=batch.at,
        commit=commit.hash,
        conditions={**commit.conditions, SAMPLING: MEANS},
        batch=batch.id,
    )
    for case, found in evidence.items():
        if failure := found.failures.get(side):
            record.versions[case.benchmark["name"]] = catalogue[case.benchmark["name"]]["version"]
        if failure and failure.skipped:
            record.skipped.setdefault(failure.reason, []).append(case.name)
        elif failure:
            reason = f"{failure.reason}\n{failure.output[-_MOST_OUTPUT:]}".strip()
            record.failed.setdefault(reason, []).append(case.name)
        elif found.disturbance:
            record.disturbed.setdefault(found.disturbance, []).append(case.name)
    return record
