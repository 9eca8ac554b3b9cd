"""One commit built twice. Files of the first build can be rewritten, with no new build."""

import contextlib
import itertools
import os
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from asvgate.actions.pairs.comparison import build_both
from asvgate.actions.request import load_project, selection_of
from asvgate.actions.selection import Reached, Selector
from asvgate.measure.session import Session, open_session
from asvgate.model.cases import cases_of


class Twins:
    def __init__(self, session: Session, bench: list[str], one_each: bool) -> None:
        """With `one_each`, only the first case of each benchmark is taken."""
        head = session.project.git.resolve("HEAD")
        self.session, self.builds = (
            session,
            build_both(session, session.environments[0], head, head),
        )
        cases = selection_of(bench).among(cases_of(session.discover(self.builds[1])))
        firsts = {case.benchmark["name"]: case for case in reversed(cases)}
        self.cases = [*firsts.values()] if one_each else cases
        self._original = session.trees.original(self.builds[0], session.suite)
        self.tree = Path(session.trees.workspace(self.builds[0], session.suite, 0).place.tree)
        """Where the first build's cases run, in slot 0."""
        self._times = itertools.count(int(time.time()))

    def reached(self) -> Reached:
        batches = Selector(self.session, self.builds, self.session.suite).batches(self.cases, ())
        return {case: changes for batch in batches for case, changes in batch.items()}

    def drop_cases_without_a_footprint(self) -> int:
        """They are always timed, and would be recorded anew each time. Returns their number."""
        if any(self.reached().values()):
            sys.exit("A run that was killed has left an edit in a build. Delete `env_dir`.")
        name = next(n for n in self.builds[0].installed if (self.tree / n).is_dir())
        with self.edited({f"{name}/_unused.py": b"UNUSED = 1"}):
            reached = self.reached()
        self.cases = [case for case in self.cases if all(each.file for each in reached[case])]
        return len(reached) - len(self.cases)

    @contextlib.contextmanager
    def edited(self, files: Mapping[str, bytes | None]) -> Iterator[None]:
        """By their names in the repository; None removes one."""
        paths = {path: content for name, content in files.items() for path in self._copies(name)}
        before = {path: path.read_bytes() if path.is_file() else None for path in paths}
        self._write(paths)
        try:
            yield
        finally:
            self._write(before)

    def _copies(self, name: str) -> Iterator[Path]:
        yield from (self._original / name, self.tree / name)
        for top, built in self.builds[0].installed.items():
            if Path(name).is_relative_to(top):
                yield built / Path(name).relative_to(top)

    def _write(self, paths: Mapping[Path, bytes | None]) -> None:
        for path, content in paths.items():
            path.unlink(missing_ok=True)
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                os.utime(path, (now := next(self._times), now))  # Bytecode goes by the second.


@contextlib.contextmanager
def open_twins(bench: list[str], one_each: bool = False) -> Iterator[Twins]:
    """Of the project in the working folder."""
    with open_session(load_project(None)) as session:
        yield Twins(session, bench, one_each)
