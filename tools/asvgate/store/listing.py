"""Lists the cases of a results folder, and which of them are retired."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from asvgate.model.cases import Case, cases_of
from asvgate.model.results import Problem
from asvgate.model.table import ResultTable
from asvgate.store.catalogue import FILE_NAME, RETIRED, Catalogue, read_catalogue

_UNITS = {"time": "seconds", "timeraw": "seconds", "mem": "bytes", "peakmem": "bytes"}


@dataclass(frozen=True)
class CaseList:
    cases: Mapping[str, Case]
    """The cases in benchmarks.json, and any others that have results."""
    retired: Collection[str] = field(default_factory=set)
    notices: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()


def list_cases(
    folder: Path,
    store: ResultTable,
    units: Mapping[str, Collection[str]],
    is_written: Callable[[str], bool],
) -> CaseList:
    """List the folder's cases. `units` holds the units that the sidecar has for each benchmark.

    Plain asv rewrites benchmarks.json from whatever is checked out. So a benchmark that is missing
    from it is retired only if the branch's suite does not define it either.
    """
    if not (folder / FILE_NAME).exists() and (folder / "results" / FILE_NAME).exists():
        folder /= "results"
    problems: tuple[Problem, ...] = ()
    try:
        catalogue = read_catalogue(folder)
    except ValueError as error:
        catalogue, problems = None, (Problem(folder / FILE_NAME, str(error)),)
    listed = {case.name: case for case in cases_of((catalogue or {}).values())}
    unlisted = {
        name: _guess(name, *store.cases[name], catalogue or {}, units)
        for name in sorted(store.cases.keys() - listed.keys())
    }
    if catalogue is None:
        notice = f"Without a {FILE_NAME}, units are guessed from the names."
        return CaseList(unlisted, (), (notice,) if unlisted else (), problems)
    retired = {name for name, case in listed.items() if case.benchmark.get(RETIRED)}
    missing = {store.cases[name][0] for name in unlisted} - catalogue.keys()
    living = set(filter(is_written, missing))
    retired |= {name for name in unlisted if store.cases[name][0] not in living}
    return CaseList(listed | unlisted, retired)


def _guess(
    name: str,
    benchmark: str,
    params: tuple[str, ...],
    catalogue: Catalogue,
    units: Mapping[str, Collection[str]],
) -> Case:
    unit = catalogue.get(benchmark, {}).get("unit") or min(units.get(benchmark, ()), default=None)
    return Case(name, 0, params, {"name": benchmark, "unit": unit or guess_unit(benchmark)})


def guess_unit(benchmark: str) -> str:
    return _UNITS.get(benchmark.rpartition(".")[2].partition("_")[0], "unit")
