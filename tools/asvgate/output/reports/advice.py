"""What a reader of a judged history can do next."""

import re
from collections.abc import Callable, Iterator, Sequence

from asvgate.model.cases import Case, exactly
from asvgate.model.history import FindingGroup, History, State
from asvgate.model.numbers import count
from asvgate.model.units import is_cost
from asvgate.output.commands import command_line

_MOST_PATTERNS = 5
_FEWEST_TO_SWAMP, _SHARE_TO_SWAMP = 5, 0.1


def accepting(commit: str, options: Sequence[str]) -> str:
    return command_line("accept", "--group", commit, *options, "--reason", "why it is worth it")


def bisecting(group: FindingGroup, label: Callable[[str], str], options: Sequence[str]) -> str:
    """Suggest a `bisect` command for the group.

    With too many cases to name, it names their benchmarks. With too many of those too, it names
    none, and `bisect` finds the slower cases itself.
    """
    benchmarks = {each.series.case.benchmark["name"]: None for each in group.findings}
    patterns = [exactly(name) for name in group.cases]
    if len(patterns) > _MOST_PATTERNS:
        patterns = [exactly(name)[:-1] + r"\b" for name in benchmarks]
    patterns *= len(patterns) <= _MOST_PATTERNS
    ends = group.worst if group.worst.is_drift else group  # Each drift needs its whole range.
    good, bad = label(ends.good), label(ends.bad)
    return command_line("bisect", good, bad, *(w for p in patterns for w in ("-b", p)), *options)


def advice(history: History) -> Iterator[str]:
    standing = [each for each in history.findings if each.state in (State.OPEN, State.PENDING)]
    tracked = [each.series.case for each in standing if _is_diagnostic(each.series.case)]
    if len(tracked) >= max(_FEWEST_TO_SWAMP, _SHARE_TO_SWAMP * len(standing)):
        yield (
            f"{len(tracked):,} of {count(len(standing), 'finding')} are in tracked values that are "
            "not times, memory or rates. If those are counts or diagnostics, add to asvgate.toml:\n"
            f"[[rule]]\nbench = '{_pattern(tracked, history)}'\nhistory = false"
        )
    if hidden := sum(each.state is State.SUPERSEDED for each in history.reworded if each.odds > 0):
        yield (
            f"Benchmarks were edited after {count(hidden, 'slowdown')}. "
            "`asvgate check --confirm` measures them again, and reopens those that are real."
        )


def _is_diagnostic(case: Case) -> bool:
    return not is_cost(case.unit)


def _pattern(cases: Sequence[Case], history: History) -> str:
    """Build a pattern for the cases from the last part of each benchmark's name.

    The full name is used where a time, memory or rate benchmark has the same last part.
    """

    def last_part(case: Case) -> str:
        return str(case.benchmark["name"]).rpartition(".")[2]

    costs = {last_part(each.case) for each in history.series if not _is_diagnostic(each.case)}
    names = {
        each.benchmark["name"] if last_part(each) in costs else last_part(each) for each in cases
    }
    escaped = (re.escape(name).replace("'", r"\x27") for name in sorted(names))
    return rf"(^|\.)({'|'.join(escaped)})(\(|$)"
