"""Sets this machine's budgets from how much each case varies between processes."""

import decimal
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from asvgate.actions.recording.pooling import pooled
from asvgate.actions.request import (
    Location,
    Texts,
    load_project,
    selection_of,
    texts,
)
from asvgate.measure.builds import Build
from asvgate.measure.machine.identity import machine_record
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import Session, open_session
from asvgate.model.cases import Case, Selection, cases_of
from asvgate.model.errors import CannotMeasure, Exit, UsageError
from asvgate.model.numbers import count, quantity
from asvgate.model.progress import progress
from asvgate.model.samples import Evidence
from asvgate.model.settings import Budget
from asvgate.output.report import Report, Row, Severity
from asvgate.output.reports.budgets import describe_limit
from asvgate.output.results import Result
from asvgate.project.project import Project
from asvgate.project.settings_file import add_entries

DEVIATIONS = 3
_METHOD = "calibrated"


@dataclass(frozen=True)
class Repeats:
    """One case of one build, in several processes."""

    case: Case
    build: Build
    evidence: Evidence

    @property
    def values(self) -> list[float]:
        """The value of each process, as `run` would store it."""
        return [statistics.median(pooled(reading)) for reading in self.evidence.readings(0)]


def repeat(
    session: Session, commit: str, selection: Selection, processes: int
) -> Iterator[Repeats]:
    for environment in session.environments:
        (build,) = session.build(environment, [commit])
        if build.error is not None:
            raise CannotMeasure(f"{commit[:8]} does not build.\n{build.error}")
        cases = selection.among(cases_of(session.discover(build)))
        scheduler = Scheduler(session, [build])
        title = f"Measuring {count(len(cases), 'case')} in {processes} processes"
        with progress(title, len(cases) * processes) as advance:
            # Run the processes one after another, so that they sample the host's drift over time.
            for _ in range(processes):
                scheduler.measure(cases, 1, advance)
        yield from (Repeats(case, build, scheduler.states[case].evidence) for case in cases)


def derive_budget(
    machine: str, case: Case, values: Sequence[float], higher_is_better: bool, origin: str
) -> Budget:
    """Set the limit three standard deviations worse than the mean. Raises ValueError."""
    mean, deviation = statistics.mean(values), statistics.stdev(values)
    sign = "-" if higher_is_better else "+"
    method = (
        f"{_METHOD}: mean {quantity(mean, case.unit)} {sign} {DEVIATIONS} x standard deviation "
        f"{quantity(deviation, case.unit)} of {len(values)} processes; {origin}"
    )
    if not higher_is_better:
        limit = _rounded(mean + DEVIATIONS * deviation, decimal.ROUND_CEILING)
        return Budget(machine, case.name, max=limit, method=method)
    if case.unit != "GB/s":
        raise ValueError(f"a budget can be a lower limit only in GB/s, not in {case.unit}")
    limit = _rounded(max(mean - DEVIATIONS * deviation, 0), decimal.ROUND_FLOOR)
    return Budget(machine, case.name, min_gb_per_s=limit, method=method)


def calibrate(
    commit: str = "HEAD",
    *,
    processes: int = 20,
    config: Location | None = None,
    bench: Texts = None,
    machine: str | None = None,
    environments: Texts = None,
) -> Result:
    """Write this machine's budgets to asvgate.toml: the mean plus three standard deviations."""
    if processes < 3:
        raise UsageError(f"A standard deviation needs at least 3 processes, not {processes}.")
    project, selection = load_project(config), selection_of(bench)
    return Result.of(
        _write_budgets(project, commit, selection, processes, machine, texts(environments))
    )


def _write_budgets(
    project: Project,
    revision: str,
    selection: Selection,
    processes: int,
    machine: str | None,
    specs: Sequence[str],
) -> Report:
    """Replaces this machine's calibrated budgets for the cases. Those written by hand stay."""
    commit = project.git.resolve(revision)
    with open_session(project, specs) as session:
        name = machine_record(session.hardware, project.results_dir, machine)["machine"]
        found = list(repeat(session, commit, selection, processes))
        driver = session.hardware.conditions().get("driver")
    when = [f"commit {commit[:8]}", f"driver {driver}" if driver else "", time.strftime("%Y-%m-%d")]
    outcomes = [_outcome(project, name, each, ", ".join(filter(None, when))) for each in found]
    # A budget holds in every environment, so the loosest counts.
    derived = sorted(filter(None, (budget for budget, _ in outcomes)), key=_looseness)
    budgets = {budget.case: budget for budget in derived}
    if budgets:
        add_entries(
            project.settings_path,
            "budget",
            [budgets[case] for case in sorted(budgets)],
            replaces=lambda _, old: (old.machine, old.method.partition(":")[0]) == (name, _METHOD),
        )
    rows = sorted((row for _, row in outcomes), key=lambda row: row.level.value)
    unmeasured = not budgets or any(row.level is Severity.ERROR for row in rows)
    return Report(
        verb="calibrate",
        headline=f"Wrote {count(len(budgets), 'budget')} for {name} to {project.settings_path}.",
        status=Exit.of(regressed=False, unmeasured=unmeasured),
        rows=tuple(rows),
        data={"budgets": [vars(budget) for budget in budgets.values()]},
    )


def _outcome(
    project: Project, machine: str, found: Repeats, origin: str
) -> tuple[Budget | None, Row]:
    case, evidence = found.case, found.evidence
    if failure := evidence.failures.get(0):
        status, level = (
            ("skipped", Severity.SKIP) if failure.skipped else ("failed", Severity.ERROR)
        )
        return None, Row(case.name, status, level, note=failure.reason, output=failure.output)
    if evidence.disturbance:
        return None, Row(case.name, "disturbed", Severity.ERROR, note=evidence.disturbance)
    higher = project.settings.criterion(case.name, case.unit).higher_is_better
    try:
        budget = derive_budget(machine, case, found.values, higher, origin)
    except ValueError as error:
        return None, Row(case.name, "skipped", Severity.SKIP, note=str(error))
    cells = {
        "mean": quantity(statistics.mean(found.values), case.unit),
        "deviation": quantity(statistics.stdev(found.values), case.unit),
        "budget": describe_limit(budget, case.unit),
    }
    return budget, Row(case.name, "calibrated", Severity.NOTICE, cells)


def _looseness(budget: Budget) -> float:
    return -(budget.min_gb_per_s or 0) if budget.max is None else budget.max


def _rounded(value: float, direction: str) -> float:
    """Round to four digits. Callers choose the direction that loosens the budget."""
    return float(decimal.Context(prec=4, rounding=direction).create_decimal(repr(value)))
