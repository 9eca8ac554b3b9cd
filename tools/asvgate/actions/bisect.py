"""Runs a bisect: compares the ends, narrows the range, and confirms each culprit with new pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from asvgate.actions.job import Job, Judging
from asvgate.actions.pairs.comparison import HEAD, build_both, compare_builds
from asvgate.actions.pairs.halves import halved, split
from asvgate.actions.request import (
    Location,
    Texts,
)
from asvgate.actions.selection import unaffected
from asvgate.explaining.cases import Explaining, explained_across
from asvgate.judge.search import Ending, Split, narrow
from asvgate.measure.session import Build, Session
from asvgate.model.bisection import Bisection, Culprit, is_worse
from asvgate.model.cases import Case, Selection, cases_of
from asvgate.model.errors import UsageError
from asvgate.model.numbers import count
from asvgate.model.progress import say
from asvgate.model.settings import Rule
from asvgate.model.verdicts import Verdict
from asvgate.output.reports.bisection import bisect_report
from asvgate.output.results import BisectResult
from asvgate.project.asv_api.environments import Environment
from asvgate.project.project import Project


def bisect(
    good: str,
    bad: str = "HEAD",
    *,
    config: Location | None = None,
    bench: Texts = None,
    threshold: float | None = None,
    invert: bool = False,
    all: bool = False,
    explain: bool = True,
    profiles: Location | None = None,
    **shared: Unpack[Judging],
) -> BisectResult:
    """Find the commits after `good`, up to `bad`, that made a case slower.

    With `invert` it finds those that made a value fall, as asv's `--invert` does. With `all`
    it also times commits that cannot reach the case.
    """
    job = Job.of(config, bench, threshold, shared)
    if job.options.quick:
        raise UsageError(
            "--quick runs each case once, which cannot show which commit is slower. "
            "Leave out --quick."
        )
    if invert:
        rules = (*job.project.settings.rule, Rule("", better="higher"))
        settings = replace(job.project.settings, rule=rules)
        job = replace(job, project=replace(job.project, settings=settings))
    line = line_of_commits(job.project, good, bad)
    explaining = Explaining.asked(explain, profiles)
    with job.session() as session:
        found = find_culprits(session, line, job.selection, selective=not all)
        steps = [((each.good, each.bad), each.result) for each in found.culprits]
        for at, result in explained_across(session, steps, explaining):
            found.culprits[at] = replace(found.culprits[at], result=result)
    return BisectResult.of(bisect_report(job.project.git, found, job.repeated).timed(session.spent))


def line_of_commits(project: Project, good: str, bad: str) -> list[str]:
    """List GOOD, and then the first-parent commits that lead from it to BAD."""
    git = project.git
    first, last = git.resolve(good), git.resolve(bad)
    if not git.is_ancestor(first, last):
        git.refuse_if_shallow(f"lacks the commits from {good} to {bad}")
        swapped = " Are the two swapped?" if git.is_ancestor(last, first) else ""
        raise UsageError(f"GOOD ({good}) is not an ancestor of BAD ({bad}).{swapped}")
    descendants = set(git.commits("--ancestry-path", f"{first}..{last}", first_parent=False))
    return [first, *(commit for commit in git.commits(f"{first}..{last}") if commit in descendants)]


def find_culprits(
    session: Session, line: Sequence[str], selection: Selection, selective: bool
) -> Bisection:
    found = Bisection(line[0], line[-1])
    for environment in session.environments:
        builds = build_both(session, environment, found.good, found.bad)
        cases = selection.among(cases_of(session.discover(builds[HEAD])))
        say(f"Checking that the ends differ: {found.good[:8]} and {found.bad[:8]}")
        ends = compare_builds(session, builds, cases)
        found.ends += ends
        found.comparisons += 1
        if worse := [result.case for result in ends if is_worse(result)]:
            _search(session, environment, line, worse, found, selective)
    return found


def _search(
    session: Session,
    environment: Environment,
    line: Sequence[str],
    cases: Sequence[Case],
    found: Bisection,
    selective: bool,
) -> None:
    git, paths = session.project.git, session.project.settings.paths
    relevant = [
        at for at in range(1, len(line)) if not paths or git.differs(line[at - 1], line[at], paths)
    ]
    # The ends differ. If no commit touches `paths`, then `paths` is too narrow: try them all.
    stops = [0, *(relevant or range(1, len(line)))]

    def probe(good: int, middle: int, bad: int, chosen: Sequence[Case]) -> dict[Case, Split]:
        commits = [line[stops[at]] for at in (good, middle, bad)]
        say(f"{count(bad - good, 'commit')} left; trying {commits[1][:8]}")
        builds = session.build(environment, commits, own_settings=True)
        if builds[1].error is not None:
            say(f"{commits[1][:8]} does not build; skipping it")
            return dict.fromkeys(chosen, Split.UNTESTABLE)
        known = _without_timing(session, builds, chosen) if selective else {}
        if rest := [case for case in chosen if case not in known]:
            found.comparisons += 1
            known |= split(session, builds, rest)
        return known

    for suspect, ending in narrow(len(stops) - 1, cases, probe):
        good, bad = line[stops[suspect.good + 1] - 1], line[stops[suspect.bad]]
        commits = f"{good[:8]}..{bad[:8]}"
        if ending is Ending.SPREAD:
            found.doubts += [
                f"{case.name} gets slower over {commits}, in steps under half its threshold; "
                "a lower --threshold may find them."
                for case in suspect.cases
            ]
            continue
        say(f"Confirming {commits}")
        found.comparisons += 1
        between = tuple(line[stops[at]] for at in range(suspect.good + 1, suspect.bad))
        builds = build_both(session, environment, good, bad)
        for result in compare_builds(session, builds, suspect.cases, adjust=halved):
            if is_worse(result):
                found.culprits.append(Culprit(good, bad, result, between))
            elif result.verdict is not Verdict.SAME:
                verdict = "; ".join(filter(None, (result.verdict, result.note)))
                found.doubts.append(f"{commits} may slow {result.case.name} down ({verdict}).")


def _without_timing(
    session: Session, builds: Sequence[Build], cases: Sequence[Case]
) -> dict[Case, Split]:
    """If only one half of the range can reach a case, the slowdown lies in that half."""
    if any(build.error is not None for build in builds):
        return {}
    first, second = (unaffected(session, half, cases) for half in (builds[:2], builds[1:]))
    return {case: Split.LATER if case in first else Split.EARLIER for case in first ^ second}
