"""From a request to a `Comparison`: every environment, the policy, and what HEAD removed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from asvgate.cases import Case, Selection, cases_of
from asvgate.errors import UsageError
from asvgate.gate import policy
from asvgate.gate.comparison import BASE, HEAD, build_both, compare_builds
from asvgate.gate.result import CaseResult, Comparison
from asvgate.gate.revisions import Revisions
from asvgate.gate.rule import Verdict
from asvgate.lab import Build, Lab, Suite
from asvgate.project import Project
from asvgate.settings import load_settings

Screen = Callable[[Lab, Sequence[Build], Suite, Sequence[Case]], dict[Case, CaseResult]]
"""A first look. Cases that it finds the same are not measured in pairs."""


@dataclass(frozen=True)
class Request:
    selection: Selection = Selection()
    subset: bool = False
    """Only the cases that declare `pull_request`."""
    force: bool = False
    """Measure even if nothing under `paths` differs."""
    fewest: int = 0

    def chooses(self, case: Case) -> bool:
        return case.name in self.selection and bool(
            not self.subset or case.declared("pull_request")
        )

    def among(self, cases: Sequence[Case]) -> list[Case]:
        chosen = [case for case in self.selection.among(cases) if self.chooses(case)]
        if not chosen:
            raise UsageError("--pull-request: none of the cases sets `pull_request = True`.")
        return chosen


def judge_revisions(
    lab: Lab, revisions: Revisions, request: Request, screen: Screen | None = None
) -> Comparison:
    project, suite = lab.project, _suite_for(lab, revisions)
    unchanged = not request.force and policy.is_unchanged(project, revisions)
    left = project.settings.time_budget
    results: list[CaseResult] = []
    for position, environment in enumerate(lab.environments):
        builds = build_both(lab, environment, revisions.base, revisions.head)
        every = cases_of(lab.discover(builds[HEAD], suite))
        cases = request.among(every)
        if unchanged:
            results += [CaseResult(case, environment.name, Verdict.SKIPPED) for case in cases]
            continue
        results += _removed(lab, builds[BASE], suite, every, request)
        first_look = screen(lab, builds, suite, cases) if screen else {}
        cleared = {case: r for case, r in first_look.items() if r.verdict is Verdict.SAME}
        results += cleared.values()
        if screen:
            builds = build_both(lab, environment, revisions.base, revisions.head)
        started = time.monotonic()
        paired = compare_builds(
            lab,
            builds,
            [case for case in cases if case not in cleared],
            suite=suite,
            family=len(cases) * len(lab.environments),
            seconds=left / (len(lab.environments) - position),
            fewest=request.fewest,
            yardsticks=policy.yardsticks(project, revisions, cases),
        )
        left -= time.monotonic() - started
        for result in paired:
            if result.verdict is Verdict.SAME and (first := first_look.get(result.case)):
                result = replace(result, note=f"{first.note}, which pairs did not bear out")
            results.append(result)
    return conclude(project, revisions, results, unchanged)


def conclude(
    project: Project, revisions: Revisions, results: Sequence[CaseResult], unchanged: bool = False
) -> Comparison:
    cases = list(dict.fromkeys(result.case for result in results))
    # Older commits are judged by today's settings, but did not write them.
    is_checkout = revisions.uncommitted or revisions.head == project.git.find("HEAD")
    proposed = (
        load_settings(project.settings_path)
        if is_checkout
        else policy.settings_at(project, revisions.head)
    )
    loosened = policy.loosenings(policy.settings_at(project, revisions.base), proposed, cases)
    judged = tuple(policy.apply_acceptances(project, revisions, result) for result in results)
    notices = (*loosened, *revisions.notices)
    commits = len(project.git.commits(f"{revisions.base}..{revisions.head}"))
    ends = revisions.base, revisions.head
    labels = tuple(map(project.git.label, ends))
    return Comparison(*ends, judged, notices, unchanged, commits, labels)


def _suite_for(lab: Lab, revisions: Revisions) -> Suite:
    """HEAD's suite. For a commit of the checkout's past that is today's, as in the history."""
    if lab.suite.commit is None:
        return lab.suite
    if revisions.uncommitted:
        return replace(lab.suite, commit=revisions.head)
    if lab.project.git.is_ancestor(revisions.head, lab.suite.commit):
        return lab.suite
    return lab.suite_of(revisions.head) or lab.suite


def _removed(
    lab: Lab, base: Build, suite: Suite, remaining: Sequence[Case], request: Request
) -> list[CaseResult]:
    if not lab.has_other_suite(base, suite):
        return []
    kept = set(remaining)
    gone = [case for case in lab.own_cases(base).values() if case not in kept]
    name = base.environment.name
    return [CaseResult(case, name, Verdict.REMOVED) for case in gone if request.chooses(case)]
