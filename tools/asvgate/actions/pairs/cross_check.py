"""For `continuous`: asv reads the cases first, and the pairs then answer what it has read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from asvgate.actions.pairs.comparison import Pairing, Terms
from asvgate.judge.acceptance import expected
from asvgate.judge.criterion import judge_values, tripled
from asvgate.measure.session import Build, Session, Suite
from asvgate.model.cases import Case
from asvgate.model.numbers import change
from asvgate.model.verdicts import CaseResult, Doubt, Estimate, Verdict

Screen = Callable[[Session, Sequence[Build], Suite, Sequence[Case]], dict[Case, Estimate]]
_PASSING = (Verdict.SAME, Verdict.FASTER, Verdict.UNDECIDED, Verdict.ACCEPTED)


class CrossCheck(Pairing):
    def __init__(
        self, session: Session, builds: Sequence[Build], suite: Suite, terms: Terms, screen: Screen
    ) -> None:
        super().__init__(session, builds, suite, terms)
        self._first = screen(session, builds, suite, list(terms.criteria))
        self._again: Pairing | None = None

    def measure(self, whole: bool = False) -> None:
        super().measure(whole)
        if disputed := [each.case for each in super().results() if self._is_disputed(each)]:
            terms = replace(self._terms, criteria={c: self._terms.criteria[c] for c in disputed})
            self._again = Pairing(self._session, self._builds, self._suite, terms)
            self._again.measure(whole=True)
            self.seconds += self._again.seconds

    def results(self) -> list[CaseResult]:
        again = {each.case: each for each in self._again.results()} if self._again else {}
        return [self._answered(each, again.get(each.case)) for each in super().results()]

    def _is_disputed(self, result: CaseResult) -> bool:
        """Whether asv read a large slowdown, to which a `sampling` hook may be blind."""
        case, criterion = result.case, self._terms.criteria[result.case][0]
        if not (first := self._first.get(case)) or case.benchmark.get("type") != "time":
            return False
        if result.verdict is Verdict.ACCEPTED and (entry := self._terms.accepted(case)):
            first = replace(first, before=expected(entry, criterion, first.before or 0.0))
        is_large = judge_values(tripled(criterion), *first.values) is Verdict.SLOWER
        return is_large and result.gates and result.verdict in _PASSING

    def _answered(self, result: CaseResult, again: CaseResult | None) -> CaseResult:
        if not (first := self._first.get(result.case)):
            return result
        criterion = self._terms.criteria[result.case][0]
        read = f"asv read {change(first.ratio) or 'a change'}"
        if again:
            if again.verdict is Verdict.ACCEPTED or again.doubt is Doubt.UNMEASURED:
                return again
            reads = judge_values(criterion, *again.estimate.values)
            if again.was_compared and reads is Verdict.SLOWER:
                return replace(again, note=f"{read}, and it shows only when measured asv's way")
        has_moved = judge_values(criterion, *first.values) is not Verdict.SAME
        if result.verdict is Verdict.SAME and has_moved:
            return replace(result, note=f"{read}, which pairs did not bear out")
        return result
