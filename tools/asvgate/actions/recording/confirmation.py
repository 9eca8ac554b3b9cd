"""Settles the history's findings by measuring commits in pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from asvgate.actions.pairs.comparison import compare_builds
from asvgate.actions.recording.discovery import discover
from asvgate.actions.recording.methods import is_same_method, next_catalogue
from asvgate.explaining.cases import Explaining, explained_across
from asvgate.judge.history.settling import NOT_SLOWER, Ends, settle, unsettled
from asvgate.measure.machine.identity import Hardware, machine_record
from asvgate.measure.session import Session, open_session
from asvgate.model.cases import Case, cases_of
from asvgate.model.errors import CannotMeasure
from asvgate.model.history import Finding, History, Series
from asvgate.model.numbers import count
from asvgate.model.progress import say
from asvgate.model.records import Confirmation
from asvgate.model.verdicts import CaseResult, Verdict
from asvgate.project.asv_api.environments import Environment
from asvgate.project.project import Project
from asvgate.store.sidecar import now, write_records


def confirm(
    project: Project,
    history: History,
    machine: str | None,
    specs: Sequence[str] = (),
    explaining: Explaining = Explaining(),
) -> list[str]:
    """Stores each answer in the sidecar, and returns why any finding stays as it was.

    `specs` are asv's `--environment` values.
    """
    machine, findings = machine or Hardware.detect().name, unsettled(history)
    ours = [finding for finding in findings if finding.series.machine == machine]
    notices = []
    if others := len(findings) - len(ours):
        notices.append(f"Not confirmed: {others:,} series from other machines than {machine}.")
    if not ours:
        return notices
    if history.by_date:
        raise CannotMeasure("--confirm needs the git history, to build the commits.")
    with open_session(project, specs) as session:
        # Refuses another GPU's name.
        machine_record(session.hardware, project.results_dir, machine)
        known = {environment.name: environment for environment in session.environments}
        for env in sorted({finding.series.env for finding in ours}):
            findings = [finding for finding in ours if finding.series.env == env]
            if env in known:
                notices += _Check(session, known[env], history, explaining).settle(findings)
            else:
                notices.append(
                    f"Not confirmed: {len(findings):,} series from {env}, not built here."
                )
    return notices


@dataclass
class _Check:
    session: Session
    environment: Environment
    history: History
    explaining: Explaining
    cases: dict[str, Case] = field(default_factory=dict)

    def settle(self, findings: Sequence[Finding]) -> Iterator[str]:
        entries = discover(self.session, self.environment, [self.history.commits[-1].hash])
        stored = {
            each.series.case.benchmark["name"]: each.series.case.benchmark for each in findings
        }
        catalogue = next_catalogue(stored, entries)
        self.cases = {case.name: case for case in cases_of(entries)}
        able = []
        for finding in findings:
            case, method = finding.series.case, {"version": finding.series.version}
            entry = catalogue.get(case.benchmark["name"], {})
            if case.name in self.cases and is_same_method(method | {"unit": finding.unit}, entry):
                able.append(finding)
            else:
                yield f"Not confirmed: the suite no longer has {case.name} as it was."
        slower = []
        for finding, ends, result in settle(self.history, able, self._compare):
            step = finding.good, finding.bad
            if not remember(self.session.project, finding.series, step, ends, result):
                yield f"Not confirmed: {result.case.name} is {result.verdict}; {result.note}."
            elif result.verdict is Verdict.SLOWER:
                slower.append((finding, ends, result))
        # The answers are safe by now. The newest record counts, so a cause is stored as another.
        steps = [(ends, result) for _, ends, result in slower]
        for at, result in explained_across(self.session, steps, self.explaining):
            finding, ends, _ = slower[at]
            remember(
                self.session.project, finding.series, (finding.good, finding.bad), ends, result
            )

    def _compare(self, ends: Ends, series: Sequence[Series]) -> list[CaseResult]:
        cases = [self.cases[each.case.name] for each in series]
        span = "..".join(commit[:8] for commit in ends)
        obstacle = f"this clone lacks {span}, so fetch its history"
        if all(map(self.session.project.git.find, ends)):
            say(f"Confirming {count(len(cases), 'case')} over {span}")
            builds = self.session.build(self.environment, ends)
            broken = [build.commit[:8] for build in builds if build.error is not None]
            if not broken:
                results = {each.case: each for each in compare_builds(self.session, builds, cases)}
                return [results[case] for case in cases]
            obstacle = f"{broken[0]} does not build"
        env = self.environment.name
        return [CaseResult(case, env, Verdict.UNDECIDED, note=obstacle) for case in cases]


def remember(
    project: Project, series: Series, step: Ends, measured: Ends, result: CaseResult
) -> bool:
    """Store what comparing `measured` says of a step, unless it leaves the question open."""
    if result.verdict not in (Verdict.SLOWER, *NOT_SLOWER):
        return False
    answer = Confirmation(
        machine=series.machine,
        env=series.env,
        at=now(),
        case=series.case.name,
        version=series.version,
        good=step[0],
        bad=step[1],
        measured=list(measured),
        threshold=series.criterion.threshold,
        slower=result.verdict is Verdict.SLOWER,
        ratio=result.estimate.ratio,
        before=result.estimate.before,
        after=result.estimate.after,
        explanation=result.explanation if result.verdict is Verdict.SLOWER else None,
    )
    write_records(project.results_dir, [answer])
    return True
