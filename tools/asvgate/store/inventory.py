"""Describes what a results folder holds, and explains whatever is not judged."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from asvgate.model.history import Branch, Commit, Integers, MachineSummary, Series
from asvgate.model.numbers import count
from asvgate.model.table import ResultTable
from asvgate.store.provenance import Provenance, conditions_of


def explain_files(
    store: ResultTable, positions: Integers, commits: Sequence[Commit], branch: Branch | None
) -> Iterator[str]:
    astray = [head.commit for head, at in zip(store.files, positions, strict=True) if at < 0]
    if branch and astray:
        yield (
            f"Not judged: {count(len(astray), 'result file')} for "
            f"{count(len(set(astray)), 'commit')}, such as {astray[0][:8]}, off the first-parent "
            f"line of {branch.name}: on another branch, or rebased away. --branch judges another."
        )
    if branch is None and store.files:
        yield "Commits are in the order of their dates, as no git history of them is at hand."
    if branch and (behind := len(commits) - len(branch.commits)):
        yield f"This clone is shallow: {count(behind, 'older commit')} went by date, not by git."
    copies = Counter((head.machine, head.env, head.commit) for head in store.files)
    if repeated := len(store.files) - len(copies):
        yield (
            f"{count(repeated, 'result file')} cover a commit that another one covers too; "
            "the newest value of each case counts."
        )


def explain_retired(series: Sequence[Series], environments: Collection[str]) -> Iterator[str]:
    if dropped := sorted({each.env for each in series if each.env in environments}):
        yield f"Retired, as the matrix no longer has them: {', '.join(dropped)}."
    cases = sorted({each.case.name for each in series if each.retired and each.env not in dropped})
    if cases:
        yield f"Retired from the suite: {count(len(cases), 'case')}, such as {cases[0]}."


def machines(
    store: ResultTable, provenance: Provenance, positions: Integers
) -> Iterator[MachineSummary]:
    placed = sorted(zip(positions.tolist(), store.files, strict=True), key=lambda pair: pair[0])
    for name in sorted({head.machine for at, head in placed if at >= 0}):
        own = [(at, head) for at, head in placed if head.machine == name and at >= 0]
        newest, head = own[-1]
        records = provenance.measured.get((name, head.env, head.commit))
        yield MachineSummary(
            name=name,
            commits=len({position for position, _ in own}),
            newest=newest,
            measured_at=int(max(head.started_at for _, head in own)) or None,
            conditions=conditions_of(head, records[-1] if records else None),
        )
