"""Finds the positions, in the judged history, of the commits that the settings name."""

import functools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from asvgate.judge.acceptance import Placed
from asvgate.model.errors import UsageError
from asvgate.model.history import Commit, FindingGroup
from asvgate.model.numbers import count
from asvgate.model.settings import Acceptance, Settings
from asvgate.project.acceptance import span
from asvgate.project.project import Project


class Placing:
    """Looks commits up in the history. Without a project there is no git, so only hashes work."""

    def __init__(
        self, project: Project | None, commits: Sequence[Commit], settings: Settings
    ) -> None:
        self._project, self._commits, self._settings = project, commits, settings
        self._locate = functools.cache(self._search)
        self.acceptances = functools.cache(self._acceptances)
        placed = ((self._locate(entry.commit), entry) for entry in settings.break_)
        self.breaks = [(position, entry) for position, entry in placed if position is not None]

    def first_judged(self, case: str) -> int:
        """Return the position up to which no commit is blamed for this case, or -1.

        It comes from a rule that leaves the case out, or from `regressions_first_commits`.
        """
        if self._settings.is_left_out(case):
            return len(self._commits)
        starts = self._settings.inherited.starts_of(case)
        places = (len(self._commits) if name is None else self._locate(name) for name in starts)
        return max((place for place in places if place is not None), default=-1)

    def noted(self, group: FindingGroup, index: Mapping[str, int]) -> FindingGroup:
        """Attach the notes that name a commit in the group's range and match one of its cases."""
        notes = (
            note
            for note in self._settings.note
            if index[group.good] < (self._locate(note.commit) or 0) <= index[group.bad]
            and any(re.search(note.bench, case) for case in group.cases)
        )
        return replace(group, notes=tuple(notes))

    def since(self, given: str) -> int:
        """The position of the commit that `--since` names, or of the last one up to its date."""
        if (position := self._locate(given)) is not None:
            return position
        try:
            moment = datetime.fromisoformat(given)
        except ValueError:
            raise UsageError(
                f"--since {given} is neither a commit of this history nor a date like 2026-01-31."
            ) from None
        limit = 1000 * moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        later = (at for at, commit in enumerate(self._commits) if commit.date > limit)
        return next(later, len(self._commits)) - 1

    def notices(self, cases: Collection[str]) -> Iterator[str]:
        inherited = self._settings.inherited
        named: list[tuple[str, str | None]] = [
            ("The break at", entry.commit) for entry in self._settings.break_
        ]
        named += [("The note on", entry.commit) for entry in self._settings.note]
        named += [("In regressions_first_commits,", name) for _, name in inherited.first_commits]
        for what, name in named:
            if name is not None and self._locate(name) is None:
                yield f"{what} {name} is ignored: this history has no such commit."
        if ruled_out := sorted(filter(self._settings.is_left_out, cases)):
            yield f"A rule leaves out {count(len(ruled_out), 'case')}, such as {ruled_out[0]}."
        if left_out := sorted(case for case in cases if None in inherited.starts_of(case)):
            yield (
                f"regressions_first_commits leaves out {count(len(left_out), 'case')}, "
                f"such as {left_out[0]}."
            )

    def _acceptances(self, case: str) -> list[Placed]:
        return [(entry, self._span(entry)) for entry in self._settings.accept if entry.case == case]

    def _search(self, name: str) -> int | None:
        """The first commit of the line that is the named one, or has merged it."""
        project, commits = self._project, self._commits
        found = project.git.find(name) if project else None
        if project and found and project.git.is_ancestor(found, commits[-1].hash):
            later = project.git.commits(
                "--ancestry-path", f"{found}..{commits[-1].hash}", first_parent=False
            )
            holders = {found, *later}
            return next(at for at, commit in enumerate(commits) if commit.hash in holders)
        matches = [at for at, commit in enumerate(commits) if commit.hash.startswith(name)]
        return matches[0] if len(matches) == 1 and name else None

    def _span(self, entry: Acceptance) -> frozenset[str]:
        project, commits = self._project, self._commits
        until = self._locate(entry.commit)
        if project and not project.git.is_shallow:
            covered = span(project, entry, commits[-1].hash)
            # A merged commit's slowdown shows on the first-parent line at its merge.
            return covered if until is None else covered | {commits[until].hash}
        if until is None:
            return frozenset()
        after = self._locate(entry.after)
        first = until if after is None else after + 1
        return frozenset(commit.hash for commit in commits[first : until + 1])
