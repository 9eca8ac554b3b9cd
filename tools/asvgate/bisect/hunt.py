"""A whole bisect: confirm the ends, narrow down, and confirm each answer afresh."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from asvgate.bisect.search import Ending, Split, narrow
from asvgate.bisect.steps import halved, split
from asvgate.cases import Case, Selection, cases_of
from asvgate.console import say
from asvgate.errors import UsageError
from asvgate.gate.comparison import HEAD, build_both, compare_builds
from asvgate.gate.result import CaseResult
from asvgate.gate.rule import Verdict
from asvgate.lab import Environment, Lab
from asvgate.project import Project
from asvgate.reports.numbers import count


@dataclass(frozen=True)
class Finding:
    good: str
    bad: str
    result: CaseResult
    """From `good` to `bad`, on pairs that played no part in the search."""
    between: tuple[str, ...] = ()
    """Commits in the range that could not be tested."""


@dataclass
class Hunt:
    good: str
    bad: str
    ends: list[CaseResult] = field(default_factory=list)
    culprits: list[Finding] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    comparisons: int = 0


def is_worse(result: CaseResult) -> bool:
    broke = result.verdict is Verdict.FAILED and result.estimate.before is not None
    return broke or result.verdict is Verdict.SLOWER


def line_of_commits(project: Project, good: str, bad: str) -> list[str]:
    """GOOD, then the first parents that lead from it to BAD."""
    git = project.git
    first, last = git.resolve(good), git.resolve(bad)
    if not git.is_ancestor(first, last):
        git.refuse_if_shallow(f"lacks the commits from {good} to {bad}")
        swapped = " Are the two swapped?" if git.is_ancestor(last, first) else ""
        raise UsageError(f"GOOD ({good}) is not an ancestor of BAD ({bad}).{swapped}")
    descendants = set(git.commits("--ancestry-path", f"{first}..{last}", first_parent=False))
    return [first, *(commit for commit in git.commits(f"{first}..{last}") if commit in descendants)]


def hunt(lab: Lab, line: Sequence[str], selection: Selection) -> Hunt:
    found = Hunt(line[0], line[-1])
    for environment in lab.environments:
        builds = build_both(lab, environment, found.good, found.bad)
        cases = selection.among(cases_of(lab.discover(builds[HEAD])))
        say(f"Checking that the ends differ: {found.good[:8]} and {found.bad[:8]}")
        ends = compare_builds(lab, builds, cases)
        found.ends += ends
        found.comparisons += 1
        if worse := [result.case for result in ends if is_worse(result)]:
            _search(lab, environment, line, worse, found)
    return found


def _search(
    lab: Lab, environment: Environment, line: Sequence[str], cases: Sequence[Case], found: Hunt
) -> None:
    git, paths = lab.project.git, lab.project.settings.paths
    relevant = [
        at for at in range(1, len(line)) if not paths or git.differs(line[at - 1], line[at], paths)
    ]
    # The ends differ, so if no commit seems able to have done it, `paths` is too narrow.
    stops = [0, *(relevant or range(1, len(line)))]

    def probe(good: int, middle: int, bad: int, chosen: Sequence[Case]) -> dict[Case, Split]:
        commits = [line[stops[at]] for at in (good, middle, bad)]
        say(f"{count(bad - good, 'commit')} left; trying {commits[1][:8]}")
        builds = lab.build(environment, commits)
        if builds[1].error is not None:
            say(f"{commits[1][:8]} does not build; going round it")
            return dict.fromkeys(chosen, Split.UNTESTABLE)
        found.comparisons += 1
        return split(lab, builds, chosen)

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
        builds = build_both(lab, environment, good, bad)
        for result in compare_builds(lab, builds, suspect.cases, adjust=halved):
            if is_worse(result):
                found.culprits.append(Finding(good, bad, result, between))
            elif result.verdict is not Verdict.SAME:
                verdict = "; ".join(filter(None, (result.verdict, result.note)))
                found.doubts.append(f"{commits} may slow {result.case.name} down ({verdict}).")
