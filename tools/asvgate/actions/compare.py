"""From a request to a `Comparison`: every environment, the policy, and what HEAD removed."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Unpack

from asvgate.actions.gpu_memory import gpu_memory_cases, judge_gpu_memory
from asvgate.actions.job import Job, Judging
from asvgate.actions.pairs.comparison import BASE, CUT_SHORT, Pairing, Terms, build_both
from asvgate.actions.pairs.cross_check import CrossCheck, Screen
from asvgate.actions.policy.conclusion import acceptance, conclude, yardsticks
from asvgate.actions.policy.criteria import criteria_of, without_excluded
from asvgate.actions.policy.paths import is_unchanged
from asvgate.actions.policy.suite_edits import SuiteEdits
from asvgate.actions.request import (
    Location,
    Request,
    Texts,
    selection_of,
)
from asvgate.actions.selection import Selector
from asvgate.actions.stored import judge_stored
from asvgate.explaining.cases import Explaining, explanations
from asvgate.measure.builds import Build
from asvgate.measure.session import Environment, Session, Suite
from asvgate.model import stopping
from asvgate.model.cases import Case, Shard
from asvgate.model.errors import UsageError
from asvgate.model.footprints import Change
from asvgate.model.numbers import some_of
from asvgate.model.samples import Priority
from asvgate.model.verdicts import CaseResult, Comparison, Doubt, Estimate, Verdict
from asvgate.output.reports.shards import ReportOptions, shard_report
from asvgate.output.results import CompareResult
from asvgate.project.revisions import Revisions, open_revisions


def compare(
    base: str | None = None,
    head: str | None = "HEAD",
    *,
    config: Location | None = None,
    bench: Texts = None,
    exclude: Texts = None,
    shard: str | None = None,
    threshold: float | None = None,
    strict: bool = False,
    allow_inconclusive: bool = False,
    deadline: float | None = None,
    pull_request: bool = False,
    force: bool = False,
    all: bool = False,
    dry_run: bool = False,
    pairs: int = 0,
    worktree: bool = False,
    stored: bool = False,
    machine: str | None = None,
    base_python: Location | None = None,
    head_python: Location | None = None,
    explain: bool = True,
    profiles: Location | None = None,
    **shared: Unpack[Judging],
) -> CompareResult:
    """Measure two commits in pairs, and tell for each case whether `head` is slower.

    Only the cases that the change can reach are timed, unless `all` or `force` is set.
    With `base_python` and `head_python`, what is installed in those is measured instead.
    `shard`, such as "2/4", takes a part of the cases, for `merge` to join.
    """
    pythons = tuple(str(each) for each in (base_python, head_python) if each)
    if len(pythons) == 1 or (pythons and (stored or worktree)):
        raise UsageError(
            "--base-python and --head-python go together, without --stored or --worktree."
        )
    if base is None and not pythons:
        raise UsageError("Name BASE, the commit or branch to compare with: asvgate compare main")
    if stored and worktree:
        raise UsageError("Uncommitted work has no stored results: give --stored or --worktree.")
    if stored and shard:
        raise UsageError("--stored measures nothing, so there is nothing to share: drop --shard.")
    part = Shard.parse(shard) if shard else None
    job = Job.of(config, bench, threshold, shared, exclude)
    job = replace(job, options=replace(job.options, pythons=pythons))
    if stored and job.options.quick:
        raise UsageError("--stored runs nothing, not even once: give --stored or --quick.")
    if dry_run and (stored or job.options.quick):
        raise UsageError("--dry-run tells what would be timed: leave out --stored and --quick.")
    force |= bool(pythons)
    selective = not (all or force or job.options.quick)
    request = Request(
        job.selection,
        pull_request,
        force,
        pairs,
        selective=selective,
        dry_run=dry_run,
        shard=part,
        strict=strict,
    )
    warn = not (stored or pythons)
    with open_revisions(job.project, base or "HEAD", head, worktree, warn) as revisions:
        explaining = Explaining.asked(explain, profiles)
        request = replace(
            request, selection=without_excluded(job.project, revisions, job.selection)
        )
        if stored:
            comparison = judge_stored(job.project, revisions, request, machine)
        else:
            with stopping.deadline(deadline), job.session() as session:
                comparison = judge_revisions(session, revisions, request, explaining=explaining)
    repeated = list(job.repeated)
    if pythons:
        comparison = replace(comparison, labels=pythons, commits=1)
        repeated += ["--base-python", pythons[0], "--head-python", pythons[1]]
    how = ReportOptions(tuple(repeated), strict, allow_inconclusive, worktree)
    report = shard_report(part, comparison, how) if part else how.report(comparison)
    return CompareResult.of(report if stored else report.timed(session.spent))


def judge_revisions(
    session: Session,
    revisions: Revisions,
    request: Request,
    screen: Screen | None = None,
    explaining: Explaining = Explaining(wanted=False),
) -> Comparison:
    """If it is stopped after the first cases are known, it returns what it has."""
    gate = _Gate(session, revisions, request, screen)
    stopped = ""
    try:
        for environment in session.environments:
            gate.judge(environment)
        gate.explain(explaining)
    except stopping.Stopped as stop:
        if not gate.results:
            raise
        session.is_stopped, stopped = True, stop.cause
    return replace(gate.conclude(), stopped=stopped)


class _Gate:
    """Holds what is known, whenever the work may be stopped."""

    def __init__(
        self, session: Session, revisions: Revisions, request: Request, screen: Screen | None
    ) -> None:
        self._session, self._project = session, session.project
        self._revisions, self._request, self._screen = revisions, request, screen
        self._suite = _suite_for(session, revisions)
        self._is_unchanged = not request.force and is_unchanged(self._project, revisions)
        self._budget = self._project.settings.time_budget
        self._builds: list[Build] = []
        self._notices: list[str] = []
        self._unreached: list[str] = []
        self._listed: list[str] = []
        self.results: dict[Environment, list[CaseResult]] = {}

    def judge(self, environment: Environment) -> None:
        """Build, select, measure and judge. Explaining follows once all environments are done."""
        session, revisions, request = self._session, self._revisions, self._request
        checkout = revisions.head if revisions.uncommitted else "HEAD"
        builds = build_both(session, environment, revisions.base, revisions.head, checkout)
        self._builds += builds
        self._notices += [f"{build.note}." for build in builds if build.note]
        with session.spending("starting"):
            is_idle = self._is_unchanged or session.options.quick or request.dry_run
            session.discovery.prepare(builds, self._suite, will_measure=not is_idle)
            edits = SuiteEdits.between(session, builds, self._suite)
        listed = request.among(edits.cases, edits.leaves_the_subset)
        cases = list(filter(request.takes, listed))
        self._listed += (f"{environment.name} {case.name}" for case in listed)
        if self._is_unchanged:
            skipped = [CaseResult(case, environment.name, Verdict.SKIPPED) for case in cases]
            self.results[environment] = skipped
            return
        self._note_left_out(edits.cases)
        results = {case: _unmeasured(case, environment) for case in cases}
        waiting = set(cases)
        try:
            for reached in self._select(builds, cases, edits):
                waiting -= reached.keys()
                pairing = self._measure(builds, reached, edits, results)
                if waiting and pairing and pairing.ends_the_run:
                    note = CUT_SHORT[Priority.REDUNDANT]
                    results |= {case: replace(results[case], note=note) for case in waiting}
                    break
        finally:
            self.results[environment] = found = list(results.values())
        self.results[environment] = found = [
            CaseResult(case, environment.name, Verdict.REMOVED, gates=edits.removes(case))
            for case in edits.gone(found)
            if request.chooses(case) and request.takes(case)
        ] + edits.with_new_skips(session, builds[BASE], found)
        self._notices += edits.notices(found)
        if not is_idle:
            self._add_gpu_memory(builds, found)

    def _add_gpu_memory(self, builds: Sequence[Build], results: list[CaseResult]) -> None:
        session, revisions, start = self._session, self._revisions, len(results)
        if cases := list(gpu_memory_cases(session, revisions, results)):
            results += [unmeasured for _, unmeasured in cases]
            judged = judge_gpu_memory(session, revisions, builds, self._suite, cases)
            for at, result in enumerate(judged, start):
                results[at] = result

    def _select(
        self, builds: Sequence[Build], cases: Sequence[Case], edits: SuiteEdits
    ) -> Iterator[Mapping[Case, tuple[Change, ...] | None]]:
        """In batches: the changes that reach each case, or None if that was not asked."""
        if not self._request.selective:
            yield dict.fromkeys(cases)
            return
        selector = Selector(self._session, builds, self._suite)
        new = {case for case in cases if case.name not in edits.before}
        yield from selector.batches(cases, new)
        self._unreached += () if new else map(str, selector.unreached())

    def _measure(
        self,
        builds: Sequence[Build],
        reached: Mapping[Case, tuple[Change, ...] | None],
        edits: SuiteEdits,
        results: dict[Case, CaseResult],
    ) -> Pairing | None:
        session = self._session
        for case, why in reached.items():
            results[case] = replace(results[case], reached_by=why or ())
            if why == ():
                results[case] = CaseResult(case, results[case].env, Verdict.UNAFFECTED)
            elif self._request.dry_run:
                results[case] = replace(results[case], note="", doubt=None)
        cases = [case for case in reached if results[case].doubt]
        if not cases:
            return None
        family = sum(each.verdict is not Verdict.UNAFFECTED for each in results.values())
        terms = self._terms({case: reached[case] or () for case in cases}, edits, family)
        given = session, builds, self._suite, terms
        pairing = CrossCheck(*given, self._screen) if self._screen else Pairing(*given)
        try:
            pairing.measure()
        finally:
            for each in pairing.results():
                results[each.case] = replace(each, reached_by=reached[each.case] or ())
        if self._budget is not None:
            self._budget -= pairing.seconds
        return pairing

    def explain(self, explaining: Explaining) -> None:
        if self._session.options.quick or self._request.dry_run:
            return
        places = [(each, at) for each in self.results.values() for at in range(len(each))]
        results = [each[at] for each, at in places]
        found = explanations(self._session, self._builds, results, explaining, self._suite)
        for position, result in found:
            each, at = places[position]
            each[at] = result

    def conclude(self) -> Comparison:
        results = [result for each in self.results.values() for result in each]
        results += [
            _unmeasured(case, each)
            for each in self._session.environments
            if each not in self.results and not self._is_unchanged
            for case in dict.fromkeys(result.case for result in results)
        ]
        quick, notices = self._session.options.quick, list(dict.fromkeys(self._notices))
        judged = list(map(_without_speed, results)) if quick else results
        comparison = conclude(self._project, self._revisions, judged, self._is_unchanged, notices)
        request = self._request
        return replace(
            comparison,
            quick=quick,
            is_selective=request.selective,
            dry_run=request.dry_run,
            unreached=tuple(dict.fromkeys(self._unreached)),
            listed=(len(self._listed), zlib.crc32(ascii(sorted(self._listed)).encode())),
            is_shard=request.shard is not None,
        )

    def _terms(
        self, cases: Mapping[Case, Sequence[Change]], edits: SuiteEdits, family: int
    ) -> Terms:
        project, revisions, request = self._project, self._revisions, self._request
        criteria, environments = criteria_of(project, revisions), len(self._session.environments)
        return Terms(
            criteria={
                case: [
                    each
                    for unit in filter(None, (case.unit or "unit", edits.former_unit(case)))
                    for each in criteria(case.name, unit)
                ]
                for case in cases
            },
            # Each shard keeps to its part of the error bound, and so all together keep to it.
            family=family * environments * (request.shard.count if request.shard else 1),
            budget=self._budget and self._budget / (environments - len(self.results)),
            fewest=request.fewest,
            yardsticks=yardsticks(
                project, revisions, [case for case in cases if not edits.adds_a_peer(case)]
            ),
            accepted=cache(partial(acceptance, project, revisions)),
            sizing=request.sizing,
            is_gate=not (request.sizing or request.strict),
            reached_by={case: frozenset(why) for case, why in cases.items()},
        )

    def _note_left_out(self, cases: Sequence[Case]) -> None:
        kept = selection_of(None, self._project.settings.exclude)
        unselected = (case.name for case in cases if case.name not in self._request.selection)
        if excluded := [name for name in unselected if name not in kept]:
            self._notices.append(f"asvgate.toml excludes {some_of(excluded)}.")
        left_out = self._session.discovery.left_out[self._suite]
        if names := [name for name in left_out if name in self._request.selection]:
            self._notices.append(
                f"pytest's settings leave out {some_of(names)}. To measure what they deselect, "
                'override them in asvgate.toml, as in runner_args = ["-m", ""].'
            )


def _unmeasured(case: Case, environment: Environment) -> CaseResult:
    note = "the run was stopped before it was measured"
    return CaseResult(case, environment.name, Verdict.UNDECIDED, note=note, doubt=Doubt.UNMEASURED)


def _without_speed(result: CaseResult) -> CaseResult:
    """One call a side shows that a case runs, and no more."""
    if not result.was_compared or result.doubt is Doubt.UNMEASURED:
        return result
    estimate = Estimate(result.estimate.before, result.estimate.after)
    return replace(result, verdict=Verdict.UNDECIDED, estimate=estimate, note="", doubt=None)


def _suite_for(session: Session, revisions: Revisions) -> Suite:
    """HEAD's suite. For a commit of the checkout's past that is today's, as in the history."""
    if session.suite.commit is None:
        return session.suite
    if revisions.uncommitted:
        return replace(session.suite, commit=revisions.head)
    if session.project.git.is_ancestor(revisions.head, session.suite.commit):
        return session.suite
    return session.discovery.suite_of(revisions.head) or session.suite
