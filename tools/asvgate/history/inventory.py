"""What a results folder holds, and an account of whatever is not judged."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from asvgate.cases import Case, Selection, cases_of
from asvgate.history.loading import Store
from asvgate.history.model import Commit, Integers, MachineSummary
from asvgate.history.provenance import Provenance
from asvgate.history.series import conditions_of
from asvgate.history.timeline import Branch
from asvgate.reports.numbers import count
from asvgate.results.catalogue import FILE_NAME, read_catalogue
from asvgate.results.documents import Problem

_UNITS = {"time": "seconds", "timeraw": "seconds", "mem": "bytes", "peakmem": "bytes"}


@dataclass(frozen=True)
class Listing:
    cases: Mapping[str, Case]
    notices: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()


def list_cases(folder: Path, store: Store, selection: Selection) -> Listing:
    """The cases to judge: those of benchmarks.json, or without it all that have results."""
    if not (folder / FILE_NAME).exists() and (folder / "results" / FILE_NAME).exists():
        folder /= "results"
    problems: tuple[Problem, ...] = ()
    try:
        catalogue = read_catalogue(folder)
    except ValueError as error:
        catalogue, problems = None, (Problem(folder / FILE_NAME, str(error)),)
    if catalogue is None:
        cases = [_guess(name, *identity) for name, identity in sorted(store.cases.items())]
        notice = f"Without a {FILE_NAME}, units are guessed from the names." if cases else ""
    else:
        cases = cases_of(catalogue.values())
        listed = {case.name for case in cases}
        gone = sorted(name for name in store.cases if name not in listed and name in selection)
        notice = ""
        if gone:
            notice = f"Not judged, as no longer in {FILE_NAME}: {count(len(gone), 'case')}"
            notice += f", such as {gone[0]}."
    chosen = selection.among(cases) if cases else []
    return Listing({case.name: case for case in chosen}, (notice,) if notice else (), problems)


def _guess(name: str, benchmark: str, params: tuple[str, ...]) -> Case:
    return Case(name, 0, params, {"name": benchmark, "unit": guess_unit(benchmark)})


def guess_unit(benchmark: str) -> str:
    return _UNITS.get(benchmark.rpartition(".")[2].partition("_")[0], "unit")


def explain_files(
    store: Store, positions: Integers, commits: Sequence[Commit], branch: Branch | None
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


def machines(store: Store, provenance: Provenance, positions: Integers) -> Iterator[MachineSummary]:
    placed = sorted(zip(positions.tolist(), store.files, strict=True), key=lambda pair: pair[0])
    for name in sorted({head.machine for position, head in placed if position >= 0}):
        own = [
            (position, head) for position, head in placed if head.machine == name and position >= 0
        ]
        newest, head = own[-1]
        records = provenance.measured.get((name, head.env, head.commit))
        yield MachineSummary(
            name=name,
            commits=len({position for position, _ in own}),
            newest=newest,
            measured_at=int(max(head.started_at for _, head in own)) or None,
            conditions=conditions_of(head, records[-1] if records else None),
        )
