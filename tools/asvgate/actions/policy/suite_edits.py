"""Detects a change's edits of the suite, so that it cannot hide its own slowdown with them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from asvgate.measure.builds import Build
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import Session, Suite
from asvgate.model.cases import Case, cases_of
from asvgate.model.numbers import some_of
from asvgate.model.units import is_rate
from asvgate.model.verdicts import CaseResult, Verdict

_SKIPPED = "the suite skips it now"


@dataclass(frozen=True)
class SuiteEdits:
    cases: Sequence[Case]
    """The cases of the suite that is run, which may be newer than both commits."""
    before: Mapping[str, Case]
    after: Mapping[str, Case]
    """The cases of the two commits' own suites, by name."""
    rewritten: bool = False
    """The suite that is run is HEAD's, and not BASE's."""

    @classmethod
    def between(cls, session: Session, builds: Sequence[Build], suite: Suite) -> "SuiteEdits":
        (base, head), discovery = builds, session.discovery
        if not discovery.has_other_suite(base, suite):
            # One suite can list different cases on each side, such as one for each available
            # backend.
            before, cases = map(cases_of, discovery.discover(builds, suite))
            return cls(cases, _by_name(before), _by_name(cases))
        cases = cases_of(session.discover(head, suite))
        is_later = suite.commit != head.commit and discovery.has_other_suite(head, suite)
        after = discovery.own_cases(head) if is_later else _by_name(cases)
        return cls(cases, discovery.own_cases(base), after, rewritten=not is_later)

    def gone(self, results: Sequence[CaseResult]) -> list[Case]:
        """List BASE's cases that are not run, except those matched by position under a new name."""
        unlisted = [result for result in results if result.case.name not in self.before]
        varying = {result.case.benchmark["name"] for result in unlisted if result.was_compared}
        respelt = {_position(r.case) for r in unlisted if r.case.benchmark["name"] in varying}
        missing = (self.before[name] for name in self.before.keys() - _by_name(self.cases).keys())
        kept = (case for case in missing if self.rewritten or _position(case) not in respelt)
        return sorted(kept, key=_position)

    def with_new_skips(
        self, session: Session, base: Build, results: Sequence[CaseResult]
    ) -> list[CaseResult]:
        """Mark a case as removed if the change adds a skip to it.

        Both sides run the new suite and so both skip. Only running BASE's own copy shows that the
        case used to run.
        """
        skipped = (r.case.name for r in results if r.verdict is Verdict.SKIPPED and not r.is_lost)
        own = [self.before[name] for name in skipped if self.rewritten and name in self.before]
        if not own:
            return list(results)
        scheduler = Scheduler(session, [base], session.discovery.suite_of(base.commit))
        ran = {case.name for case, found in scheduler.measure(own, 1).items() if found.rounds}
        return [
            replace(each, verdict=Verdict.REMOVED, note=f"{_SKIPPED}: {each.note}")
            if each.case.name in ran
            else each
            for each in results
        ]

    def removes(self, case: Case) -> bool:
        return case.name in self.before and case.name not in self.after

    def adds_a_peer(self, case: Case) -> bool:
        return self._changes(case, lambda old, new: bool(new.peers and not _same_peers(old, new)))

    def leaves_the_subset(self, case: Case) -> bool:
        return self._changes(
            case, lambda old, new: old.declared("pull_request") and not new.declared("pull_request")
        )

    def reverses(self, case: Case) -> bool:
        return self._changes(case, lambda old, new: is_rate(old.unit) != is_rate(new.unit))

    def former_unit(self, case: Case) -> str | None:
        """Return BASE's unit if the same code now has a unit with the opposite direction."""
        is_relabelled = self.reverses(case) and not self._changes(case, _recoded)
        return self.before[case.name].unit if is_relabelled else None

    def notices(self, results: Sequence[CaseResult]) -> Iterator[str]:
        skipped = {result.case for result in results if result.note.startswith(_SKIPPED)}
        new = {result.case for result in results if result.verdict is Verdict.NEW}
        compared = {r.case for r in results if r.was_compared and not r.ran_own_copy}
        for happened, words in (
            (self.removes, "removes {}"),
            (skipped.__contains__, "skips {}"),
            (
                lambda case: self.rewritten and case in new and self._changes(case, _differ),
                "rewrites {} so that it cannot be compared with BASE",
            ),
            (
                lambda case: self.rewritten and case in compared and self._changes(case, _recoded),
                "changes the code of {}, which may now measure something else",
            ),
            (self.adds_a_peer, "sets the `peer` of {}, which counts from the next change on"),
            (self.leaves_the_subset, "takes {} out of --pull-request, from the next change on"),
            (self.reverses, "gives {} a unit in which the other direction is better"),
        ):
            if names := [result.case.name for result in results if happened(result.case)]:
                yield f"This change edits the suite: it {words.format(some_of(names))}."
        if names := [result.case.name for result in results if result.ran_own_copy]:
            yield (
                f"BASE cannot run the present copy of {some_of(names)}, and ran its own. If the "
                "two do not measure the same, give them different `version`s."
            )

    def _changes(self, case: Case, how: Callable[[Case, Case], object]) -> bool:
        old, new = self.before.get(case.name), self.after.get(case.name)
        return bool(old and new and how(old, new))


def _by_name(cases: Sequence[Case]) -> dict[str, Case]:
    return {case.name: case for case in cases}


def _position(case: Case) -> tuple[str, int]:
    return case.benchmark["name"], case.index


def _differ(old: Case, new: Case) -> bool:
    return old.version != new.version


def _recoded(old: Case, new: Case) -> bool:
    return old.benchmark.get("code") != new.benchmark.get("code")


def _same_peers(old: Case, new: Case) -> bool:
    return all(map(old.has_peer, new.peers)) and all(map(new.has_peer, old.peers))
