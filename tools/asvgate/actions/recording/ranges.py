"""Reads the named ranges of `asv run`, such as NEW and TAGS, and thins a range out."""

import re
import shlex
import sys
from pathlib import Path

from asvgate.actions.recording.commits import CommitChoice, choose_commits, short_hashes
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.project.files import read_text
from asvgate.project.project import Project

_MAX_BYTES = 4 << 20
_DAY = 86_400
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": _DAY, "w": 7 * _DAY} | {
    unit: days * _DAY for unit, days in (("M", 30), ("q", 91), ("y", 365))
}


def choose_range(
    project: Project, spec: str | None, last: int | None, steps: int | None, period: str | None
) -> CommitChoice | None:
    """Choose the commits to measure. None means whichever recent commits are missing."""
    is_word = spec is not None and project.git.find(spec) is None
    spec = None if is_word and spec == "NEW" else spec
    if not (spec or last):
        return None
    named = _named(project, spec) if spec and is_word else None
    if named == []:
        raise UsageError(f"The range {spec} holds no commits.")
    choice = CommitChoice(named[-(last or 0) :]) if named else choose_commits(project, spec, last)
    commits = _one_each(project, choice.commits, period) if period else choice.commits
    if steps and steps < len(commits):
        stride = (len(commits) - 1) / max(steps - 1, 1)
        commits = [commits[-1 - round(at * stride)] for at in reversed(range(steps))]
    return CommitChoice(commits, choice.passed_over)


def _named(project: Project, spec: str) -> list[str] | None:
    """Return the commits of a named range, oldest first, or None for an ordinary range."""
    git = project.git
    if spec == "TAGS":
        return git.commits("--no-walk", "--tags")
    if spec == "EXISTING":
        files = project.results_dir.glob("*/*.json")
        stored = {hash8 for path in files for hash8 in short_hashes(path)}
        return [each for each in git.commits("--all", first_parent=False) if each[:8] in stored]
    try:
        if (name := spec.removeprefix("HASHFILE:")) != spec:
            text = sys.stdin.read(_MAX_BYTES) if name == "-" else read_text(Path(name), _MAX_BYTES)
            return sorted(dict.fromkeys(map(git.resolve, text.split())), key=git.date)
        return git.commits(*shlex.split(spec)) if " " in spec.strip() else None
    except (OSError, ValueError, CannotMeasure) as error:
        raise UsageError(f"Cannot read the range {spec}: {error}") from None


def _one_each(project: Project, commits: list[str], period: str) -> list[str]:
    """The newest commit, and before it commits that lie at least the period apart."""
    if not (found := re.fullmatch(rf"(\d+(?:\.\d+)?) *([{''.join(_SECONDS)}]?)", period.strip())):
        raise UsageError(f"--date-period is a time such as 1d, 2w or 1M, not {period!r}.")
    gap, kept = float(found[1]) * _SECONDS[found[2] or "d"] * 1000, dict[int, str]()
    for commit in reversed(commits):
        if (date := project.git.date(commit)) <= min(kept, default=date + gap) - gap:
            kept[date] = commit
    return list(reversed(kept.values()))
